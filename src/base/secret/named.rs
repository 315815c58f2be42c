//! Credentials that are known by the name of the option, variable or member that they are given to.

use super::context::{Context, Role};
use super::extent::{bare, before_next_pair, last_word, quote_at, quoted};
use super::names::{self, Name};
use super::tables::{OWNERS, PROSE, SCHEMES, is_listed};
use super::tokens::Hit;
use super::values::{Look, beginning, has_digit, judge};

/// How a value is joined to its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    /// `NAME=value`.
    Equals,
    /// `name: value` or `name = value`.
    Label,
    /// `name:value`, which is as often an image and its tag.
    Colon,
    /// `<name>value`.
    Tag,
    /// `name value`, or the same as two strings of a list.
    Space,
}

/// A whole `text` as the value of its member, or of the word before it.
pub(super) fn whole_value(text: &str, name: Name, context: Context) -> Option<Hit<'_>> {
    let look = match context.role {
        Role::Text => name.look,
        _ if text.starts_with('-') => return None,
        _ if name.is_option => name.look,
        _ => name.look_of_next_word(text, context.after_set[1]),
    };
    if name.is_authorization { authorization(text) } else { hit(text, name, look) }
}

fn hit(value: &str, name: Name, look: Look) -> Option<Hit<'_>> {
    Some(Hit { what: name.what, value, certainty: judge(value, look)? })
}

/// The value that is given to the name around an offset.
pub(super) fn value_after(text: &str, at: usize, role: Role) -> Option<Hit<'_>> {
    let place = names::around(text, at);
    let (before, spelling, after) =
        (&text[..place.start], &text[place.clone()], &text[place.end..]);
    // In a query, `key` by itself is enough.
    let is_query = spelling == "key" && before.ends_with(['?', '&']);
    let name = Name::of(if is_query { "query_key" } else { spelling })?;
    if before.ends_with('$') || before.ends_with("${") {
        return None;
    }
    let closing = quote_at(after).map_or(0, str::len);
    let (joint, rest) = joint_of(&after[closing..], closing > 0, before.ends_with('<'))?;
    let assignment =
        Assignment { before, spelling, name, joint, is_name_quoted: closing > 0, role };
    // The start decides, so that a long text of near misses takes no more than linear time.
    let start = assignment.value_in(beginning(rest))?;
    if beginning(rest).len() == rest.len() {
        Some(start)
    } else {
        assignment.value_in(rest).or(Some(start))
    }
}

/// How the text after a name joins it to a value, and the text from that value on.
fn joint_of(text: &str, is_name_quoted: bool, is_tag: bool) -> Option<(Joint, &str)> {
    let text = text.strip_prefix(']').filter(|_| is_name_quoted).unwrap_or(text);
    let spaced = text.trim_start_matches(' ');
    let label = [": str =", ":=", "=>", "=", ":"].iter().find_map(|sign| spaced.strip_prefix(sign));
    let (joint, rest) = match (text.as_bytes(), label) {
        _ if spaced.starts_with("==") || spaced.starts_with("::") => return None,
        ([b'=', next, ..], _) if !b" >".contains(next) => (Joint::Equals, &text[1..]),
        ([b':', next, ..], _) if !b" =".contains(next) => (Joint::Colon, &text[1..]),
        (_, Some(rest)) => (Joint::Label, rest),
        ([b'>', ..], _) if is_tag => (Joint::Tag, &text[1..]),
        ([b',', ..], _) if is_name_quoted => (Joint::Space, &text[1..]),
        ([b' ', ..], _) => (Joint::Space, spaced.strip_prefix("is ").unwrap_or(spaced)),
        _ => return None,
    };
    Some((joint, rest.trim_start_matches(' ')))
}

/// A name in a text, up to where its value starts.
struct Assignment<'a> {
    before: &'a str,
    spelling: &'a str,
    name: Name,
    joint: Joint,
    is_name_quoted: bool,
    role: Role,
}

