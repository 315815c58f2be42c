//! Applies the rules to a text.

use std::ops::Range;

use super::anchors::{Rule, anchor_at, anchors_in};
use super::context::{Context, Role};
use super::extent::{unquoted, words_after};
use super::named;
use super::tables::{Program, Takes};
use super::tokens::{self, Hit};
use super::values::{Certainty, Look, judge};

/// How many words after its program an option is looked for. The limit keeps the search linear.
const WORDS_IN_REACH: usize = 64;

/// A credential in some text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    /// What it looks like, such as `a password`.
    pub(crate) what: &'static str,
    pub(crate) range: Range<usize>,
    pub(crate) certainty: Certainty,
}

/// The credentials in `text`, in order. They do not overlap.
pub(crate) fn find(text: &str, context: Context) -> Vec<Found> {
    let mut hits = Vec::new();
    if let Some(program) = context.program {
        let start = if context.is_after_option { Some(0) } else { program.option_in(text) };
        hits.extend(start.into_iter().flat_map(|start| of_own_option(program, &text[start..])));
    }
    hits.extend(context.name.and_then(|name| named::whole_value(text, name, context)));
    let mut from = 0;
    for (start, end, rule) in anchors_in(text) {
        if start < from {
            continue;
        }
        let hit = match rule {
            Rule::Prefix(prefix) => tokens::prefixed(text, start, end, prefix),
            Rule::Jwt => tokens::jwt(text, start),
            Rule::Pem => tokens::private_key(&text[end..]),
            Rule::Bearer => tokens::bearer(&text[end..]),
            Rule::Name => named::value_after(text, start, context.role),
            Rule::Url => {
                hits.extend(tokens::in_url(&text[end..]));
                None
            }
            Rule::Program => {
                add_own_options(text, start, context.role, &mut hits);
                None
            }
            Rule::Escape => None,
        };
        if let Some(hit) = hit {
            from = hit.range_in(text).end;
            hits.push(hit);
        }
    }
    if hits.is_empty() {
        return Vec::new();
    }
    joined(hits.iter().map(|hit| hit.placed_in(text)).collect())
}

impl Hit<'_> {
    fn range_in(&self, text: &str) -> Range<usize> {
        let start = self.value.as_ptr().addr() - text.as_ptr().addr();
        start..start + self.value.len()
    }

    /// A value that starts as a well-known token does is called that token.
    fn placed_in(&self, text: &str) -> Found {
        let exact = match anchor_at(self.value, 0) {
            Some((end, Rule::Prefix(prefix))) => tokens::prefixed(self.value, 0, end, prefix),
            Some((_, Rule::Jwt)) => tokens::jwt(self.value, 0),
            _ => None,
        };
        let Hit { what, certainty, .. } = exact.unwrap_or(*self);
        Found { what, range: self.range_in(text), certainty }
    }
}

/// Those that overlap become one, which is named after the first.
fn joined(mut found: Vec<Found>) -> Vec<Found> {
    found.sort_by_key(|one| one.range.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
            earlier.certainty = earlier.certainty.max(later.certainty);
        }
        overlaps
    });
    found
}

fn of_own_option<'a>(program: &Program, value: &'a str) -> Vec<Hit<'a>> {
    if program.takes == Takes::UserAndValue {
        return tokens::in_user_info(value, "a password");
    }
    let certainty = judge(value, Look::Any).filter(|_| !value.starts_with('-'));
    Vec::from_iter(certainty.map(|certainty| Hit { what: "a password", value, certainty }))
}

/// For a program that is named at `start`, in a script or in the runner's list of refused words.
fn add_own_options<'a>(text: &'a str, start: usize, role: Role, hits: &mut Vec<Hit<'a>>) {
    let (before, from_name) = text.split_at(start);
    let length = from_name
        .bytes()
        .take(32)
        .take_while(|byte| byte.is_ascii_lowercase() || *byte == b'-')
        .count();
    if before.ends_with(|last: char| last.is_ascii_alphanumeric()) && !before.ends_with(r"\n") {
        return;
    }
    let mut context = Context::first_word().after(&from_name[..length]);
    for word in words_after(&from_name[length..]).take(WORDS_IN_REACH) {
        let whole = unquoted(word, "");
        let Some(program) = context.program.filter(|_| Program::named(whole).is_none()) else {
            return;
        };
        let value = match (context.is_after_option, program.option_in(word)) {
            (true, _) => Some(whole),
            (_, Some(length)) => Some(unquoted(&word[length..], "")),
            _ => program.option_in(whole).map(|length| &whole[length..]),
        };
        let own = value.into_iter().flat_map(|value| of_own_option(program, value));
        hits.extend(own.map(|hit| hit.unless_a_plain_word(role == Role::Text && word == whole)));
        context = context.after(whole);
    }
}
