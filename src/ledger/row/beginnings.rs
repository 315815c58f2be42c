//! Remembers the beginnings of rows: all from `{` to the end of `argv`.
//!
//! An agent runs the same few commands again and again, so these two rows begin alike:
//!
//! ```text
//! {"action": "run-request", "agent": "prover", "argv": ["lake", "build"], "duration_ms": 9120, …
//! {"action": "run-request", "agent": "prover", "argv": ["lake", "build"], "duration_ms": 88, …
//! ```
//!
//! A beginning that has come a few times is copied, and the copy is validated by the scanner. For
//! a later row, one comparison with the copy then proves that part valid, and gives its action,
//! its agent and its words. A job can also remember what it made of the beginning, by its id.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::fast::FixedState;

use super::copy::CopyScanner;
use super::keys::Context;
use super::layout::Span;
use super::schema::{Action, Field};
use crate::base::cache::{Backoff, CacheLimits, RepeatTable};

/// A shorter beginning is not remembered, so that whole blocks can be compared without a mask.
const SHORTEST: usize = 64;
/// Three blocks: a first, a last, and one that covers what lies between them.
const LONGEST: usize = 192;

/// The most blocks of 64 bytes that a row can be found to share with its beginning.
pub(crate) const SHARED_BLOCKS: usize = 2;

/// Learning a beginning takes about the time of one row, so at most one in so many may cause that.
const ROWS_PER_LESSON: usize = 32;

/// About how many lookups take the time that one hit saves.
const LOOKUPS_PER_HIT: usize = 3;

/// Stands for one beginning. No other has the same, in this process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BeginningId(u64);

impl BeginningId {
    /// The id of no beginning.
    pub(crate) const NONE: Self = Self(0);

    fn new(position: u16) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(1);
        Self(MADE.fetch_add(1, Ordering::Relaxed) << 16 | u64::from(position))
    }

    /// A small number for indexing a table. A later beginning may get the same.
    #[inline(always)]
    pub(crate) fn position(self) -> usize {
        usize::from(self.0 as u16)
    }
}

/// A valid, canonical row up to the end of its `argv`.
#[repr(C, align(64))]
pub(crate) struct Beginning {
    pub(crate) id: BeginningId,
    pub(super) length: u8,
    pub(super) action: Action,
    /// That of the action, which takes an unpredictable jump to find.
    pub(super) context: Context,
    /// Where the values of [`Self::FIELDS`] lie in `text`.
    spans: [Span; Self::FIELDS],
    pub(super) word_ends: Box<[u32]>,
    /// The beginning, and what followed it in the row that it was learned from.
    pub(super) text: [u8; LONGEST],
}

impl Beginning {
    /// The fields that sort before the end of `argv`: `action`, `agent` and `argv` itself.
    const FIELDS: usize = Field::Argv as usize + 1;

    fn placeholder() -> Self {
        Self {
            id: BeginningId::NONE,
            length: SHORTEST as u8,
            action: Action::Other,
            context: Context::START,
            spans: Default::default(),
            word_ends: Box::default(),
            text: [0; LONGEST],
        }
    }

    /// `None` unless the first `length` bytes of `text` are a row's beginning.
    fn learn(
        text: [u8; LONGEST],
        length: u8,
        position: u16,
        scanner: &mut CopyScanner,
    ) -> Option<Self> {
        let layout = &scanner.scan(&[&text[..length.into()], b"}"])?.scanner.layout;
        (layout.span(Field::Argv).range().end == usize::from(length)).then(|| Self {
            id: BeginningId::new(position),
            length,
            action: layout.action,
            context: Context::of(layout.action),
            spans: [Field::Action, Field::Agent, Field::Argv].map(|field| layout.span(field)),
            word_ends: layout.word_ends.as_slice().into(),
            text,
        })
    }

    /// The blocks that a row may share with it.
    pub(crate) fn blocks(&self) -> &[[u8; 64]] {
        &self.text.as_chunks().0[..SHARED_BLOCKS]
    }

    /// Where a field lies in `text`. `None` if it is no field of a beginning.
    #[inline(always)]
    pub(super) fn span(&self, field: Field) -> Option<Span> {
        self.spans.get(field as usize).copied()
    }

    /// Whether `window` starts with this beginning.
    #[inline(always)]
    fn starts(&self, window: &[u8; LONGEST]) -> bool {
        are_equal(blocks_of(&self.text, self.length), blocks_of(window, self.length))
    }

    #[inline(always)]
    fn shares_second_block(&self, window: &[u8; LONGEST]) -> bool {
        are_equal([&self.text.as_chunks().0[1]], [&window.as_chunks().0[1]])
    }
}

/// The first blocks of a line, which are known to equal those of a beginning.
#[derive(Clone, Copy)]
pub(crate) struct SharedBlocks<'a> {
    /// If there are none, it may be a placeholder with the id of no beginning.
    pub(crate) beginning: &'a Beginning,
    pub(crate) count: usize,
}

/// `left == right`, in a few vector instructions and without a branch or a call.
#[inline(always)]
fn are_equal<const N: usize>(left: [&[u8; 64]; N], right: [&[u8; 64]; N]) -> bool {
    let word = |block: &[u8; 64], index: usize| u64::from_ne_bytes(block.as_chunks().0[index]);
    let mut difference = 0;
    for index in 0..8 {
        for block in 0..N {
            difference |= word(left[block], index) ^ word(right[block], index);
        }
    }
    difference == 0
}

