//! Bit maps of a text: where its lines end, and where its strings need a closer look.

use std::ops::Range;

use crate::simd::Backend;

/// The bit maps of one text, in buffers that the next text reuses.
#[derive(Default)]
pub struct Index {
    line_ends: Vec<u64>,
    /// Bytes rather than words, so that 56 bits can be read from any position in one load.
    stops: Vec<[u8; 8]>,
}

impl Index {
    /// Indexes `text`, which must be shorter than 4 GiB.
    pub fn build<'a>(&'a mut self, backend: Backend, text: &'a [u8]) -> IndexedText<'a> {
        let (blocks, rest) = text.as_chunks::<64>();
        // Zero bytes are stops, so every search for a stop ends within the last block.
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        let whole = blocks.len();
        self.line_ends.resize(whole + 1, 0);
        self.stops.resize(whole + 2, [0; 8]);
        backend.classify(blocks, &mut self.line_ends, &mut self.stops);
        backend.classify(
            &[last],
            &mut self.line_ends[whole..],
            &mut self.stops[whole..],
        );
        IndexedText {
            text,
            line_ends: &self.line_ends,
            stops: self.stops.as_flattened(),
        }
    }
}

/// A text with its bit maps.
#[derive(Clone, Copy)]
pub struct IndexedText<'a> {
    pub(crate) text: &'a [u8],
    line_ends: &'a [u64],
    stops: &'a [u8],
}

impl<'a> IndexedText<'a> {
    /// The first `"`, `\` or byte outside printable ASCII at or after `at`, or the text's length.
    #[inline(always)]
    pub(super) fn next_stop(&self, mut at: usize) -> usize {
        while let Some(window) = self.stops.get(at / 8..at / 8 + 8) {
            let window = u64::from_le_bytes(window.try_into().expect("eight bytes"));
            let ahead = window >> (at % 8);
            if ahead != 0 {
                return at + ahead.trailing_zeros() as usize;
            }
            at += 56;
        }
        self.text.len()
    }

    pub(crate) fn line_count(&self) -> u64 {
        let ended: u64 = self
            .line_ends
            .iter()
            .map(|bits| u64::from(bits.count_ones()))
            .sum();
        ended + u64::from(self.lacks_final_line_end())
    }

    pub(crate) fn lacks_final_line_end(&self) -> bool {
        let last_is_end = |last: usize| self.line_ends[last / 64] >> (last % 64) & 1 == 1;
        self.text
            .len()
            .checked_sub(1)
            .is_some_and(|last| !last_is_end(last))
    }

    /// Each line, without its LF and one CR before that.
    pub fn lines(self) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut start = 0;
        std::iter::from_fn(move || {
            if start >= self.text.len() {
                return None;
            }
            let line_end = self.next_line_end(start);
            let mut line = start..line_end.unwrap_or(self.text.len());
            start = line.end + 1;
            if line_end.is_some() && self.text[line.clone()].ends_with(b"\r") {
                line.end -= 1;
            }
            Some(line)
        })
    }

    #[inline]
    fn next_line_end(&self, from: usize) -> Option<usize> {
        let mut word = from / 64;
        let mut bits = self.line_ends[word] & (u64::MAX << (from % 64));
        while bits == 0 {
            word += 1;
            bits = *self.line_ends.get(word)?;
        }
        Some(word * 64 + bits.trailing_zeros() as usize)
    }
}
