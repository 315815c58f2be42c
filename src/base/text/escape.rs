//! Keeps untrusted text inert in each output format. HTML is escaped by its templates.

use std::borrow::Cow;
use std::fmt::Write;

use memchr::{memchr_iter, memchr3};
use unicode_general_category::{GeneralCategory, get_general_category};

use super::encoding::owned_text;
use crate::base::secret::masked;

/// The most characters of one field that a report for people shows.
const FIELD_LIMIT: usize = 200;
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

pub(super) fn is_non_printing(character: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    let category = get_general_category(character);
    matches!(category, Control | Format | LineSeparator | ParagraphSeparator)
}

fn escape_where(
    text: &str,
    needs_escape: impl Fn(char) -> bool,
    escape: impl Fn(char, &mut String) -> std::fmt::Result,
) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if needs_escape(character) {
            escape(character, &mut escaped).expect("a String accepts any text");
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// The spelling that Python, TOML and YAML share.
fn backslash_escape(character: char, out: &mut String) -> std::fmt::Result {
    match character {
        '\n' => out.write_str("\\n"),
        '\r' => out.write_str("\\r"),
        '\t' => out.write_str("\\t"),
        '"' | '\\' => write!(out, "\\{character}"),
        ..='\u{ffff}' => write!(out, "\\u{:04x}", u32::from(character)),
        _ => write!(out, "\\U{:08x}", u32::from(character)),
    }
}

/// `text` with its control, format and line-separating characters spelled as escapes.
///
/// ```
/// assert_eq!(ledgerscan::render::printable("a\u{1b}[2J\n"), "a\\u001b[2J\\n");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    if is_printable_ascii(text) {
        text.into()
    } else {
        escape_where(text, is_non_printing, backslash_escape)
    }
}

#[inline]
fn is_printable_ascii(text: impl AsRef<[u8]>) -> bool {
    !any_byte(text, |byte| !(b' '..=b'~').contains(&byte))
}

/// Text to store for people: [`printable`], except for the two joiners that emoji and some scripts
/// need.
pub(crate) fn storable(text: &str) -> Cow<'_, str> {
    let needs_escape =
        |character| is_non_printing(character) && !matches!(character, '\u{200c}' | '\u{200d}');
    escape_where(text, needs_escape, backslash_escape)
}

/// One field for people: masked, and only then [`cut`], so that no part of a credential is left.
pub(crate) fn clipped(text: &str) -> String {
    cut(&masked(text))
}

/// [`printable`], and cut at the field limit.
pub(crate) fn cut(text: &str) -> String {
    let mut shown = printable(text).into_owned();
    if shown.len() > FIELD_LIMIT && shown.chars().nth(FIELD_LIMIT).is_some() {
        shown = shown.chars().take(FIELD_LIMIT - 1).chain(['…']).collect();
    }
    shown
}

/// Makes the text that `out` has from `start` on one field, as [`cut`] does.
#[inline]
pub(crate) fn cut_from(out: &mut Vec<u8>, start: usize) {
    if out.len() - start > FIELD_LIMIT || !is_printable_ascii(&out[start..]) {
        let field = owned_text(out.split_off(start));
        out.extend_from_slice(cut(&field).as_bytes());
    }
}

/// The most names that a sentence lists.
pub(crate) const NAMES_LISTED: usize = 20;

/// The first names, each [`clipped`], and how many more there are.
pub(crate) fn first_few(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    listed_as(names, clipped)
}

/// [`first_few`] for names that have been masked.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    listed_as(names, cut)
}

fn listed_as(names: impl IntoIterator<Item = impl AsRef<str>>, show: fn(&str) -> String) -> String {
    let mut list = Vec::new();
    push_listed(&mut list, names, |list, name| list.extend(show(name.as_ref()).bytes()));
    owned_text(list)
}

/// Appends the first items, and how many more there are.
pub(crate) fn push_listed<T>(
    out: &mut Vec<u8>,
    items: impl IntoIterator<Item = T>,
    push: impl Fn(&mut Vec<u8>, T),
) {
    let mut items = items.into_iter();
    for (index, item) in items.by_ref().take(NAMES_LISTED).enumerate() {
        out.extend_from_slice(if index > 0 { b", " } else { b"" });
        push(out, item);
    }
    if let more @ 1.. = items.count() {
        out.extend(format!(" and {more} more").bytes());
    }
}

/// Escapes the non-printing characters that serde_json leaves as they are. It is safe on a whole
/// document, because they can only occur inside strings.
pub(crate) fn escape_json_output(json: String) -> String {
    let needs_escape = |character| character > '~' && is_non_printing(character);
    if !json
        .split_inclusive('}')
        .any(|part| any_byte(part, |byte| byte > b'~') && part.contains(needs_escape))
    {
        return json;
    }
    let as_utf16 = |character: char, out: &mut String| {
        let mut units = [0; 2];
        let units = character.encode_utf16(&mut units);
        units.iter().try_for_each(|unit| write!(out, "\\u{unit:04x}"))
    };
    escape_where(&json, needs_escape, as_utf16).into_owned()
}

/// A value as indented JSON that is safe to print, with a line end.
pub(crate) fn pretty_json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("every key of our types is text");
    escape_json_output(json) + "\n"
}

