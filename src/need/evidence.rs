//! The `evidence` cell: gap notes, citations that `cite` wrote, and citations that people typed.
//!
//! The spelling of notes and of [`Citation`]s is a stored format.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::text::escape_json_output;
use crate::ledger::json::string;
use crate::ledger::lines::LineRange;

/// How many hex digits of a line's hash a citation keeps.
pub(super) const HASH_DIGITS: usize = 32;

/// A measurement that anyone can recompute. It prints as it is stored:
/// `lines A-B @HASH WORDS xCOUNT TOTAL ms`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Citation {
    /// The line of the first run.
    pub(crate) first_line: u64,
    /// The line of the last run.
    pub(crate) last_line: u64,
    /// The start of the last line's hash, which through the chain pins all lines before it.
    pub(crate) hash: String,
    /// What the runs' commands start with.
    pub(crate) words: Vec<String>,
    /// The number of such runs of the agent in those lines.
    pub(crate) count: u64,
    pub(crate) total_ms: u128,
}

impl Citation {
    pub(crate) fn lines(&self) -> LineRange {
        LineRange { first: self.first_line, last: self.last_line }
    }
}

impl fmt::Display for Citation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { first_line, last_line, hash, count, total_ms, .. } = self;
        let words = string::encode_words(&self.words);
        let words = String::from_utf8_lossy(&words);
        write!(formatter, "lines {first_line}-{last_line} @{hash} [{words}] x{count} {total_ms} ms")
    }
}

/// Something in `evidence` that is more than prose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    /// An agent's gap note. Nothing inside it counts as a citation.
    Note(String),
    /// A citation that `cite` wrote, with a hash and figures.
    Pinned(Citation),
    /// Lines that a person cited by typing them.
    Typed(LineRange),
    /// The start of a citation that cannot be read. It never holds.
    Malformed(String),
}

/// A gap note as it is stored. Every character survives, and none reaches a terminal raw.
pub(crate) fn format_note(text: &str) -> String {
    format!("note: {}", escape_json_output(serde_json::Value::from(text).to_string()))
}

/// `evidence` with one more item. `None` if what is there would swallow it or change its meaning,
/// as a note with an unclosed quote would.
pub(crate) fn appended(evidence: &str, item: &str) -> Option<String> {
    let joined = if evidence.is_empty() { item.to_owned() } else { format!("{evidence}; {item}") };
    (parse(&joined) == [parse(evidence), parse(item)].concat()).then_some(joined)
}

pub(crate) fn parse(evidence: &str) -> Vec<Evidence> {
    let mut items = Vec::new();
    let mut cursor = Cursor(evidence);
    while !cursor.0.is_empty() {
        let start = cursor;
        let word = cursor.take_while(char::is_alphabetic);
        let is_one_of = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        if is_one_of(&["note"]) && cursor.eat(":") {
            items.push(Evidence::Note(cursor.note()));
        } else if is_one_of(&["line", "lines", "row", "rows"]) {
            cursor.take_while(|gap| gap.is_whitespace() || matches!(gap, ':' | '#'));
            cursor.citations(start, &mut items);
        } else if word == "L" {
            cursor.citations(start, &mut items);
        } else {
            // Skip to the start of the next word. A name such as `draft_L3` or `src/L3` is one
            // word.
            cursor.take_while(|inside| inside.is_alphanumeric() || matches!(inside, '_' | '/'));
            cursor.take_while(|between| !between.is_alphanumeric());
        }
    }
    items
}

