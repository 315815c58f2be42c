//! What the scan's caches share: their limits, a table of what repeats, and when to give up.
//!
//! A cache only ever saves work. No result depends on what it holds, or on its limits.

mod backoff;
mod table;

pub(crate) use backoff::Backoff;
pub(crate) use table::RepeatTable;

/// How soon a cache starts, and how much it keeps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CacheLimits {
    /// The batches that pass before a cache is first tried. A small ledger would not repay the
    /// learning.
    warm_up: u32,
    /// The most batches that are left out at a time, when a cache does not pay.
    longest_pause: u32,
    /// How often something must come before it is worth learning.
    sightings: u8,
    /// The same once the cache is full, when learning also evicts what may come more often.
    sightings_to_evict: u8,
    /// The most entries in one cache, a power of two.
    pub(crate) entries: usize,
}

impl CacheLimits {
    pub(crate) const USUAL: Self = Self {
        warm_up: 16,
        longest_pause: 64,
        sightings: 4,
        sightings_to_evict: 32,
        entries: 2048,
    };

    /// Limits for tests, under which a few rows are enough to fill a cache and to evict from it.
    #[cfg(any(test, feature = "internals"))]
    pub(crate) fn eager(entries: usize) -> Self {
        Self {
            warm_up: 0,
            longest_pause: 0,
            sightings: 1,
            sightings_to_evict: 1,
            entries: entries.next_power_of_two(),
        }
    }
}
