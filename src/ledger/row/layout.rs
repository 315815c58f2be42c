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

/// A mark is where a value starts or ends. These are those of the fields that a row is asked for.
const ROW_MARKS: usize = 2 * Field::Gate as usize;

/// Some of a row's marks, counted from a place in it. They fill one cache line.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(align(64))]
pub(super) struct RelativeMarks([i16; ROW_MARKS]);

impl RelativeMarks {
    /// The greatest offset of a mark.
    pub(super) const MAX: usize = i16::MAX as usize;
    /// No marks. Each is so far below zero that no offset raises it above.
    pub(super) const NONE: Self = Self([i16::MIN; ROW_MARKS]);
    /// The marks of a row in which every field is absent.
    pub(super) const ALL_ABSENT: Self = Self([0; ROW_MARKS]);

    pub(super) fn set_start(&mut self, field: Field, offset: usize) {
        self.set(2 * field as usize, offset);
    }

    pub(super) fn set_end(&mut self, field: Field, offset: usize) {
        self.set(2 * field as usize + 1, offset);
    }

    fn set(&mut self, index: usize, offset: usize) {
        if let Some(mark) = self.0.get_mut(index) {
            *mark = offset as i16;
        }
    }

    /// Takes in marks that are counted from `offset`. Taking the greater of each pair leaves the
    /// other marks as they are, without a branch.
    #[inline(always)]
    pub(super) fn include(&mut self, other: &Self, offset: usize) {
        for (mark, theirs) in self.0.iter_mut().zip(other.0) {
            *mark = (*mark).max(theirs.wrapping_add(offset as i16));
        }
    }
}

/// What the scanner found in the last row.
#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Layout {
    /// Where each field's value starts and ends, indexed by `Field`.
    marks: [[u32; 2]; Field::COUNT],
    pub(super) action: Action,
    /// Values that count as absent because of their type or range.
    pub(super) mistyped: u32,
    /// Where each word of `argv` ends, if that field is present.
    pub(super) word_ends: Vec<u32>,
    pub(super) gates: Vec<GateSpans>,
    /// False if each gate has just a name, an exit and a duration.
    pub(super) has_unusual_gate: bool,
}

impl Layout {
    /// Makes it the layout of a row without any field.
    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.marks = Default::default();
        self.clear_all_but_marks();
    }

    #[inline(always)]
    pub(super) fn clear_all_but_marks(&mut self) {
        self.action = Action::Other;
        self.gates.clear();
        self.has_unusual_gate = false;
        self.mistyped = 0;
    }

    #[inline(always)]
    pub(super) fn span(&self, field: Field) -> Span {
        let [start, end] = self.marks[field as usize];
        Span { start, end }
    }

    #[inline(always)]
    pub(super) fn set_span(&mut self, field: Field, span: Span) {
        self.marks[field as usize] = [span.start, span.end];
    }

    /// Replaces all of the row's marks with these, which are counted from `start`.
    #[inline(always)]
    pub(super) fn set_marks(&mut self, marks: &RelativeMarks, start: usize) {
        for (mark, offset) in self.marks.as_flattened_mut().iter_mut().zip(marks.0) {
            *mark = u32::from(offset.cast_unsigned()) + start as u32;
        }
    }
}