#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.0.find(|character| !wanted(character)).unwrap_or(self.0.len()))
    }

    /// Takes `expected`, with the white space before and after it, or nothing.
    fn eat(&mut self, expected: &str) -> bool {
        let Some(rest) = self.0.trim_start().strip_prefix(expected) else { return false };
        self.0 = rest.trim_start();
        true
    }

    fn digits(&mut self) -> &'a str {
        self.take_while(|digit| digit.is_ascii_digit())
    }

    fn json<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_str(self.0).into_iter();
        let value = values.next()?.ok()?;
        self.take(values.byte_offset());
        Some(value)
    }

    /// Reads the text that follows `note:`. A note whose quote cannot be read takes all the rest,
    /// so that no part of it is mistaken for a citation.
    fn note(&mut self) -> String {
        if !self.0.starts_with(['"', '“']) {
            return self.take_while(|character| character != ';').to_owned();
        }
        let mut after = *self;
        match after.json::<String>() {
            Some(text)
                if !after.0.starts_with(|next: char| next.is_alphanumeric() || next == '"') =>
            {
                *self = after;
                text
            }
            _ => self.take(self.0.len()).to_owned(),
        }
    }

    /// Reads the ranges that follow a word such as `lines`. That word begins at `start`.
    fn citations(&mut self, start: Self, items: &mut Vec<Evidence>) {
        let malformed =
            |end: &Self| Evidence::Malformed(start.0[..start.0.len() - end.0.len()].to_owned());
        let Some(mut range) = self.range() else {
            return;
        };
        if self.is_at_pin() {
            let pinned = range.and_then(|lines| self.pinned(lines));
            return items.push(pinned.map_or_else(|| malformed(self), Evidence::Pinned));
        }
        loop {
            items.push(range.map_or_else(|| malformed(self), Evidence::Typed));
            let mut next = *self;
            let has_comma = next.eat(",");
            let continues = next.eat("and") || next.eat("&") || has_comma;
            match next.range() {
                Some(further) if range.is_some() && continues && !next.is_at_unit() => {
                    (*self, range) = (next, further)
                }
                _ => return,
            }
        }
    }

    /// `12`, `12-15` or `12-L15`. The inner `None` is for numbers that make no range of lines.
    fn range(&mut self) -> Option<Option<LineRange>> {
        let first = self.digits();
        if first.is_empty() {
            return None;
        }
        let mut last = first;
        let mut ahead = *self;
        if ["-", "–", "—", "−", "..", "to"].iter().any(|dash| ahead.eat(dash)) {
            ahead.eat("L");
            let digits = ahead.digits();
            if !digits.is_empty() {
                (*self, last) = (ahead, digits);
            }
        }
        let numbers = first.parse().ok().zip(last.parse().ok());
        let range = numbers.and_then(|(first, last)| LineRange::new(first, last));
        // The largest number stands for "to the end", and a citation names fixed lines.
        Some(range.filter(|lines| !lines.is_open()))
    }

    /// Whether the number just read counts something, as in `lines 3-9, 40 runs`.
    fn is_at_unit(mut self) -> bool {
        const UNITS: [&str; 14] = [
            "%", "calls", "failed", "h", "min", "minutes", "ms", "run", "runs", "s", "sec",
            "seconds", "times", "x",
        ];
        let has_fraction = self
            .0
            .strip_prefix('.')
            .is_some_and(|rest| rest.starts_with(|digit: char| digit.is_ascii_digit()));
        self.take_while(char::is_whitespace);
        has_fraction
            || UNITS.contains(&self.take_while(|letter| letter.is_alphabetic() || letter == '%'))
    }

    /// Whether a hash follows, even a damaged one, and not a mention such as `@security`.
    fn is_at_pin(mut self) -> bool {
        if !self.eat("@") {
            return false;
        }
        let word = self.take_while(char::is_alphanumeric);
        word.len() >= HASH_DIGITS / 2
            || word.bytes().all(|digit| digit.is_ascii_hexdigit())
            || self.eat("[")
    }

    fn pinned(&mut self, lines: LineRange) -> Option<Citation> {
        self.eat("@");
        let hash = self.take_while(|digit| digit.is_ascii_hexdigit()).to_ascii_lowercase();
        if hash.len() != HASH_DIGITS {
            return None;
        }
        let words = self.json()?;
        if !self.eat("x") {
            return None;
        }
        let count = self.digits().parse().ok()?;
        self.take_while(char::is_whitespace);
        let total_ms = self.digits().parse().ok()?;
        self.eat("ms").then_some(Citation {
            first_line: lines.first,
            last_line: lines.last,
            hash,
            words,
            count,
            total_ms,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PINNED: &str =
        r#"lines 3-9 @00112233445566778899aabbccddeeff ["a; line 4", "b"] x2 30 ms"#;

    fn typed(evidence: &str) -> Vec<(u64, u64)> {
        let range = |item| match item {
            Evidence::Typed(lines) => Some((lines.first, lines.last)),
            _ => None,
        };
        parse(evidence).into_iter().filter_map(range).collect()
    }

    #[test]
    fn typed_spellings() {
        assert_eq!(typed("ledger line 12"), [(12, 12)]);
        assert_eq!(typed("Lines 12-15, 40 and 41"), [(12, 15), (40, 40), (41, 41)]);
        assert_eq!(typed("rows 3–9 (@security agreed)"), [(3, 9)]);
        assert_eq!(typed("L3; L7-L9,L11"), [(3, 3), (7, 9), (11, 11)]);
        assert_eq!(typed("lines: 1 to 5, 40 runs; lines 7, 2.5 s"), [(1, 5), (7, 7)]);
        assert_eq!(typed("lines 1-5 @security"), [(1, 5)]);
        assert_eq!(typed("pipeline 3, URL4, src/L5, 12 lines, line"), []);
    }

    #[test]
    fn nothing_in_a_note_or_in_the_words_is_a_citation() {
        assert_eq!(typed(r#"note: "see \"; lines 2-4"; line 9"#), [(9, 9)]);
        assert_eq!(typed(r#"note: "unclosed; lines 2-4"#), []);
        assert_eq!(typed(r#"note: "quote lost; note: "lines 2-4""#), []);
        assert_eq!(typed("Note: see line 2; line 9"), [(9, 9)]);
        assert_eq!(typed(PINNED), []);
    }

    #[test]
    fn a_pinned_citation_prints_as_it_was_read() {
        let [Evidence::Pinned(citation)] = &parse(PINNED)[..] else { panic!("not read") };
        assert_eq!(citation.to_string(), PINNED);
    }

    #[test]
    fn a_damaged_citation_does_not_fall_back_to_a_typed_one() {
        let cuts = (PINNED.find('@').unwrap() + 1..PINNED.len()).map(|length| &PINNED[..length]);
        for evidence in cuts.chain(["lines 9-3", "line 0", "line 99999999999999999999"]) {
            assert!(matches!(parse(evidence)[0], Evidence::Malformed(_)), "{evidence}");
        }
    }

    #[test]
    fn no_citation_is_an_open_range() {
        let last = u64::MAX - 1;
        assert_eq!(typed(&format!("lines 9-{last}")), [(9, last)]);
        let open = format!("9-{}", u64::MAX);
        for evidence in [format!("lines {open}"), PINNED.replace("3-9", &open)] {
            assert!(matches!(parse(&evidence)[0], Evidence::Malformed(_)), "{evidence}");
        }
    }

    #[test]
    fn nothing_is_appended_to_an_unclosed_note() {
        assert_eq!(appended(r#"note: "open"#, &format_note(" lines 1-2")), None);
    }
}
