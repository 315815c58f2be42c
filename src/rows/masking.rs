//! Masks each row before a printer sees it, so that no format or column can forget to.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::base::secret::{Masker, Secret, masked_line, secrets_in_line};
use crate::base::sync::lock;
use crate::base::text::owned_text;
use crate::ledger::input::Chunk;
use crate::ledger::lines::LineSet;
use crate::ledger::pass::{Batcher, Line, Pass, Visitor};
use crate::ledger::row::{Classifier, Index, RowReader};
use crate::ledger::secrets::secrets_in_chunk;

/// What the threads of one stream share.
pub(super) struct RowMasks {
    masker: Masker,
    classifier: Classifier,
    knowledge: Knowledge,
}

enum Knowledge {
    /// An earlier pass has taught the masker all credentials, and says on which lines they may be.
    Whole { suspects: LineSet },
    /// The credentials of the chunks so far, by where each ends. A chunk is masked with those before
    /// it, so the output does not depend on the threads.
    SoFar(Mutex<BTreeMap<u64, Vec<Secret>>>),
}

impl RowMasks {
    /// For a stream that is read once. A value is masked from the row on where it is recognised.
    pub(super) fn of_one_pass(pass: &Pass) -> Self {
        Self::new(pass, Knowledge::SoFar(Mutex::default()))
    }

    /// For a stream whose first pass has sought the credentials.
    pub(super) fn of_second_pass(pass: &Pass, suspects: LineSet) -> Self {
        Self::new(pass, Knowledge::Whole { suspects })
    }

    fn new(pass: &Pass, knowledge: Knowledge) -> Self {
        Self { masker: Masker::current(), classifier: pass.backend.classifier, knowledge }
    }

    /// Shows `printer` the rows that pass `keeps`. That judges them as the ledger has them.
    pub(super) fn around<B: Batcher>(
        &self,
        keeps: impl FnMut(&Line) -> bool + Send,
        printer: B,
    ) -> impl Batcher<Batch = B::Batch> {
        Masking {
            shared: self,
            keeps,
            printer,
            masker: self.masker.clone(),
            is_suspect: false,
            learned_to: 0,
            chunk_end: 0,
            index: Index::default(),
            reader: RowReader::new(self.classifier),
        }
    }

    /// Has the rest of the output at hand mask what the stream came across.
    pub(super) fn finish(self) {
        if let Knowledge::SoFar(chunks) = self.knowledge {
            Masker::with(|masker| masker.learn_all(lock(&chunks).values().flatten()));
        }
    }
}

struct Masking<'a, K, B> {
    shared: &'a RowMasks,
    keeps: K,
    printer: B,
    masker: Masker,
    /// In a stream that is read once, whether the rules find anything in this chunk.
    is_suspect: bool,
    /// The masker knows the credentials of the chunks that end before this offset.
    learned_to: u64,
    chunk_end: u64,
    index: Index,
    reader: RowReader,
}

impl<K, B> Masking<'_, K, B> {
    /// By the time that a row is visited, all earlier chunks have been searched.
    #[inline]
    fn catch_up(&mut self) {
        if self.learned_to < self.chunk_end
            && let Knowledge::SoFar(chunks) = &self.shared.knowledge
        {
            let earlier = self.learned_to..self.chunk_end;
            self.masker.learn_all(lock(chunks).range(earlier).flat_map(|(_, secrets)| secrets));
            self.learned_to = self.chunk_end;
        }
    }

    /// A line that is not shown may still name a credential for later ones.
    fn learn_from(&mut self, line: &[u8]) {
        if self.is_suspect {
            self.masker.learn_all(&secrets_in_line(line));
        }
    }
}

impl<K: FnMut(&Line) -> bool + Send, B: Visitor> Visitor for Masking<'_, K, B> {
    fn visit_chunk(&mut self, chunk: &Chunk, end: u64) {
        if let Knowledge::SoFar(chunks) = &self.shared.knowledge
            && !self.masker.is_off
        {
            let secrets = secrets_in_chunk(chunk);
            (self.is_suspect, self.chunk_end) = (!secrets.is_empty(), end);
            lock(chunks).extend(self.is_suspect.then_some((end, secrets)));
        }
    }

    fn visit(&mut self, line: &Line) {
        self.catch_up();
        if !(self.keeps)(line) {
            return self.learn_from(line.row.json().0);
        }
        let is_suspect = match &self.shared.knowledge {
            Knowledge::Whole { suspects } => suspects.contains(line.number),
            Knowledge::SoFar(_) => self.is_suspect,
        };
        let Some(masked) = self.masker.mask_json(line.row.json().0, is_suspect) else {
            return self.printer.visit(line);
        };
        let source = self.index.build(self.shared.classifier, masked.as_bytes());
        match self.reader.read(&source, 0..masked.len()) {
            Ok(row) => self.printer.visit(&Line { row, ..*line }),
            // The masks have taken it past the longest line.
            Err(_) => self.printer.visit_unreadable(line.number, &[]),
        }
    }

    fn visit_unreadable(&mut self, number: u64, text: &[u8]) {
        if matches!(self.shared.knowledge, Knowledge::SoFar(_)) {
            return self.learn_from(text);
        }
        let masked = self.masker.scope(|| masked_line(&owned_text(text.to_vec()), false));
        self.printer.visit_unreadable(number, masked.as_bytes());
    }
}

impl<K: FnMut(&Line) -> bool + Send, B: Batcher> Batcher for Masking<'_, K, B> {
    type Batch = B::Batch;

    fn take_batch(&mut self) -> B::Batch {
        self.printer.take_batch()
    }
}
