//! The figure of a change, before and since it began.

use super::{Bar, BarChart, BarKind, usual_days};
use crate::base::text::units;
use crate::base::time::Time;
use crate::report::{Change, ChangedFigure, Onset};

/// With more values than this, a bar shows the median of several.
const MAX_BARS: usize = 48;

pub(crate) struct Trend {
    pub(crate) chart: BarChart,
}

impl Trend {
    /// `None` for a change that has no date.
    pub(crate) fn new(change: &Change) -> Option<Self> {
        let onset = change.onset.as_ref()?;
        let usual = usual_days(onset.trend.iter().map(|(time, _)| (time.day(), 1)))?;
        let is_usual = |(time, _): &(Time, f64)| usual.contains(&time.day());
        let values: Vec<_> = onset.trend.iter().copied().filter(is_usual).collect();
        let ends = [values.first()?, values.last()?].map(|(time, _)| onset.in_words(*time));

        // No bar mixes the time before with the time since.
        let (before, since) =
            values.split_at(values.partition_point(|(time, _)| *time < onset.time));
        let per_bar = values.len().div_ceil(MAX_BARS);
        let steps: Vec<_> =
            before.chunks(per_bar).chain(since.chunks(per_bar)).map(median).collect();
        let highest = steps.iter().map(|(_, value)| *value).fold(f64::MIN_POSITIVE, f64::max);
        let first_since = before.len().div_ceil(per_bar);

        let bar = |(place, (time, value)): (usize, (Time, f64))| Bar {
            height: 100.0 * value / highest,
            label: format!("{}: {}", onset.in_words(time), in_words(change, value)),
            kind: match place {
                _ if place < first_since => BarKind::Usual,
                _ if place == first_since => BarKind::Onset,
                _ => BarKind::Marked,
            },
        };
        let bars = steps.into_iter().enumerate().map(bar).collect();
        let (highest, caption) = (in_words(change, highest), caption(change, onset));
        Some(Self { chart: BarChart { bars, ends, highest, caption } })
    }

    /// The chart as one line of block characters, between its start and its end.
    pub(crate) fn sparkline(&self) -> String {
        const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        let block =
            |bar: &Bar| BLOCKS[(bar.height / 100.0 * (BLOCKS.len() - 1) as f64).round() as usize];
        let line: String = self.chart.bars.iter().map(block).collect();
        format!("{} {line} {}", self.chart.ends[0], self.chart.ends[1])
    }
}

/// The time of the first of these values, and their median.
fn median(step: &[(Time, f64)]) -> (Time, f64) {
    let mut values: Vec<_> = step.iter().map(|(_, value)| *value).collect();
    values.sort_by(f64::total_cmp);
    (step[0].0, values[values.len() / 2])
}

fn in_words(change: &Change, value: f64) -> String {
    match change.figure {
        ChangedFigure::DurationMs => units::duration(value as u64),
        _ => format!("{:.0}%", 100.0 * value),
    }
}

fn caption(change: &Change, onset: &Onset) -> String {
    let figure = match change.figure {
        ChangedFigure::DurationMs => "How long it took",
        ChangedFigure::FailureRate => "How often it failed",
        ChangedFigure::Share | ChangedFigure::TimeShare => "Its share",
    };
    let steps = if onset.is_by_day { "by day" } else { "over time" };
    format!("{figure}, {steps}. The line marks the start, {}.", onset.in_words(onset.time))
}