impl Assignment<'_> {
    /// The quote that opens right before the name, and is not closed after it.
    fn opener(&self) -> Option<&'static str> {
        [r#"\""#, "\"", "'"]
            .into_iter()
            .find(|quote| self.before.ends_with(quote) && !self.is_name_quoted)
    }

    fn value_in<'t>(&self, rest: &'t str) -> Option<Hit<'t>> {
        let Self { name, joint, .. } = *self;
        // A string in code may have a letter before its quote.
        let from_quote = rest
            .strip_prefix(['b', 'f', 'r', 'u', '$'])
            .filter(|rest| quote_at(rest).is_some())
            .unwrap_or(rest);
        let quote = quote_at(from_quote);
        let value = match (quote, self.opener()) {
            // In `grep 'password='`, the quote closes.
            (Some(quote), Some(opener)) if quote == opener => return None,
            (Some(quote), _) => quoted(&from_quote[quote.len()..], quote),
            (None, _) if joint == Joint::Tag => {
                rest.split_once('<').filter(|(_, end)| end.starts_with('/'))?.0.trim()
            }
            (None, Some(opener)) if name.is_authorization => quoted(rest, opener),
            (None, None) if name.is_authorization => rest.lines().next()?,
            (None, _) => self.unquoted_in(rest),
        };
        if value.starts_with([' ', ',', ')', ']'])
            || (joint == Joint::Space && value.starts_with('-'))
        {
            return None;
        }
        let is_sentence = self.role == Role::Text && quote.is_none() && self.opener().is_none();
        if name.is_authorization {
            return authorization(value)
                .filter(|_| joint != Joint::Space)
                .map(|hit| hit.unless_a_plain_word(is_sentence));
        }
        let look = match joint {
            Joint::Space if !name.is_option => {
                name.look_of_next_word(value, last_word(self.before) == "set")
            }
            _ if quote.is_some() => Look::Any,
            Joint::Space if is_listed(PROSE, value) => return None,
            Joint::Space | Joint::Tag => Look::Any,
            _ if !name.is_option && self.is_code(value, rest) => return None,
            Joint::Equals => Look::Any,
            _ if self.spelling.starts_with("X-") || self.spelling.starts_with("x-") => Look::Any,
            Joint::Label => Look::Mixed,
            Joint::Colon => Look::Jumbled,
        };
        // A parser's `last_token = "name"` is as likely as a word of a sentence.
        let is_of_a_parser = self.spelling.contains("token") && !name.is_option && quote.is_some();
        let is_after_option = is_sentence && joint == Joint::Space;
        Some(
            hit(value, name, look.max(name.look))?
                .unless_a_plain_word(is_of_a_parser || is_after_option),
        )
    }

    fn is_in_call(&self) -> bool {
        let before =
            &self.before[self.before.ceil_char_boundary(self.before.len().saturating_sub(256))..];
        before.trim_end().ends_with(['(', ',']) && before.contains('(')
    }

    fn unquoted_in<'t>(&self, rest: &'t str) -> &'t str {
        let is_after_option =
            self.before.len() < 64 && self.before.starts_with('-') && self.before.ends_with('=');
        // The name starts a word. If that is no script, the value is all the rest of it.
        let (role, word) = match self.opener() {
            _ if self.joint != Joint::Equals => (self.role, None),
            Some(opener) => (Role::after(last_word(self.before)), Some(quoted(rest, opener))),
            None if self.role != Role::Text && is_after_option => (Role::Setting, Some(rest)),
            None => {
                (self.role, (self.role != Role::Text && self.before.is_empty()).then_some(rest))
            }
        };
        let is_setting = role == Role::Setting || self.name.is_option;
        let is_script = |word: &str| {
            let Some((first, others)) = word.split_once(char::is_whitespace) else { return false };
            word.contains(" -")
                || word.contains("&&")
                || (!is_setting
                    && (Look::Mixed.fits(first)
                        || first.ends_with(';')
                        || others.contains([';', '|', '/'])))
        };
        match word.filter(|word| role != Role::Script && !is_script(word)) {
            Some(word) if is_setting => word,
            Some(word) => before_next_pair(word),
            None if self.is_in_call() => bare(rest, ",)"),
            None if role == Role::Script => bare(rest, ";|<>"),
            None => bare(rest, ""),
        }
    }

    /// Whether the value is a variable or a call. `rest` is the text from its start on.
    fn is_code(&self, value: &str, rest: &str) -> bool {
        let length = rest
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte))
            .count();
        let (head, after) = rest.split_at(length);
        if head.is_empty() || Look::Jumbled.fits(head) {
            return false;
        }
        if let Some(arguments) = after.strip_prefix(['(', '[']) {
            return self.joint == Joint::Label
                || !has_digit(value)
                || head.contains(['.', '_'])
                || arguments.starts_with([')', '"', '\'']);
        }
        let is_member = head.split_once('.').is_some_and(|(owner, _)| is_listed(OWNERS, owner));
        let is_variable = head.contains('.') || self.spelling.contains(char::is_lowercase);
        head.trim_end_matches('.') == value
            && (is_member
                || (self.is_in_call() && !Look::Mixed.fits(head))
                || (is_variable && !has_digit(head) && Name::of(value).is_some()))
    }
}

/// The credentials in the value of an `Authorization` header, after any scheme or none.
fn authorization(text: &str) -> Option<Hit<'_>> {
    let hit = |value, look| {
        Some(Hit { what: "an authorization header", value, certainty: judge(value, look)? })
    };
    let after_scheme = text.split_once(' ').and_then(|(scheme, rest)| {
        let rest = rest.trim_start_matches(' ');
        // Digest and others have several parameters.
        let has_parameters = rest.split_once('=').is_some_and(|(name, value)| {
            name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
                && value.contains(',')
        });
        let value = if has_parameters { rest.trim_end() } else { bare(rest, "") };
        match is_listed(SCHEMES, scheme) {
            true => hit(value, Look::Any),
            false if Look::Jumbled.fits(scheme) => None,
            false => hit(value, Look::Jumbled),
        }
    });
    after_scheme
        .or_else(|| hit(bare(text, ""), Look::Mixed).filter(|hit| !is_listed(SCHEMES, hit.value)))
}
