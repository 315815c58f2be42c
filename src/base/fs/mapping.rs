//! A read-only map of a ledger, whose pages are given back behind the scan.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use memmap2::{Mmap, MmapOptions, UncheckedAdvice};

/// How many bytes are released at a time. Mapped pages count as the process's memory until then,
/// but each release interrupts the other threads. It is a multiple of any page size.
const RELEASE_STEP: usize = 4 << 20;

/// Where a map lies in memory. A signal handler reads it, so it has no lock.
struct Slot {
    /// It is 0 while the slot is free.
    start: AtomicUsize,
    length: AtomicUsize,
    is_lost: AtomicBool,
}

/// With more maps than these at once, the further files are read.
static SLOTS: [Slot; 256] = [const {
    Slot {
        start: AtomicUsize::new(0),
        length: AtomicUsize::new(0),
        is_lost: AtomicBool::new(false),
    }
}; 256];

/// For a handler of `SIGBUS`: the addresses of the map that `address` is in, which is then lost.
pub(crate) fn lose_map_at(address: usize) -> Option<Range<usize>> {
    SLOTS.iter().find_map(|slot| {
        let start = slot.start.load(Ordering::SeqCst);
        let addresses = start..start + slot.length.load(Ordering::SeqCst);
        (start != 0 && addresses.contains(&address)).then(|| {
            slot.is_lost.store(true, Ordering::SeqCst);
            addresses
        })
    })
}

pub(crate) struct Mapping {
    map: Mmap,
    slot: &'static Slot,
    released: AtomicUsize,
}

impl Mapping {
    /// Maps the first `length` bytes, for a scan that starts at `start`.
    pub(crate) fn new(file: &File, start: u64, length: u64) -> io::Result<Self> {
        let length = usize::try_from(length).map_err(io::Error::other)?;
        // SAFETY: the runner only appends, so the first `length` bytes stay as they are. Whoever
        // opts in to mapping accepts that a truncation raises SIGBUS. If another program writes
        // to them all the same, no unsafe code depends on a byte keeping its value.
        let map = unsafe { MmapOptions::new().len(length).map(file)? };
        let claim = |slot: &&Slot| {
            let address = map.as_ptr().addr();
            slot.start.compare_exchange(0, address, Ordering::SeqCst, Ordering::SeqCst).is_ok()
        };
        let slot = SLOTS.iter().find(claim).ok_or(io::ErrorKind::OutOfMemory)?;
        slot.is_lost.store(false, Ordering::SeqCst);
        slot.length.store(length, Ordering::SeqCst);
        let released = AtomicUsize::new(start as usize / RELEASE_STEP * RELEASE_STEP);
        Ok(Self { map, slot, released })
    }

    /// Whether the file could not give a page, so that the bytes are no longer its own.
    pub(crate) fn is_lost(&self) -> bool {
        self.slot.is_lost.load(Ordering::SeqCst)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Gives back the pages before `offset`, which the scan no longer needs.
    pub(crate) fn release_before(&self, offset: usize) {
        let end = offset.min(self.map.len()) / RELEASE_STEP * RELEASE_STEP;
        let start = self.released.fetch_max(end, Ordering::Relaxed);
        if start < end {
            // SAFETY: the range is inside the map. The map is shared and read-only, so a page
            // that is touched again is read back from the file with the same content.
            let advice = unsafe {
                self.map.unchecked_advise_range(UncheckedAdvice::DontNeed, start, end - start)
            };
            // Failing to release costs only memory.
            drop(advice);
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.slot.length.store(0, Ordering::SeqCst);
        self.slot.start.store(0, Ordering::SeqCst);
    }
}
