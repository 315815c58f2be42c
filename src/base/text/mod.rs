//! Decoding text as people save it, and escaping text that nobody vouches for.

mod encoding;
mod escape;

use std::path::{Path, PathBuf};

use serde::Serializer;

pub(crate) use encoding::{Encoding, UTF8_BOM, owned_text, utf16_to_utf8};
pub use escape::printable;
pub(crate) use escape::{
    clipped, comment_text, csv_cell, csv_text, escape_json_output, markdown_text, pretty_json,
    quoted_scalar, shell_join, storable, unguard_formula,
};

/// `1234567` as `1,234,567`.
pub(crate) fn thousands(number: impl Into<u128>) -> String {
    let digits = number.into().to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index) % 3 == 0 {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 row`, `1,200 rows`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", thousands(count))
}

/// A path as JSON text, even if it is not Unicode.
pub(crate) fn serialize_path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

pub(crate) fn serialize_optional_path<S: Serializer>(
    path: &Option<PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match path {
        Some(path) => serialize_path(path, serializer),
        None => serializer.serialize_none(),
    }
}

/// `line 7`, `lines 7-12`.
pub(crate) fn line_range(first: u64, last: u64) -> String {
    if first == last { format!("line {first}") } else { format!("lines {first}-{last}") }
}
