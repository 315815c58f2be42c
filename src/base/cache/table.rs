//! A table of bounded size that takes in only what keeps coming.

use super::CacheLimits;
use crate::base::cpu::prefetch_value;

/// Most slots stay empty, so that few entries compete for one.
const SLOTS_PER_ENTRY: usize = 4;

/// The place in a table that a hash leads to.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// The position of the entry that was last added with such a hash.
    entry: u16,
    /// Some bits of the hash that missed here last.
    candidate: u8,
    /// How often in a row that hash has missed here.
    sightings: u8,
}

/// Maps a hash to the one entry that may belong to it. The caller compares that entry with what
/// it seeks, so neither a collision nor an eviction can give a wrong answer.
///
/// Most misses are text that never comes again, such as a file's hash, so they add nothing: a slot
/// only counts them. When the table is full, a new entry must come more often, and takes the place
/// of the oldest.
pub(crate) struct RepeatTable<T> {
    slots: Vec<Slot>,
    /// An empty slot leads to the first entry, which is never evicted.
    entries: Vec<T>,
    /// The position of the entry that was added last.
    newest: usize,
    limits: CacheLimits,
}

impl<T> RepeatTable<T> {
    /// `placeholder` is what an empty slot gives.
    pub(crate) fn new(limits: CacheLimits, placeholder: T) -> Self {
        Self { slots: Vec::new(), entries: vec![placeholder], newest: 0, limits }
    }

    /// Must come before the first lookup. A table that is never used then takes no memory.
    pub(crate) fn prepare(&mut self) {
        self.slots.resize(SLOTS_PER_ENTRY * self.limits.entries, Slot::default());
    }

    #[inline(always)]
    fn slot_index(&self, hash: u32) -> usize {
        hash as usize & (self.slots.len() - 1)
    }

    /// A hint that [`Self::position_for`] will soon be asked for `hash`.
    #[inline(always)]
    pub(crate) fn prefetch_slot(&self, hash: u32) {
        prefetch_value(self.slots.as_ptr().wrapping_add(self.slot_index(hash)));
    }

    /// The position of the only entry that `hash` can belong to.
    #[inline(always)]
    pub(crate) fn position_for(&self, hash: u32) -> u16 {
        self.slots[self.slot_index(hash)].entry
    }

    #[inline(always)]
    pub(crate) fn entry(&self, position: u16) -> &T {
        &self.entries[usize::from(position)]
    }

    /// A hit starts the count of misses again, so that a rare text does not evict a frequent one.
    #[inline(always)]
    pub(crate) fn note_hit(&mut self, hash: u32) {
        let index = self.slot_index(hash);
        self.slots[index].sightings = 0;
    }

    /// Says whether what was sought has now missed often enough to be worth adding.
    #[inline(always)]
    pub(crate) fn note_miss(&mut self, hash: u32) -> bool {
        let is_full = self.entries.len() > self.limits.entries;
        let needed = if is_full { self.limits.sightings_to_evict } else { self.limits.sightings };
        let index = self.slot_index(hash);
        let slot = &mut self.slots[index];
        let candidate = (hash >> 24) as u8;
        let sightings = 1 + slot.sightings * u8::from(slot.candidate == candidate);
        let is_worth_adding = sightings >= needed;
        slot.candidate = candidate;
        slot.sightings = sightings * u8::from(!is_worth_adding);
        is_worth_adding
    }

    /// The position that the next entry will get. It is never 0, which is the placeholder's.
    pub(crate) fn next_position(&self) -> u16 {
        (self.newest % self.limits.entries + 1) as u16
    }

    /// Adds an entry. A position that was found earlier may then stand for another entry.
    pub(crate) fn add(&mut self, hash: u32, entry: T) {
        self.newest = self.next_position().into();
        match self.entries.get_mut(self.newest) {
            Some(oldest) => *oldest = entry,
            None => self.entries.push(entry),
        }
        let index = self.slot_index(hash);
        self.slots[index].entry = self.newest as u16;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Seeks a number whose hash is itself, adds it when the table asks, and says whether it hit.
    fn seek(table: &mut RepeatTable<u32>, number: u32) -> bool {
        let is_hit = *table.entry(table.position_for(number)) == number;
        if is_hit {
            table.note_hit(number);
        } else if table.note_miss(number) {
            table.add(number, number);
        }
        is_hit
    }

    fn table() -> RepeatTable<u32> {
        let limits =
            CacheLimits { sightings: 3, sightings_to_evict: 5, entries: 2, ..CacheLimits::USUAL };
        let mut table = RepeatTable::new(limits, 0);
        table.prepare();
        table
    }

    #[test]
    fn what_comes_often_enough_is_added_and_the_oldest_makes_room() {
        let mut table = table();
        for (number, misses) in [(1, 3), (2, 3), (3, 5)] {
            let hits = [(); 7].map(|()| seek(&mut table, number));
            assert_eq!(hits, std::array::from_fn(|sighting| sighting >= misses));
        }
        assert_eq!([1, 2, 3].map(|number| seek(&mut table, number)), [false, true, true]);
    }

    #[test]
    fn a_rival_for_a_slot_does_not_evict_an_entry_that_still_hits() {
        let (mut table, rival) = (table(), 1 << 24 | 1);
        for _ in 0..3 {
            seek(&mut table, 1);
        }
        for _ in 0..10 {
            assert_eq!([rival, rival, 1].map(|one| seek(&mut table, one)), [false, false, true]);
        }
        assert_eq!([rival; 4].map(|one| seek(&mut table, one)), [false, false, false, true]);
    }
}
