//! The geometry of the charts. Positions and heights are percentages.

use crate::base::text::units::{self, time_in_runs};
use crate::base::time::Time;
use crate::report::{DayFigures, Onset, Spread};

/// Beyond this a bar shows the costliest of several days.
const MAX_BARS: usize = 370;
/// A longer time without rows is drawn as one mark, so that a stray date cannot squeeze the rest.
const MAX_GAP_DAYS: i64 = 14;

pub(super) struct Bar {
    pub(super) height: f64,
    pub(super) label: String,
    /// `peak`, `gap` or nothing.
    pub(super) class: &'static str,
}

pub(super) struct CostChart {
    pub(super) bars: Vec<Bar>,
    /// The axis's labels: the first day and, unless that is the only one, the last.
    pub(super) ends: Vec<String>,
    pub(super) highest: String,
    /// The costliest day in words, and how the days were fitted in.
    pub(super) caption: String,
}

#[derive(Clone, Copy)]
enum Slot<'a> {
    Day(&'a DayFigures),
    Idle,
    Gap,
}

impl CostChart {
    pub(super) fn new(days: &[DayFigures], peak: &DayFigures) -> Self {
        let days: Vec<_> = days.iter().filter(|day| day.runs > 0).collect();
        let mut slots = vec![Slot::Day(days[0])];
        for pair in days.windows(2) {
            match pair[1].day.since_1970 - pair[0].day.since_1970 - 1 {
                idle @ ..=MAX_GAP_DAYS => slots.extend(vec![Slot::Idle; idle as usize]),
                _ => slots.push(Slot::Gap),
            }
            slots.push(Slot::Day(pair[1]));
        }
        let per_bar = slots.len().div_ceil(MAX_BARS);
        let mut caption = format!(
            "The costliest day was {}, with {}.",
            peak.day,
            time_in_runs(peak.total_ms, peak.runs)
        );
        if per_bar > 1 {
            caption += &format!(" Each bar is the costliest of {per_bar} days.");
        }
        if slots.iter().any(|slot| matches!(slot, Slot::Gap)) {
            caption +=
                &format!(" A dashed line stands for more than {MAX_GAP_DAYS} days without a run.");
        }
        let mut ends = vec![days[0].day.to_string(), days[days.len() - 1].day.to_string()];
        ends.dedup();
        Self {
            bars: slots.chunks(per_bar).map(|slots| bar(slots, peak)).collect(),
            ends,
            highest: units::duration(peak.total_ms),
            caption,
        }
    }
}

fn bar(slots: &[Slot], peak: &DayFigures) -> Bar {
    let days =
        slots.iter().filter_map(|slot| if let Slot::Day(day) = slot { Some(*day) } else { None });
    match days.min_by_key(|day| std::cmp::Reverse(day.total_ms)) {
        Some(day) => Bar {
            height: percent_of(day.total_ms, peak.total_ms),
            label: format!("{}: {}", day.day, time_in_runs(day.total_ms, day.runs)),
            class: if day.day == peak.day { "peak" } else { "" },
        },
        None if matches!(slots, [Slot::Gap]) => {
            Bar { height: 100.0, label: String::new(), class: "gap" }
        }
        None => Bar { height: 0.0, label: String::new(), class: "" },
    }
}

/// A small chart of one figure over time.
pub(super) struct Trend {
    /// When it starts and ends, in words.
    ends: [String; 2],
    /// Each is a fraction of the highest.
    pub(super) heights: Vec<f64>,
}

impl Trend {
    /// With more values than this, a step shows the median of several.
    const MAX_STEPS: usize = 48;

    pub(super) fn new(onset: &Onset) -> Option<Self> {
        let trend = &onset.trend;
        let ends = [trend.first()?, trend.last()?].map(|(time, _)| onset.in_words(*time));
        let median = |step: &[(Time, f64)]| {
            let mut values: Vec<_> = step.iter().map(|(_, value)| *value).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        let steps: Vec<_> =
            trend.chunks(trend.len().div_ceil(Self::MAX_STEPS)).map(median).collect();
        let highest = steps.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        Some(Self { ends, heights: steps.iter().map(|step| step / highest).collect() })
    }

    /// The chart as one line of block characters, between its start and its end.
    pub(super) fn sparkline(&self) -> String {
        const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        let block = |height: &f64| BLOCKS[(height * (BLOCKS.len() - 1) as f64).round() as usize];
        let line: String = self.heights.iter().map(block).collect();
        format!("{} {line} {}", self.ends[0], self.ends[1])
    }
}

pub(super) fn percent_of(part: u128, whole: u128) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// A logarithmic axis that all commands share, since their times differ a thousandfold.
pub(super) struct TimeAxis {
    pub(super) shortest_ms: u64,
    pub(super) longest_ms: u64,
}

/// A command's durations on a [`TimeAxis`].
#[derive(Clone)]
pub(super) struct BoxPlot {
    pub(super) min: f64,
    pub(super) p25: f64,
    pub(super) median: f64,
    pub(super) p75: f64,
    pub(super) max: f64,
    pub(super) label: String,
}

impl TimeAxis {
    pub(super) fn spanning(spreads: impl Iterator<Item = Spread> + Clone) -> Self {
        Self {
            shortest_ms: spreads.clone().map(|spread| spread.min).min().unwrap_or(0),
            longest_ms: spreads.map(|spread| spread.max).max().unwrap_or(0),
        }
    }

    pub(super) fn plot(&self, spread: Spread) -> BoxPlot {
        let log = |milliseconds: u64| (milliseconds as f64).ln_1p();
        let length = (log(self.longest_ms) - log(self.shortest_ms)).max(f64::MIN_POSITIVE);
        // The margin keeps a mark at either end whole.
        let position =
            |milliseconds| 2.0 + 96.0 * (log(milliseconds) - log(self.shortest_ms)) / length;
        let values = [spread.min, spread.p25, spread.median, spread.p75, spread.max];
        let [min, p25, median, p75, max] = values.map(units::duration);
        let label = format!("min {min}, p25 {p25}, median {median}, p75 {p75}, max {max}");
        let [min, p25, median, p75, max] = values.map(position);
        BoxPlot { min, p25, median, p75, max, label }
    }
}
