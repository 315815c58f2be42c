//! How a register's text was stored, so that an edit can store it the same way again.

use std::path::Path;

use encoding_rs::{UTF_16BE, UTF_16LE};

use crate::base::text::{Decoded, decode};
use crate::error::{Error, Result};
use crate::next_step::{Inputs, NextStep};

/// UTF-8, or UTF-16 with a BOM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    charset: &'static encoding_rs::Encoding,
    has_bom: bool,
}

impl Encoding {
    /// Other bytes are ambiguous, since any of many code pages would make some text of them.
    pub(crate) fn read(bytes: &[u8], path: &Path, inputs: &Inputs) -> Result<(Self, Decoded)> {
        let (decoded, has_bom) = (decode(bytes), encoding_rs::Encoding::for_bom(bytes).is_some());
        // UTF-16 without its BOM has a NUL beside the first letter.
        let is_wide = bytes.iter().take(2).filter(|byte| **byte == 0).count() == 1;
        match if is_wide { Some(1) } else { decoded.bad_line } {
            Some(line) if !has_bom => Err(Error::invalid(
                path,
                format!(
                    "line {line} is not UTF-8, and its encoding cannot be told. Save it as UTF-8, \
                     or run `{}`, where LABEL is windows-1252, macintosh, windows-1251, utf-16le \
                     or another",
                    NextStep::ConvertRegister.typed(inputs)
                ),
            )),
            _ => Ok((Self { charset: decoded.encoding, has_bom }, decoded)),
        }
    }

    pub(crate) fn encode(self, text: &str) -> Vec<u8> {
        let text = [if self.has_bom { "\u{feff}" } else { "" }, text].concat();
        if self.charset == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.charset == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}
