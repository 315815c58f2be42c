//! The texts that a history is made of: its archived segments, and then the live ledger. Each
//! is read on as many threads as it can keep busy.

use std::path::Path;

use super::Batcher;
use super::pipeline::Pipeline;
use super::worker::Setup;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Chain, Head, Position};
use crate::ledger::input::archive::{SegmentStamp, Unpacked};
use crate::ledger::input::{Chunks, Snapshot, Text};

/// One text of a history.
pub(crate) struct Part<'a> {
    pub(crate) text: &'a mut Text,
    /// What errors call it.
    pub(crate) name: &'a Path,
    /// The offset in the history at which it starts.
    pub(crate) start: u64,
}

/// A snapshot whose segments are opened when they are needed. Only one is open at a time, so an
/// archive of any size takes one file descriptor.
pub(super) struct Parts {
    pub(super) snapshot: Snapshot,
    /// The segment that was opened last, with its index.
    open: Option<(usize, Unpacked)>,
}

impl Parts {
    pub(super) fn new(snapshot: Snapshot) -> Self {
        Self { snapshot, open: None }
    }

    /// The length of the whole history, unless the live ledger is a stream.
    pub(super) fn length(&self) -> Option<u64> {
        let of_live = self.snapshot.text.as_ref().map_or(Some(0), Text::length)?;
        Some(self.snapshot.live_start() + of_live)
    }

    /// The index of the first segment whose seam has not been passed at `offset`, if there is one.
    pub(super) fn segment_at(&self, offset: u64) -> Option<usize> {
        let segments = self.snapshot.segments();
        Some(segments.partition_point(|segment| segment.seam() < offset))
            .filter(|index| *index < segments.len())
    }

    /// A segment's text, and its stamp.
    pub(super) fn segment(&mut self, index: usize) -> Result<(Part<'_>, SegmentStamp)> {
        let segment = &self.snapshot.segments()[index];
        let (_, unpacked) = match self.open.take_if(|(open, _)| *open == index) {
            Some(open) => self.open.insert(open),
            None => self.open.insert((index, segment.unpack()?)),
        };
        let stamp = segment.stamp(unpacked);
        Ok((Part { text: &mut unpacked.text, name: &segment.path, start: segment.start }, stamp))
    }

    pub(super) fn live(&mut self) -> Option<Part<'_>> {
        let start = self.snapshot.live_start();
        let name = Snapshot::name_of(&self.snapshot.path);
        Some(Part { text: self.snapshot.text.as_mut()?, name, start })
    }

    /// The first row of the history, which is signed as a head is.
    pub(super) fn first_row(&mut self) -> Result<Option<Head>> {
        let part = if self.snapshot.segments().is_empty() {
            self.live()
        } else {
            Some(self.segment(0)?.0)
        };
        let Some(Part { text, name, .. }) = part else { return Ok(None) };
        let line = text.first_line().map_err(|cause| Error::io("read", name, cause));
        if self.snapshot.follow_archiving()? { self.first_row() } else { Ok(Head::parse(&line?)) }
    }

    /// The offset after the last LF of the live ledger that lies `margin` bytes or more before its
    /// end. Without one, it is where that ledger starts.
    pub(super) fn last_line_start(&self, margin: u64) -> Result<u64> {
        let Some(text) = &self.snapshot.text else { return Ok(self.snapshot.live_start()) };
        let in_live = text.line_start_before(text.length().unwrap_or(0).saturating_sub(margin));
        Ok(self.snapshot.live_start() + in_live.map_err(|cause| self.snapshot.failure(cause))?)
    }
}

/// What is the same for all parts that are read in one go.
pub(super) struct Reading<'a> {
    pub(super) ledger: &'a Ledger,
    pub(super) setup: &'a Setup<'a>,
    /// The offset in the history at which to stop.
    pub(super) end: u64,
    pub(super) total_bytes: Option<u64>,
    pub(super) may_map: bool,
}

impl Reading<'_> {
    /// Extends `chain` through one part of the history.
    pub(super) fn of<B: Batcher>(
        &self,
        Part { text, name, start }: Part,
        chain: &mut Chain,
        new_job: &(impl Fn() -> B + Sync),
        sink: &mut (dyn FnMut(B::Batch, Position) -> Result<()> + Send),
    ) -> Result<()> {
        let (ledger, range) = (self.ledger, chain.position.offset - start..self.end - start);
        let bytes_of = |length: u64| length.min(range.end).saturating_sub(range.start);
        let bytes = text.length().map_or(u64::MAX, bytes_of);
        let threads = match bytes.div_ceil(ledger.chunk_bytes as u64) {
            0 => return Ok(()),
            1 => 1,
            chunks => chunks.min(ledger.thread_limit() as u64) as usize,
        };
        let report_progress = |bytes| ledger.report_progress(bytes, self.total_bytes);
        let chunks = Chunks::new(text, range, ledger.chunk_bytes, self.may_map);
        Pipeline::new(self.setup, &chunks, name, start, chain, sink, &report_progress)
            .run(threads, new_job)
    }

    /// Extends `chain` through the live ledger, if there is one. If that is archived meanwhile, its
    /// bytes are taken from the new segment, and `sink` still gets each batch once.
    pub(super) fn of_live<B: Batcher>(
        &self,
        parts: &mut Parts,
        chain: &mut Chain,
        new_job: &(impl Fn() -> B + Sync),
        sink: &mut (dyn FnMut(B::Batch, Position) -> Result<()> + Send),
    ) -> Result<()> {
        let Some(part) = parts.live().filter(|part| part.start < self.end) else { return Ok(()) };
        let (start, mut delivered) = (chain.position, chain.position);
        let outcome = self
            .of(part, chain, new_job, &mut |batch, end| sink(batch, end).map(|()| delivered = end));
        let has_sink_failed = delivered != chain.position;
        if outcome.is_ok() || has_sink_failed || !parts.snapshot.follow_archiving()? {
            return outcome;
        }
        // The threads have dropped what they had folded, so they see the earlier rows again.
        let (again, mut scratch) =
            (Self { end: delivered.offset, ..*self }, Chain::starting_at(start));
        again.of_live(parts, &mut scratch, new_job, &mut |_, _| Ok(()))?;
        self.of_live(parts, chain, new_job, sink)
    }
}
