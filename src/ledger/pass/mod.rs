//! The one pass that every job makes: hash the lines, check the chain, and show each row to the
//! job.

mod job;
mod known_states;
mod parts;
mod pipeline;
mod sequencer;
mod signatures;
mod worker;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

pub(crate) use job::{Batcher, Folding, Line, Visitor, picking};
#[cfg(feature = "internals")]
pub(crate) use known_states::KnownStates;

pub(crate) use parts::Part;
use parts::{Parts, Reading};

use super::Ledger;
use super::backend::Backend;
use super::chain::{Chain, Expectations, Head, Inspection, Position, Verdict, Wanted};
use super::input::archive::SegmentStamp;
use super::input::{Snapshot, Text};
use super::lines::LineSet;
use super::tree::TreePlan;
use crate::base::time::Time;
use crate::error::Result;
use crate::next_step::Inputs;

/// One snapshot of a ledger, with the segments of its archive before it. Any range of it can be read
/// any number of times, unless it is a stream.
pub(crate) struct Pass<'a> {
    pub(crate) ledger: &'a Ledger,
    /// The ledger's, with the keys that a search has chosen.
    expected: Cow<'a, Expectations>,
    pub(crate) backend: Backend,
    parts: Parts,
    head: Option<Head>,
    wanted: Wanted,
    inputs: Inputs,
    /// Mapped bytes can change between two looks, so a job that also digests them has them read.
    pub(super) may_map: bool,
}

impl<'a> Pass<'a> {
    pub(crate) fn open(ledger: &'a Ledger) -> Result<Self> {
        let backend = match ledger.backend {
            Some(backend) => backend,
            None => Backend::chosen()?,
        };
        let snapshot = Snapshot::take(&ledger.input)?;
        let head = snapshot.head.text().and_then(Head::parse);
        Self::new(ledger, backend, Parts::new(snapshot), head)
    }

