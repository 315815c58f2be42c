//! The search for anchors. Every byte of an export passes through it.
//!
//! There are too many anchors for a vector search, and an automaton takes several cycles a byte. So the
//! three bytes at every second offset are hashed into a table that is nearly empty. Of each anchor it has
//! two such trigrams, one byte apart, so one of them is met wherever the anchor starts.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::{memchr, memrchr};
use smallvec::SmallVec;

use super::names::may_end_name;
use super::tables::{KEYWORDS, PREFIXES, PROGRAMS, Prefix};

#[derive(Clone, Copy)]
pub(super) enum Rule {
    Prefix(&'static Prefix),
    Jwt,
    Pem,
    Url,
    Bearer,
    Name,
    Program,
    /// JSON's escape of a plain character, which may hide a part of another anchor.
    Escape,
}

struct Anchor {
    text: &'static [u8],
    rule: Rule,
}

/// The bytes that are searched without a check of bounds.
const BLOCK: usize = 32;
const SLOT_BITS: u32 = 18;

struct Anchors {
    /// For each slot, a bit for each offset at which an anchor has such a trigram.
    offsets: Box<[u8; 1 << SLOT_BITS]>,
    /// By their first bytes in any case, the longest first.
    by_first_byte: [Vec<Anchor>; 32],
}

/// Letter case does not count, and neither does the fourth byte.
#[inline(always)]
fn slot_of(bytes: [u8; 4]) -> usize {
    ((u32::from_le_bytes(bytes) & 0x5f_5f5f).wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}

/// The offset of the four bytes of an anchor that English and a row's keys have least often.
fn rarest_part(anchor: &[u8]) -> usize {
    let rarity = |byte: &u8| {
        b"etaoinsrhldcump-fw".iter().position(|common| *common == byte | 0x20).unwrap_or(25)
    };
    let parts = anchor.windows(4).take(7).enumerate();
    parts
        .max_by_key(|(_, part)| part.iter().map(rarity).sum::<usize>())
        .map_or(0, |(offset, _)| offset)
}

static ANCHORS: LazyLock<Anchors> = LazyLock::new(|| {
    let fixed = [
        ("eyJ", Rule::Jwt),
        ("PRIVATE", Rule::Pem),
        ("://", Rule::Url),
        ("bearer", Rule::Bearer),
        (r"\u002 \u003 \u004 \u005 \u006 \u007 :\/ :/\/", Rule::Escape),
    ];
    let lists = PREFIXES.iter().map(|prefix| (prefix.starts, Rule::Prefix(prefix)));
    let lists = lists.chain(PROGRAMS.iter().map(|program| (program.names, Rule::Program)));
    let offsets = vec![0; 1 << SLOT_BITS].try_into().expect("that length");
    let mut anchors = Anchors { offsets, by_first_byte: Default::default() };
    for (texts, rule) in lists.chain(KEYWORDS.map(|(word, _)| (word, Rule::Name))).chain(fixed) {
        texts.split(' ').for_each(|text| anchors.add(Anchor { text: text.as_bytes(), rule }));
    }
    anchors
});

impl Anchors {
    fn add(&mut self, anchor: Anchor) {
        let first = rarest_part(anchor.text);
        for offset in [first, first + 1] {
            // Any byte may follow the shortest anchors.
            for third in anchor.text.get(offset + 2).map_or(0x20..=0x7f, |third| *third..=*third) {
                let slot = slot_of([anchor.text[offset], anchor.text[offset + 1], third, 0]);
                self.offsets[slot] |= 1 << offset;
            }
        }
        let list = &mut self.by_first_byte[usize::from(anchor.text[0] % 32)];
        list.insert(list.partition_point(|other| other.text.len() > anchor.text.len()), anchor);
    }

    fn at(&self, text: &[u8]) -> Option<&Anchor> {
        self.by_first_byte[usize::from(text[0] % 32)].iter().find(|anchor| {
            let is_any_case = matches!(anchor.rule, Rule::Name | Rule::Bearer);
            let is_same = |(own, byte): (&u8, &u8)| {
                own == byte || (is_any_case && *own == byte.to_ascii_lowercase())
            };
            anchor.text.len() <= text.len() && anchor.text.iter().zip(text).all(is_same)
        })
    }

    /// The starts of the anchors that have the trigram at this offset, whose slot has these bits.
    #[cold]
    fn add_starts(&self, text: &[u8], at: usize, mut bits: u8, starts: &mut Starts) {
        while bits != 0 {
            let start = at.checked_sub(bits.trailing_zeros() as usize);
            starts.extend(
                start.filter(|start| *start < text.len() && self.at(&text[*start..]).is_some()),
            );
            bits &= bits - 1;
        }
    }

    #[inline(always)]
    fn search_block(
        &self,
        text: &[u8],
        from: usize,
        block: &[u8; BLOCK + 2],
        length: usize,
        starts: &mut Starts,
    ) {
        for at in (0..length).step_by(2) {
            let bits = self.offsets[slot_of(*block[at..].first_chunk().expect("two bytes more"))];
            if bits != 0 {
                self.add_starts(text, from + at, bits, starts);
            }
        }
    }
}

type Starts = SmallVec<[usize; 4]>;

/// Where the anchors start that lie within some `parts` of a text, in order. Some nearby may be among them.
#[inline(always)]
fn starts_within(text: &[u8], parts: &[Range<usize>]) -> Starts {
    let (anchors, mut starts) = (&*ANCHORS, Starts::new());
    for part in parts {
        let mut from = part.start;
        while let Some(block) = text[from..].first_chunk().filter(|_| from < part.end) {
            anchors.search_block(text, from, block, BLOCK, &mut starts);
            from += BLOCK;
        }
        if from < part.end {
            let (mut last, rest) = ([0; BLOCK + 2], &text[from..]);
            last[..rest.len()].copy_from_slice(rest);
            anchors.search_block(text, from, &last, rest.len().min(BLOCK), &mut starts);
        }
    }
    if starts.len() > 1 {
        starts.sort_unstable();
        starts.dedup();
    }

    starts
}

fn starts_in(text: &[u8]) -> Starts {
    starts_within(text, std::slice::from_ref(&(0..text.len())))
}

/// The end and the rule of the anchor that starts at an offset, if one does.
pub(super) fn anchor_at(text: &str, start: usize) -> Option<(usize, Rule)> {
    let anchor = ANCHORS.at(text.as_bytes().get(start..).filter(|rest| !rest.is_empty())?)?;
    Some((start + anchor.text.len(), anchor.rule))
}

/// The start, the end and the rule of each anchor, in order.
pub(super) fn anchors_in(text: &str) -> impl Iterator<Item = (usize, usize, Rule)> {
    starts_in(text.as_bytes())
        .into_iter()
        .filter_map(|start| anchor_at(text, start).map(|(end, rule)| (start, end, rule)))
}

/// Whether the anchor that starts there may matter. The keywords in `tokenizer` and `secret-scan` do not.
fn is_suspect(text: &[u8], start: usize) -> bool {
    match ANCHORS.at(&text[start..]) {
        Some(Anchor { text: keyword, rule: Rule::Name }) => {
            may_end_name(&text[start + keyword.len()..])
        }
        _ => true,
    }
}

fn suspects_in(text: &[u8]) -> impl Iterator<Item = usize> {
    starts_in(text).into_iter().filter(|start| is_suspect(text, *start))
}

/// Whether `text` may hold a credential or the name of one. It can be asked of JSON too.
pub(crate) fn has_anchor(text: &[u8]) -> bool {
    suspects_in(text).next().is_some()
}

/// [`has_anchor`], for a text that is known to have none outside these `parts`.
pub(crate) fn has_anchor_within(text: &[u8], parts: &[Range<usize>]) -> bool {
    starts_within(text, parts).iter().any(|start| is_suspect(text, *start))
}

/// The lines of `text` that have an anchor.
pub(crate) fn suspect_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut end = 0;
    suspects_in(text).filter_map(move |at| {
        let start = memrchr(b'\n', text.get(end..at)?).map_or(end, |line_end| end + line_end + 1);
        end = memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
        Some(&text[start..end])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The search in a row leaves its hashes out.
    #[test]
    fn no_anchor_is_all_hex() {
        let mut anchors = ANCHORS.by_first_byte.iter().flatten();
        assert!(
            anchors
                .all(|anchor| !anchor.text.iter().all(|byte| b"0123456789abcdef".contains(byte)))
        );
    }
}
