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
        if self.scanner.scan(source, line.clone()).is_some() {
            return Ok(Row::new(source.text, line, &self.scanner.layout));
        }
        self.read_other_spelling(&source.text[line])
    }

    #[inline(never)]
    fn read_other_spelling(&mut self, line: &[u8]) -> Result<Row<'_>, Damage> {
        if let Err(fault) = self.canonicalizer.object(line) {
            return Err(damage::diagnose(line, fault, &mut self.canonicalizer));
        }
        let copy = self.canonicalizer.canonical();
        let source = self.copy_index.build(self.backend, copy);
        let scanned = self.backend.accelerated(
            #[inline(always)]
            || self.scanner.scan(&source, 0..copy.len()),
        );
        scanned.ok_or(Damage::NotJson)?;
        Ok(Row::new(copy, 0..copy.len(), &self.scanner.layout))
    }
}
