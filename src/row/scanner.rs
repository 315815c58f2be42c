//! Validates a line as a canonical row, all of it, and notes where its fields are.
//!
//! `None` means only "not canonical". Whether such a line is readable is decided elsewhere.

use std::ops::Range;

use super::index::IndexedText;
use super::keys::{Context, KeyGuesses, KeyId};
use super::schema::{Action, Field, Types};
use super::tokens::{scalar_end, string_end};
use crate::json::{MAX_DEPTH, string};

/// Where a value lies in the indexed text. It is empty for an absent value.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline(always)]
    fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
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
}

/// What the scanner found in the last row.
#[derive(Default)]
pub(super) struct Layout {
    /// By `Field`.
    pub(super) fields: [Span; Field::COUNT],
    pub(super) action: Action,
    /// Where each word of `argv` ends, if that field is present.
    pub(super) word_ends: Vec<u32>,
    pub(super) gates: Vec<GateSpans>,
    /// Values that count as absent because of their type or range.
    pub(super) mistyped: u32,
}

#[derive(Default)]
pub(super) struct Scanner {
    guesses: KeyGuesses,
    pub(super) layout: Layout,
}

/// The scanner's place in an object.
struct Members {
    /// At `{` before the first member, and after the last value from then on.
    at: usize,
    context: Context,
    previous: KeyId,
    /// From the `{` or `,` before the previous key to its value.
    previous_key: Span,
}

impl Members {
    #[inline(always)]
    fn starting_at(at: usize, context: Context) -> Self {
        Self {
            at,
            context,
            previous: KeyId::START,
            previous_key: Span::default(),
        }
    }
}

enum Next {
    /// A key was read, and the place is now at its value.
    Member(Field, Types),
    /// The place is now after the object.
    End,
}

impl Scanner {
    #[inline]
    pub(super) fn scan(&mut self, source: &IndexedText, line: Range<usize>) -> Option<()> {
        let text = source.text;
        self.layout.fields = Default::default();
        self.layout.action = Action::Other;
        self.layout.gates.clear();
        self.layout.mistyped = 0;

        let mut members = Members::starting_at(line.start, Context::of(Action::Other));
        while let Next::Member(field, wanted) = self.next_key(source, &mut members)? {
            let start = members.at;
            let (end, types) = match *text.get(start)? {
                b'"' => (string_end(source, start)?, Types::STRING),
                b'[' if field == Field::Argv => self.argv(source, start)?,
                b'[' if field == Field::Gates => self.gates(source, start)?,
                _ => self.value(source, start, 1)?,
            };
            members.at = end;
            if !types.overlaps(wanted) {
                self.layout.mistyped += 1;
                continue;
            }
            self.layout.fields[field as usize] = Span::new(start, end);
            if field == Field::Action {
                self.layout.action = Action::named(text.get(start + 1..end - 1)?);
                members.context = Context::of(self.layout.action);
            }
        }
        (members.at == line.end).then_some(())
    }

    #[inline(always)]
    fn next_key(&mut self, source: &IndexedText, members: &mut Members) -> Option<Next> {
        let at = members.at;
        let guess = self
            .guesses
            .guess(members.context, members.previous, source.text, at);
        let (id, end, field, types) = if let Some((id, key)) = guess {
            (id, at + usize::from(key.length), key.field, key.types)
        } else {
            let closer: &[u8] = if members.previous == KeyId::START {
                b"{}"
            } else {
                b"}"
            };
            if source.text.get(at..)?.starts_with(closer) {
                members.at += closer.len();
                return Some(Next::End);
            }
            let (id, end, field) = self.unexpected_key(source, Members { ..*members })?;
            (id, end, field, field.types())
        };
        members.previous = id;
        members.previous_key = Span::new(at, end);
        members.at = end;
        Some(Next::Member(field, types))
    }

    #[inline(never)]
    fn unexpected_key(
        &mut self,
        source: &IndexedText,
        members: Members,
    ) -> Option<(KeyId, usize, Field)> {
        let Members {
            at,
            context,
            previous,
            previous_key,
        } = members;
        let text = source.text;
        let opener: &[u8] = if previous == KeyId::START {
            b"{\""
        } else {
            b", \""
        };
        let after_quote = after(text, at, opener)?;
        let end = after(text, string_end(source, after_quote - 1)?, b": ")?;
        let name = key_name(&text[at..end])?;
        if previous != KeyId::START {
            let previous_name = key_name(text.get(previous_key.range())?)?;
            string::compare(previous_name, name).is_lt().then_some(())?;
        }
        let field = Field::named(name);
        Some((
            self.guesses.learn(context, previous, &text[at..end], field),
            end,
            field,
        ))
    }

