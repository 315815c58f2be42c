//! Remembers the rows that could raise an alert, so that a ledger which comes back after a rewrite
//! does not raise them again.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};

/// At least this many of the latest rows are remembered, and at most twice as many. One that was
/// forgotten is raised again, which is the safe mistake.
const GENERATION: usize = 50_000;

#[derive(Default)]
pub(super) struct Familiar {
    /// It has a random key, so nobody can make a row that passes for another.
    hasher: RandomState,
    newer: HashSet<u64>,
    older: HashSet<u64>,
    /// Until the first rewrite every row is new, even one that looks like an earlier one.
    pub(super) may_return: bool,
}

impl Familiar {
    /// Remembers `row`, and says whether it is new.
    pub(super) fn is_new(&mut self, row: impl Hash) -> bool {
        if self.newer.len() >= GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
        let fingerprint = self.hasher.hash_one(row);
        let is_unknown = self.newer.insert(fingerprint) && !self.older.contains(&fingerprint);
        is_unknown || !self.may_return
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_rows_are_remembered() {
        let mut familiar = Familiar { may_return: true, ..Familiar::default() };
        assert!((0..3 * GENERATION).all(|row| familiar.is_new(row)));
        assert!(!familiar.is_new(2 * GENERATION) && familiar.is_new(0_usize));
    }
}
