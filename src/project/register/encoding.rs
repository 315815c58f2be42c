//! How a register's text was stored, so that an edit can store it the same way again.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::base::text::{Decoded, decode, decode_as};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    charset: &'static encoding_rs::Encoding,
    has_bom: bool,
}

impl Encoding {
    /// Bytes that are not UTF-8 and have no BOM are read as Windows-1252.
    pub(crate) fn read(bytes: &[u8]) -> (Self, Decoded) {
        let mut decoded = decode(bytes);
        if decoded.encoding == UTF_8 && decoded.bad_line.is_some() {
            decoded = decode_as(WINDOWS_1252, bytes);
        }
        let has_bom = encoding_rs::Encoding::for_bom(bytes).is_some();
        (Self { charset: decoded.encoding, has_bom }, decoded)
    }

    pub(crate) fn name(self) -> &'static str {
        self.charset.name()
    }

    pub(crate) fn is_unicode(self) -> bool {
        self.charset != WINDOWS_1252
    }

    /// The bytes of `text`, or the first character that this encoding cannot hold.
    pub(crate) fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        let text = [if self.has_bom { "\u{feff}" } else { "" }, text].concat();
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
