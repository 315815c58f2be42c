//! The run time of all agents by day, or in shorter steps if a ledger has only a day or two.

use std::cmp::Reverse;

use super::{Bar, BarChart, BarKind, percent_of, usual_days};
use crate::base::text::counted;
use crate::base::text::units::{self, time_in_runs};
use crate::report::{CostOverTime, Report, Step};

/// Beyond this a bar shows the costliest of several steps.
const MAX_BARS: usize = 370;
/// A longer time without runs is drawn as one mark, so that a pause cannot squeeze the rest.
const MAX_IDLE_STEPS: i64 = 14;
/// Fewer days are drawn in shorter steps.
const MIN_DAYS: usize = 3;

#[derive(Clone, Copy)]
enum Slot<'a> {
    Busy(&'a Step),
    Idle,
    Gap,
}

/// `None` if there would be only one bar, or none with a height.
pub(crate) fn cost_chart(report: &Report) -> Option<BarChart> {
    let by_day = CostOverTime::by_day(&report.days);
    let usual = usual_days(by_day.steps.iter().map(|step| (step.start.day(), step.runs)))?;
    let is_usual = |step: &&Step| usual.contains(&step.start.day());
    let (days, strays): (Vec<_>, Vec<_>) = by_day.steps.iter().partition(is_usual);
    let cost =
        report.cost_within_days.as_ref().filter(|_| days.len() < MIN_DAYS).unwrap_or(&by_day);

    let mut chart = draw(cost, &cost.steps.iter().filter(is_usual).collect::<Vec<_>>())?;
    if !strays.is_empty() {
        let runs = counted(strays.iter().map(|day| day.runs).sum(), "run");
        chart.caption += &format!(
            " It leaves out {runs} with a date far from the others, as from a wrong clock. The \
             table has every day."
        );
    }
    Some(chart)
}

fn draw(cost: &CostOverTime, steps: &[&Step]) -> Option<BarChart> {
    let [first, .., last] = steps else { return None };
    let peak = costliest(steps.iter().copied()).filter(|peak| peak.total_ms > 0)?;
    let mut slots = vec![Slot::Busy(first)];
    for pair in steps.windows(2) {
        match pair[1].start.seconds_since(pair[0].start) / cost.step_seconds - 1 {
            idle @ ..=MAX_IDLE_STEPS => slots.extend(vec![Slot::Idle; idle as usize]),
            _ => slots.push(Slot::Gap),
        }
        slots.push(Slot::Busy(pair[1]));
    }

    let per_bar = slots.len().div_ceil(MAX_BARS);
    let mut caption = match per_bar {
        1 => format!("Each bar is {}.", length_in_words(cost.step_seconds)),
        _ => format!("Each bar is the costliest of {per_bar} days."),
    };
    caption += &format!(" The highest is {}.", label(cost, peak));
    if slots.iter().any(|slot| matches!(slot, Slot::Gap)) {
        let length = length_in_words(MAX_IDLE_STEPS * cost.step_seconds);
        caption += &format!(" A dashed line stands for more than {length} without a run.");
    }
    Some(BarChart {
        bars: slots.chunks(per_bar).map(|slots| bar(cost, slots, peak)).collect(),
        ends: [first, last].map(|step| cost.start_in_words(step)),
        highest: units::duration(peak.total_ms),
        caption,
    })
}

fn costliest<'a>(steps: impl Iterator<Item = &'a Step>) -> Option<&'a Step> {
    steps.min_by_key(|step| Reverse(step.total_ms))
}

fn label(cost: &CostOverTime, step: &Step) -> String {
    format!("{}, with {}", cost.start_in_words(step), time_in_runs(step.total_ms, step.runs))
}

fn bar(cost: &CostOverTime, slots: &[Slot], peak: &Step) -> Bar {
    let steps = slots
        .iter()
        .filter_map(|slot| if let Slot::Busy(step) = slot { Some(*step) } else { None });
    match costliest(steps) {
        Some(step) => Bar {
            height: percent_of(step.total_ms, peak.total_ms),
            label: label(cost, step),
            kind: if step.start == peak.start { BarKind::Marked } else { BarKind::Usual },
        },
        None if matches!(slots, [Slot::Gap]) => {
            Bar { height: 100.0, label: String::new(), kind: BarKind::Gap }
        }
        None => Bar { height: 0.0, label: String::new(), kind: BarKind::Usual },
    }
}

/// `15 minutes`, in the largest unit that divides it.
fn length_in_words(seconds: i64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let fitting = units.into_iter().find(|(length, _)| seconds % length == 0);
    let (length, unit) = fitting.unwrap_or((1, "second"));
    counted((seconds / length) as u64, unit)
}
