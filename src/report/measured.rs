//! The scan behind a report.

use super::changes::{self, ChangeList, Question};
use super::journal::Journal;
use super::options::Settings;
use super::record::{Recorder, TimeSeries};
use super::tally::{Counter, Tally};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::open_starts::{OpenStarts, StartPairer};
use crate::ledger::pass::{self, Batcher};

/// A ledger's verdict, and the tally of the rows that pass the filter.
pub(crate) struct Measured {
    pub(crate) verdict: Verdict,
    pub(crate) tally: Tally,
    /// The tally of the time before the window, if the settings ask for that.
    pub(crate) previous: Option<Tally>,
    /// The open starts of the whole ledger. They are sought only if the settings ask for that.
    pub(crate) open_starts: Option<OpenStarts>,
    /// The record of the same rows as the tally. It is kept only if changes are sought.
    pub(crate) record: Option<TimeSeries>,
    /// Only a scan with a state keeps one, if the settings ask for that.
    pub(crate) journal: Option<Journal>,
}

impl Measured {
    /// A verdict and a tally, and nothing more.
    pub(crate) fn new(verdict: Verdict, tally: Tally) -> Self {
        Self { verdict, tally, previous: None, open_starts: None, record: None, journal: None }
    }

    pub(super) fn scan(ledger: &Ledger, settings: &Settings) -> Result<Self> {
        let rules = settings.rules();
        if !settings.pairs_starts && settings.changes.is_none() && settings.previous.is_none() {
            let (verdict, counter) = pass::fold(ledger, || Counter::new(rules))?;
            return Ok(Self::new(verdict, counter.tally));
        }
        Self::scan_along(ledger, settings, || (), |()| {})
    }

    /// A full scan, in which a further job's batches go to `sink` in order.
    pub(crate) fn scan_along<B: Batcher>(
        ledger: &Ledger,
        settings: &Settings,
        new_batcher: impl Fn() -> B + Sync,
        mut sink: impl FnMut(B::Batch) + Send,
    ) -> Result<Self> {
        let rules = settings.rules();
        let mut open_starts = settings.pairs_starts.then(OpenStarts::default);
        let mut record = settings.changes.map(|_| TimeSeries::default());
        let new_job = || {
            let counters = (Counter::new(rules), settings.previous_rules().map(Counter::new));
            let pairer = settings.pairs_starts.then(StartPairer::default);
            let recorder = settings.changes.map(|_| Recorder::new(rules));
            (counters, ((pairer, recorder), new_batcher()))
        };
        let (verdict, (counter, previous)) =
            pass::fold_and_stream(ledger, new_job, |((starts, events), batch)| {
                sink(batch);
                if let Some((open, starts)) = open_starts.as_mut().zip(starts) {
                    open.extend(starts);
                }
                if let Some((record, events)) = record.as_mut().zip(events) {
                    record.extend(events);
                }
            })?;
        let previous = previous.map(|counter| counter.tally);
        Ok(Self { previous, open_starts, record, ..Self::new(verdict, counter.tally) })
    }

    /// Finds and dates the changes, if the settings ask for that. It uses up the record.
    pub(crate) fn take_changes(
        &mut self,
        ledger: &Ledger,
        settings: &Settings,
    ) -> Option<ChangeList> {
        let (record, sensitivity) = self.record.take().zip(settings.changes)?;
        Some(changes::find(&[record], Question::When, &settings.grouping, sensitivity, ledger))
    }
}
