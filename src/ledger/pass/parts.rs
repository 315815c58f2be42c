//! The texts that a history is made of: its archived segments, and then the live ledger. They
//! are read on as many threads as they can keep busy.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use super::Batcher;
use super::pipeline::{Leg, Pipeline};
use super::worker::Setup;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Chain, Head, Position};
use crate::ledger::input::archive::{Segment, SegmentStamp, Unpacked};
use crate::ledger::input::{Chunks, Snapshot, Text};

/// Threads take some milliseconds to start and to fill their caches, so they read on through up to so many
/// segments, unless those have more text than this.
const SEGMENTS_AT_ONCE: usize = 32;
const BYTES_AT_ONCE: u64 = 256 << 20;
/// Only the scan that holds it does so. Many may run at once, and macOS allows a process only 256 open files.
static MAY_OPEN_MANY: Mutex<()> = Mutex::new(());

/// One text of a history.
pub(crate) struct Part<'a> {
    pub(crate) text: &'a mut Text,
    /// What errors call it.
    pub(crate) name: &'a Path,
    /// The offset in the history at which it starts.
    pub(crate) start: u64,
}

/// A snapshot whose segments are opened when they are needed. Only a few are open at a time, so an
/// archive of any size takes few file descriptors.
pub(super) struct Parts {
    pub(super) snapshot: Snapshot,
    /// The segments that were opened last, by their indices.
    open: BTreeMap<usize, Unpacked>,
}

impl Parts {
    pub(super) fn new(snapshot: Snapshot) -> Self {
        Self { snapshot, open: BTreeMap::new() }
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
        let (part, _, stamp) = self.segments(index..index + 1)?.next().expect("one segment");
        Ok((part, stamp))
    }

    fn segments(
        &mut self,
        indices: Range<usize>,
    ) -> Result<impl Iterator<Item = (Part<'_>, &Segment, SegmentStamp)>> {
        let all = self.snapshot.segments();
        if indices.clone().any(|index| !self.open.contains_key(&index)) {
            self.open.retain(|index, _| indices.contains(index));
        }
        for index in indices.clone() {
            if let Entry::Vacant(place) = self.open.entry(index) {
                place.insert(all[index].unpack()?);
            }
        }
        Ok(self.open.range_mut(indices).map(|(index, unpacked)| {
            let (segment, stamp) = (&all[*index], all[*index].stamp(unpacked));
            (
                Part { text: &mut unpacked.text, name: &segment.path, start: segment.start },
                segment,
                stamp,
            )
        }))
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
    /// Extends `chain` through the archive.
    pub(super) fn of_segments<B: Batcher>(
        &self,
        parts: &mut Parts,
        chain: &mut Chain,
        new_job: &(impl Fn() -> B + Sync),
        sink: &mut (dyn FnMut(B::Batch, Position) -> Result<()> + Send),
    ) -> Result<()> {
        let mut next =
            parts.segment_at(chain.position.offset).filter(|_| chain.position.offset < self.end);
        while let Some(first) = next {
            let (all, start) = (parts.snapshot.segments(), chain.position.offset);
            let turn = MAY_OPEN_MANY.try_lock();
            let at_once = if turn.is_ok() { SEGMENTS_AT_ONCE } else { 1 };
            let is_wanted = |segment: &&Segment| segment.start < self.end;
            let further = all[first + 1..].iter().take(at_once - 1).take_while(is_wanted);
            let end = first
                + 1
                + further.take_while(|segment| segment.seam() - start <= BYTES_AT_ONCE).count();
            next = all.get(end).filter(is_wanted).map(|_| end);
            let legs = parts.segments(first..end)?.map(|(part, segment, stamp)| {
                (part, (self.end > segment.seam()).then_some((segment, stamp)))
            });
            let outcome = self.of(legs, chain, new_job, sink);
            parts.open.retain(|index, _| *index + 1 == end);
            outcome?;
        }
        Ok(())
    }

    /// Extends `chain` through some parts that follow each other, and across the seams that come with them.
    fn of<'p, B: Batcher>(
        &self,
        parts: impl IntoIterator<Item = (Part<'p>, Option<(&'p Segment, SegmentStamp)>)>,
        chain: &mut Chain,
        new_job: &(impl Fn() -> B + Sync),
        sink: &mut (dyn FnMut(B::Batch, Position) -> Result<()> + Send),
    ) -> Result<()> {
        let (ledger, mut bytes, mut legs) = (self.ledger, 0_u64, Vec::new());
        for (Part { text, name, start }, seam) in parts {
            let range = chain.position.offset.saturating_sub(start)..self.end - start;
            let bytes_of = |length: u64| length.min(range.end).saturating_sub(range.start);
            bytes = bytes.saturating_add(text.length().map_or(u64::MAX, bytes_of));
            let chunks = Chunks::new(text, range, ledger.chunk_bytes, self.may_map);
            legs.push(Leg { chunks, name, start, seam, is_seam_taken: false.into() });
        }
        let threads = match bytes.div_ceil(ledger.chunk_bytes as u64) {
            0 if legs.iter().all(|leg| leg.seam.is_none()) => return Ok(()),
            0 | 1 => 1,
            chunks => chunks.min(ledger.thread_limit() as u64) as usize,
        };
        let report_progress = |bytes| ledger.report_progress(bytes, self.total_bytes);
        Pipeline::new(self.setup, &legs, chain, sink, &report_progress).run(threads, new_job)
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
        let outcome = self.of([(part, None)], chain, new_job, &mut |batch, end| {
            sink(batch, end).map(|()| delivered = end)
        });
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
