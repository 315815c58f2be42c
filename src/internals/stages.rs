//! The scan's stages one at a time, for benchmarks.

use std::ops::Range;

use crate::base::cache::CacheLimits;
use crate::ledger::Ledger;
use crate::ledger::backend::Backend;
use crate::ledger::input::{ChunkBuffer, Chunks, Content, Snapshot};
use crate::ledger::row::{BatchReader, Index};
use crate::ledger::sha256::{BatchHasher, Digest, Message, MessageBatch, Midstate};

/// One thread's buffers.
pub struct Stages {
    backend: Backend,
    index: Index,
    hasher: BatchHasher,
    reader: BatchReader,
    lines: Vec<Range<usize>>,
    messages: Vec<Message>,
    hashes: Vec<Digest>,
}

impl Stages {
    /// Stages that run on `backend`.
    pub fn new(backend: Backend) -> Self {
        let (hasher, reader) = (
            BatchHasher::new(backend.kernel),
            BatchReader::new(backend.classifier, CacheLimits::USUAL),
        );
        Self {
            backend,
            index: Index::default(),
            hasher,
            reader,
            lines: Vec::new(),
            messages: Vec::new(),
            hashes: Vec::new(),
        }
    }

    /// Indexes `text` and hashes all of each line. Gives their number.
    pub fn hash_lines(&mut self, text: &[u8]) -> usize {
        let source = self.index.build(self.backend.classifier, text);
        self.messages.clear();
        self.messages.extend(source.lines().map(Message::whole));
        let batch = MessageBatch { text, states: &[Midstate::FRESH], messages: &self.messages };
        self.hasher.sha256(&batch, &mut self.hashes);
        std::hint::black_box(&self.hashes).len()
    }

    /// Indexes `text` and reads its rows, as one batch. Gives the number of readable ones.
    pub fn scan_rows(&mut self, text: &[u8]) -> usize {
        let source = self.index.build(self.backend.classifier, text);
        self.lines.clear();
        self.lines.extend(source.lines());
        self.reader.begin(text, &self.lines);
        let readable = self.backend.classifier.with_widest_vectors(
            #[inline(always)]
            || {
                let mut readable = 0;
                for (index, line) in self.lines.iter().enumerate() {
                    readable += usize::from(self.reader.read(&source, index, line.clone()).is_ok());
                }
                readable
            },
        );
        self.reader.end(text, &self.lines);
        readable
    }

    /// Passes each chunk of a ledger through one stage, on this thread, and sums what it gives.
    pub fn over_chunks(&mut self, ledger: &Ledger, stage: fn(&mut Self, &[u8]) -> usize) -> usize {
        let mut text = Snapshot::take(&ledger.input)
            .ok()
            .and_then(|snapshot| snapshot.text)
            .expect("a ledger");
        let chunks = Chunks::new(&mut text, 0..u64::MAX, ledger.chunk_bytes, ledger.memory_map);
        let (mut buffer, mut sum) = (ChunkBuffer::default(), 0);
        while let Some(chunk) = chunks.next(&mut buffer).expect("a readable ledger") {
            if let Content::Lines(text) = chunk.content {
                sum += stage(self, text);
            }
            chunks.release_before(chunk.end);
        }
        sum
    }
}
