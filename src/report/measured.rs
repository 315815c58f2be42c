//! The scan behind a report.

use super::options::Settings;
use super::record::{Record, Recorder};
use super::tally::{Counter, Tally};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::open_starts::{OpenStarts, StartPairer};
use crate::ledger::pass;

/// A ledger's verdict, and the tally of the rows that pass the filter.
pub(crate) struct Measured {
    pub(crate) verdict: Verdict,
    pub(crate) tally: Tally,
    /// The open starts of the whole ledger. They are sought only if the settings ask for that.
    pub(crate) open_starts: Option<OpenStarts>,
    /// The record of the same rows as the tally. It is kept only if changes are sought.
    pub(crate) record: Option<Record>,
}

impl Measured {
    pub(super) fn scan(ledger: &Ledger, settings: &Settings) -> Result<Self> {
        let rules = settings.rules();
        let mut open_starts = settings.pairs_starts.then(OpenStarts::default);
        let mut record = settings.changes.map(|_| Record::default());
        let (verdict, counter) = if open_starts.is_none() && record.is_none() {
            pass::fold(ledger, || Counter::new(rules))?
        } else {
            let new_job = || {
                let pairer = settings.pairs_starts.then(StartPairer::default);
                (Counter::new(rules), (pairer, settings.changes.map(|_| Recorder::new(rules))))
            };
            pass::fold_and_stream(ledger, new_job, |(starts, events)| {
                if let Some((open, starts)) = open_starts.as_mut().zip(starts) {
                    open.extend(starts);
                }
                if let Some((record, events)) = record.as_mut().zip(events) {
                    record.extend(events);
                }
            })?
        };
        Ok(Self { verdict, tally: counter.tally, open_starts, record })
    }
}
