//! The beginning of a row: all from `{` to the end of `argv`.
//!
//! An agent runs the same few commands again and again, so these two rows begin alike:
//!
//! ```text
//! {"action": "run-request", "agent": "prover", "argv": ["lake", "build"], "duration_ms": 9120, …
//! {"action": "run-request", "agent": "prover", "argv": ["lake", "build"], "duration_ms": 88, …
//! ```
//!
//! The first is copied, and the copy is validated by the scanner. For the second, one comparison
//! with the copy then proves that part valid, and gives its action, its agent and its words. A job
//! can also remember what it made of the beginning, by its id.

use std::hash::{BuildHasher, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::fast::FixedState;

use super::copy::CopyScanner;
use super::keys::Context;
use super::layout::Span;
use super::schema::{Action, Field};
use crate::base::cpu::prefetch_value;

/// A beginning is longer than one block, so that whole blocks can be compared without a mask.
const BLOCK: usize = 64;
/// Three blocks: a first, a last, and one that covers what lies between them.
pub(super) const LONGEST: usize = 3 * BLOCK;

/// The most blocks of 64 bytes that a row can be found to share with its beginning.
pub(crate) const SHARED_BLOCKS: usize = 2;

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
    /// The beginning, and what followed it in the row that it was learned from. It comes first, so
    /// that each of its blocks is one cache line.
    pub(super) text: [u8; LONGEST],
    pub(crate) id: BeginningId,
    pub(super) length: u8,
    pub(super) action: Action,
    /// That of the action, which takes an unpredictable jump to find.
    pub(super) context: Context,
    /// Where the values of [`Self::FIELDS`] lie in `text`.
    spans: [Span; Self::FIELDS],
    pub(super) word_ends: Box<[u32]>,
}

impl Beginning {
    /// The fields that sort before the end of `argv`: `action`, `agent` and `argv` itself.
    const FIELDS: usize = Field::Argv as usize + 1;

    /// What a table gives for a line without a known beginning.
    pub(super) fn placeholder() -> Self {
        Self {
            id: BeginningId::NONE,
            length: BLOCK as u8,
            action: Action::Other,
            context: Context::START,
            spans: Default::default(),
            word_ends: Box::default(),
            text: [0; LONGEST],
        }
    }

    /// `None` unless the first `length` bytes of `text` are a row's beginning.
    pub(super) fn learn(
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

    /// A hint that it will soon be compared. Few beginnings reach into their third block.
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        prefetch_value(&self.text[0]);
        prefetch_value(&self.text[BLOCK]);
        prefetch_value(&self.id);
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

    /// Whether the first `length` bytes of `window` are this beginning.
    #[inline(always)]
    pub(super) fn equals(&self, window: &[u8; LONGEST], length: u8) -> bool {
        are_equal(blocks_of(&self.text, length), blocks_of(window, length)) && self.length == length
    }

    /// Whether `window` also goes on as its row did, up to the end of the second block.
    #[inline(always)]
    pub(super) fn shares_second_block(&self, window: &[u8; LONGEST]) -> bool {
        self.text.as_chunks::<BLOCK>().0[1] == window.as_chunks::<BLOCK>().0[1]
    }
}

/// `left == right`, in a few vector instructions and without a branch or a call.
#[inline(always)]
fn are_equal(left: [&[u8; 64]; 3], right: [&[u8; 64]; 3]) -> bool {
    let mut difference = 0;
    for index in 0..64 {
        for block in 0..3 {
            difference |= left[block][index] ^ right[block][index];
        }
    }
    difference == 0
}

/// A collision only costs a miss, so this need not resist chosen keys, nor read the middle.
#[inline(always)]
pub(super) fn hash_of(window: &[u8; LONGEST], length: u8) -> u32 {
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
    let last = usize::from(length).clamp(BLOCK, LONGEST) - BLOCK;
    let block = |at: usize| window[at..].first_chunk().expect("64 bytes");
    [block(0), block(last / 2), block(last)]
}

/// The length up to and with the first `]` that could end a beginning, or more than [`LONGEST`].
///
/// It takes the least of many values instead of leaving the loop early, which lets the compiler
/// use vectors.
#[inline(always)]
pub(super) fn likely_length(window: &[u8; LONGEST]) -> u8 {
    let mut least = u8::MAX;
    for (byte, length) in window[BLOCK..].iter().zip(BLOCK as u8 + 1..) {
        least = least.min(if *byte == b']' { length } else { u8::MAX });
    }
    least
}
