//! The search for anchors. Every byte of an export passes through it.
//!
//! A sieve leaves few offsets. At those, a small table says where an anchor with that trigram would start.

use std::sync::LazyLock;

use memchr::{memchr, memrchr};
use smallvec::SmallVec;

use super::names::may_end_name;
use super::sieve::{Buckets, Tables, sift};
use super::tables::{KEYWORDS, PREFIXES, PROGRAMS, Prefix};
use crate::base::cpu::Classifier;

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

impl Anchor {
    fn is_any_case(&self) -> bool {
        matches!(self.rule, Rule::Name | Rule::Bearer)
    }
}

const SLOT_BITS: u32 = 14;

struct Anchors {
    classifier: Classifier,
    tables: Tables,
    /// For each slot, a bit for each offset at which an anchor has such a trigram in the sieve.
    offsets: Box<[u8; 1 << SLOT_BITS]>,
    /// By their first bytes in any case, the longest first.
    by_first_byte: [Vec<Anchor>; 32],
}

/// That of the trigram which `text` starts with. Letter case does not count.
#[inline(always)]
fn slot_of(text: &[u8]) -> usize {
    let [first, second, third] = text.first_chunk().copied().unwrap_or_default();
    ((u32::from_le_bytes([first, second, third, 0]) & 0x5f_5f5f).wrapping_mul(0x9e37_79b1)
        >> (32 - SLOT_BITS)) as usize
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
    let lists = lists.chain(KEYWORDS.map(|(word, _)| (word, Rule::Name))).chain(fixed);
    let all = lists.flat_map(|(texts, rule)| {
        texts.split(' ').map(move |text| Anchor { text: text.as_bytes(), rule })
    });
    Anchors::new(all.collect())
});

impl Anchors {
    fn new(mut all: Vec<Anchor>) -> Self {
        let (mut buckets, mut by_first_byte) = (Buckets::default(), <[Vec<_>; 32]>::default());
        let mut offsets: Box<[u8; _]> = vec![0; 1 << SLOT_BITS].try_into().expect("that length");
        all.sort_by_key(|anchor| anchor.text.len());
        for anchor in all {
            let offset = buckets.add(anchor.text, anchor.is_any_case());
            offsets[slot_of(&anchor.text[offset..])] |= 1 << offset;
            by_first_byte[usize::from(anchor.text[0] % 32)].insert(0, anchor);
        }
        Self {
            classifier: Classifier::available()[0],
            tables: buckets.tables(),
            offsets,
            by_first_byte,
        }
    }

    fn at(&self, text: &[u8]) -> Option<&Anchor> {
        self.by_first_byte[usize::from(text[0] % 32)].iter().find(|anchor| {
            let is_any_case = anchor.is_any_case();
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

    /// Where the anchors of a text start, in order.
    fn starts_in(&self, text: &[u8], classifier: Classifier) -> Starts {
        let mut starts = Starts::new();
        sift(
            classifier,
            &self.tables,
            text,
            #[inline(always)]
            |at| {
                let bits = self.offsets[slot_of(&text[at..])];
                if bits != 0 {
                    self.add_starts(text, at, bits, &mut starts);
                }
            },
        );
        if starts.len() > 1 {
            starts.sort_unstable();
            starts.dedup();
        }
        starts
    }
}

type Starts = SmallVec<[usize; 4]>;

fn starts_in(text: &[u8]) -> Starts {
    ANCHORS.starts_in(text, ANCHORS.classifier)
}

/// Each sieve leads to the anchors that a look at every offset finds.
#[cfg(feature = "internals")]
pub(crate) fn assert_sieves_agree(text: &[u8]) {
    let expected =
        Starts::from_iter((0..text.len()).filter(|start| ANCHORS.at(&text[*start..]).is_some()));
    for classifier in Classifier::available() {
        assert_eq!(ANCHORS.starts_in(text, classifier), expected, "{classifier:?}");
    }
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

    #[test]
    fn each_anchor_is_found_at_each_offset_of_a_block() {
        for anchor in ANCHORS.by_first_byte.iter().flatten() {
            let upper = anchor.text.to_ascii_uppercase();
            let word = if anchor.is_any_case() { &upper } else { anchor.text };
            for (before, after) in (0..135).flat_map(|before| [(before, 0), (before, 70)]) {
                let text = [&[0xeb].repeat(before), word, &b" ".repeat(after)].concat();
                assert!(starts_in(&text).contains(&before), "{text:?}");
                assert_sieves_agree(&text);
            }
            assert_sieves_agree(&anchor.text.repeat(300));
        }
    }
}
