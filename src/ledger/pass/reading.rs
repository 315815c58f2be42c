//! Reads one part of a history, on as many threads as it can keep busy.

use super::parts::Part;
use super::pipeline::Pipeline;
use super::worker::Setup;
use super::{Aggregator, Batcher};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Chain, Position};
use crate::ledger::input::Chunks;

/// What is the same for all parts that are read in one go.
pub(super) struct Reading<'a> {
    pub(super) ledger: &'a Ledger,
    pub(super) setup: Setup<'a>,
    /// The offset in the history at which to stop.
    pub(super) end: u64,
    pub(super) total_bytes: Option<u64>,
}

impl Reading<'_> {
    /// Extends `chain` through one part of the history. `None` if that has nothing to read.
    pub(super) fn of<A: Aggregator, B: Batcher>(
        &self,
        Part { text, name, start }: Part,
        chain: &mut Chain,
        new_job: &(impl Fn() -> (A, B) + Sync),
        sink: &mut (dyn FnMut(B::Batch, Position) -> Result<()> + Send),
    ) -> Result<Option<A>> {
        let (ledger, range) = (self.ledger, chain.position.offset - start..self.end - start);
        let bytes_of = |length: u64| length.min(range.end).saturating_sub(range.start);
        let bytes = text.length().map_or(u64::MAX, bytes_of);
        let threads = match bytes.div_ceil(ledger.chunk_bytes as u64) {
            0 => return Ok(None),
            1 => 1,
            chunks => chunks.min(ledger.thread_limit() as u64) as usize,
        };
        let report_progress = |bytes| ledger.report_progress(bytes, self.total_bytes);
        let aggregate = {
            let chunks = Chunks::new(text, range, ledger.chunk_bytes, ledger.memory_map);
            Pipeline::new(&self.setup, &chunks, name, start, chain, sink, &report_progress)
                .run(threads, new_job)?
        };
        text.check_not_shrunk().map_err(|cause| Error::io("read", name, cause))?;
        Ok(Some(aggregate))
    }
}
