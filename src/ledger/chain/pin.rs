//! Hashes that hold a line in its place.

use serde::{Deserialize, Serialize};

use crate::ledger::sha256::Digest;

/// A line and its hash. It says how far something was done, for as long as that line stays the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    pub(crate) line: u64,
    pub(crate) hash: Digest,
}

/// The hashes of a damaged line and of the line before it.
///
/// The chain is cut at such a line, so no later hash says anything about the lines before it. The
/// second hash holds those instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pin {
    pub(crate) line: u64,
    pub(crate) hash: Digest,
    /// `None` for line 1, and for the last line of a dropped segment.
    pub(crate) previous_hash: Option<Digest>,
}

impl Pin {
    /// The two lines that it pins.
    pub(crate) fn lines(&self) -> [u64; 2] {
        [self.line.saturating_sub(1), self.line]
    }
}
