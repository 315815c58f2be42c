//! The outcome of a regression check.

use std::cmp::Reverse;

use serde::Serialize;

use super::change::Change;
use super::coverage::{Reason, Untested};
use super::label::Label;
use crate::report::record::{AgentSeries, Track};

/// The changes that were found, and how much could be looked at.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct ChangeList {
    /// Worse ones first, those that stand before those that are undone, then the costliest.
    pub(crate) changes: Vec<Change>,
    /// The commands whose durations and failures could both be tested.
    pub(crate) commands_tested: u64,
    /// The commands that had too few runs that a test can use. `untested` gives the reasons, and
    /// also counts a comparison's new commands.
    pub(crate) commands_with_too_few_runs: u64,
    /// What could not be tested.
    pub(crate) untested: Untested,
}

impl ChangeList {
    /// Whether any change is worse, and is neither undone nor ignored.
    pub(crate) fn has_regression(&self) -> bool {
        self.changes.iter().any(Change::is_regression)
    }

    /// `track` is the command's on the last side.
    pub(super) fn count_tested(&mut self, track: &Track) {
        self.commands_tested += 1;
        self.untested.add_tested(track);
    }

    pub(super) fn count_untested(
        &mut self,
        reason: Reason,
        track: &Track,
        label: impl FnOnce() -> Label,
    ) {
        self.commands_with_too_few_runs += u64::from(reason != Reason::New);
        self.untested.add_untested(reason, track, label);
    }

    /// Counts the commands that ran once and were then forgotten.
    pub(super) fn count_forgotten(&mut self, agent: &AgentSeries) {
        self.commands_with_too_few_runs += agent.forgotten;
        self.untested.add_forgotten(agent);
    }

    pub(super) fn sort(&mut self) {
        self.changes.sort_by_cached_key(|change| {
            let rank = (!change.worse, change.is_undone(), Reverse(change.cost_ms));
            let subject = (change.subject, change.agent.clone(), change.name.clone());
            (rank, subject, change.figure, change.onset.as_ref().map(|onset| onset.line))
        });
    }

    /// A warning if nothing could be tested, so that passing is not taken for "nothing changed".
    pub(crate) fn warning(&self) -> Option<String> {
        if self.commands_tested > 0 {
            return None;
        }
        Some("No command could be tested for a change.".to_owned())
    }
}
