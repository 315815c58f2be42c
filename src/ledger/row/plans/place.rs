//! Where in a row a stretch may stand: after the gap of one key, in the rows of one action.

use crate::ledger::row::keys::{CONTEXTS, Context};

/// The most keys that are told apart.
pub(super) const MAX_KEYS: usize = 128;

/// A key at the top level of a row, by a number below [`MAX_KEYS`] that it got when first seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct KeyIndex(pub(super) u8);

impl KeyIndex {
    /// It stands for the start of the row, before any key.
    pub(super) const START: Self = Self(0);
    pub(super) const ARGV: Self = Self(1);
}

/// The key makes a stretch valid there. The action is only a hint: the stretches of another would
/// be as valid, but less likely.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) after: KeyIndex,
    pub(super) context: Context,
}

impl Place {
    /// How many values [`Self::index`] has.
    pub(super) const COUNT: usize = MAX_KEYS * CONTEXTS;
    pub(super) const START: Self = Self { after: KeyIndex::START, context: Context::START };

    #[inline(always)]
    pub(super) fn index(self) -> usize {
        usize::from(self.after.0) % MAX_KEYS * CONTEXTS + self.context.index()
    }
}