/// A collision only costs a miss, so this need not resist chosen keys, nor read the middle.
#[inline(always)]
fn hash_of(window: &[u8; LONGEST], length: u8) -> u32 {
    let [first, _, last] = blocks_of(window, length);
    let mut hasher = FixedState::default().build_hasher();
    for (first, last) in first.as_chunks().0.iter().zip(last.as_chunks().0) {
        hasher.write_u128(u128::from_ne_bytes(*first).wrapping_add(u128::from_ne_bytes(*last)));
    }
    hasher.finish() as u32
}

/// The first, the middle and the last 64 of the first `length` bytes. They overlap, and cover all.
#[inline(always)]
fn blocks_of(window: &[u8; LONGEST], length: u8) -> [&[u8; 64]; 3] {
    let last = usize::from(length).clamp(SHORTEST, LONGEST) - 64;
    let block = |at: usize| window[at..].first_chunk().expect("64 bytes");
    [block(0), block(last / 2), block(last)]
}

/// The length up to and with the first `]` that could end a beginning, or more than [`LONGEST`].
///
/// It takes the least of many values instead of leaving the loop early, which lets the compiler
/// use vectors.
#[inline(always)]
fn likely_length(window: &[u8; LONGEST]) -> u8 {
    let mut least = u8::MAX;
    for (byte, length) in window[SHORTEST..].iter().zip(SHORTEST as u8 + 1..) {
        least = least.min(if *byte == b']' { length } else { u8::MAX });
    }
    least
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
    searches: Vec<Search>,
    /// One for each line of the segment. It is empty while the cache is paused.
    found: Vec<Found>,
    /// What has missed often enough. It is added only after the segment's rows have been read,
    /// since that may evict a beginning that one of them has.
    wanted: Vec<Search>,
}

impl Beginnings {
    pub(super) fn new(limits: CacheLimits) -> Self {
        Self {
            table: RepeatTable::new(limits, Beginning::placeholder()),
            backoff: Backoff::new(limits),
            searches: Vec::new(),
            found: Vec::new(),
            wanted: Vec::new(),
        }
    }

    /// Finds the beginnings of a segment's lines.
    ///
    /// That is done for all lines before any is read, in three short loops, of which only the last
    /// branches on what it finds. The CPU can then work on several lines at once, and their cache
    /// misses overlap.
    #[inline(always)]
    pub(super) fn look_up(&mut self, text: &[u8], lines: &[Range<usize>]) {
        self.found.clear();
        if !self.backoff.should_try() {
            return;
        }
        let table = &mut self.table;
        table.prepare();

        self.searches.resize(lines.len(), Search::default());
        let mut count = 0;
        for (index, line) in lines.iter().enumerate() {
            let Some(window) = text[line.start..].first_chunk() else { break };
            let (start, length) = (line.start as u32, likely_length(window));
            self.searches[count] =
                Search { start, line: index as u16, length, ..Search::default() };
            count += usize::from(usize::from(length) <= line.len().min(LONGEST));
        }
        let searches = &mut self.searches[..count];

        for search in &mut *searches {
            search.hash = hash_of(search.window(text), search.length);
            search.position = table.position_for(search.hash);
        }

        self.found.resize(lines.len(), Found::default());
        let mut hits = 0;
        for search in &*searches {
            let (known, window) = (table.entry(search.position), search.window(text));
            if search.position != 0 && known.starts(window) {
                let index = usize::from(search.line);
                let has_second = known.shares_second_block(window) & (lines[index].len() >= 128);
                let shared_blocks = 1 + u8::from(has_second);
                self.found[index] = Found { position: search.position, shared_blocks };
                table.note_hit(search.hash);
                hits += 1;
            } else if table.note_miss(search.hash) {
                self.wanted.push(*search);
            }
        }
        self.wanted.truncate(lines.len().div_ceil(ROWS_PER_LESSON));
        self.backoff.record(hits * LOOKUPS_PER_HIT >= lines.len());
    }

    /// The beginning of the segment's line at `index`, if it is a known one.
    #[inline(always)]
    pub(super) fn of_line(&self, index: usize) -> Option<&Beginning> {
        let position = self.found.get(index)?.position;
        (position != 0).then(|| self.table.entry(position))
    }

    /// The blocks that the segment's line at `index` shares with its beginning.
    #[inline(always)]
    pub(super) fn shared_blocks(&self, index: usize) -> SharedBlocks<'_> {
        let Found { position, shared_blocks } = self.found.get(index).copied().unwrap_or_default();
        SharedBlocks { beginning: self.table.entry(position), count: shared_blocks.into() }
    }

    /// Adds the beginnings that the segment in `text` has shown to be worth it.
    pub(super) fn learn(&mut self, text: &[u8], scanner: &mut CopyScanner) {
        self.found.clear();
        for search in self.wanted.drain(..) {
            let (copy, position) = (*search.window(text), self.table.next_position());
            if !self.table.entry(self.table.position_for(search.hash)).starts(&copy)
                && let Some(beginning) = Beginning::learn(copy, search.length, position, scanner)
            {
                self.table.add(search.hash, beginning);
            }
        }
    }
}
