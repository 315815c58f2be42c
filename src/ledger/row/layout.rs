//! Where the scanner found a row's fields.

use std::ops::Range;

use super::schema::{Action, Field};

/// Where a value lies in the indexed text. It is empty for an absent value.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline(always)]
    pub(super) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct GateSpans {
    pub(super) name: Span,
    pub(super) duration_ms: Span,
    pub(super) exit: Span,
}

/// What the scanner found in the last row.
#[derive(Default)]
pub(super) struct Layout {
    /// Where each field's value lies, indexed by `Field`.
    pub(super) fields: [Span; Field::COUNT],
    pub(super) action: Action,
    /// Where each word of `argv` ends, if that field is present.
    pub(super) word_ends: Vec<u32>,
    pub(super) gates: Vec<GateSpans>,
    /// Values that count as absent because of their type or range.
    pub(super) mistyped: u32,
}
