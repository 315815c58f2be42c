//! One thread's work on one chunk: index it, hash its lines, read its rows, check its signatures.

use std::ops::Range;

use super::links::SegmentLinks;
use super::segment::{ChunkResult, Ending, LineNote, Mistyped, Segment};
use super::signatures::SignatureQueue;
use super::{Aggregator, Line};
use crate::hash::{BatchHasher, Digest, HmacKey};
use crate::input::{Chunk, Content};
use crate::row::{Damage, Field, Index, IndexedText, RowReader};
use crate::simd::Backend;
use crate::time::RowClock;

/// Lines are taken this many at a time, so that a chunk of tiny lines needs no more memory.
const SEGMENT_LINES: usize = 1024;

/// What all workers of a scan share.
pub(super) struct Plan<'a> {
    pub(super) backend: Backend,
    pub(super) key: Option<&'a HmacKey>,
    /// Sorted.
    pub(super) watched: &'a [u64],
}

/// How a chunk learns its line numbers from the chunks before it.
pub(super) trait Numbering {
    fn announce(&self, line_count: u64);
    /// Waits until all earlier chunks have announced. `None` if the scan was stopped.
    fn first_line(&self) -> Option<u64>;
}

pub(super) struct Worker<'a> {
    index: Index,
    lines: LineChecker<'a>,
}

/// Works on one segment at a time, in buffers that it reuses.
struct LineChecker<'a> {
    plan: &'a Plan<'a>,
    aggregator: &'a mut dyn Aggregator,
    hasher: BatchHasher,
    reader: RowReader,
    clock: RowClock,
    ranges: Vec<Range<usize>>,
    hashes: Vec<Digest>,
    notes: Vec<LineNote>,
    signatures: SignatureQueue,
}

impl<'a> Worker<'a> {
    pub(super) fn new(plan: &'a Plan<'a>, aggregator: &'a mut dyn Aggregator) -> Self {
        let lines = LineChecker {
            plan,
            aggregator,
            hasher: BatchHasher::new(plan.backend),
            reader: RowReader::new(plan.backend),
            clock: RowClock::default(),
            ranges: Vec::new(),
            hashes: Vec::new(),
            notes: Vec::new(),
            signatures: SignatureQueue::default(),
        };
        Self {
            index: Index::default(),
            lines,
        }
    }

    /// `None` if the scan was stopped.
    pub(super) fn process(
        &mut self,
        chunk: &Chunk,
        numbering: &impl Numbering,
    ) -> Option<ChunkResult> {
        let ending = |has_line_end| {
            if has_line_end {
                Ending::LineEnd
            } else {
                Ending::NoLineEnd
            }
        };
        let (segments, ending) = match chunk.content {
            Content::Lines(text) => {
                let source = self.index.build(self.lines.plan.backend, text);
                (
                    self.lines.check_all(&source, numbering)?,
                    ending(!source.lacks_final_line_end()),
                )
            }
            Content::Overlong { hash, has_line_end } => {
                (self.lines.overlong(hash, numbering)?, ending(has_line_end))
            }
            Content::Endless => (
                self.lines.overlong(Digest::default(), numbering)?,
                Ending::GivenUp,
            ),
        };
        let output = self.lines.aggregator.take_output();
        Some(ChunkResult {
            segments,
            ending,
            output,
            end_offset: chunk.end,
        })
    }
}

impl LineChecker<'_> {
    fn check_all(
        &mut self,
        source: &IndexedText,
        numbering: &impl Numbering,
    ) -> Option<Vec<Segment>> {
        numbering.announce(source.line_count() as u64);
        let mut segments: Vec<Segment> = Vec::new();
        let mut lines = source.lines();
        loop {
            self.ranges.clear();
            self.ranges.extend(lines.by_ref().take(SEGMENT_LINES));
            if self.ranges.is_empty() {
                return Some(segments);
            }
            // Hashing needs no line numbers. By the time that it is done, they are nearly always
            // known.
            self.hasher
                .sha256(source.text, &self.ranges, &mut self.hashes);
            let first_line = match segments.last() {
                Some(segment) => segment.lines.end() + 1,
                None => numbering.first_line()?,
            };
            segments.push(self.plan.backend.accelerated(
                #[inline(always)]
                || self.check_segment(*source, first_line),
            ));
        }
    }

    #[inline(always)]
    fn check_segment(&mut self, source: IndexedText, first_line: u64) -> Segment {
        let mut links = SegmentLinks::new(&self.hashes);
        let mut mistyped = Mistyped::default();
        self.notes.clear();
        for (index, range) in self.ranges.iter().enumerate() {
            let number = first_line + index as u64;
            let mut note = LineNote::default();
            match self.reader.read(&source, range.clone()) {
                Ok(row) => {
                    if let Some(time) = row.spelled(Field::Time) {
                        note.time = self.clock.read(time);
                    }
                    note.faults.unsigned = row.get(Field::Mac).is_none();
                    if self.plan.key.is_some() && !note.faults.unsigned {
                        self.signatures.push(index, &row);
                    }
                    if row.mistyped() > 0 {
                        mistyped.add(Mistyped {
                            count: row.mistyped().into(),
                            first_line: Some(number),
                        });
                    }
                    note.faults.link = links.check(index, row.spelled(Field::Prev));
                    self.aggregator.visit(&Line {
                        number,
                        hash: &self.hashes[index],
                        time: note.time,
                        row,
                    });
                }
                Err(damage) => {
                    note.faults.damage = Some(damage);
                    let kept = if damage == Damage::TooLong {
                        &[]
                    } else {
                        &source.text[range.clone()]
                    };
                    self.aggregator.visit_unreadable(number, kept);
                    links.pass_unreadable();
                }
            }
            self.notes.push(note);
        }
        if let Some(key) = self.plan.key {
            self.signatures
                .check(key, &mut self.hasher, &mut self.notes);
        }
        let summary = Segment::summarize(first_line, &self.notes, &self.hashes, self.plan.watched);
        Segment {
            first_claim: links.first_claim(),
            last_claim: links.last_claim(),
            mistyped,
            ..summary
        }
    }

    fn overlong(&mut self, hash: Digest, numbering: &impl Numbering) -> Option<Vec<Segment>> {
        numbering.announce(1);
        let line = numbering.first_line()?;
        self.aggregator.visit_unreadable(line, &[]);
        let mut note = LineNote::default();
        note.faults.damage = Some(Damage::TooLong);
        Some(vec![Segment::summarize(
            line,
            &[note],
            &[hash],
            self.plan.watched,
        )])
    }
}
