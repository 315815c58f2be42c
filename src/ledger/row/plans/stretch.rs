//! A part of a row whose length is fixed, and the gap after it.

use super::place::KeyIndex;
use crate::ledger::row::layout::RelativeMarks;
use crate::ledger::row::schema::{Field, Types};

/// An index that no stretch has.
pub(super) const NO_STRETCH: u8 = u8::MAX;

/// The bytes from `low` to `low + width`, wrapping round. A backslash is in no range but
/// [`Self::ANY`], so text within ranges has no escapes.
#[derive(Clone, Copy)]
pub(super) struct ByteRange {
    low: u8,
    width: u8,
}

impl ByteRange {
    const ANY: Self = Self { low: 0, width: u8::MAX };
    /// What a string may hold without an escape, except for a space and `!`, which lie below `"`.
    pub(super) const PLAIN: Self = Self::between(b'#', b'~');
    pub(super) const DIGIT: Self = Self::between(b'0', b'9');
    /// It has the first byte of every number, and of no other value but `-Infinity`.
    pub(super) const NUMBER_START: Self = Self::between(b'-', b'9');

    const fn between(low: u8, high: u8) -> Self {
        Self { low, width: high.wrapping_sub(low) }
    }

    pub(super) const fn only(byte: u8) -> Self {
        Self::between(byte, byte)
    }

    pub(super) const fn except(byte: u8) -> Self {
        Self::between(byte.wrapping_add(1), byte.wrapping_sub(1))
    }

    pub(super) fn admits(self, byte: u8) -> bool {
        self.excess(byte) == 0
    }

    /// How far `byte` lies outside. It has no branch, so that a loop over it is vectorised.
    #[inline(always)]
    fn excess(self, byte: u8) -> u8 {
        let if_backslash = u8::from(byte == b'\\').wrapping_neg();
        (byte.wrapping_sub(self.low) | if_backslash).saturating_sub(self.width)
    }
}

/// 64 ranges, laid out as two vectors.
#[derive(PartialEq, Eq)]
#[repr(align(64))]
struct RangeBlock {
    lows: [u8; 64],
    widths: [u8; 64],
}

impl RangeBlock {
    /// Any byte may follow the last of `ranges`.
    fn of(ranges: &[ByteRange]) -> Self {
        let range = |index| ranges.get(index).unwrap_or(&ByteRange::ANY);
        Self {
            lows: std::array::from_fn(|index| range(index).low),
            widths: std::array::from_fn(|index| range(index).width),
        }
    }

    #[inline(always)]
    fn admits(&self, bytes: &[u8; 64]) -> bool {
        let mut excess = 0;
        for (index, byte) in bytes.iter().enumerate() {
            excess |= ByteRange { low: self.lows[index], width: self.widths[index] }.excess(*byte);
        }
        excess == 0
    }
}

/// One whole value, which may have any length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Gap {
    pub(super) kind: GapKind,
    pub(super) key: KeyIndex,
    pub(super) field: Field,
    /// The types that the field may have.
    pub(super) types: Types,
}

/// There are only three, so that a `match` becomes plain branches. A jump table was mispredicted
/// at nearly every gap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GapKind {
    Text,
    Number,
    /// The action, a list or an object.
    Other,
}

/// What follows a stretch. It has a tag of its own, or it would add a fourth case to [`GapKind`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Next {
    /// The stretch has the row's `}`.
    End,
    Gap(Gap),
}

pub(super) struct Stretch {
    /// Where values start and end in the stretch. The value of a gap starts in the stretch before
    /// it, and ends in the one after it.
    pub(super) marks: RelativeMarks,
    /// A range for each byte, and for the first bytes of the gap, which show the gap's kind.
    blocks: Box<[RangeBlock]>,
    pub(super) length: u16,
    pub(super) next: Next,
    /// The index of the stretch to try if this one does not match.
    pub(super) alternative: u8,
}

impl Stretch {
    /// `opening` is what the first bytes of its gap must be.
    pub(super) fn new(
        ranges: &[ByteRange],
        opening: &[ByteRange],
        marks: RelativeMarks,
        next: Next,
    ) -> Self {
        let blocks = [ranges, opening].concat().chunks(64).map(RangeBlock::of).collect();
        Self { marks, blocks, length: ranges.len() as u16, next, alternative: NO_STRETCH }
    }

    pub(super) fn reads_like(&self, other: &Self) -> bool {
        (self.length, self.next, self.marks, &self.blocks)
            == (other.length, other.next, other.marks, &other.blocks)
    }

    #[inline(always)]
    pub(super) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Whether `text` starts with this stretch. It does not if it ends within the last block.
    #[inline(always)]
    pub(super) fn starts(&self, text: &[u8]) -> bool {
        let Some(text) = text.as_chunks().0.get(..self.blocks.len()) else { return false };
        for (ranges, bytes) in self.blocks.iter().zip(text) {
            if !ranges.admits(bytes) {
                return false;
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(range: ByteRange) -> Vec<u8> {
        (0..=u8::MAX).filter(|byte| range.admits(*byte)).collect()
    }

    #[test]
    fn ranges_admit_what_they_name_and_never_a_backslash() {
        let plain = (b'#'..=b'~').filter(|byte| *byte != b'\\');
        assert_eq!(admitted(ByteRange::PLAIN), plain.collect::<Vec<_>>());
        assert_eq!(admitted(ByteRange::DIGIT), b"0123456789");
        assert_eq!(admitted(ByteRange::only(b'"')), b"\"");
        assert_eq!(admitted(ByteRange::only(b'\\')), b"");
        let others = (0..=u8::MAX).filter(|byte| !b"]\\".contains(byte));
        assert_eq!(admitted(ByteRange::except(b']')), others.collect::<Vec<_>>());
        assert_eq!(admitted(ByteRange::ANY).len(), 256);
    }
}
