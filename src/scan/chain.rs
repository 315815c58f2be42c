//! Joins segments into the whole chain, checking the link at each seam.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::links::{Claim, Link};
use super::segment::{Ending, Faults, Mark, Mistyped, Segment};
use crate::hash::Digest;
use crate::time::Time;
use crate::verdict::FindingLog;

pub(super) struct Chain {
    pub(super) rows: u64,
    pub(super) last_hash: Option<Digest>,
    pub(super) ending: Ending,
    pub(super) log: FindingLog,
    pub(super) unreadable_rows: u64,
    pub(super) unsigned_rows: u64,
    pub(super) bad_signatures: u64,
    pub(super) mistyped: Mistyped,
    /// From the first to the last line that a finding puts in doubt.
    pub(super) doubt: Option<RangeInclusive<u64>>,
    last_claim: Claim,
    /// Lines at the edges of the ledger and of the doubt.
    edges: Vec<Mark>,
    watched: BTreeMap<u64, Option<Mark>>,
}

impl Chain {
    pub(super) fn new(watched: &[u64]) -> Self {
        Self {
            rows: 0,
            last_hash: None,
            ending: Ending::default(),
            log: FindingLog::default(),
            unreadable_rows: 0,
            unsigned_rows: 0,
            bad_signatures: 0,
            mistyped: Mistyped::default(),
            doubt: None,
            last_claim: Claim::Unreadable,
            edges: Vec::new(),
            watched: watched.iter().map(|line| (*line, None)).collect(),
        }
    }

    pub(super) fn append(&mut self, segments: Vec<Segment>, ending: Ending) {
        for segment in segments {
            let first_line = *segment.lines.start();
            let link = segment
                .first_claim
                .link(self.last_hash.as_ref(), &self.last_claim);
            self.record(
                first_line..=first_line,
                Faults {
                    link,
                    ..segment.first_faults
                },
            );
            for (lines, faults) in segment.later_faults {
                self.record(lines, faults);
            }
            self.rows = *segment.lines.end();
            self.last_hash = Some(segment.last_hash);
            self.last_claim = segment.last_claim;
            self.mistyped.add(segment.mistyped);
            self.keep_marks(segment.marks);
        }
        self.ending = ending;
    }

    fn record(&mut self, lines: RangeInclusive<u64>, faults: Faults) {
        if !faults.any() {
            return;
        }
        let (first, last) = (*lines.start(), *lines.end());
        let count = last - first + 1;
        self.unreadable_rows += count * u64::from(faults.damage.is_some());
        self.unsigned_rows += count * u64::from(faults.unsigned);
        self.bad_signatures += count * u64::from(faults.bad_signature);
        self.log.add_rows(lines, &faults.problems());

        // A broken link cannot tell which of its two ends was changed.
        let first_doubted = if faults.link == Link::Holds {
            first
        } else {
            (first - 1).max(1)
        };
        let start = self
            .doubt
            .as_ref()
            .map_or(first_doubted, |doubt| *doubt.start());
        self.doubt = Some(start..=last);
    }

    fn keep_marks(&mut self, marks: Vec<Mark>) {
        for mark in &marks {
            if let Some(slot) = self.watched.get_mut(&mark.line) {
                *slot = Some(*mark);
            }
        }
        self.edges.extend(marks);
        let borders_doubt = |line: u64| {
            self.doubt
                .as_ref()
                .is_some_and(|doubt| line + 1 == *doubt.start() || line == doubt.end() + 1)
        };
        self.edges.retain(|mark| {
            mark.line == 1 || mark.line + 1 >= self.rows || borders_doubt(mark.line)
        });
    }

    fn mark(&self, line: u64) -> Option<&Mark> {
        let watched = self.watched.get(&line).and_then(Option::as_ref);
        watched.or_else(|| self.edges.iter().find(|mark| mark.line == line))
    }

    pub(super) fn time_of(&self, line: u64) -> Option<Time> {
        self.mark(line)?.time
    }

    /// Whether a watched line, or the last one, exists and has this hash.
    pub(super) fn has_hash(&self, line: u64, hex: Option<&str>) -> bool {
        let is_hashed = self.ending != Ending::GivenUp || line < self.rows;
        is_hashed
            && self
                .mark(line)
                .zip(hex)
                .is_some_and(|(mark, hex)| mark.hash.is_spelled(hex.as_bytes()))
    }

    pub(super) fn watched_hashes(&self) -> BTreeMap<u64, Digest> {
        self.watched
            .values()
            .flatten()
            .map(|mark| (mark.line, mark.hash))
            .collect()
    }
}
