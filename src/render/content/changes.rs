//! Changes in words: what changed, by how much, since when, what it costs, and where to look.

use super::overview;
use crate::base::text::{clipped, counted, units};
use crate::base::time::Day;
use crate::next_step::{LogStart, NextStep};
use crate::render::content::verdict;
use crate::render::document::{Document, Item, Tone};
use crate::render::grid::{Cell, ROWS_SHOWN};
use crate::report::{Change, ChangeHistory, ChangeList, ChangedFigure, SplitPoint, Subject};

const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// With more days than this, a character stands for several.
const MAX_DRAWN: usize = 48;

pub(crate) fn history(history: &ChangeHistory) -> Document {
    let period = overview::period(history.period).map(|period| format!("period: {period}"));
    let mut document = verdict::opening(&history.verdict, Vec::from_iter(period));
    add(&mut document, &history.found, None);
    document
}

/// `at` is where "after" begins, for changes that have no onset of their own.
pub(crate) fn add(document: &mut Document, found: &ChangeList, at: Option<SplitPoint>) {
    document.heading(format!("changes: {}", summary(found)));
    for change in found.changes.iter().take(ROWS_SHOWN) {
        let tone = if change.is_regression() {
            Tone::Bad
        } else if change.worse {
            Tone::Caution
        } else {
            Tone::Good
        };
        let mut item = Item::new(tone, format!("{}: {}", standing(change), title(change)));
        item.details.push(figures(change));
        item.details.extend(change.onset.as_ref().and_then(|onset| drawing(&onset.by_day)));
        item.command = Some(log_command(change, at));
        document.item(item);
    }
    document.note_left_out(found.changes.len(), ROWS_SHOWN, "more change");
    document.paragraph(Tone::Quiet, coverage(found));
}

pub(crate) fn summary(found: &ChangeList) -> String {
    let count =
        |wanted: &str| found.changes.iter().filter(|change| standing(change) == wanted).count();
    let counts = ["worse", "worse, since undone", "better"].map(|wanted| (count(wanted), wanted));
    let parts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    if parts.is_empty() { "none found".to_owned() } else { parts.join("; ") }
}

pub(crate) fn coverage(found: &ChangeList) -> String {
    format!(
        "{} tested, and {} had too few runs.",
        counted(found.commands_tested, "command"),
        found.commands_with_too_few_runs
    )
}

pub(crate) fn standing(change: &Change) -> &'static str {
    match (change.worse, change.is_regression()) {
        (true, true) => "worse",
        (true, false) => "worse, since undone",
        (false, _) => "better",
    }
}

pub(crate) fn title(change: &Change) -> String {
    let (agent, name) =
        (clipped(change.agent.as_deref().unwrap_or_default()), Cell::command(&change.name).text);
    let subject = match change.subject {
        Subject::Command => format!("{name} ({agent})"),
        Subject::Gate => format!("the gate {name}"),
        Subject::Refusals => agent,
    };
    let [if_worse, if_better] = match (change.figure, change.subject) {
        (ChangedFigure::DurationMs, _) => ["takes longer", "takes less time"],
        (ChangedFigure::FailureRate, _) => ["fails more often", "fails less often"],
        (ChangedFigure::Share, Subject::Refusals) => {
            ["is refused more often", "is refused less often"]
        }
        (ChangedFigure::Share, _) => ["runs far more often", "runs far less often"],
    };
    format!("{subject} {}", if change.worse { if_worse } else { if_better })
}

pub(crate) fn figures(change: &Change) -> String {
    let Change { before, after, .. } = *change;
    let percents = format!("{:.0}% → {:.0}%", 100.0 * before, 100.0 * after);
    let mut text = match (change.quantile, change.figure, change.subject) {
        (Some(quantile), ..) => {
            let name = if quantile == 0.5 {
                "median".to_owned()
            } else {
                format!("p{:.0}", 100.0 * quantile)
            };
            let percent = if before > 0.0 {
                format!(" ({:+.0}%)", 100.0 * (after / before - 1.0))
            } else {
                String::new()
            };
            format!(
                "{name} {} → {}{percent}",
                units::duration(before as u64),
                units::duration(after as u64)
            )
        }
        (None, ChangedFigure::FailureRate, _) => format!("{percents} of its runs"),
        (None, _, Subject::Refusals) => format!("{percents} of its requests"),
        (None, ..) => format!("{percents} of all runs"),
    };
    if let Some(onset) = &change.onset {
        text += &format!(" since {}", onset.time.day());
    }
    if change.cost_ms > 0 {
        text += &format!(
            ", which {} {}",
            if change.worse { "cost" } else { "saved" },
            units::duration(change.cost_ms)
        );
    }
    text
}

pub(crate) fn log_command(change: &Change, at: Option<SplitPoint>) -> String {
    let from = match (&change.onset, at) {
        (Some(onset), _) => Some(LogStart::Line(onset.line)),
        (None, Some(SplitPoint::Line(line))) => Some(LogStart::Line(line)),
        (None, Some(SplitPoint::Time(time))) => Some(LogStart::Time(time)),
        (None, Some(SplitPoint::Baseline) | None) => None,
    };
    NextStep::Log { rows: &change.rows, from }.to_string()
}

/// The figure by day, from 0 to 1 of its highest, in no more than [`MAX_DRAWN`] steps.
pub(crate) fn heights(by_day: &[(Day, f64)]) -> Vec<f64> {
    let middle = |days: &[(Day, f64)]| {
        let mut values: Vec<_> = days.iter().map(|(_, value)| *value).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let steps: Vec<_> =
        by_day.chunks(by_day.len().div_ceil(MAX_DRAWN).max(1)).map(middle).collect();
    let highest = steps.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    steps.into_iter().map(|value| value / highest).collect()
}

fn drawing(by_day: &[(Day, f64)]) -> Option<String> {
    let level = |height: f64| LEVELS[(height * (LEVELS.len() - 1) as f64).round() as usize];
    let line: String = heights(by_day).into_iter().map(level).collect();
    Some(format!("{} {line} {}", by_day.first()?.0, by_day.last()?.0))
}
