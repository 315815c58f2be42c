//! Turns the bytes of a small file into text.

use encoding_rs::{Encoding, UTF_8};

pub(crate) const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

pub(crate) struct Decoded {
    /// Without any BOM.
    pub(crate) text: String,
    pub(crate) encoding: &'static Encoding,
    /// The first line in which bytes had to be replaced by U+FFFD.
    pub(crate) bad_line: Option<usize>,
}

/// Reads UTF-8, or UTF-16 with a BOM.
pub(crate) fn decode(bytes: &[u8]) -> Decoded {
    decode_as(UTF_8, bytes)
}

/// Reads `encoding`, unless a BOM names another.
pub(crate) fn decode_as(encoding: &'static Encoding, bytes: &[u8]) -> Decoded {
    let (text, encoding, is_malformed) = encoding.decode(bytes);
    let bad_line = is_malformed.then(|| {
        let clean = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        clean.matches('\n').count() + 1
    });
    Decoded { text: text.into_owned(), encoding, bad_line }
}

impl Decoded {
    /// The text, or else what is wrong with it.
    pub(crate) fn whole(self) -> Result<String, String> {
        let name = self.encoding.name();
        match self.bad_line {
            None => Ok(self.text),
            Some(line) => Err(format!("line {line} is not valid {name}; save the file as UTF-8")),
        }
    }
}

/// Text from a copy of a ledger's bytes. The bytes themselves must never become a `&str`: they may
/// be mapped, and another process could change them after they were validated.
pub(crate) fn owned_text(copy: Vec<u8>) -> String {
    String::from_utf8(copy)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
