//! Changes in words: what changed, by how much, since when, what it costs, and where to look.

use super::{Content, overview, verdict};
use crate::base::text::{clipped, counted, units};
use crate::next_step::{Inputs, LogStart, NextStep};
use crate::render::charts::Trend;
use crate::render::document::{Detail, Document, Item, Label};
use crate::render::grid::{Cell, ROWS_SHOWN};
use crate::render::tone::Tone;
use crate::report::{Change, ChangeHistory, ChangeList, Reason, SplitPoint, UntestedCommand};

/// The costliest untested commands are named if all untested ones take this part of the time.
const NOTABLE_UNTESTED_SHARE: f64 = 0.2;
const UNTESTED_SHOWN: usize = 3;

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
    coverage(found).into_iter().for_each(|note| document.note(note));
}

/// A change with its figures, its trend, and the command that shows its rows.
pub(crate) fn item(change: &Change, at: Option<SplitPoint>, inputs: &Inputs) -> Item {
    let (standing, tone) = standing(change);
    let facts = [change.figures()].into_iter().chain(change.stretches_in_words());
    Item {
        details: facts.map(Detail::Fact).collect(),
        trend: Trend::new(change),
        command: Some(log_command(change, at, inputs)),
        ..Item::new(tone, Label::Before(standing.to_owned()), change.title())
    }
}

pub(crate) fn summary(found: &ChangeList) -> String {
    let mut parts = Vec::new();
    for kind in [WORSE, IGNORED, UNDONE, BETTER] {
        let count = found.changes.iter().filter(|change| standing(change) == kind).count();
        if count > 0 {
            parts.push(format!("{count} {}", kind.0));
        }
    }
    if parts.is_empty() {
        parts.push(match found.commands_tested {
            0 => return "no command could be tested".to_owned(),
            tested => format!("none found in the {} tested", counted(tested, "command")),
        });
    }
    if found.untested.time_share > 0.5 {
        parts.push("most of the time could not be tested".to_owned());
    }
    parts.join("; ")
}

/// What was tested, and what was not and why.
pub(crate) fn coverage(found: &ChangeList) -> Vec<String> {
    let untested = &found.untested;
    let counts = untested.by_reason().into_iter().filter(|(_, count)| *count > 0);
    let reasons: Vec<_> = counts
        .map(|(reason, count)| format!("{} {}", units::thousands(count), reason_in_words(reason)))
        .collect();
    let mut first = format!("{} tested.", counted(found.commands_tested, "command"));
    if !reasons.is_empty() {
        let share = units::percent(untested.time_share);
        first += &format!(" Not tested, with {share} of the time: {}.", reasons.join(", "));
    }
    if untested.gates > 0 {
        first += &format!(" The durations of {} were not tested.", counted(untested.gates, "gate"));
    }
    let named = untested.costliest.iter().take(UNTESTED_SHOWN).map(untested_command);
    let is_much = untested.time_share >= NOTABLE_UNTESTED_SHARE;
    std::iter::once(first).chain(named.filter(|_| is_much)).collect()
}

fn untested_command(command: &UntestedCommand) -> String {
    format!(
        "not tested: {} ({}), {}, {}",
        Cell::command(&command.name).text,
        clipped(&command.agent),
        units::duration(command.weight.total_ms),
        reason_in_words(command.reason)
    )
}

fn reason_in_words(reason: Reason) -> &'static str {
    match reason {
        Reason::TooFewRuns => "with too few runs",
        Reason::TooFewPasses => "with too few timed runs that passed",
        Reason::TooBrief => "with runs too close together in time",
        Reason::Undated => "with runs that have no time",
        Reason::New => "with no run before",
        Reason::OtherArguments => "with other arguments than before",
    }
}

const WORSE: (&str, Tone) = ("worse", Tone::Bad);
const IGNORED: (&str, Tone) = ("worse, ignored", Tone::Caution);
const UNDONE: (&str, Tone) = ("worse, since undone", Tone::Caution);
const BETTER: (&str, Tone) = ("better", Tone::Good);

fn standing(change: &Change) -> (&'static str, Tone) {
    if !change.worse {
        BETTER
    } else if change.is_undone() {
        UNDONE
    } else if change.ignored {
        IGNORED
    } else {
        WORSE
    }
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
