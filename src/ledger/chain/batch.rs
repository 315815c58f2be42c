//! The summary of some consecutive lines that a worker hands to the chain. For sound lines it is
//! small, however many there are.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::links::{BatchLinks, Claim};
use crate::base::time::Time;
use crate::ledger::finding::{FindingKind, RowDefects};
use crate::ledger::lines::LineSet;
use crate::ledger::sha256::Digest;
use crate::ledger::tree::{Subtrees, TreePlan};

/// The result of checking one line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct LineCheck {
    pub(crate) defects: RowDefects,
    /// The index of the key that signed it.
    pub(crate) key: Option<u8>,
}

/// A line whose hash and time are kept, because the verdict or the job may quote it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mark {
    pub(super) line: u64,
    pub(super) hash: Digest,
    pub(super) time: Option<Time>,
    /// The last break in the chain up to this line. A batch cannot know it, so the chain fills it
    /// in.
    pub(super) last_break: Option<u64>,
}

/// The row after an accepted line. Its `prev` fits behind any line with the same bytes, so its link
/// does not show that it stands where it was written.
#[derive(Clone, Copy)]
pub(crate) struct Successor {
    pub(crate) line: u64,
    /// The hash of its canonical form, since another spelling keeps its signature valid.
    pub(crate) value: Digest,
}

/// The hashes that a job needs.
#[derive(Clone, Default)]
pub(crate) struct Wanted {
    /// The lines whose hashes are kept, in ascending order.
    pub(crate) lines: Vec<u64>,
    /// The findings on these lines are collected with their hashes, to be accepted.
    pub(crate) findings_on: LineSet,
    /// `None` if no tree is built.
    pub(crate) tree: Option<TreePlan>,
}

/// Counts the values that were taken as absent because of their type or range.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Mistyped {
    pub(crate) count: u64,
    pub(crate) first_line: Option<u64>,
}

impl Mistyped {
    pub(crate) fn add(&mut self, later: Self) {
        self.count += later.count;
        self.first_line = self.first_line.or(later.first_line);
    }
}

/// How the last line ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Ending {
    #[default]
    LineEnd,
    NoLineEnd,
    /// It was too long even to hash, so its hash means nothing and the scan stops.
    GivenUp,
}

/// Consecutive lines, checked except for the link of the first.
pub(crate) struct LineBatch {
    pub(crate) lines: RangeInclusive<u64>,
    pub(crate) mistyped: Mistyped,
    /// The rows that follow the line of an accepted finding's entry, in line order.
    pub(crate) successors: Vec<Successor>,
    /// The time of the last row whose time is not in the future.
    pub(crate) last_sign_of_life: Option<Time>,
    /// Where the unused key came from that made its first bad signature.
    pub(crate) other_signer: Option<String>,
    /// `None` if no tree is built.
    pub(crate) subtrees: Option<Subtrees>,
    pub(super) first_readable_hash: Option<Digest>,
    pub(super) first_claim: Claim,
    pub(super) first_check: LineCheck,
    /// The other lines, in runs that have the same result. A sound batch has one.
    pub(super) later_checks: Vec<(RangeInclusive<u64>, LineCheck)>,
    pub(super) last_claim: Claim,
    pub(super) last_hash: Digest,
    /// In line order.
    pub(super) marks: Vec<Mark>,
}

impl LineBatch {
    /// Sums up the `checks` of the lines from `first_line` on. There must be at least one.
    pub(crate) fn summarize(
        first_line: u64,
        links: &BatchLinks,
        checks: &[LineCheck],
        times: &[Option<Time>],
        wanted: &Wanted,
    ) -> Self {
        debug_assert!(!checks.is_empty() && checks.len() == links.hashes.len());
        let last_line = first_line + checks.len() as u64 - 1;
        let mut later_checks = Vec::new();
        let mut next_line = first_line + 1;
        for run in checks[1..].chunk_by(|left, right| left == right) {
            let end = next_line + run.len() as u64;
            later_checks.push((next_line..=end - 1, run[0]));
            next_line = end;
        }

        let mark = |line: u64| {
            let index = line.checked_sub(first_line)? as usize;
            Some(Mark {
                line,
                hash: *links.hashes.get(index)?,
                time: times[index],
                last_break: None,
            })
        };
        let is_readable = |check: &LineCheck| {
            !check.defects.iter().any(|defect| defect.kind() == FindingKind::UnreadableRow)
        };
        let marked = lines_to_mark(first_line, last_line, &later_checks, wanted);
        Self {
            lines: first_line..=last_line,
            mistyped: Mistyped::default(),
            successors: Vec::new(),
            last_sign_of_life: None,
            other_signer: None,
            subtrees: None,
            first_readable_hash: checks.iter().position(is_readable).map(|row| links.hashes[row]),
            first_claim: links.first_claim(),
            first_check: checks[0],
            later_checks,
            last_claim: links.last_claim(),
            last_hash: links.hashes[checks.len() - 1],
            marks: marked.into_iter().filter_map(mark).collect(),
        }
    }
}

/// The lines whose hashes and times are kept: the wanted ones, and those that may border on the
/// lines in doubt. These are the two lines before a defect and the one after it. The first two and
/// last two lines are always kept, because a neighbouring batch may have a defect.
fn lines_to_mark(
    first_line: u64,
    last_line: u64,
    checks: &[(RangeInclusive<u64>, LineCheck)],
    wanted: &Wanted,
) -> Vec<u64> {
    let mut lines = vec![first_line, first_line + 1, last_line - 1, last_line];
    // A change of key may yet become a defect, if the chain finds that the new key is an older one.
    let first_key = checks.first().and_then(|(_, check)| check.key);
    let has_one_key = checks.iter().all(|(_, check)| check.key == first_key);
    for (run, check) in checks {
        if !check.defects.is_empty() || !has_one_key {
            lines.extend([run.start() - 2, run.start() - 1, run.end() + 1]);
        }
    }
    if wanted.findings_on.overlaps(first_line, last_line) {
        lines.extend(first_line..=last_line);
    }
    let from_here = &wanted.lines[wanted.lines.partition_point(|line| *line < first_line)..];
    lines.extend(from_here.iter().take_while(|line| **line <= last_line));
    lines.sort_unstable();
    lines.dedup();
    lines
}
