//! The scan's stages one at a time, for benchmarks.

use std::ops::Range;

use crate::hash::{BatchHasher, Digest};
use crate::input::{Chunks, Content, Ledger, Snapshot};
use crate::row::{Index, RowReader};
use crate::simd::Backend;

/// One thread's buffers.
pub struct Stages {
    backend: Backend,
    index: Index,
    hasher: BatchHasher,
    reader: RowReader,
    lines: Vec<Range<usize>>,
    hashes: Vec<Digest>,
}

impl Stages {
    /// Stages that run on `backend`.
    pub fn new(backend: Backend) -> Self {
        let (hasher, reader) = (BatchHasher::new(backend), RowReader::new(backend));
        Self {
            backend,
            index: Index::default(),
            hasher,
            reader,
            lines: Vec::new(),
            hashes: Vec::new(),
        }
    }

    /// Indexes `text` and hashes its lines. Gives their number.
    pub fn hash_lines(&mut self, text: &[u8]) -> usize {
        self.lines.clear();
        self.lines
            .extend(self.index.build(self.backend, text).lines());
        self.hasher.sha256(text, &self.lines, &mut self.hashes);
        std::hint::black_box(&self.hashes).len()
    }

    /// Indexes `text` and reads its rows. Gives the number of readable ones.
    pub fn scan_rows(&mut self, text: &[u8]) -> usize {
        let source = self.index.build(self.backend, text);
        self.backend.accelerated(
            #[inline(always)]
            || {
                let mut readable = 0;
                for line in source.lines() {
                    readable += usize::from(self.reader.read(&source, line).is_ok());
                }
                readable
            },
        )
    }

    /// Passes each chunk of a ledger through one stage, on this thread, and sums what it gives.
    pub fn over_chunks(&mut self, ledger: &Ledger, stage: fn(&mut Self, &[u8]) -> usize) -> usize {
        let (_, mut body) = Snapshot::take(ledger)
            .ok()
            .and_then(|snapshot| snapshot.ledger)
            .expect("a ledger");
        let (mut chunks, mapping) = Chunks::new(&mut body, ledger.chunk_bytes);
        let (mut buffer, mut sum) = (Vec::new(), 0);
        while let Some(chunk) = chunks.next(&mut buffer).expect("a readable ledger") {
            if let Content::Lines(text) = chunk.content {
                sum += stage(self, text);
            }
            mapping.inspect(|mapping| mapping.release_before(chunk.end as usize));
        }
        sum
    }
}
