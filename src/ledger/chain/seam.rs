//! What a chain remembers of the archived segments that it has passed through.

use serde::{Deserialize, Serialize};

use crate::ledger::input::archive::SegmentStamp;
use crate::ledger::lines::LineRange;
use crate::ledger::sha256::Digest;

/// The end of one segment. No hash links it to the next line.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Seam {
    stamp: SegmentStamp,
    /// The segment's lines in the history, including any that are lost.
    pub(super) lines: LineRange,
    /// That of its first readable line.
    pub(super) first_hash: Option<Digest>,
    /// Whether its file was sound, and had the count and the last line of its entry.
    pub(super) is_whole: bool,
    /// The index of the key that signed its last row.
    pub(super) key: u8,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Seams {
    /// In line order.
    passed: Vec<Seam>,
    /// The hash of the first readable line after the last of them.
    next_first_hash: Option<Digest>,
}

impl Seams {
    pub(super) fn all(&self) -> &[Seam] {
        &self.passed
    }

    /// How many lines come before the last seam.
    pub(super) fn archived_lines(&self) -> u64 {
        self.passed.last().map_or(0, |seam| seam.lines.last)
    }

    pub(super) fn first_hash_since_the_last(&self) -> Option<Digest> {
        self.next_first_hash
    }

    pub(super) fn note_first_hash(&mut self, hash: Option<Digest>) {
        self.next_first_hash = self.next_first_hash.or(hash);
    }

    /// Adds the seam of a segment that ends with `last_line`.
    pub(super) fn push(&mut self, stamp: SegmentStamp, last_line: u64, is_whole: bool, key: u8) {
        let lines = LineRange { first: self.archived_lines() + 1, last: last_line };
        let first_hash = self.next_first_hash.take();
        self.passed.push(Seam { stamp, lines, first_hash, is_whole, key });
    }

    /// The index of the key that signed the last row of the segment with this number.
    pub(crate) fn key_of(&self, number: u64) -> usize {
        self.passed[number as usize - 1].key.into()
    }

    /// The lines of each segment that was dropped.
    pub(crate) fn dropped(&self) -> impl Iterator<Item = LineRange> {
        self.passed.iter().filter(|seam| seam.stamp.is_dropped).map(|seam| seam.lines)
    }

    pub(crate) fn is_dropped(&self, line: u64) -> bool {
        let around = self.passed.get(self.passed.partition_point(|seam| seam.lines.last < line));
        around.is_some_and(|seam| seam.stamp.is_dropped && seam.lines.contains(line))
    }

    /// Whether there is a seam after `line`.
    pub(super) fn is_after(&self, line: u64) -> bool {
        self.passed.binary_search_by_key(&line, |seam| seam.lines.last).is_ok()
    }

    /// Each segment as it was when it was read.
    pub(crate) fn stamps(&self) -> impl Iterator<Item = SegmentStamp> {
        self.passed.iter().map(|seam| seam.stamp)
    }
}
