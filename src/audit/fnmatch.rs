//! Python's `fnmatch`, which the runner matches paths with. `corpora/paths/` has Python's answers.
//!
//! No pattern is invalid: a `[` that is never closed stands for itself. A backslash escapes nothing,
//! and `*` crosses `/`.

use std::ops::RangeInclusive;

pub(crate) struct Pattern(Vec<Token>);

enum Token {
    Star,
    One(Class),
}

/// What one character may be. `?` is a negated class of nothing.
struct Class {
    is_negated: bool,
    ranges: Vec<RangeInclusive<char>>,
}

impl Class {
    /// The class whose text follows a `[`, and the text after its `]`.
    fn parse(text: &[char]) -> Option<(Self, &[char])> {
        let (is_negated, text) = match text {
            ['!', rest @ ..] => (true, rest),
            _ => (false, text),
        };
        // A `]` in the first place is a member.
        let end = 1 + text.iter().skip(1).position(|next| *next == ']')?;
        let (mut members, mut ranges) = (&text[..end], Vec::new());
        while let [first, rest @ ..] = members {
            let last;
            (last, members) = match rest {
                ['-', last, rest @ ..] => (last, rest),
                _ => (first, rest),
            };
            ranges.push(*first..=*last);
        }
        Some((Self { is_negated, ranges }, &text[end + 1..]))
    }

    fn admits(&self, character: char) -> bool {
        self.ranges.iter().any(|range| range.contains(&character)) != self.is_negated
    }
}

impl Pattern {
    pub(crate) fn new(pattern: &str) -> Self {
        let characters: Vec<_> = pattern.chars().collect();
        let last_bracket = characters.iter().rposition(|character| *character == ']');
        let (mut rest, mut tokens) = (&characters[..], Vec::new());
        while let [first, after @ ..] = rest {
            // Without this, each of many `[` would search to the end.
            let may_close = last_bracket >= Some(characters.len() - after.len());
            let class = if *first == '[' && may_close { Class::parse(after) } else { None };
            rest = class.as_ref().map_or(after, |(_, rest)| *rest);
            tokens.push(match (first, class) {
                (_, Some((class, _))) => Token::One(class),
                ('*', _) => Token::Star,
                ('?', _) => Token::One(Class { is_negated: true, ranges: Vec::new() }),
                _ => Token::One(Class { is_negated: false, ranges: vec![*first..=*first] }),
            });
        }
        Self(tokens)
    }

    /// After a mismatch only the latest star takes another character. An earlier one could gain
    /// nothing by it, so the time is at most the product of the two lengths.
    pub(crate) fn matches(&self, text: &str) -> bool {
        let (mut tokens, mut rest) = (&self.0[..], text.chars());
        let mut after_star = None;
        loop {
            match tokens {
                [Token::Star] => return true,
                [Token::Star, later @ ..] => {
                    tokens = later;
                    after_star = Some((later, rest.clone()));
                }
                [] if rest.as_str().is_empty() => return true,
                [Token::One(class), later @ ..]
                    if rest.next().is_some_and(|next| class.admits(next)) =>
                {
                    tokens = later;
                }
                _ => {
                    let Some((later, resumed)) = &mut after_star else { return false };
                    if resumed.next().is_none() {
                        return false;
                    }
                    (tokens, rest) = (later, resumed.clone());
                }
            }
        }
    }
}
