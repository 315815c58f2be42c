//! What a state holds, and how it takes in new lines.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::time::{Time, TimeRange};
use crate::error::Result;
use crate::ledger::chain::Position;
use crate::ledger::filter::Filter;
use crate::ledger::follower::{Extent, Follower};
use crate::ledger::open_starts::{OpenStarts, StartPairer};
use crate::ledger::pass::{Batcher, Pass};
use crate::report::grouping::GroupingRules;
use crate::report::journal::{Journal, JournalPicker, JournalScope};
use crate::report::options::Settings;
use crate::report::record::{Recorder, TimeSeries};
use crate::report::tally::{Counter, Merge, Rules, Tally};

#[derive(Serialize, Deserialize)]
pub(crate) struct State {
    pub(super) follower: Follower,
    pub(super) tally: Tally,
    /// It is kept once a job has looked for changes.
    pub(super) record: Option<TimeSeries>,
    /// Only a team's own state has one.
    pub(super) journal: Option<Journal>,
    pub(super) open_starts: OpenStarts,
    /// Where each stretch ends, and when its rows happened. Together they are the whole chain.
    stretches: Vec<(Position, TimeRange)>,
}

impl State {
    pub(super) fn new(now: Time, keeps_record: bool, journal: Option<JournalScope>) -> Self {
        Self {
            follower: Follower::new(now),
            tally: Tally::default(),
            record: keeps_record.then(TimeSeries::default),
            journal: journal.map(Journal::new),
            open_starts: OpenStarts::default(),
            stretches: Vec::new(),
        }
    }

    pub(super) fn read_new_rows(
        &mut self,
        pass: &mut Pass,
        extent: Extent,
        grouping: &GroupingRules,
    ) -> Result<()> {
        let rules = Rules { filter: &Filter::default().compile()?, grouping };
        // A stretch grows until it is as long as a chunk, so small appends do not each add one.
        let stretch_bytes = pass.ledger.chunk_bytes as u64;
        let keeps_record = self.record.is_some();
        let scope = self.journal.as_ref().map(|journal| journal.scope.clone());
        let new_job = || {
            let recorder = keeps_record.then(|| Recorder::new(rules));
            let picker = scope.as_ref().map(|scope| JournalPicker::new(scope, grouping));
            (
                Counter::new(rules),
                ((recorder, picker), (StartPairer::default(), TimeRange::default())),
            )
        };
        let (counter, _) = self.follower.read_new_rows(
            pass,
            extent,
            new_job,
            |((events, page), (unpaired, mut times)), position| {
                if let Some((record, events)) = self.record.as_mut().zip(events) {
                    record.extend(events);
                }
                if let Some((journal, page)) = self.journal.as_mut().zip(page) {
                    journal.extend(page);
                }
                self.open_starts.extend(unpaired);
                let start_of_last = self.stretches.iter().nth_back(1).map(|(end, _)| *end);
                let start_of_last = start_of_last.unwrap_or_default();
                // A seam has no rows. It stays a stretch of its own, so that none spans two files.
                let can_grow = |(end, _): &mut (Position, _)| {
                    end.offset - start_of_last.offset < stretch_bytes
                        && start_of_last.rows < end.rows
                        && end.rows < position.rows
                };
                if let Some((_, earlier)) = self.stretches.pop_if(can_grow) {
                    times.merge(earlier);
                }
                self.stretches.push((position, times));
                Ok(())
            },
        )?;
        self.tally.merge(counter.tally);
        Ok(())
    }

    pub(super) fn stretches(&self) -> impl Iterator<Item = (Range<Position>, TimeRange)> {
        let mut start = Position::default();
        self.stretches
            .iter()
            .map(move |(end, times)| (std::mem::replace(&mut start, *end)..*end, *times))
    }

    /// Whether it has the record, the journal and the hashes that a scan wants of its rows.
    pub(super) fn serves(&self, settings: &Settings, bookmarks: &[u64]) -> bool {
        let chain = &self.follower.chain;
        let has_journal =
            |wanted| self.journal.as_ref().is_some_and(|own| own.scope.covers(wanted));
        let has_hash =
            |line: &u64| !(1..=chain.rows()).contains(line) || chain.hash_of(*line).is_some();
        (self.record.is_some() || settings.changes.is_none())
            && settings.journal.as_ref().is_none_or(has_journal)
            && bookmarks.iter().all(has_hash)
    }

    /// Whether the stretches lead, one after another, to where the chain stands, and the journal
    /// refers only to what it has.
    pub(super) fn is_coherent(&self) -> bool {
        let is_forward = |span: Range<Position>| {
            span.start.offset < span.end.offset && span.start.rows <= span.end.rows
        };
        let is_whole =
            |journal: &Journal| journal.recent.is_coherent() && journal.lapses.is_coherent();
        self.journal.as_ref().is_none_or(is_whole)
            && self.stretches().all(|(span, _)| is_forward(span))
            && self.stretches.last().map_or(Position::default(), |(end, _)| *end)
                == self.follower.chain.position
    }
}

impl Batcher for TimeRange {
    type Batch = Self;

    fn take_batch(&mut self) -> Self {
        std::mem::take(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `ends` and `chain_end` are each an offset and a number of rows.
    fn is_coherent(ends: &[(u64, u64)], chain_end: (u64, u64)) -> bool {
        let position = |(offset, rows)| {
            let mut position = Position::default();
            (position.offset, position.rows) = (offset, rows);
            position
        };
        let mut state = State::new(Time::now(), false, None);
        state.stretches = ends.iter().map(|end| (position(*end), TimeRange::default())).collect();
        state.follower.chain.position = position(chain_end);
        state.is_coherent()
    }

    #[test]
    fn stretches_must_each_lead_forward_and_end_with_the_chain() {
        assert!(is_coherent(&[], (0, 0)) && is_coherent(&[(9, 1), (20, 2)], (20, 2)));
        assert!(!is_coherent(&[(9, 1)], (20, 2)));
        assert!(!is_coherent(&[(9, 1), (9, 2)], (9, 2)));
        assert!(!is_coherent(&[(9, 2), (20, 1)], (20, 1)));
    }
}