    /// Any value inside `depth` objects and lists.
    #[inline(always)]
    fn value(&mut self, source: &IndexedText, at: usize, depth: usize) -> Option<(usize, Types)> {
        match *source.text.get(at)? {
            b'"' => Some((string_end(source, at)?, Types::STRING)),
            b'[' | b'{' => self.container(source, at, depth + 1),
            _ => scalar_end(source.text, at),
        }
    }

    #[inline(never)]
    fn container(
        &mut self,
        source: &IndexedText,
        at: usize,
        depth: usize,
    ) -> Option<(usize, Types)> {
        if depth > MAX_DEPTH {
            return None;
        }
        if source.text[at] == b'[' {
            let end = list_end(source.text, at, |item| {
                Some(self.value(source, item, depth)?.0)
            })?;
            return Some((end, Types::LIST));
        }
        let mut members = Members::starting_at(at, Context::NESTED);
        while let Next::Member(..) = self.next_key(source, &mut members)? {
            members.at = self.value(source, members.at, depth)?.0;
        }
        Some((members.at, Types::OTHER))
    }

    #[inline(always)]
    fn argv(&mut self, source: &IndexedText, at: usize) -> Option<(usize, Types)> {
        self.layout.word_ends.clear();
        let mut all_words = true;
        let end = list_end(source.text, at, |item| {
            let (end, types) = self.value(source, item, 2)?;
            all_words &= types == Types::STRING;
            self.layout.word_ends.push(end as u32);
            Some(end)
        })?;
        Some((end, Types::LIST.and_if(all_words, Types::WORDS)))
    }

    #[inline(never)]
    fn gates(&mut self, source: &IndexedText, at: usize) -> Option<(usize, Types)> {
        let (mut all_gates, mut mistyped) = (true, 0);
        let end = list_end(source.text, at, |item| {
            if *source.text.get(item)? != b'{' {
                all_gates = false;
                return Some(self.value(source, item, 2)?.0);
            }
            let mut gate = GateSpans::default();
            let mut members = Members::starting_at(item, Context::GATE);
            while let Next::Member(field, wanted) = self.next_key(source, &mut members)? {
                let (end, types) = self.value(source, members.at, 3)?;
                let span = Span::new(members.at, end);
                match field {
                    Field::Gate if types == Types::STRING => gate.name = span,
                    Field::DurationMs if types.overlaps(wanted) => gate.duration_ms = span,
                    Field::DurationMs => mistyped += 1,
                    _ => {}
                }
                members.at = end;
            }
            all_gates &= !gate.name.range().is_empty();
            if all_gates {
                self.layout.gates.push(gate);
            }
            Some(members.at)
        })?;
        if all_gates {
            self.layout.mistyped += mistyped;
        } else {
            self.layout.gates.clear();
        }
        Some((end, Types::LIST.and_if(all_gates, Types::GATES)))
    }
}

/// Walks the list that opens at `at`. `item_end` reads the item at a position.
#[inline(always)]
fn list_end(
    text: &[u8],
    at: usize,
    mut item_end: impl FnMut(usize) -> Option<usize>,
) -> Option<usize> {
    let mut at = at + 1;
    if *text.get(at)? == b']' {
        return Some(at + 1);
    }
    loop {
        at = item_end(at)?;
        match after(text, at, b", ") {
            Some(next) => at = next,
            None => return after(text, at, b"]"),
        }
    }
}

/// The position after `expected`, if that is at `at`.
#[inline(always)]
fn after(text: &[u8], at: usize, expected: &[u8]) -> Option<usize> {
    let end = at + expected.len();
    (text.get(at..end)? == expected).then_some(end)
}

/// `key` of `{"key": ` or `, "key": `.
fn key_name(spelling: &[u8]) -> Option<&[u8]> {
    let rest = spelling
        .strip_prefix(b"{\"")
        .or_else(|| spelling.strip_prefix(b", \""))?;
    rest.strip_suffix(b"\": ")
}
