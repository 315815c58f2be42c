//! Judges each row's `prev` against the line before it.

use serde::{Deserialize, Serialize};

use crate::ledger::finding::RowDefect;
use crate::ledger::sha256::Digest;

/// What a row's `prev` says about the line before.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Claim {
    /// The line is unreadable, so its link is not judged.
    #[default]
    Unreadable,
    /// `prev` is absent or no string.
    Nothing,
    /// `prev` is empty.
    FirstRow,
    Hash(Digest),
    /// Other text, remembered by its digest only to tell a fork.
    Other(Digest),
}

impl Claim {
    fn of(prev: Option<&[u8]>) -> Self {
        match prev {
            None => Self::Nothing,
            Some([]) => Self::FirstRow,
            Some(text) => {
                Digest::from_hex(text).map_or_else(|| Self::Other(Digest::of(text)), Self::Hash)
            }
        }
    }

    /// Judges this claim against the line before: its hash, `None` at the start, and its own claim.
    pub(super) fn check(
        &self,
        earlier_hash: Option<&Digest>,
        earlier_claim: &Self,
    ) -> Option<RowDefect> {
        match (self, earlier_hash) {
            (Self::Hash(claimed), Some(hash)) if claimed == hash => None,
            (Self::Unreadable, _) | (Self::FirstRow, None) => None,
            _ if self == earlier_claim && *self != Self::Nothing => Some(RowDefect::Fork),
            _ => Some(RowDefect::BrokenLink),
        }
    }
}

/// The links within one segment, whose lines come in order. That of the first is left to the chain.
pub(crate) struct SegmentLinks<'a> {
    pub(super) hashes: &'a [Digest],
    first_claim: Claim,
    /// `None` if the latest line's link held. Its claim then follows from `hashes`, which spares
    /// nearly every row a copy.
    latest_claim: Option<Claim>,
}

impl<'a> SegmentLinks<'a> {
    pub(crate) fn new(hashes: &'a [Digest]) -> Self {
        Self { hashes, first_claim: Claim::Unreadable, latest_claim: Some(Claim::Unreadable) }
    }

    #[inline(always)]
    pub(crate) fn check(&mut self, index: usize, prev: Option<&[u8]>) -> Option<RowDefect> {
        if index > 0 && prev.is_some_and(|prev| self.hashes[index - 1].equals_hex(prev)) {
            self.latest_claim = None;
            return None;
        }
        self.check_unmatched(index, Claim::of(prev))
    }

    #[cold]
    fn check_unmatched(&mut self, index: usize, claim: Claim) -> Option<RowDefect> {
        let link = match index.checked_sub(1) {
            Some(earlier) => claim.check(Some(&self.hashes[earlier]), &self.latest_claim(earlier)),
            None => {
                self.first_claim = claim;
                None
            }
        };
        self.latest_claim = Some(claim);
        link
    }

    pub(crate) fn pass_unreadable(&mut self) {
        self.latest_claim = Some(Claim::Unreadable);
    }

    pub(super) fn first_claim(&self) -> Claim {
        self.first_claim
    }

    /// Once every line has been seen.
    pub(super) fn last_claim(&self) -> Claim {
        self.latest_claim(self.hashes.len() - 1)
    }

    fn latest_claim(&self, latest: usize) -> Claim {
        self.latest_claim.unwrap_or_else(|| Claim::Hash(self.hashes[latest - 1]))
    }
}
