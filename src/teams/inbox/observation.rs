//! What one scan of a team saw.

use super::acknowledgements::Holding;
use crate::audit::{LikeRows, Terms};
use crate::base::time::{Age, Time};
use crate::error::Error;
use crate::fleet::CheckName;
use crate::ledger::chain::Verdict;
use crate::report::{BudgetOutcome, ChangeList};
use crate::target::team::ConfiguredTeam;
use crate::work::tasks::Episode;

pub(in crate::teams) struct Observation {
    pub(in crate::teams) team: ConfiguredTeam,
    pub(in crate::teams) verdict: Verdict,
    /// Those of the kinds that the team does not allow.
    pub(in crate::teams) like_rows: Vec<LikeRows>,
    /// Those of the last seven days that need a person. `None` if the ledger has no dispatch.
    pub(in crate::teams) episodes: Option<Vec<Episode>>,
    /// Whether the rows were held to a brief.
    pub(in crate::teams) has_policy: bool,
    /// `None` if there is no brief, or it cannot be read.
    pub(in crate::teams) terms: Option<Terms>,
    /// Those that the brief had when it was first seen. `None` if they are not on record.
    pub(in crate::teams) first_terms: Option<Terms>,
    /// `None` if none could be sought.
    pub(in crate::teams) changes: Option<ChangeList>,
    /// Over the last seven days. `None` if the team has no budget.
    pub(in crate::teams) budgets: Option<BudgetOutcome>,
    /// How long the team may be without a row.
    pub(in crate::teams) silent: Option<Age>,
    pub(in crate::teams) acknowledged: Holding,
    /// How often the team has been reset. A finding is another one after that.
    pub(in crate::teams) resets: usize,
    pub(in crate::teams) now: Time,
}

/// An error that kept a check from being made, or its result from being kept.
pub(in crate::teams) struct Failure {
    pub(in crate::teams) check: CheckName,
    pub(in crate::teams) error: Error,
}

impl Observation {
    /// The last line that will stay as it is. One without its LF may still grow.
    pub(super) fn last_whole_line(&self) -> Option<u64> {
        self.verdict
            .rows
            .checked_sub(u64::from(self.verdict.ends_mid_line))
            .filter(|line| *line > 0)
    }

    /// The terms that the brief had when it was first seen or last acknowledged.
    pub(super) fn known_terms(&self) -> Option<Terms> {
        let mut known = self.first_terms.clone()?;
        for amendment in &self.acknowledged.amendments {
            for term in &amendment.removed {
                known.0.remove(term);
            }
            known.0.extend(amendment.added.iter().cloned());
        }
        Some(known)
    }

    pub(super) fn day_in_words(&self, time: Time) -> String {
        time.local_day().for_people(self.now.local_day())
    }
}