    /// The same snapshot, held to the keys, checkpoints and accepted findings of `ledger`.
    pub(crate) fn with_expectations_of(self, ledger: &Ledger) -> Result<Pass<'_>> {
        Pass::new(ledger, self.backend, self.parts, self.head)
    }

    fn new(ledger: &'a Ledger, backend: Backend, parts: Parts, head: Option<Head>) -> Result<Self> {
        let (mut parts, mut expected) = (parts, Cow::Borrowed(&ledger.expected));
        let (wanted, mut inputs) = (Wanted::default(), ledger.inputs());
        if let Some(search) = &ledger.expected.key_search {
            let of_segment = parts
                .snapshot
                .segments()
                .last()
                .and_then(|newest| Head::parse(newest.head.text()?));
            let keys =
                search.choose(head.as_ref().or(of_segment.as_ref()), || parts.first_row())?;
            inputs.keys = keys.inputs();
            expected.to_mut().keys = keys;
        }
        // A suggested command cannot name an archive that is yet to be made.
        inputs.archive.take_if(|_| parts.snapshot.archive.is_none());
        let mut pass = Self {
            ledger,
            expected,
            backend,
            parts,
            head,
            wanted,
            inputs,
            may_map: ledger.memory_map,
        };
        let entries = ledger.expected.accepted.entries();
        let accepted = entries.iter().flat_map(|entry| entry.pin().lines());
        let bookmarks = ledger.expected.bookmarks.iter().copied();
        let ends = pass.snapshot().segments().iter().map(|segment| segment.last_line());
        let cuts: Vec<_> = ends.flat_map(|line| [line - 1, line]).collect();
        pass.want_hashes(
            pass.anchor_lines().into_iter().chain(accepted).chain(bookmarks).chain(cuts),
        );
        if !ledger.expected.seals.is_empty() {
            pass.want_tree()
                .want_nodes(ledger.expected.seals.iter().map(|seal| 0..seal.head.count));
        }
        Ok(pass)
    }

    pub(crate) fn snapshot(&self) -> &Snapshot {
        &self.parts.snapshot
    }

    /// The head of the live ledger, or else of the newest segment, and how many lines come before
    /// those that it counts. `None` if there is none that can be parsed.
    pub(crate) fn newest_head(self) -> Option<(Head, u64)> {
        let snapshot = &self.parts.snapshot;
        if let Some(head) = self.head {
            return Some((head, snapshot.numbering().archived_lines));
        }
        let newest = snapshot.segments().last()?;
        Some((Head::parse(newest.head.text()?)?, newest.lines_before))
    }

    /// The lines that the head and the checkpoints pin.
    fn anchor_lines(&self) -> Vec<u64> {
        let archived_lines = self.snapshot().numbering().archived_lines;
        let of_head = self.head.as_ref().and_then(|head| head.last_line(archived_lines));
        self.ledger.expected.checkpoint_lines().chain(of_head).collect()
    }

    pub(crate) fn expected(&self) -> &Expectations {
        &self.expected
    }

    /// The lines whose hashes the chain keeps, in ascending order.
    pub(crate) fn wanted_lines(&self) -> &[u64] {
        &self.wanted.lines
    }

    /// Makes the chain keep these lines' hashes.
    pub(crate) fn want_hashes(&mut self, lines: impl IntoIterator<Item = u64>) {
        self.wanted.lines.extend(lines);
        self.wanted.lines.sort_unstable();
        self.wanted.lines.dedup();
    }

    /// Makes the chain build its tree, and gives the plan to add to.
    pub(crate) fn want_tree(&mut self) -> &mut TreePlan {
        self.wanted.tree.get_or_insert_default()
    }

    /// Makes the chain collect the findings on these lines.
    pub(crate) fn want_findings(&mut self, lines: LineSet) {
        self.wanted.findings_on = lines;
    }

    /// Whether the text is a pipe or a compressed copy, which can be read only once and only whole.
    pub(crate) fn is_stream(&self) -> bool {
        matches!(self.snapshot().text, Some(Text::Stream(_)))
    }

    /// Makes a stream readable more than once, by copying it to a temporary file.
    pub(crate) fn spool(&mut self) -> Result<()> {
        self.parts.snapshot.spool()
    }

    /// Where the last line ends that will not grow: one that has its LF, or is archived.
    pub(super) fn end_of_whole_lines(&mut self) -> Result<u64> {
        self.despite_archiving(|pass| pass.parts.last_line_start(0))
    }

    pub(super) fn start_of_last_line(&mut self) -> Result<u64> {
        self.despite_archiving(|pass| pass.parts.last_line_start(1))
    }

    /// Takes a `look` at the text, and takes it again if the ledger was archived meanwhile.
    pub(super) fn despite_archiving<T>(
        &mut self,
        mut look: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outcome = look(self);
        if self.parts.snapshot.follow_archiving()? { look(self) } else { outcome }
    }

    /// The text of the segment with this index and its stamp, or after the last of those the live
    /// ledger's. `None` if there is no such part.
    pub(super) fn part(
        &mut self,
        index: usize,
    ) -> Result<Option<(Part<'_>, Option<SegmentStamp>)>> {
        Ok(match index.cmp(&self.snapshot().segments().len()) {
            Ordering::Less => {
                Some(self.parts.segment(index)?).map(|(part, stamp)| (part, Some(stamp)))
            }
            Ordering::Equal => self.parts.live().map(|part| (part, None)),
            Ordering::Greater => None,
        })
    }

    /// Extends `chain` to the end of the text, and hands the rows to `sink` in batches, in order.
    pub(crate) fn read_to_end<B: Batcher>(
        &mut self,
        chain: &mut Chain,
        new_job: impl Fn() -> B + Sync,
        mut sink: impl FnMut(B::Batch) + Send,
    ) -> Result<()> {
        self.read(chain, u64::MAX, new_job, |batch, _| {
            sink(batch);
            Ok(())
        })
    }

    /// The chain of the whole text.
    pub(crate) fn check(&mut self) -> Result<Chain> {
        let mut chain = Chain::default();
        self.read_to_end(&mut chain, || (), drop).map(|()| chain)
    }

    /// Checks the whole ledger, and hands its rows to `sink` in batches, in order. It is an error if
    /// there is neither a ledger nor a finding.
    pub(crate) fn stream<B: Batcher>(
        mut self,
        new_batcher: impl Fn() -> B + Sync,
        mut sink: impl FnMut(B::Batch) -> Result<()> + Send,
    ) -> Result<Verdict> {
        let mut chain = Chain::default();
        self.read(&mut chain, u64::MAX, new_batcher, |batch, _| sink(batch))?;
        let verdict = self.verdict(&chain);
        verdict.require_ledger(self.ledger.project().root())?;
        Ok(verdict)
    }

    /// Extends `chain` from its position to the offset `end`, which is after a line or past the
    /// text.
    ///
    /// Each thread makes its own job. `sink` gets each chunk's batch in order, with the position
    /// after that chunk. It gets an empty batch for each seam.
    pub(crate) fn read<B: Batcher>(
        &mut self,
        chain: &mut Chain,
        end: u64,
        new_job: impl Fn() -> B + Sync,
        mut sink: impl FnMut(B::Batch, Position) -> Result<()> + Send,
    ) -> Result<()> {
        let (ledger, total_bytes) = (self.ledger, self.parts.length());
        let setup = worker::Setup {
            backend: self.backend,
            cache_limits: ledger.cache_limits,
            expected: &self.expected,
            wanted: &self.wanted,
            present: Time::end_of_the_present(),
        };
        let reading = Reading { ledger, setup: &setup, end, total_bytes, may_map: self.may_map };
        reading.of_segments(&mut self.parts, chain, &new_job, &mut sink)?;
        reading.of_live(&mut self.parts, chain, &new_job, &mut sink)
    }

    /// Reads the lines between two positions of an earlier pass again, and gives their chain. It
    /// fails if they are no longer as they were.
    pub(crate) fn reread<B: Batcher>(
        &mut self,
        span: &Range<Position>,
        new_job: impl Fn() -> B + Sync,
        sink: impl FnMut(B::Batch, Position) -> Result<()> + Send,
    ) -> Result<Chain> {
        let mut chain = Chain::starting_at(span.start);
        self.read(&mut chain, span.end.offset, new_job, sink)?;
        if chain.position == span.end {
            return Ok(chain);
        }
        let cause =
            "it was changed in place during the scan; find out what wrote to it, then run again";
        Err(self.snapshot().failure(std::io::Error::other(cause)))
    }

    /// Sets `chain`, which has reached the end of the text, beside what the ledger is held to.
    pub(crate) fn inspect<'s>(&'s self, chain: &'s Chain) -> Inspection<'s> {
        let (snapshot, expected, inputs) = (self.snapshot(), self.expected(), &self.inputs);
        Inspection { chain, snapshot, head: self.head.as_ref(), expected, inputs }
    }

    /// The verdict on a `chain` that has reached the end of the text.
    pub(crate) fn verdict(&self, chain: &Chain) -> Verdict {
        Verdict::of(&self.inspect(chain))
    }
}

/// Joins the spans that follow each other, so that each can be read on all threads.
pub(crate) fn joined(spans: impl IntoIterator<Item = Range<Position>>) -> Vec<Range<Position>> {
    let mut joined: Vec<Range<Position>> = Vec::new();
    for span in spans {
        match joined.last_mut() {
            Some(last) if last.end == span.start => last.end = span.end,
            _ => joined.push(span),
        }
    }
    joined
}
