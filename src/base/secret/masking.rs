//! Puts a mask in the place of each credential.

use std::borrow::Cow;

use super::find::{Context, find, has_anchor};
use super::kind::MASK;

/// `text` with `[masked]` for all that looks like a credential. All text for people has been through
/// this already.
///
/// ```
/// let text = ledgerscan::render::masked("psql postgres://app:hunter2@db/shop");
/// assert_eq!(text, "psql postgres://app:[masked]@db/shop");
/// ```
pub fn masked(text: &str) -> Cow<'_, str> {
    masked_in(text, Context::Text)
}

fn masked_in<'a>(text: &'a str, context: Context) -> Cow<'a, str> {
    let found = find(text, context);
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut masked, mut end) = (String::new(), 0);
    for secret in found {
        masked.extend([&text[end..secret.range.start], MASK]);
        end = secret.range.end;
    }
    Cow::Owned(masked + &text[end..])
}

/// A command's words, masked. A word may be a credential only because of the option before it.
pub(crate) fn masked_words(words: &[String]) -> impl Iterator<Item = Cow<'_, str>> {
    let earlier = std::iter::once("").chain(words.iter().map(String::as_str));
    words.iter().zip(earlier).map(|(word, earlier)| masked_in(word, Context::WordAfter(earlier)))
}

/// JSON, or JSON lines, with each string [`masked`]. Everything else stays as it is, byte for byte.
///
/// ```
/// let json = ledgerscan::render::redacted_json(r#"{"argv": ["deploy", "--password", "hunter2"]}"#);
/// assert_eq!(json, r#"{"argv": ["deploy", "--password", "[masked]"]}"#);
/// ```
pub fn redacted_json(json: &str) -> Cow<'_, str> {
    if !has_anchor(json.as_bytes()) {
        return Cow::Borrowed(json);
    }
    let (mut redacted, mut rest, mut earlier) = (String::new(), json, String::new());
    while let Some(start) = rest.find('"') {
        let (between, literal) = (&rest[..start], string_literal(&rest[start..]));
        rest = &rest[start + literal.len()..];
        // A string with a lone surrogate has no `String`, and is searched as it is spelled.
        let text =
            serde_json::from_str(literal).unwrap_or_else(|_| literal.trim_matches('"').to_owned());
        let context = match between.trim() {
            _ if rest.trim_start().starts_with(':') => Context::Text,
            ":" => Context::ValueOf(&earlier),
            "," => Context::WordAfter(&earlier),
            opening if opening.ends_with('[') => Context::WordAfter(""),
            _ => Context::Text,
        };
        redacted += between;
        match masked_in(&text, context) {
            Cow::Borrowed(_) => redacted += literal,
            Cow::Owned(masked) => push_as_ascii(&mut redacted, &masked),
        }
        earlier = text;
    }
    Cow::Owned(redacted + rest)
}

/// The string that `json` starts with, quotes and all.
fn string_literal(json: &str) -> &str {
    let mut bytes = json.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return &json[..=at],
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    json
}

/// Appends a JSON string of printable ASCII, which is safe wherever the original was.
fn push_as_ascii(json: &mut String, text: &str) {
    for unit in serde_json::Value::from(text).to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..=b'~') => json.push(byte.into()),
            _ => *json += &format!("\\u{unit:04x}"),
        }
    }
}
