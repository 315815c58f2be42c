//! Runs workers over the chunks, and stitches their results together in order.
//!
//! Results arrive in any order. Say chunks 0 to 4 are stitched, and 6 is done before 5: its worker
//! leaves 6 in the queue and takes a new chunk. The worker that finishes 5 then stitches 5 and 6,
//! and whatever else has become ready meanwhile. It holds no lock that the others need.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Batcher;
use super::sequencer::{Advance, Sequencer};
use super::worker::{CheckedChunk, Setup, Worker};
use crate::base::sync::{lock, run_on_threads};
use crate::error::{Error, Result};
use crate::ledger::chain::{Chain, Position};
use crate::ledger::input::archive::{Segment, SegmentStamp};
use crate::ledger::input::{ChunkBuffer, Chunks};

/// How many chunks each thread may be ahead of the slowest, which bounds what waits in memory.
const LEAD_PER_THREAD: u64 = 4;

/// A chunk of tiny broken lines has a result of many times its own size. The worker that made one
/// waits until it is stitched, so that they do not pile up.
const MAX_WAITING_BATCHES: usize = 8;

type Sink<'a, T> = &'a mut (dyn FnMut(T, Position) -> Result<()> + Send);

/// One of the texts that a pipeline reads, one after the other.
pub(super) struct Leg<'a> {
    pub(super) chunks: Chunks<'a>,
    /// What errors call the text.
    pub(super) name: &'a Path,
    /// The offset in the history at which it starts.
    pub(super) start: u64,
    /// The segment that it is, if that is read to its end.
    pub(super) seam: Option<(&'a Segment, SegmentStamp)>,
    /// The first worker that gets to the seam hands it on.
    pub(super) is_seam_taken: AtomicBool,
}

/// What extends the chain. A seam is numbered as a chunk without lines.
enum Piece<'a> {
    /// With the start of its text.
    Lines(CheckedChunk, u64),
    Seam(&'a Segment, SegmentStamp),
}

/// What the workers of one scan share. `T` is the type of the job's batches.
pub(super) struct Pipeline<'a, 'text, T> {
    setup: &'a Setup<'a>,
    legs: &'a [Leg<'text>],
    report_progress: &'a (dyn Fn(u64) + Sync),
    sequencer: Sequencer,
    queue: Mutex<Queue<'a, T>>,
}

struct Queue<'a, T> {
    /// The results that wait for an earlier chunk's, by chunk number.
    waiting: BTreeMap<u64, (Piece<'a>, T)>,
    /// The number of the chunk that is stitched next.
    next: u64,
    /// `None` while a worker is using it, so that only one stitches at a time.
    stitcher: Option<Stitcher<'a, T>>,
}

struct Stitcher<'a, T> {
    chain: &'a mut Chain,
    sink: Sink<'a, T>,
}

impl<'a, 'text, T: Send> Pipeline<'a, 'text, T> {
    pub(super) fn new(
        setup: &'a Setup<'a>,
        legs: &'a [Leg<'text>],
        chain: &'a mut Chain,
        sink: Sink<'a, T>,
        report_progress: &'a (dyn Fn(u64) + Sync),
    ) -> Self {
        let sequencer = Sequencer::after_line(chain.rows());
        let queue =
            Queue { waiting: BTreeMap::new(), next: 0, stitcher: Some(Stitcher { chain, sink }) };
        Self { setup, legs, report_progress, sequencer, queue: Mutex::new(queue) }
    }

    /// Runs on this thread and `threads - 1` others, or on this one alone if they cannot be
    /// started.
    pub(super) fn run<B: Batcher<Batch = T>>(
        self,
        threads: usize,
        new_job: impl Fn() -> B + Sync,
    ) -> Result<()> {
        let failure = Mutex::new(Ok(()));
        run_on_threads(threads, &|| {
            if let Err(error) = self.work(new_job(), LEAD_PER_THREAD * threads as u64) {
                *lock(&failure) = Err(error);
            }
        });
        lock(&failure).clone()
    }

    /// One thread's loop. It stays at most `lead` chunks ahead of those that are stitched.
    fn work(&self, mut job: impl Batcher<Batch = T>, lead: u64) -> Result<()> {
        let guard = StopOthers(&self.sequencer);
        let (mut worker, mut buffer) = (Worker::new(self.setup), ChunkBuffer::default());
        let mut earlier_chunks = 0;
        for Leg { chunks, name, start, seam, is_seam_taken } in self.legs {
            let cannot_read = |cause| Error::io("read", name, cause);
            buffer.change_text();
            while let Some(mut chunk) = chunks.next(&mut buffer).map_err(cannot_read)? {
                chunk.number += earlier_chunks;
                job.visit_chunk(&chunk, start + chunk.end);
                let Some(checked) = worker.check(&chunk, &self.sequencer, job.row_visitor()) else {
                    return Ok(());
                };
                chunks.check_unchanged().map_err(cannot_read)?;
                let lead = if checked.batches.len() > MAX_WAITING_BATCHES { 0 } else { lead };
                self.stitch(chunk.number, Piece::Lines(checked, *start), job.take_batch())?;
                self.sequencer.wait_until_stitched((chunk.number + 1).saturating_sub(lead));
            }
            earlier_chunks += chunks.count();
            if let Some((segment, stamp)) = seam {
                if !is_seam_taken.swap(true, Ordering::Relaxed) {
                    self.sequencer
                        .announce(earlier_chunks, Advance::AtLeastTo(segment.last_line()));
                    self.sequencer.first_line(earlier_chunks);
                    self.stitch(earlier_chunks, Piece::Seam(segment, *stamp), job.take_batch())?;
                }
                earlier_chunks += 1;
            }
        }
        std::mem::forget(guard);
        // What a thread has folded counts only if all chunks do, so that they can be read again.
        if self.sequencer.wait_until_stitched(earlier_chunks) {
            job.finish();
        }
        Ok(())
    }

    /// Queues a result, and stitches all that are ready unless another worker is doing so.
    fn stitch(&self, number: u64, piece: Piece<'a>, batch: T) -> Result<()> {
        let mut queue = lock(&self.queue);
        queue.waiting.insert(number, (piece, batch));
        let Some(stitcher) = queue.stitcher.take() else { return Ok(()) };
        let before = stitcher.chain.position.offset;
        while let next = queue.next
            && let Some((piece, batch)) = queue.waiting.remove(&next)
        {
            queue.next += 1;
            drop(queue);
            match piece {
                Piece::Lines(checked, start) => {
                    for lines in checked.batches {
                        stitcher.chain.append(
                            lines,
                            &self.setup.expected.accepted,
                            self.setup.wanted,
                        );
                    }
                    stitcher.chain.ending = checked.ending;
                    stitcher.chain.position.offset = start + checked.end;
                }
                Piece::Seam(segment, stamp) => stitcher.chain.cross_seam(segment, stamp),
            }
            (stitcher.sink)(batch, stitcher.chain.position)?;
            self.sequencer.note_stitched(next + 1);
            queue = lock(&self.queue);
        }
        let reached = stitcher.chain.position.offset;
        queue.stitcher = Some(stitcher);
        drop(queue);

        if reached > before {
            if let Some(leg) = self.legs.iter().rfind(|leg| leg.start < reached) {
                leg.chunks.release_before(reached - leg.start);
            }
            (self.report_progress)(reached);
        }
        Ok(())
    }
}

/// Keeps an error or a panic in one worker from leaving the others waiting.
struct StopOthers<'a>(&'a Sequencer);

impl Drop for StopOthers<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}
