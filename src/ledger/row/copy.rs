//! Validates a private copy of some text, for a cache to learn from.
//!
//! Another process can change mapped bytes at any time. A cache that validated them and then read
//! them again could learn what was never validated, and would then misjudge other rows.

use super::classify::Classifier;
use super::index::{Index, IndexedText};
use super::scanner::Scanner;

/// The buffers and the scanner for one copy at a time.
pub(super) struct CopyScanner {
    classifier: Classifier,
    text: Vec<u8>,
    index: Index,
    /// It is large, and a small ledger never needs it.
    scanner: Option<Scanner>,
}

/// A canonical row in which every value has its field's type.
pub(super) struct ValidCopy<'a> {
    pub(super) source: IndexedText<'a>,
    /// The scanner that has read it.
    pub(super) scanner: &'a mut Scanner,
}

impl CopyScanner {
    pub(super) fn new(classifier: Classifier) -> Self {
        Self { classifier, text: Vec::new(), index: Index::default(), scanner: None }
    }

    /// Joins `parts` into one copy, and gives it if it is such a row.
    #[inline(never)]
    pub(super) fn scan(&mut self, parts: &[&[u8]]) -> Option<ValidCopy<'_>> {
        self.text.clear();
        parts.iter().for_each(|part| self.text.extend_from_slice(part));
        let source = self.index.build(self.classifier, &self.text);
        let scanner = self.scanner.get_or_insert_default();
        scanner.scan_apart(self.classifier, &source, 0..source.text.len())?;
        (scanner.layout.mistyped == 0).then_some(ValidCopy { source, scanner })
    }
}
