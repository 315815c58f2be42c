//! A copy of the rows that a first pass has picked, so that the second need not read the whole ledger
//! again for a few. It is a cache: it covers the chunks from the first on, for as long as it stays small.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::{Chain, Position};
use crate::ledger::pass::{Batcher, Line, Pass, Visitor};

/// The most bytes that are kept, in times a chunk's.
const MAX_CHUNKS: usize = 128;
/// If more than this part of the ledger is picked, a copy saves too little.
const MAX_SHARE: u64 = 4;

#[derive(Default)]
pub(super) struct Excerpt {
    /// Each row in canonical form, on a line.
    text: Vec<u8>,
    /// The line of each in the ledger.
    lines: Vec<u64>,
    /// The offset in the ledger up to which it has all picked rows.
    pub(super) end: u64,
}

/// Whether the threads still copy their rows.
pub(super) struct Copying {
    is_on: AtomicBool,
    chunk_bytes: usize,
}

impl Copying {
    pub(super) fn new(ledger: &Ledger, is_on: bool) -> Self {
        Self { is_on: is_on.into(), chunk_bytes: ledger.chunk_bytes }
    }

    #[inline]
    pub(super) fn add_row(&self, part: &mut Excerpt, line: &Line) {
        if self.is_on.load(Ordering::Relaxed) {
            part.text.extend_from_slice(line.row.json().0);
            part.text.push(b'\n');
            part.lines.push(line.number);
        }
    }

    /// Takes in the next chunk's `part`. Once it is off it stays so, and so a part that is taken is whole.
    pub(super) fn add_chunk(&self, all: &mut Excerpt, part: Excerpt, end: Position) {
        let bytes = all.text.len() + part.text.len();
        let is_small = bytes <= MAX_CHUNKS * self.chunk_bytes
            && bytes as u64 <= end.offset / MAX_SHARE + 2 * self.chunk_bytes as u64;
        if self.is_on.fetch_and(is_small, Ordering::Relaxed) && is_small {
            all.text.extend(part.text);
            all.lines.extend(part.lines);
            all.end = end.offset;
        }
    }
}

impl Excerpt {
    /// Shows the rows to a job as a pass over `ledger` would.
    pub(super) fn read<B: Batcher>(
        self,
        ledger: &Ledger,
        new_job: impl Fn() -> B + Sync,
        sink: impl FnMut(B::Batch, Position) -> Result<()> + Send,
    ) -> Result<()> {
        let (threads, chunk_bytes, backend) = (ledger.threads, ledger.chunk_bytes, ledger.backend);
        let copy = Ledger { threads, chunk_bytes, backend, ..Ledger::from_bytes(self.text) };
        Pass::open(&copy)?.read(
            &mut Chain::default(),
            u64::MAX,
            || Renumbering { lines: &self.lines, job: new_job() },
            sink,
        )
    }
}

struct Renumbering<'a, B> {
    lines: &'a [u64],
    job: B,
}

impl<B: Visitor> Visitor for Renumbering<'_, B> {
    fn visit(&mut self, line: &Line) {
        // There are more lines only if mapped bytes were changed while they were copied.
        if let Some(number) = self.lines.get(line.number as usize - 1) {
            self.job.visit(&Line { number: *number, row: line.row.clone(), ..*line });
        }
    }
}

impl<B: Batcher> Batcher for Renumbering<'_, B> {
    type Batch = B::Batch;

    fn take_batch(&mut self) -> B::Batch {
        self.job.take_batch()
    }
}
