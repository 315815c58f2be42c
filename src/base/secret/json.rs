//! Walks over the strings of JSON text, in any spelling, and even if it is torn.

use std::borrow::Cow;

use serde_bytes::ByteBuf;

use super::context::Context;
use super::find::find;
use super::known::{Author, literal};
use super::values::Certainty;

/// A credential in a ledger's line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Secret {
    /// What it looks like.
    pub(crate) what: &'static str,
    pub(crate) value: String,
    pub(crate) certainty: Certainty,
}

/// Mapped bytes can change at any time, so only a copy may become a string.
pub(super) fn copy_of(line: &[u8]) -> String {
    String::from_utf8(line.to_vec())
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// The credentials in a line.
pub(crate) fn secrets_in_line(line: &[u8]) -> Vec<Secret> {
    let (line, mut secrets) = (copy_of(line), Vec::new());
    let mut search = |text: &str, context, _| {
        secrets.extend(find(text, context).into_iter().map(|found| Secret {
            what: found.what,
            value: text[found.range].to_owned(),
            certainty: found.certainty,
        }));
        None
    };
    rewrite(&line, &mut search);
    if !line.trim_start().starts_with('{') {
        search(&line, Context::default(), Author::Foreign);
    }
    secrets
}

/// Whose words the value of a row's member has. `None` for a hash or a time, which are never masked.
fn author_of(key: &str, value: &str) -> Option<Author> {
    let has_only =
        |signs: &[u8]| value.bytes().all(|byte| byte.is_ascii_digit() || signs.contains(&byte));
    match key {
        "prev" | "mac" | "base" | "new" if value.len() == 64 && has_only(b"abcdef") => None,
        "time" if has_only(b"-:T+.Z ") => None,
        "action" | "confined" | "kind" => Some(Author::Mixed),
        _ => Some(Author::Foreign),
    }
}

/// Puts in the place of each string what `replace` gives for it, if anything. All else stays as it is.
pub(super) fn rewrite<'a>(
    json: &'a str,
    replace: &mut dyn FnMut(&str, Context, Author) -> Option<String>,
) -> Cow<'a, str> {
    let (mut rewritten, mut copied, mut at) = (String::new(), 0, 0);
    let mut put = |start: usize, length: usize, text: Option<String>| {
        if let Some(text) = text {
            rewritten.extend([&json[copied..start], &literal(&text)]);
            copied = start + length;
        }
    };
    let (mut key, mut of_value, mut next_word) =
        (Cow::Borrowed(""), Context::default(), Context::first_word());
    while let Some(gap) = json.as_bytes()[at..].iter().position(|byte| *byte == b'"') {
        let (between, start) = (json[at..at + gap].trim_ascii(), at + gap);
        let (text, length) = string_at(&json[start..]);
        at = start + length;
        if let Some(after_colon) = json[at..].trim_ascii_start().strip_prefix(':') {
            put(start, length, replace(&text, Context::default(), Author::Mixed));
            let (value, context) = (after_colon.trim_ascii_start(), Context::value_of(&text));
            // A password may be a number.
            if context.name.is_some()
                && let Some(number) = value.split([',', '}', ' ', '"']).next()
                && number.parse::<u128>().is_ok()
            {
                put(
                    json.len() - value.len(),
                    number.len(),
                    replace(number, context, Author::Foreign),
                );
            }
            (key, of_value) = (text, context);
        } else if between.ends_with(':') {
            let masked = author_of(&key, &text).and_then(|author| replace(&text, of_value, author));
            put(start, length, masked);
        } else {
            let context = if between == "," { next_word } else { Context::first_word() };
            put(start, length, replace(&text, context, Author::Foreign));
            next_word = context.after(&text);
        }
    }
    if copied == 0 { Cow::Borrowed(json) } else { Cow::Owned(rewritten + &json[copied..]) }
}

/// The text of the string that `json` starts with, and its length there.
fn string_at(json: &str) -> (Cow<'_, str>, usize) {
    let (mut end, mut is_plain) = (1, true);
    while let Some(rest) = json.as_bytes().get(end..)
        && let Some(step) = memchr::memchr2(b'"', b'\\', rest)
    {
        end += step;
        if rest[step] == b'"' {
            let decode = || serde_json::from_str::<ByteBuf>(&json[..=end]).ok();
            let decoded = (!is_plain)
                .then(decode)
                .flatten()
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            return (decoded.map_or(Cow::Borrowed(&json[1..end]), Cow::Owned), end + 1);
        }
        (end, is_plain) = (end + 2, false);
    }
    (Cow::Borrowed(&json[1..]), json.len())
}
