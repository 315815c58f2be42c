//! The encodings that editors and spreadsheets save small files in.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

pub(crate) const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

/// How a file's text was stored, so that it can be stored the same way again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    charset: &'static encoding_rs::Encoding,
    bom_length: usize,
}

impl Encoding {
    pub(crate) const UTF8: Self = Self { charset: UTF_8, bom_length: 0 };

    /// UTF-8 or UTF-16. Without a BOM, UTF-16 shows in the zero byte of its first character.
    pub(crate) fn unicode(bytes: &[u8]) -> Self {
        let (charset, bom_length) = encoding_rs::Encoding::for_bom(bytes).unwrap_or(match bytes {
            [1..=255, 0, ..] => (UTF_16LE, 0),
            [0, 1..=255, ..] => (UTF_16BE, 0),
            _ => (UTF_8, 0),
        });
        Self { charset, bom_length }
    }

    /// [`Self::unicode`], or Windows-1252 for bytes that are not UTF-8 and do not claim to be.
    pub(crate) fn unicode_or_windows(bytes: &[u8]) -> Self {
        let encoding = Self::unicode(bytes);
        if encoding == Self::UTF8 && std::str::from_utf8(bytes).is_err() {
            return Self { charset: WINDOWS_1252, bom_length: 0 };
        }
        encoding
    }

    pub(crate) fn name(self) -> &'static str {
        self.charset.name()
    }

    pub(crate) fn is_unicode(self) -> bool {
        self.charset != WINDOWS_1252
    }

    /// The text, and the first line in which bytes had to be replaced by U+FFFD.
    pub(crate) fn decode(self, bytes: &[u8]) -> (String, Option<usize>) {
        let (text, malformed) = self.charset.decode_without_bom_handling(&bytes[self.bom_length..]);
        let bad_line = malformed.then(|| {
            let clean = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
            clean.matches('\n').count() + 1
        });
        (text.into_owned(), bad_line)
    }

    /// The bytes of `text`, or the first character that this encoding cannot hold.
    pub(crate) fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        let bom = if self.bom_length > 0 { "\u{feff}" } else { "" };
        let text = [bom, text].concat();
        if self.charset == UTF_16LE {
            return Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        if self.charset == UTF_16BE {
            return Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        let (bytes, _, lossy) = self.charset.encode(&text);
        if lossy {
            let is_lost = |character: &char| self.charset.encode(&character.to_string()).2;
            return Err(text.chars().find(is_lost).unwrap_or_default());
        }
        Ok(bytes.into_owned())
    }
}

/// Converts a small file that a Windows shell saved as UTF-16. Other bytes stay as they are.
pub(crate) fn utf16_to_utf8(bytes: Vec<u8>) -> Vec<u8> {
    if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
        && let (text, None) = Encoding::unicode(&bytes).decode(&bytes)
    {
        return text.into_bytes();
    }
    bytes
}

/// Text from a copy of a ledger's bytes. The bytes themselves must never become a `&str`: they may
/// be mapped, and another process could change them after they were validated.
pub(crate) fn owned_text(copy: Vec<u8>) -> String {
    String::from_utf8(copy)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
