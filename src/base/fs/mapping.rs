//! A read-only map of a ledger, whose pages are given back behind the scan.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{Mmap, MmapOptions, UncheckedAdvice};

/// How many bytes are released at a time. Mapped pages count as the process's memory until then,
/// but each release interrupts the other threads. It is a multiple of any page size.
const RELEASE_STEP: usize = 4 << 20;

pub(crate) struct Mapping {
    map: Mmap,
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
        Ok(Self { map, released: AtomicUsize::new(start as usize / RELEASE_STEP * RELEASE_STEP) })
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
