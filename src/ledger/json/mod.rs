//! Canonical JSON: the text that Python's `json.dumps(value, sort_keys=True)` writes.
//!
//! A value has one canonical form, so canonical bytes can be compared, hashed and signed
//! without decoding. Any other spelling is rewritten by [`Canonicalizer`] first.

mod cursor;
mod number;
mod parser;

pub(crate) mod string;
mod tape;
mod writer;

pub(crate) use cursor::Json;
pub(crate) use number::is_canonical_float;

use writer::Writer;

use crate::ledger::finding::RowDefect;

/// The deepest nesting of objects and lists that is readable. A row itself is the first level.
pub(crate) const MAX_DEPTH: usize = 128;

/// Rewrites JSON objects in canonical form, reusing its buffers.
#[derive(Default)]
pub(crate) struct Canonicalizer {
    tape: tape::TapeReader,
    writer: Writer,
}

impl Canonicalizer {
    /// The canonical form of `text`, which must be one object with only white space around it.
    pub(crate) fn object(&mut self, text: &[u8]) -> Result<&[u8], RowDefect> {
        // simd-json is faster, but it rejects some text that Python accepts, and cannot tell why a
        // row is unreadable. So whatever it rejects goes to the plain parser.
        self.writer.clear();
        if !self.tape.rewrite_object(text, &mut self.writer) {
            let length = self.leading_object(text)?;
            if length < text.len() {
                return Err(RowDefect::NotJson);
            }
        }
        Ok(self.writer.text())
    }

    /// Reads the object that starts `text` with the plain parser, and gives the length that it
    /// and the white space around it take up.
    pub(crate) fn leading_object(&mut self, text: &[u8]) -> Result<usize, RowDefect> {
        self.writer.clear();
        parser::rewrite_leading_object(text, &mut self.writer)
    }

    /// The object last read.
    pub(crate) fn canonical(&self) -> &[u8] {
        self.writer.text()
    }
}
