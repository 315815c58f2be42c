//! What a stretch of lines hands on to the chain: little, whatever its length.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::links::{Claim, Link};
use crate::hash::Digest;
use crate::row::Damage;
use crate::time::Time;
use crate::verdict::Problem;

/// All that is wrong with one line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Faults {
    pub(super) damage: Option<Damage>,
    pub(super) unsigned: bool,
    pub(super) link: Link,
    pub(super) bad_signature: bool,
}

impl Faults {
    #[inline(always)]
    pub(super) fn any(&self) -> bool {
        *self != Self::default()
    }

    /// In the order in which findings are listed.
    pub(super) fn problems(&self) -> SmallVec<[Problem; 2]> {
        let mut problems = SmallVec::new();
        problems.extend(self.damage.map(Problem::Unreadable));
        if self.unsigned {
            problems.push(Problem::Unsigned);
        }
        match self.link {
            Link::Holds => {}
            Link::Broken => problems.push(Problem::BrokenLink),
            Link::Fork => problems.push(Problem::Fork),
        }
        if self.bad_signature {
            problems.push(Problem::BadSignature);
        }
        problems
    }
}

/// What is known of one line after its row was read.
#[derive(Clone, Copy, Default)]
pub(super) struct LineNote {
    pub(super) faults: Faults,
    pub(super) time: Option<Time>,
}

/// A line that the verdict or the job may want to quote.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub(super) line: u64,
    pub(super) hash: Digest,
    pub(super) time: Option<Time>,
}

/// Values of the wrong type.
#[derive(Clone, Copy, Default)]
pub(super) struct Mistyped {
    pub(super) count: u64,
    pub(super) first_line: Option<u64>,
}

impl Mistyped {
    pub(super) fn add(&mut self, later: Self) {
        self.count += later.count;
        self.first_line = self.first_line.or(later.first_line);
    }
}

/// Consecutive lines, checked except for the link of the first.
pub(super) struct Segment {
    pub(super) lines: RangeInclusive<u64>,
    pub(super) first_claim: Claim,
    pub(super) first_faults: Faults,
    /// Runs of like faults among the other lines.
    pub(super) later_faults: Vec<(RangeInclusive<u64>, Faults)>,
    pub(super) last_claim: Claim,
    pub(super) last_hash: Digest,
    pub(super) marks: Vec<Mark>,
    pub(super) mistyped: Mistyped,
}

impl Segment {
    /// Sums up one line or more. The caller fills in the claims and the mistyped values.
    pub(super) fn summarize(
        first_line: u64,
        notes: &[LineNote],
        hashes: &[Digest],
        watched: &[u64],
    ) -> Self {
        let last_line = first_line + notes.len() as u64 - 1;
        let mut later_faults: Vec<(RangeInclusive<u64>, Faults)> = Vec::new();
        for (line, note) in (first_line..)
            .zip(notes)
            .skip(1)
            .filter(|(_, note)| note.faults.any())
        {
            match later_faults.last_mut() {
                Some((lines, faults)) if *faults == note.faults && lines.end() + 1 == line => {
                    *lines = *lines.start()..=line;
                }
                _ => later_faults.push((line..=line, note.faults)),
            }
        }

        // The lines not in doubt end one or two before the first fault and start again after the
        // last. That fault may be in a neighbouring segment, so both ends are marked too.
        let mut wanted = vec![first_line, first_line + 1, last_line - 1, last_line];
        if let (Some((first, _)), Some((last, _))) = (later_faults.first(), later_faults.last()) {
            wanted.extend([first.start() - 2, first.start() - 1, last.end() + 1]);
        }
        let from_here = &watched[watched.partition_point(|line| *line < first_line)..];
        wanted.extend(from_here.iter().take_while(|line| **line <= last_line));
        let mark = |line: u64| {
            let index = line.checked_sub(first_line)? as usize;
            Some(Mark {
                line,
                hash: *hashes.get(index)?,
                time: notes[index].time,
            })
        };
        Self {
            lines: first_line..=last_line,
            first_claim: Claim::Unreadable,
            first_faults: notes[0].faults,
            later_faults,
            last_claim: Claim::Unreadable,
            last_hash: hashes[notes.len() - 1],
            marks: wanted.into_iter().filter_map(mark).collect(),
            mistyped: Mistyped::default(),
        }
    }
}

/// How a chunk's last line ends.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Ending {
    #[default]
    LineEnd,
    NoLineEnd,
    /// It was too long even to hash, so its hash means nothing and the scan stops.
    GivenUp,
}

/// All that a worker makes of one chunk.
pub(super) struct ChunkResult {
    pub(super) segments: Vec<Segment>,
    pub(super) ending: Ending,
    pub(super) output: Vec<u8>,
    pub(super) end_offset: u64,
}
