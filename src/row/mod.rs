//! Reads one line as a [`Row`] that borrows from it.

mod damage;
mod index;
mod keys;
mod layout;
mod members;
mod scanner;
mod schema;
mod tokens;
mod view;

use std::ops::Range;

pub(crate) use damage::Damage;
pub(crate) use index::{Index, IndexedText};
pub(crate) use schema::{Action, Field, WriteAction};
pub(crate) use view::{Failures, Row, Words};

use crate::json::Canonicalizer;
use crate::simd::Backend;

/// The longest line that is readable, without its line end.
pub(crate) const MAX_LINE: usize = 64 << 20;

/// The one way to read rows: the scanner for canonical lines, and for any other spelling the
/// same scanner on a canonical copy.
pub(crate) struct RowReader {
    backend: Backend,
    scanner: scanner::Scanner,
    canonicalizer: Canonicalizer,
    copy_index: Index,
}

impl RowReader {
    /// A reader that indexes its copies with `backend`.
    pub(crate) fn new(backend: Backend) -> Self {
        Self {
            backend,
            scanner: scanner::Scanner::default(),
            canonicalizer: Canonicalizer::default(),
            copy_index: Index::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn read<'a>(
        &'a mut self,
        source: &IndexedText<'a>,
        line: Range<usize>,
    ) -> Result<Row<'a>, Damage> {
        if line.len() > MAX_LINE {
            return Err(Damage::TooLong);
        }
        // The row is built in one place, so that it stays in registers.
        let (text, extent) = if self.scanner.scan(source, line.clone()).is_some() {
            (source.text, line)
        } else {
            self.scan_canonical_copy(&source.text[line])?;
            let copy = self.canonicalizer.canonical();
            (copy, 0..copy.len())
        };
        Ok(Row::new(text, extent, &self.scanner.layout))
    }

    #[inline(never)]
    fn scan_canonical_copy(&mut self, line: &[u8]) -> Result<(), Damage> {
        if let Err(fault) = self.canonicalizer.object(line) {
            return Err(damage::diagnose(line, fault, &mut self.canonicalizer));
        }
        let copy = self.canonicalizer.canonical();
        let source = self.copy_index.build(self.backend, copy);
        let scanned = self.backend.accelerated(
            #[inline(always)]
            || self.scanner.scan(&source, 0..copy.len()),
        );
        scanned.ok_or(Damage::NotJson)
    }
}
