//! Remembers where the rows with one beginning are counted, which saves two lookups for each.

use crate::ledger::row::BeginningId;

/// An index that is found when it is first needed.
#[derive(Clone, Copy)]
pub(super) struct LazyIndex(u32);

impl LazyIndex {
    const UNKNOWN: Self = Self(u32::MAX);

    #[inline(always)]
    pub(super) fn get_or_find(&mut self, find: impl FnOnce() -> usize) -> usize {
        if self.0 == Self::UNKNOWN.0 {
            self.0 = find() as u32;
        }
        self.0 as usize
    }
}

/// Where a row is counted.
#[derive(Clone, Copy)]
pub(super) struct Destination {
    /// The index of the row's agent in the tally.
    pub(super) agent: LazyIndex,
    /// The index of the row's command among that agent's.
    pub(super) command: LazyIndex,
}

impl Destination {
    const UNKNOWN: Self = Self { agent: LazyIndex::UNKNOWN, command: LazyIndex::UNKNOWN };
}

/// The destinations of one thread's beginnings, each under its [`BeginningId::position`].
#[derive(Default)]
pub(super) struct Destinations(Vec<(BeginningId, Destination)>);

impl Destinations {
    /// The destination of the rows with this beginning. It is unknown for the first of them, and
    /// for every row without a beginning.
    #[inline(always)]
    pub(super) fn of(&mut self, beginning: Option<BeginningId>) -> &mut Destination {
        let id = beginning.unwrap_or(BeginningId::NONE);
        if self.0.len() <= id.position() {
            self.0.resize(id.position() + 1, (BeginningId::NONE, Destination::UNKNOWN));
        }
        let (owner, destination) = &mut self.0[id.position()];
        if beginning != Some(*owner) {
            (*owner, *destination) = (id, Destination::UNKNOWN);
        }
        destination
    }
}
