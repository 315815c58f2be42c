//! What one scan of a team saw. Its checks and its alerts are both drawn from this.

use super::known_change::KnownChange;
use super::stored::Shown;
use crate::base::time::{Age, Time};
use crate::error::Error;
use crate::ledger::chain::{Bookmark, Defect, Verdict};
use crate::ledger::conduct::{RowViolation, ViolationLog};
use crate::ledger::finding::FindingKind;
use crate::report::{Breach, BudgetOutcome, Change, ChangeList};
use crate::watch::AlertKind;

pub(super) struct Observation {
    pub(super) verdict: Verdict,
    /// The verdict's defects. A watch takes out those that a writer may be about to mend.
    pub(super) defects: Vec<Defect>,
    /// Those of the kinds that the team does not allow.
    pub(super) violations: ViolationLog,
    /// Whether the last row starts a run that may still be going.
    pub(super) is_running: bool,
    /// The conduct up to this line is acknowledged.
    pub(super) acknowledged_line: u64,
    /// `None` if none could be sought.
    pub(super) changes: Option<ChangeList>,
    /// Those that are neither acknowledged nor ignored.
    pub(super) regressions: Vec<Change>,
    /// Over the last seven days. `None` if the team has no budget.
    pub(super) budgets: Option<BudgetOutcome>,
    /// How long the team may be without a row.
    pub(super) silent: Option<Age>,
    pub(super) now: Time,
}

/// An error that kept a check from being made, or its result from being kept.
pub(super) struct Failure {
    /// The alert that is named for that check.
    pub(super) check: AlertKind,
    pub(super) error: Error,
}

impl Observation {
    /// The violations that nobody has acknowledged, in line order.
    pub(super) fn open_violations(&self) -> impl DoubleEndedIterator<Item = RowViolation<'_>> {
        self.violations.after(self.acknowledged_line)
    }

    pub(super) fn breaches(&self) -> &[Breach] {
        self.budgets.as_ref().map_or(&[], |budgets| &budgets.breaches)
    }

    /// The check that a defect belongs to.
    pub(super) fn check_of(&self, defect: &Defect) -> AlertKind {
        match defect.finding().kind {
            FindingKind::BadSignature | FindingKind::HeadSignature => AlertKind::Signatures,
            FindingKind::UnsignedRow if self.verdict.key_source().is_some() => {
                AlertKind::Signatures
            }
            FindingKind::CheckpointMismatch => AlertKind::Checkpoint,
            _ => AlertKind::Record,
        }
    }

    /// The last line that was judged and will stay as it is. A line without its LF may still grow,
    /// and a start may yet turn out unfinished. Either counts only if it is a violation already.
    pub(super) fn end(&self) -> Option<Bookmark> {
        let last = self.verdict.rows.checked_sub(1)?;
        let may_grow = (self.verdict.ends_mid_line || self.is_running)
            && self.violations.after(last).next().is_none();
        self.verdict.bookmark(if may_grow { last } else { last + 1 })
    }

    /// Since when the team has been silent, in words, if it is.
    pub(super) fn silence(&self) -> Option<String> {
        self.silent.filter(|age| self.verdict.is_silent_for(*age, self.now))?;
        Some(match self.verdict.last_sign_of_life {
            Some(time) => format!("there has been no row since {} UTC", time.for_people()),
            None => "there is no row with a time in the past".to_owned(),
        })
    }

    pub(super) fn as_shown(&self) -> Shown {
        let has_something = self.open_violations().next().is_some() || !self.regressions.is_empty();
        let known = |change| KnownChange::new(change, self.verdict.rows);
        Shown {
            through: self.end().filter(|_| has_something),
            changes: self.regressions.iter().map(known).collect(),
        }
    }
}
