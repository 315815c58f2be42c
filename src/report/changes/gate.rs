//! Which results of a regression check fail it.

use super::change::{Change, Subject};
use super::list::ChangeList;
use crate::base::text::{masked_command, units};
use crate::ledger::chain::Verdict;
use crate::next_step::flag::{FAIL_ON_UNTESTED, IGNORE, PREFIX_WORDS};

/// What fails a regression check. By default, nothing.
///
/// ```
/// use ledgerscan::report::{self, ChangeGate};
/// use ledgerscan::{Ledger, Project};
/// # let folder = tempfile::tempdir()?;
/// # ledgerscan::write_sample(&folder, 500, 1)?;
///
/// let ledger = Ledger::of(&Project::open(&folder)?);
/// let mut history = report::find_changes(&ledger, &Default::default(), &Default::default(), None)?;
/// let mut gate = ChangeGate::default();
/// gate.fail_on_regression = true;
/// gate.ignore = vec![vec!["make".to_owned(), "docs".to_owned()]];
/// history.hold_to(&gate);
/// assert!(history.ok);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ChangeGate {
    /// Whether a worse change fails it, unless that is undone or ignored.
    pub fail_on_regression: bool,
    /// Whether it fails when most of the time is in commands that could not be tested.
    pub fail_on_untested: bool,
    /// The commands that start with any of these lists of words are ignored. They are still listed.
    pub ignore: Vec<Vec<String>>,
    /// Whether a change of the whole team is ignored.
    pub ignore_team: bool,
}

impl ChangeGate {
    fn ignores_command(&self, name: &[String]) -> bool {
        self.ignore.iter().any(|words| !words.is_empty() && name.starts_with(words))
    }

    fn ignores(&self, change: &Change) -> bool {
        match change.subject {
            Subject::Command => self.ignores_command(&change.name),
            Subject::Team => self.ignore_team,
            Subject::Gate | Subject::Refusals => false,
        }
    }

    /// Whether it can fail at all.
    pub(crate) fn is_set(&self) -> bool {
        self.fail_on_regression || self.fail_on_untested
    }

    pub(crate) fn mark_ignored(&self, found: &mut ChangeList) {
        for change in &mut found.changes {
            change.ignored = self.ignores(change);
        }
    }

    /// Marks the changes that are ignored, and returns whether the rest pass. Anything that would
    /// make the outcome a riddle is added to the verdict's warnings.
    pub(crate) fn passes(&self, found: &mut ChangeList, verdict: &mut Verdict) -> bool {
        self.mark_ignored(found);
        let untested = found.untested.share_without(|name| self.ignores_command(name));
        let lack = if verdict.has_run == Some(false) {
            Some("The ledger has no run".to_owned())
        } else {
            let share = units::percent(untested);
            (untested > 0.5)
                .then(|| format!("{share} of the time is in commands that could not be tested"))
        };
        let lack = lack.filter(|_| self.fail_on_untested);
        let mut notes = Vec::from_iter(found.warning().filter(|_| self.fail_on_regression));
        notes.extend(lack.as_ref().map(|lack| format!("{lack}, which fails {FAIL_ON_UNTESTED}.")));
        for words in self.ignore.iter().filter(|words| names_part_of_a_group(words, found)) {
            notes.push(format!(
                "{IGNORE} cannot pick `{}` out of its group: give fewer words, or raise \
                 {PREFIX_WORDS}.",
                masked_command(words)
            ));
        }
        notes.retain(|note| !verdict.warnings.contains(note));
        verdict.warnings.extend(notes);
        let is_vacuous = self.is_set() && verdict.vacuity.is_some();
        !(is_vacuous || lack.is_some() || self.fail_on_regression && found.has_regression())
    }
}

/// Whether the words go on beyond the name of a command that got worse.
fn names_part_of_a_group(words: &[String], found: &ChangeList) -> bool {
    let mut regressions = found.changes.iter().filter(|change| change.is_regression());
    regressions.any(|change| change.subject == Subject::Command && words.starts_with(&change.name))
}
