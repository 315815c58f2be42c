//! Sets what a branch did to each file beside that file's writes.

use std::collections::BTreeSet;
use std::ops::Range;

use super::figures::{FileChange, Origin, ReviewedFile};
use super::trail::{Trail, Trailing, Write};
use crate::audit::Content;
use crate::base::byte_map::ByteMap;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::json::string;
use crate::ledger::scan::{Analysis, scan};
use crate::report::grouping::GroupingRules;

/// A version of a file, as it could have been on disk.
#[derive(Clone, Copy)]
pub(crate) struct Stored {
    pub(super) content: Content,
    /// The same with CRLF for each LF, if that is something else.
    pub(super) with_crlf: Option<Content>,
    pub(super) is_lfs_pointer: bool,
}

impl Stored {
    pub(crate) fn plain(content: Content) -> Self {
        Self { content, with_crlf: None, is_lfs_pointer: false }
    }

    /// Whether a file with this content is stored so, with or without a change of its line ends.
    fn may_be(&self, content: Option<Content>) -> bool {
        content.is_some_and(|content| content == self.content || Some(content) == self.with_crlf)
    }
}

/// A file that differs between the merge base and the tip. A version is `None` for a link or a submodule.
pub(crate) struct BranchFile {
    /// In canonical form.
    pub(crate) path: Vec<u8>,
    pub(crate) is_protected: bool,
    /// What no write could have done to it, whatever it holds.
    pub(crate) oddity: Option<&'static str>,
    /// Whether it has an attribute by which git converts it.
    pub(crate) is_converted: bool,
    pub(crate) before: Option<Stored>,
    pub(crate) after: Option<Stored>,
    /// What the disk has, if that differs from the tip's version only by some CRs before its LFs.
    pub(crate) unconverted: Option<Content>,
    /// The commits that changed it, the oldest first.
    pub(crate) commits: Vec<(String, Option<Stored>)>,
}

/// Checks a ledger, and says where each of the `files` came from. `tests` are the words that each starts with.
pub(crate) fn judge(
    ledger: &Ledger,
    files: &[BranchFile],
    tests: &[Vec<String>],
    grouping: &GroupingRules,
) -> Result<(Verdict, Vec<ReviewedFile>)> {
    let mut indices = ByteMap::default();
    files.iter().enumerate().for_each(|(index, file)| *indices.entry(&file.path) = index);
    let starts: Vec<_> =
        tests.iter().map(|words| (string::encode_words(words), words.len())).collect();
    let trail = Analysis::of(Trailing {
        files: &indices,
        tests: &starts,
        grouping,
        accepted: &ledger.expected.accepted,
    });
    let (verdict, trail) = (scan(ledger, None, None, &[&trail])?, trail.finish());

    let (mut reviewed, stretches): (Vec<_>, Vec<_>) = files
        .iter()
        .enumerate()
        .map(|(index, file)| file.judge(trail.writes_of(index), &trail, tests))
        .unzip();
    for (file, commands) in reviewed.iter_mut().zip(trail.commands_within(&stretches)) {
        (file.runs_after, file.runs_after_cut) = commands;
    }
    Ok((verdict, reviewed))
}

impl BranchFile {
    /// Also gives the lines on which it had the tip's content. Its runs are still to be filled in.
    fn judge(
        &self,
        all: &[Write],
        trail: &Trail,
        tests: &[Vec<String>],
    ) -> (ReviewedFile, Range<u64>) {
        let (chain, change) = (self.chain(all), self.change());
        let was_written =
            |stored: Stored| all.iter().any(|write| stored.may_be(write.transition.after));
        let left_the_disk = |write: &Write| {
            self.unconverted.is_some() && write.transition.after == self.unconverted
        };
        let is_converted = |stored: Stored| {
            change != FileChange::Deleted
                && !all.is_empty()
                && (self.is_converted
                    || stored.is_lfs_pointer
                    || was_written(stored)
                    || all.iter().any(left_the_disk))
        };
        let origin = match chain.first() {
            _ if self.oddity.is_some() => Origin::Outside,
            Some(first) if self.was_at_base(all[*first].transition.before) => Origin::Runner,
            Some(_) => Origin::Mixed,
            None if self.after.is_some_and(is_converted) => Origin::Unchecked,
            None => Origin::Outside,
        };
        let lines = chain.last().map_or(0..0, |last| {
            all[*last].line..all.get(last + 1).map_or(u64::MAX, |next| next.line)
        });
        let commits = self.commits.iter().filter(|(_, version)| {
            origin != Origin::Unchecked && !version.is_some_and(was_written)
        });
        let outcomes = (0..).map(|test| trail.has_passed(test, &lines));
        let tests: Vec<_> =
            tests.iter().cloned().zip(outcomes).filter(|_| change != FileChange::Deleted).collect();
        let writes: Vec<_> = chain.iter().map(|write| trail.describe(&all[*write])).collect();
        let reviewed = ReviewedFile {
            path: string::decode(&self.path),
            change,
            origin,
            why: self.oddity,
            protected: self.is_protected,
            agents: BTreeSet::from_iter(writes.iter().map(|write| write.agent.clone()))
                .into_iter()
                .collect(),
            writes,
            commits: commits.map(|(commit, _)| commit.clone()).collect(),
            runs_after: Vec::new(),
            runs_after_cut: false,
            tested: (!tests.is_empty())
                .then(|| tests.iter().all(|(_, passed)| *passed == Some(true))),
            tests,
        };
        (reviewed, lines)
    }

    fn change(&self) -> FileChange {
        match [self.before, self.after]
            .map(|side| side.is_some_and(|side| side.content == Content::Absent))
        {
            [_, true] => FileChange::Deleted,
            [true, false] => FileChange::Added,
            [false, false] => FileChange::Modified,
        }
    }

    fn was_at_base(&self, content: Option<Content>) -> bool {
        self.before.is_some_and(|before| before.may_be(content))
    }

    /// The indices of the writes that lead to the tip's content, in line order. Each is the latest earlier
    /// one that left what the next found, back to one that found what the merge base has.
    fn chain(&self, writes: &[Write]) -> Vec<usize> {
        let (mut chain, mut wanted) = (Vec::new(), self.after.map(|after| after.content));
        for (index, Write { transition, .. }) in writes.iter().enumerate().rev() {
            if wanted.is_some() && transition.after == wanted {
                chain.push(index);
                wanted = transition.before.filter(|_| !self.was_at_base(transition.before));
            }
        }
        chain.reverse();
        chain
    }
}
