//! The values that are masked wherever they stand.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use percent_encoding::percent_decode_str;

/// A shorter value that a rule has found is too likely to stand elsewhere by chance.
const SHORTEST: usize = 8;
/// So much of a value is masked where a field was cut in its middle.
const SHORTEST_CUT: usize = 4;
/// The words of the filter for each spelling, which make one place in a thousand a false hit.
const FILTER_WORDS_EACH: usize = 64;
const MOST_FILTER_WORDS: usize = 1 << 20;

/// Whose words a text has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    /// A ledger's, a register's or a brief's.
    Foreign,
    /// Ours too. An agent that passes `--password consistent` must not blot out our verdict.
    Mixed,
}

#[derive(Clone, Default)]
pub(super) struct Known {
    /// Each spelling, with whether our own words and figures could have it by chance.
    spellings: BTreeMap<Vec<u8>, bool>,
    /// For each, a bit for its first eight bytes, and one for the four bytes at each of its first four
    /// offsets. So a search only has to try every fourth offset of a text. Its length is a power of two.
    filter: Vec<u64>,
    /// Whether some are too short for the filter.
    has_short: bool,
}

/// A JSON string of printable ASCII, as Python spells it.
pub(super) fn literal(text: &str) -> String {
    let mut json = String::new();
    for unit in serde_json::Value::from(text).to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..=b'~') => json.push(byte.into()),
            _ => json += &format!("\\u{unit:04x}"),
        }
    }
    json
}

fn as_json(text: &str) -> String {
    let json = literal(text);
    json[1..json.len() - 1].to_owned()
}

impl Known {
    pub(super) fn len(&self) -> usize {
        self.spellings.len()
    }

    /// Adds a value that a rule has found.
    pub(super) fn learn(&mut self, value: &str) {
        if value.chars().count() >= SHORTEST && !self.spellings.contains_key(value.as_bytes()) {
            let has = |test: fn(char) -> bool| value.contains(test);
            self.add(value, !has(char::is_numeric) || !has(char::is_alphabetic));
        }
    }

    /// Adds a value in each way that a shell, Python, JSON or a URL may have spelled it.
    pub(super) fn add(&mut self, value: &str, is_plain: bool) {
        let decoded = percent_decode_str(value).decode_utf8_lossy().into_owned();
        let decoded = Some(decoded).filter(|decoded| decoded.len() >= SHORTEST);
        let for_python = value.replace('\\', r"\\");
        let quoted = [value.replace('\'', r#"'"'"'"#), for_python.replace('\'', r"\'"), for_python];
        for spelling in [value.to_owned(), as_json(value)].into_iter().chain(quoted).chain(decoded)
        {
            self.insert(as_json(&spelling).into_bytes(), is_plain);
            self.insert(spelling.into_bytes(), is_plain);
        }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        other
            .spellings
            .into_iter()
            .for_each(|(spelling, is_plain)| self.insert(spelling, is_plain));
    }

    fn insert(&mut self, spelling: Vec<u8>, is_plain: bool) {
        let mut starts = Vec::from_iter(spelling.first_chunk().copied());
        self.has_short |= starts.is_empty();
        *self.spellings.entry(spelling).or_insert(true) &= is_plain;
        let words = (self.len() * FILTER_WORDS_EACH).next_power_of_two().min(MOST_FILTER_WORDS);
        if words > self.filter.len() {
            self.filter = vec![0; words];
            starts = self
                .spellings
                .keys()
                .filter_map(|spelling| spelling.first_chunk().copied())
                .collect();
        }
        for start in starts.into_iter().map(u64::from_le_bytes) {
            let parts = [0, 8, 16, 24].map(|shift| start >> shift & 0xffff_ffff);
            for bytes in parts.into_iter().chain([start]) {
                let (word, bit) = self.bit_of(bytes);
                self.filter[word] |= bit;
            }
        }
    }

    #[inline(always)]
    fn bit_of(&self, bytes: u64) -> (usize, u64) {
        let hash = bytes.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((hash >> 32) as usize & (self.filter.len() - 1), 1 << (hash >> 58))
    }

    #[inline(always)]
    fn may_have(&self, bytes: u64) -> bool {
        let (word, bit) = self.bit_of(bytes);
        self.filter[word] & bit != 0
    }

    /// The length of the longest one that `text` starts with.
    #[inline(never)]
    fn longest_at(&self, mut text: &[u8], author: Author) -> Option<usize> {
        loop {
            let up_to_text = (Bound::Unbounded, Bound::Included(text));
            let (nearest, is_plain) = self.spellings.range::<[u8], _>(up_to_text).next_back()?;
            let shared = nearest.iter().zip(text).take_while(|(left, right)| left == right).count();
            if shared == nearest.len() && (author == Author::Foreign || !is_plain) {
                return Some(shared);
            }
            text = &text[..shared.min(nearest.len() - 1)];
        }
    }

    /// Where they stand in `text`. The places may overlap.
    pub(super) fn places(&self, text: &[u8], author: Author) -> Vec<Range<usize>> {
        let place = |at: usize| Some(at..at + self.longest_at(&text[at..], author)?);
        if self.has_short {
            return (0..text.len()).filter_map(place).collect();
        }
        if self.filter.is_empty() {
            return Vec::new();
        }
        let may_start = |at: &usize| {
            text[*at..].first_chunk().is_some_and(|start| self.may_have(u64::from_le_bytes(*start)))
        };
        let (mut places, mut parts) = (Vec::new(), text.as_chunks().0.iter());
        while parts.any(|part| self.may_have(u32::from_le_bytes(*part).into())) {
            let at = 4 * (text.len() / 4 - parts.len() - 1);
            places.extend((at.saturating_sub(3)..=at).filter(may_start).filter_map(place));
        }
        places
    }

    /// The start of one that ends at `end`, where a field was cut before that value was known.
    pub(super) fn cut_at(&self, text: &[u8], end: usize) -> Option<Range<usize>> {
        let starts_one = |start: &usize| {
            let part = &text[*start..end];
            let next =
                self.spellings.range::<[u8], _>((Bound::Included(part), Bound::Unbounded)).next();
            next.is_some_and(|(spelling, _)| spelling.starts_with(part))
        };
        Some((end.saturating_sub(200)..=end.checked_sub(SHORTEST_CUT)?).find(starts_one)?..end)
    }
}
