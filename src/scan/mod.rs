//! The one pass that every job makes: hash the lines, check the chain, and show each row to an
//! aggregator.

mod anchor;
mod chain;
mod conclude;
mod links;
mod pipeline;
mod relay;
mod segment;
mod signatures;
mod worker;

use std::collections::BTreeMap;
use std::io::Write;

pub use anchor::Checkpoint;
pub(crate) use anchor::Head;
use chain::Chain;

use crate::error::Result;
use crate::hash::{Digest, HmacKey};
use crate::input::{HeadFile, Ledger, Snapshot};
use crate::row::Row;
use crate::simd::Backend;
use crate::time::Time;
use crate::verdict::Verdict;

/// A readable line.
pub(crate) struct Line<'a> {
    /// From 1.
    pub(crate) number: u64,
    pub(crate) hash: &'a Digest,
    pub(crate) time: Option<Time>,
    pub(crate) row: Row<'a>,
}

/// What a job makes of the rows.
///
/// Each thread has its own, which sees some of the chunks, in order. The result must not depend
/// on which ones.
pub(crate) trait Aggregator: Send {
    fn visit(&mut self, line: &Line);

    /// `text` is empty for a line that was too long to keep.
    fn visit_unreadable(&mut self, _number: u64, _text: &[u8]) {}

    /// What the last chunk adds to the job's output, which the scan writes in line order.
    fn take_output(&mut self) -> Vec<u8> {
        Vec::new()
    }

    /// Called after the last chunk, for work that is better done before the threads join.
    fn settle(&mut self) {}

    fn merge(&mut self, other: Self)
    where
        Self: Sized;
}

/// Checks the chain and nothing else.
impl Aggregator for () {
    fn visit(&mut self, _: &Line) {}

    fn merge(&mut self, (): Self) {}
}

/// Two jobs in one pass. Neither may have output.
impl<A: Aggregator, B: Aggregator> Aggregator for (A, B) {
    fn visit(&mut self, line: &Line) {
        self.0.visit(line);
        self.1.visit(line);
    }

    fn settle(&mut self) {
        self.0.settle();
        self.1.settle();
    }

    fn merge(&mut self, other: Self) {
        self.0.merge(other.0);
        self.1.merge(other.1);
    }
}

/// A key, and the words that say where it came from.
pub(crate) struct SigningKey {
    pub(crate) hmac: HmacKey,
    pub(crate) source: String,
}

/// What a scan does besides checking the chain and the head.
#[derive(Default)]
pub(crate) struct Scan<'a> {
    pub(crate) key: Option<&'a SigningKey>,
    pub(crate) checkpoints: &'a [Checkpoint],
    /// Lines whose hashes the job needs.
    pub(crate) watched: Vec<u64>,
    pub(crate) output: Option<&'a mut (dyn Write + Send)>,
}

pub(crate) struct Scanned<A> {
    pub(crate) verdict: Verdict,
    pub(crate) aggregate: A,
    /// The hashes of the watched lines that exist.
    pub(crate) hashes: BTreeMap<u64, Digest>,
}

impl Scan<'_> {
    pub(crate) fn run<A: Aggregator>(
        mut self,
        ledger: &Ledger,
        new_aggregator: impl Fn() -> A + Sync,
    ) -> Result<Scanned<A>> {
        let backend = ledger.backend.map_or_else(Backend::chosen, Ok)?;
        let mut snapshot = Snapshot::take(ledger)?;
        let head = match &snapshot.head {
            HeadFile::Text(text) => Head::parse(text, backend, self.key.map(|key| &key.hmac)),
            _ => None,
        };
        self.watched
            .extend(head.as_ref().and_then(|head| head.count));
        for checkpoint in self.checkpoints {
            self.watched.push(checkpoint.count);
        }
        self.watched.sort_unstable();
        self.watched.dedup();

        let mut chain = Chain::new(&self.watched);
        let aggregate = match &mut snapshot.ledger {
            Some((source, body)) => {
                let key = self.key.map(|key| &key.hmac);
                let plan = worker::Plan {
                    backend,
                    key,
                    watched: &self.watched,
                };
                let sink = pipeline::Sink::new(&mut chain, self.output);
                let aggregate = pipeline::run(ledger, source, body, &plan, sink, new_aggregator)?;
                source.check_not_shrunk()?;
                aggregate
            }
            None => new_aggregator(),
        };
        let hashes = chain.watched_hashes();
        let anchors = conclude::Anchors {
            head,
            key: self.key,
            checkpoints: self.checkpoints,
        };
        let verdict = conclude::verdict(chain, snapshot, &anchors);
        Ok(Scanned {
            verdict,
            aggregate,
            hashes,
        })
    }
}
