//! Which results of a regression check fail it.

use super::change::{Change, Subject};
use super::list::ChangeList;
use crate::base::text::{masked_command, units};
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

    /// Marks the changes that are ignored, and returns whether the rest pass. Anything that would
    /// make the outcome a riddle is added to `warnings`.
    pub(crate) fn passes(&self, found: &mut ChangeList, warnings: &mut Vec<String>) -> bool {
        for change in &mut found.changes {
            change.ignored = self.ignores(change);
        }
        let untested = found.untested.share_without(|name| self.ignores_command(name));
        let is_untested = self.fail_on_untested && untested > 0.5;

        let mut notes = Vec::from_iter(found.warning().filter(|_| self.fail_on_regression));
        if is_untested {
            notes.push(format!(
                "{} of the time is in commands that could not be tested, which fails \
                 {FAIL_ON_UNTESTED}.",
                units::percent(untested)
            ));
        }
        for words in self.ignore.iter().filter(|words| names_part_of_a_group(words, found)) {
            notes.push(format!(
                "{IGNORE} cannot pick `{}` out of its group: give fewer words, or raise \
                 {PREFIX_WORDS}.",
                masked_command(words)
            ));
        }
        notes.retain(|note| !warnings.contains(note));
        warnings.extend(notes);
        !(is_untested || self.fail_on_regression && found.has_regression())
    }
}

/// Whether the words go on beyond the name of a command that got worse.
fn names_part_of_a_group(words: &[String], found: &ChangeList) -> bool {
    let mut regressions = found.changes.iter().filter(|change| change.is_regression());
    regressions.any(|change| change.subject == Subject::Command && words.starts_with(&change.name))
}
