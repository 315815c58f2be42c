//! Runs workers over the chunks, and stitches their results together in order.

use std::collections::BTreeMap;
use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::Mutex;

use super::Aggregator;
use super::chain::Chain;
use super::relay::{Relay, lock};
use super::segment::ChunkResult;
use super::worker::{Plan, Worker};
use crate::error::{Error, ErrorKind, Result};
use crate::input::{Body, Chunks, Ledger, Mapping, Progress, Source};

const MAX_THREADS: usize = 256;
/// How many chunks each thread may be ahead of the slowest, which bounds what waits in memory.
const LEAD_PER_THREAD: u64 = 4;

/// Where chunk results go, in order.
pub(super) struct Sink<'a> {
    chain: &'a mut Chain,
    output: Option<&'a mut (dyn Write + Send)>,
    early: BTreeMap<u64, ChunkResult>,
    stitched_chunks: u64,
    stitched_bytes: u64,
}

impl<'a> Sink<'a> {
    pub(super) fn new(
        chain: &'a mut Chain,
        output: Option<&'a mut (dyn Write + Send + '_)>,
    ) -> Self {
        let output = output.map(|output| output as &mut (dyn Write + Send));
        Self {
            chain,
            output,
            early: BTreeMap::new(),
            stitched_chunks: 0,
            stitched_bytes: 0,
        }
    }

    fn accept(&mut self, chunk: u64, result: ChunkResult) -> Result<()> {
        self.early.insert(chunk, result);
        while let Some(result) = self.early.remove(&self.stitched_chunks) {
            self.chain.append(result.segments, result.ending);
            if let Some(output) = &mut self.output {
                output.write_all(&result.output).map_err(Error::output)?;
            }
            self.stitched_chunks += 1;
            self.stitched_bytes = result.end_offset;
        }
        Ok(())
    }
}

struct Feed<'a> {
    chunks: Chunks<'a>,
    handed_out: u64,
}

struct Pipeline<'a, 's> {
    ledger: &'a Ledger,
    source: &'a Source,
    mapping: Option<&'a Mapping>,
    feed: Mutex<Feed<'a>>,
    sink: Mutex<Sink<'s>>,
    relay: Relay,
    lead: u64,
}

pub(super) fn run<A: Aggregator>(
    ledger: &Ledger,
    source: &Source,
    body: &mut Body,
    plan: &Plan,
    sink: Sink,
    new_aggregator: impl Fn() -> A + Sync,
) -> Result<A> {
    let threads = thread_count(ledger, source);
    let (chunks, mapping) = Chunks::new(body, ledger.chunk_bytes);
    let pipeline = Pipeline {
        ledger,
        source,
        mapping,
        feed: Mutex::new(Feed {
            chunks,
            handed_out: 0,
        }),
        sink: Mutex::new(sink),
        relay: Relay::default(),
        lead: LEAD_PER_THREAD * threads as u64,
    };
    let work = || {
        let mut aggregator = new_aggregator();
        pipeline.work(Worker::new(plan, &mut aggregator))?;
        aggregator.settle();
        Ok(aggregator)
    };
    if threads == 1 {
        return work();
    }

    // A pool of our own: workers wait for each other, which could starve a caller's shared pool.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads - 1)
        .build()
        .map_err(|cause| {
            Error::new(
                ErrorKind::Io,
                format!("cannot start {threads} threads ({cause}); try --threads 1"),
            )
        })?;
    let helpers = Mutex::new(Vec::new());
    let mut total = pool.in_place_scope(|scope| {
        scope.spawn_broadcast(|_, _| {
            let part = work();
            lock(&helpers).push(part);
        });
        work()
    })?;
    for part in lock(&helpers).drain(..) {
        total.merge(part?);
    }
    Ok(total)
}

fn thread_count(ledger: &Ledger, source: &Source) -> usize {
    let chunks = source.text_length.map_or(u64::MAX, |length| {
        length.div_ceil(ledger.chunk_bytes as u64)
    });
    if chunks <= 1 {
        return 1;
    }
    let wanted = ledger
        .threads
        .or_else(|| std::thread::available_parallelism().ok());
    wanted
        .map_or(1, NonZeroUsize::get)
        .min(chunks.min(MAX_THREADS as u64) as usize)
}

impl Pipeline<'_, '_> {
    fn work(&self, mut worker: Worker) -> Result<()> {
        let guard = StopOthers(&self.relay);
        let mut buffer = Vec::new();
        while self.step(&mut worker, &mut buffer)?.is_some() {}
        std::mem::forget(guard);
        Ok(())
    }

    /// Takes one chunk through. `None` at the end, or if another worker stopped the scan.
    fn step(&self, worker: &mut Worker, buffer: &mut Vec<u8>) -> Result<Option<()>> {
        let mut feed = lock(&self.feed);
        let Some(chunk) = feed
            .chunks
            .next(buffer)
            .map_err(|cause| self.source.failure(cause))?
        else {
            return Ok(None);
        };
        let number = feed.handed_out;
        feed.handed_out += 1;
        drop(feed);

        let Some(result) = worker.process(&chunk, &self.relay.ticket(number)) else {
            return Ok(None);
        };
        let mut sink = lock(&self.sink);
        sink.accept(number, result)?;
        let (chunks, bytes) = (sink.stitched_chunks, sink.stitched_bytes);
        drop(sink);

        self.relay.note_stitched(chunks);
        if let Some(mapping) = self.mapping {
            mapping.release_before(bytes as usize);
        }
        if let Some(observer) = &self.ledger.progress {
            observer(Progress {
                bytes,
                total_bytes: self.source.text_length,
            });
        }
        Ok(self.relay.wait_for_stragglers(number, self.lead))
    }
}

/// Keeps an error or a panic in one worker from leaving the others waiting.
struct StopOthers<'a>(&'a Relay);

impl Drop for StopOthers<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}
