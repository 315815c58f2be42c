//! Drafts the canonical form of a row that differs from it as other JSON writers' rows do: no
//! space after `,` and `:`, members in another order, or text in UTF-8.
//!
//! It validates almost nothing, so a draft counts only once the scanner accepts it. That is sound
//! because no step can make bad JSON good or change a value: spaces go only after separators, a
//! character becomes its own escape, and members move whole. A repeated key fails the scanner's
//! check of order.

use std::ops::Range;

use super::index::IndexedText;
use crate::ledger::json::string;

/// Longer lines are rare, and are not worth two more copies in memory.
const MAX_LENGTH: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Respacer {
    spaced: Vec<u8>,
    members: Vec<Member>,
    reordered: Vec<u8>,
}

/// Where a `"key": value` of the row itself lies in the spaced text.
#[derive(Clone, Copy)]
struct Member {
    /// Its first eight bytes as a big-endian number, so that most members are compared in one step.
    rank: u64,
    start: u32,
    end: u32,
}

impl Member {
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Respacer {
    /// Makes a [`Self::draft`]. `None` if the line needs a real parser.
    #[inline(always)]
    pub(super) fn respace(&mut self, source: &IndexedText, line: Range<usize>) -> Option<()> {
        if line.len() > MAX_LENGTH || !matches!(source.text[line.clone()], [b'{', .., b'}']) {
            return None;
        }
        self.spaced.clear();
        self.members.clear();
        self.reordered.clear();
        self.space_out(source, line)?;
        self.sort_members();
        Some(())
    }

    pub(super) fn draft(&self) -> &[u8] {
        if self.reordered.is_empty() { &self.spaced } else { &self.reordered }
    }

    #[inline(always)]
    fn space_out(&mut self, source: &IndexedText, line: Range<usize>) -> Option<()> {
        let text = &source.text[..line.end];
        let mut copier = Copier { source, done: line.start, out: &mut self.spaced };
        let (mut at, mut depth, mut member_start) = (line.start + 1, 1, 1);
        while depth > 0 {
            let byte = *text.get(at)?;
            if depth == 1 && matches!(byte, b',' | b'}') {
                let end = copier.offset_of(at) as u32;
                self.members.push(Member { rank: 0, start: member_start, end });
                member_start = end + ", ".len() as u32;
            }
            at += 1;
            match byte {
                b'"' => at = copier.string_end(at)?,
                b',' | b':' if text.get(at) == Some(&b' ') => at += 1,
                b',' | b':' => {
                    copier.copy_to(at);
                    copier.out.push(b' ');
                }
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth -= 1,
                _ => {}
            }
        }
        copier.copy_to(at);
        (at == line.end).then_some(())
    }

    /// Sorts the members by their bytes. For a few keys, such as those with escapes, that is not
    /// Python's order. The scanner then rejects the draft, and a real parser takes over.
    #[inline(always)]
    fn sort_members(&mut self) {
        let text_of = |member: &Member| &self.spaced[member.range()];
        for member in &mut self.members {
            let first_bytes = self.spaced[member.start as usize..].first_chunk();
            member.rank = first_bytes.map_or(0, |bytes| u64::from_be_bytes(*bytes));
        }
        let order = |left: &Member, right: &Member| {
            let by_text = || text_of(left).cmp(text_of(right));
            left.rank.cmp(&right.rank).then_with(by_text)
        };
        if self.members.is_sorted_by(|left, right| order(left, right).is_lt()) {
            return;
        }
        self.members.sort_unstable_by(order);
        self.reordered.push(b'{');
        for member in &self.members {
            self.reordered.extend_from_slice(text_of(member));
            self.reordered.extend_from_slice(b", ");
        }
        self.reordered.truncate(self.reordered.len() - ", ".len());
        self.reordered.push(b'}');
    }
}

/// Copies the source in stretches, from one change to the next.
struct Copier<'a> {
    source: &'a IndexedText<'a>,
    done: usize,
    out: &'a mut Vec<u8>,
}

impl Copier<'_> {
    /// Where the source's byte `at` will be in the copy.
    #[inline(always)]
    fn offset_of(&self, at: usize) -> usize {
        self.out.len() + at - self.done
    }

    #[inline(always)]
    fn copy_to(&mut self, end: usize) {
        self.out.extend_from_slice(&self.source.text[self.done..end]);
        self.done = end;
    }

    /// The offset after the string whose content starts at `at`. Characters outside ASCII are
    /// escaped on the way. A line end is a stop that fails, so this never leaves the line.
    #[inline(always)]
    fn string_end(&mut self, mut at: usize) -> Option<usize> {
        loop {
            let stop = self.source.next_stop(at);
            at = match *self.source.text.get(stop)? {
                b'"' => return Some(stop + 1),
                b'\\' => stop + string::canonical_escape_length(&self.source.text[stop..])?,
                ..b' ' => return None,
                _ => self.escape_character(stop)?,
            };
        }
    }

    #[cold]
    fn escape_character(&mut self, at: usize) -> Option<usize> {
        let rest = &self.source.text[at..];
        // Mapped bytes can change at any time, so only a copy may become a string.
        let longest: [u8; char::MAX_LEN_UTF8] =
            std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
        let character = longest.utf8_chunks().next()?.valid().chars().next()?;
        self.copy_to(at);
        string::push_code_point(self.out, character.into());
        self.done += character.len_utf8();
        Some(self.done)
    }
}
