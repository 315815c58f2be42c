//! Remembers the beginnings that keep coming, and finds them in the lines of a batch.

use std::ops::Range;

use super::beginning::{Beginning, LONGEST, hash_of, likely_length};
use super::copy::CopyScanner;
use crate::base::cache::{Backoff, CacheLimits, RepeatTable};
use crate::base::cpu::prefetch_value;

/// Learning a beginning takes about the time of one row, so at most one in so many may cause that.
const ROWS_PER_LESSON: usize = 32;

/// About how many lookups take the time that one hit saves.
const LOOKUPS_PER_HIT: usize = 3;

/// Lines are looked up this many at a time, so that what they need stays in the nearest cache.
const BATCH: usize = 32;

/// The first blocks of a line, which are known to equal those of a beginning.
#[derive(Clone, Copy)]
pub(crate) struct SharedBlocks<'a> {
    /// If there are none, it may be a placeholder with the id of no beginning.
    pub(crate) beginning: &'a Beginning,
    pub(crate) count: usize,
}

/// A line that may have a beginning.
#[derive(Clone, Copy, Default)]
struct Search {
    start: u32,
    hash: u32,
    line: u16,
    position: u16,
    length: u8,
}

impl Search {
    #[inline(always)]
    fn window<'a>(&self, text: &'a [u8]) -> &'a [u8; LONGEST] {
        text[self.start as usize..].first_chunk().expect("the line has a window")
    }
}

/// What was found for a line.
#[derive(Clone, Copy, Default)]
struct Found {
    /// The position of its beginning in the table, or 0 if it has no known one.
    position: u16,
    shared_blocks: u8,
}

/// One thread's remembered beginnings.
pub(super) struct Beginnings {
    table: RepeatTable<Beginning>,
    backoff: Backoff,
    /// One for each line of the batch. It is empty while the cache is paused.
    found: Vec<Found>,
    /// What has missed often enough. It is added only after the batch's rows have been read,
    /// since that may evict a beginning that one of them has.
    wanted: Vec<Search>,
}

impl Beginnings {
    pub(super) fn new(limits: CacheLimits) -> Self {
        Self {
            table: RepeatTable::new(limits, Beginning::placeholder()),
            backoff: Backoff::new(limits),
            found: Vec::new(),
            wanted: Vec::new(),
        }
    }

    /// Finds the beginnings of a batch's lines.
    ///
    /// That is done for all lines before any is read, in short loops, of which only the last
    /// branches on what it finds. The CPU can then work on several lines at once, and their cache
    /// misses overlap.
    #[inline(always)]
    pub(super) fn look_up(&mut self, text: &[u8], lines: &[Range<usize>]) {
        self.found.clear();
        if !self.backoff.should_try() {
            return;
        }
        self.table.prepare();
        self.found.resize(lines.len(), Found::default());
        let mut hits = 0;
        let mut searches = [Search::default(); BATCH];
        for first in (0..lines.len()).step_by(BATCH) {
            let count = start_searches(text, lines, first, &mut searches);
            hits += self.finish_searches(text, lines, &mut searches[..count]);
        }
        self.wanted.truncate(lines.len().div_ceil(ROWS_PER_LESSON));
        self.backoff.record(hits * LOOKUPS_PER_HIT >= lines.len());
    }

    /// Notes what each search finds, and returns how many found their beginning.
    #[inline(always)]
    fn finish_searches(
        &mut self,
        text: &[u8],
        lines: &[Range<usize>],
        searches: &mut [Search],
    ) -> usize {
        let table = &mut self.table;
        for search in &mut *searches {
            search.hash = hash_of(search.window(text), search.length);
            table.prefetch_slot(search.hash);
        }
        for search in &mut *searches {
            search.position = table.position_for(search.hash);
            table.entry(search.position).prefetch();
        }
        let mut hits = 0;
        for search in &*searches {
            let (known, window) = (table.entry(search.position), search.window(text));
            if search.position != 0 && known.equals(window, search.length) {
                let index = usize::from(search.line);
                // The window may reach into the next line, and so may the copy.
                let has_second = known.shares_second_block(window) & (lines[index].len() >= 128);
                let shared_blocks = 1 + u8::from(has_second);
                self.found[index] = Found { position: search.position, shared_blocks };
                table.note_hit(search.hash);
                hits += 1;
            } else if table.note_miss(search.hash) {
                self.wanted.push(*search);
            }
        }
        hits
    }

    /// The beginning of the batch's line at `index`, if it is a known one.
    #[inline(always)]
    pub(super) fn of_line(&self, index: usize) -> Option<&Beginning> {
        let position = self.found.get(index)?.position;
        (position != 0).then(|| self.table.entry(position))
    }

    /// The blocks that the batch's line at `index` shares with its beginning.
    #[inline(always)]
    pub(super) fn shared_blocks(&self, index: usize) -> SharedBlocks<'_> {
        let Found { position, shared_blocks } = self.found.get(index).copied().unwrap_or_default();
        SharedBlocks { beginning: self.table.entry(position), count: shared_blocks.into() }
    }

    /// Adds the beginnings that the batch in `text` has shown to be worth it.
    pub(super) fn learn(&mut self, text: &[u8], scanner: &mut CopyScanner) {
        self.found.clear();
        for search in self.wanted.drain(..) {
            let (copy, position) = (*search.window(text), self.table.next_position());
            if !self.table.entry(self.table.position_for(search.hash)).equals(&copy, search.length)
                && let Some(beginning) = Beginning::learn(copy, search.length, position, scanner)
            {
                self.table.add(search.hash, beginning);
            }
        }
    }
}

/// Starts a search for each line that may have a beginning, in the batch from the line `first` on.
/// It returns how many those are.
#[inline(always)]
fn start_searches(
    text: &[u8],
    lines: &[Range<usize>],
    first: usize,
    searches: &mut [Search; BATCH],
) -> usize {
    let mut count = 0;
    for (index, line) in (first..first + BATCH).zip(&lines[first..]) {
        let Some(window) = text[line.start..].first_chunk() else { break };
        // The length is sought after the first block, so nothing has loaded that one yet.
        prefetch_value(window);
        let (start, length) = (line.start as u32, likely_length(window));
        searches[count] = Search { start, line: index as u16, length, ..Search::default() };
        count += usize::from(usize::from(length) <= line.len().min(LONGEST));
    }
    count
}
