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
    /// Text that is no hash. Its digest is kept to see whether the next row has the same `prev`.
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

    /// Judges this claim, given the hash of the line before and what that line claimed itself. The
    /// first line has no `earlier_hash`.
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

/// Checks the links within one batch, whose lines must come in order. The first line's link leads
/// out of the batch, so the chain checks it later.
pub(crate) struct BatchLinks<'a> {
    pub(super) hashes: &'a [Digest],
    first_claim: Claim,
    /// What the latest line claimed, or `None` if its link held. In that case the claim is already
    /// in `hashes`, so the usual row costs no copy.
    latest_claim: Option<Claim>,
}

impl<'a> BatchLinks<'a> {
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

    /// What the batch's last line claimed. Call it only after every line has been checked.
    pub(super) fn last_claim(&self) -> Claim {
        self.latest_claim(self.hashes.len() - 1)
    }

    fn latest_claim(&self, latest: usize) -> Claim {
        self.latest_claim.unwrap_or_else(|| Claim::Hash(self.hashes[latest - 1]))
    }
}