/// [`pretty_json`] on one line.
pub(crate) fn json_line(value: &impl serde::Serialize) -> String {
    escape_json_output(serde_json::to_string(value).expect("every key of our types is text")) + "\n"
}

/// YAML also forbids these two non-characters, even in a comment.
fn is_unfit_for_configuration(character: char) -> bool {
    is_non_printing(character) || matches!(character, '\u{fffe}' | '\u{ffff}')
}

/// A double-quoted string that TOML and YAML both read back as `text`.
pub(crate) fn quoted_scalar(text: &str) -> String {
    let needs_escape =
        |character| matches!(character, '"' | '\\') || is_unfit_for_configuration(character);
    format!("\"{}\"", escape_where(text, needs_escape, backslash_escape))
}

/// Text that cannot leave a TOML or YAML comment.
pub(crate) fn comment_text(text: &str) -> Cow<'_, str> {
    escape_where(text, is_unfit_for_configuration, backslash_escape)
}

/// Text that Markdown shows as it is, in a table too. It must already be [`printable`].
pub(crate) fn markdown_text(text: &str) -> String {
    let escape = |character, out: &mut String| match character {
        '<' => out.write_str("&lt;"),
        '>' => out.write_str("&gt;"),
        '&' => out.write_str("&amp;"),
        _ => write!(out, "\\{character}"),
    };
    let escaped = escape_where(text, |character| "<>&\\`*_[]|~#$@!".contains(character), escape);
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}

/// Puts an apostrophe before text that a spreadsheet would run.
fn guard_formula(text: &str) -> Cow<'_, str> {
    if text.bytes().next().is_some_and(is_formula_start) {
        Cow::Owned(format!("'{text}"))
    } else {
        Cow::Borrowed(text)
    }
}

/// Undoes [`guard_formula`].
pub(crate) fn unguard_formula(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS)).unwrap_or(text)
}

/// Text for a cell of a report: no formula, and no terminal escape.
pub(crate) fn inert_cell(text: &str) -> Cow<'_, str> {
    if is_printable_ascii(text) {
        return guard_formula(text);
    }
    let is_layout = |character| matches!(character, '\t' | '\n' | '\r');
    let needs_escape = |character| is_non_printing(character) && !is_layout(character);
    match escape_where(text, needs_escape, backslash_escape) {
        Cow::Borrowed(text) => guard_formula(text),
        Cow::Owned(text) => Cow::Owned(guard_formula(&text).into_owned()),
    }
}

#[inline]
pub(crate) fn is_formula_start(byte: u8) -> bool {
    FORMULA_STARTS.contains(&byte.into())
}

/// An [`inert_cell`] of a comma-separated file, quoted if it has to be.
pub(crate) fn push_csv_text(out: &mut Vec<u8>, text: &str) {
    push_csv_cell(out, &inert_cell(text), b',');
}

/// One CSV cell: never a formula, and quoted if it has to be.
pub(crate) fn csv_cell(text: &str, separator: u8) -> String {
    let mut cell = Vec::new();
    push_csv_cell(&mut cell, text, separator);
    owned_text(cell)
}

fn push_csv_cell(out: &mut Vec<u8>, text: &str, separator: u8) {
    let cell = guard_formula(text);
    let cell = cell.as_bytes();
    // Spreadsheets in many countries split at semicolons whatever the file's own separator is.
    if memchr3(b'"', separator, b';', cell).or_else(|| memchr3(b'\t', b'\n', b'\r', cell)).is_none()
    {
        return out.extend_from_slice(cell);
    }
    out.push(b'"');
    push_doubling_quotes(out, cell);
    out.push(b'"');
}

/// Appends text as it stands inside a quoted CSV cell.
pub(crate) fn push_doubling_quotes(out: &mut Vec<u8>, text: &[u8]) {
    let mut start = 0;
    for quote in memchr_iter(b'"', text) {
        out.extend_from_slice(&text[start..=quote]);
        start = quote;
    }
    out.extend_from_slice(&text[start..]);
}

/// It does not stop at the first, so that the compiler tests many bytes at once.
#[inline(always)]
fn any_byte(text: impl AsRef<[u8]>, test: impl Fn(u8) -> bool) -> bool {
    text.as_ref().iter().fold(false, |found, byte| found | test(*byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_non_printing_category_is_escaped() {
        let text = "\0\x7f\u{9b}\u{ad}\u{202e}\u{2028}\u{2029}\u{e0041}é🚀";
        assert_eq!(printable(text), r"\u0000\u007f\u009b\u00ad\u202e\u2028\u2029\U000e0041é🚀");
    }

    #[test]
    fn a_field_is_cut_only_past_the_limit() {
        assert_eq!(clipped(&"é".repeat(200)), "é".repeat(200));
        assert_eq!(clipped(&"é".repeat(201)), "é".repeat(199) + "…");
    }

    #[test]
    fn csv_cells_are_never_formulas() {
        let csv_text = |text| csv_cell(&inert_cell(text), b',');
        assert_eq!(csv_text("=1+1"), "'=1+1");
        assert_eq!(csv_text("\t=1"), "\"'\t=1\"");
        assert_eq!(csv_text("a;=1,\"\x1b"), r#""a;=1,""\u001b""#);
    }
}
