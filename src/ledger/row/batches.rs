//! Reads the rows of one batch after another, and learns from them to read the next faster.

use std::ops::Range;

use super::RowReader;
use super::beginnings::{Beginnings, SharedBlocks};
use super::classify::Classifier;
use super::copy::CopyScanner;
use super::index::IndexedText;
use super::plans::Plans;
use super::view::Row;
use crate::base::cache::{Backoff, CacheLimits};
use crate::base::cpu::prefetch_value;
use crate::ledger::finding::RowDefect;

/// A longer row is not learned from, which bounds the time that takes and the size of a stretch.
const MAX_LEARNED_LINE: usize = 4096;

/// Learning a plan takes the time of several rows. So each batch earns one lesson, and no more
/// than this many are saved up.
const MAX_LESSONS: usize = 64;

/// About what a row saves by following its plan, as the blocks that are compared in that time.
const BLOCKS_SAVED_BY_HIT: usize = 24;
/// About what a row loses by leaving its plan, after which it is read again from its start.
const BLOCKS_LOST_BY_MISS: usize = 48;

/// Gives what a [`RowReader`] gives. It tries a row's beginning and its plan first.
pub(crate) struct BatchReader {
    reader: RowReader,
    beginnings: Beginnings,
    plans: Plans,
    copy_scanner: CopyScanner,
    plan_backoff: Backoff,
    /// Whether plans are tried in this batch.
    tries_plans: bool,
    /// The rows of this batch that left their plan.
    plan_misses: usize,
    lessons: usize,
}

impl BatchReader {
    pub(crate) fn new(classifier: Classifier, limits: CacheLimits) -> Self {
        Self {
            reader: RowReader::new(classifier),
            beginnings: Beginnings::new(limits),
            plans: Plans::new(limits),
            copy_scanner: CopyScanner::new(classifier),
            plan_backoff: Backoff::new(limits),
            tries_plans: false,
            plan_misses: 0,
            lessons: MAX_LESSONS,
        }
    }

    /// Prepares to read `lines`, of which there are fewer than 65,536.
    pub(crate) fn begin(&mut self, text: &[u8], lines: &[Range<usize>]) {
        self.reader.classifier.with_widest_vectors(
            #[inline(always)]
            || self.beginnings.look_up(text, lines),
        );
        (self.tries_plans, self.plan_misses) = (self.plan_backoff.should_try(), 0);
    }

    /// The blocks that the line at `index` shares with a known beginning.
    #[inline(always)]
    pub(crate) fn shared_blocks(&self, index: usize) -> SharedBlocks<'_> {
        self.beginnings.shared_blocks(index)
    }

    /// Reads `line`, which is at `index` in the lines that the batch began with.
    #[inline(always)]
    pub(crate) fn read<'a>(
        &'a mut self,
        source: &IndexedText<'a>,
        index: usize,
        line: Range<usize>,
    ) -> Result<Row<'a>, RowDefect> {
        let beginning = self.beginnings.of_line(index);
        prefetch_value(&self.beginnings.shared_blocks(index + 1).beginning.id);
        if self.tries_plans {
            let scanner = &mut self.reader.scanner;
            if self.plans.follow(scanner, source, line.clone(), beginning).is_some() {
                return Ok(Row::new(source.text, line, &self.reader.scanner.layout, beginning));
            }
            self.plan_misses += 1;
            if self.lessons > 0 && is_a_lesson(source.text, &line) {
                self.lessons -= 1;
                if let Some(copy) = self.copy_scanner.scan(&[&source.text[line.clone()]]) {
                    self.plans.learn(copy);
                }
            }
        }
        self.reader.read_with(source, line, beginning)
    }

    /// Ends the batch that began with `text` and `lines`.
    pub(crate) fn end(&mut self, text: &[u8], lines: &[Range<usize>]) {
        self.beginnings.learn(text, &mut self.copy_scanner);
        if self.tries_plans {
            let saved = (lines.len() - self.plan_misses) * BLOCKS_SAVED_BY_HIT;
            let lost = self.plan_misses * BLOCKS_LOST_BY_MISS + self.plans.take_wasted_blocks();
            self.plan_backoff.record(saved >= lost);
        }
        // A pause earns them too, or plans that were forgotten would hardly be learned again.
        self.lessons = (self.lessons + 1).min(MAX_LESSONS);
    }

    /// How many rows of this batch have left their plan. `None` if plans are not tried in it.
    #[cfg(feature = "internals")]
    pub(crate) fn plan_misses(&self) -> Option<usize> {
        self.tries_plans.then_some(self.plan_misses)
    }

    /// The reader for a row on its own.
    pub(crate) fn plain(&mut self) -> &mut RowReader {
        &mut self.reader
    }
}

/// Whether there may be something to learn from a line that left its plan. The last line of a text
/// leaves any plan, since stretches are compared in whole blocks.
#[inline(always)]
fn is_a_lesson(text: &[u8], line: &Range<usize>) -> bool {
    line.len() <= MAX_LEARNED_LINE && line.end + 64 <= text.len()
}
