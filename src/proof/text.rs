//! The lines of a seal or a proof, as it may arrive by mail or through a clipboard.

use std::fmt;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::base::fs::{Origin, read_at_most};
use crate::base::text::{self, Decoded};
use crate::error::{Error, Result};
use crate::ledger::sha256::Digest;

/// Room for the longest readable row in base64.
const MAX_FILE: usize = 96 << 20;

pub(super) fn to_base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

/// `None` unless `text` is the one spelling of its bytes, with padding.
pub(super) fn from_base64(text: &str) -> Option<Vec<u8>> {
    STANDARD.decode(text).ok()
}

pub(super) fn hash_from(text: &str) -> Option<Digest> {
    Some(Digest(from_base64(text)?.try_into().ok()?))
}

/// `None` unless `text` is a decimal without a sign or leading zeros.
pub(super) fn number_from(text: &str) -> Option<u64> {
    text.parse().ok().filter(|number: &u64| number.to_string() == text)
}

pub(super) fn read_file(path: &Path, origin: Origin) -> Result<Vec<u8>> {
    let too_large =
        || Error::invalid(path, "larger than the limit of 96 MiB; is it the right file?");
    read_at_most(&origin.open(path)?, path, MAX_FILE)?.ok_or_else(too_large)
}

/// Why a text is no seal or proof.
#[derive(Debug)]
pub(crate) struct Malformed {
    line: usize,
    cause: &'static str,
}

impl fmt::Display for Malformed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.cause)
    }
}

/// The text of a file in UTF-8 or UTF-16.
pub(super) fn decode(bytes: &[u8]) -> Result<String, Malformed> {
    let Decoded { text, bad_line, .. } = text::decode(bytes);
    bad_line.map_or(Ok(text), |line| Err(Malformed { line, cause: "it is not UTF-8" }))
}

/// Hands out lines without the spaces at their ends, and without the empty lines around them all.
#[derive(Clone)]
pub(super) struct Lines<'a> {
    rest: std::str::Lines<'a>,
    /// That of the line that was taken last.
    number: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut lines = Self { rest: text.trim_ascii_end().lines(), number: 0 };
        while lines.peek() == Some("") {
            lines.next();
        }
        lines
    }

    pub(super) fn peek(&self) -> Option<&'a str> {
        self.clone().next()
    }

    /// What `read` makes of the next line. If that is nothing, or there is no line, the error gives
    /// `cause`.
    pub(super) fn expect<T>(
        &mut self,
        cause: &'static str,
        read: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, Malformed> {
        self.next().and_then(read).ok_or_else(|| self.malformed(cause))
    }

    /// An error about the line that was taken last.
    pub(super) fn malformed(&self, cause: &'static str) -> Malformed {
        Malformed { line: self.number, cause }
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.number += 1;
        self.rest.next().map(str::trim_ascii_end)
    }
}
