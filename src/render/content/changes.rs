//! Changes in words: what changed, by how much, since when, what it costs, and where to look.

use super::{Content, overview, verdict};
use crate::base::text::{clipped, counted, units};
use crate::next_step::{Inputs, LogStart, NextStep};
use crate::render::charts::Trend;
use crate::render::document::{Document, Item, Label, Tone};
use crate::render::grid::{Cell, ROWS_SHOWN};
use crate::report::{Change, ChangeHistory, ChangeList, ChangedFigure, SplitPoint, Subject};

impl Content for ChangeHistory {
    fn document(&self) -> Document {
        let period = overview::period(self.period).map(|period| format!("period: {period}"));
        let mut document = verdict::opening(&self.verdict, Vec::from_iter(period));
        add(&mut document, &self.found, None, &self.verdict.inputs);
        document
    }
}

/// `at` is where "after" begins, for changes that have no onset of their own.
pub(crate) fn add(
    document: &mut Document,
    found: &ChangeList,
    at: Option<SplitPoint>,
    inputs: &Inputs,
) {
    document.heading(format!("changes: {}", summary(found)));
    document.note_left_out(found.changes.len(), ROWS_SHOWN, "more change");
    for change in found.changes.iter().take(ROWS_SHOWN) {
        document.item(item(change, at, inputs));
    }
    document.note(coverage(found));
}

/// A change with its figures as its one detail, its trend, and the command that shows its rows.
pub(crate) fn item(change: &Change, at: Option<SplitPoint>, inputs: &Inputs) -> Item {
    let (standing, tone) = standing(change);
    Item {
        details: vec![figures(change)],
        trend: change.onset.as_ref().and_then(|onset| Trend::new(&onset.by_day)),
        command: Some(log_command(change, at, inputs)),
        ..Item::new(tone, Label::Before(standing.to_owned()), title(change))
    }
}

pub(crate) fn summary(found: &ChangeList) -> String {
    let mut parts = Vec::new();
    for kind in [WORSE, UNDONE, BETTER] {
        let count = found.changes.iter().filter(|change| standing(change) == kind).count();
        if count > 0 {
            parts.push(format!("{count} {}", kind.0));
        }
    }
    match (parts.is_empty(), found.commands_tested) {
        (true, 0) => "no command could be tested".to_owned(),
        (true, _) => "none found".to_owned(),
        (false, _) => parts.join("; "),
    }
}

pub(crate) fn coverage(found: &ChangeList) -> String {
    format!(
        "{} tested, and {} had too few runs.",
        counted(found.commands_tested, "command"),
        found.commands_with_too_few_runs
    )
}

const WORSE: (&str, Tone) = ("worse", Tone::Bad);
const UNDONE: (&str, Tone) = ("worse, since undone", Tone::Caution);
const BETTER: (&str, Tone) = ("better", Tone::Good);

fn standing(change: &Change) -> (&'static str, Tone) {
    match (change.worse, change.is_regression()) {
        (true, true) => WORSE,
        (true, false) => UNDONE,
        (false, _) => BETTER,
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

fn log_command(change: &Change, at: Option<SplitPoint>, inputs: &Inputs) -> String {
    let from = match (&change.onset, at) {
        (Some(onset), _) => Some(LogStart::Line(onset.line)),
        (None, Some(SplitPoint::Line(line))) => Some(LogStart::Line(line)),
        (None, Some(SplitPoint::Time(time))) => Some(LogStart::Time(time)),
        (None, Some(SplitPoint::Baseline) | None) => None,
    };
    NextStep::Log { rows: &change.rows, from }.typed(inputs)
}
