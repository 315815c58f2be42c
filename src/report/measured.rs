//! The scan behind a report.

use super::changes::{ChangeList, ChangeSearch};
use super::grouping::GroupingRules;
use super::jobs::{Recording, Tallying};
use super::options::Settings;
use super::over_time::CostOverTime;
use super::record::TimeSeries;
use super::tally::{Rules, Tally};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::conduct::{Pairing, Starts};
use crate::ledger::filter::Filter;
use crate::ledger::scan::{Analyses, Analysis, Fused, Kept, scan};

/// A ledger's verdict, and the tally of the rows that pass the filter.
pub(crate) struct Measured {
    pub(crate) verdict: Verdict,
    pub(crate) tally: Tally,
    /// The tally of the time before the window, if the settings ask for that.
    pub(crate) previous: Option<Tally>,
    /// Those of the whole ledger.
    pub(crate) starts: Starts,
    /// The record of the same rows as the tally. It is kept only if changes are sought, and until they are.
    pub(crate) record: Option<TimeSeries>,
    pub(crate) changes: Option<ChangeList>,
    pub(super) cost_within_days: Option<CostOverTime>,
}

impl Measured {
    /// A verdict and a tally, and nothing more.
    pub(crate) fn new(verdict: Verdict, tally: Tally) -> Self {
        let (starts, changes, cost_within_days) = (Starts::default(), None, None);
        Self { verdict, tally, previous: None, starts, record: None, changes, cost_within_days }
    }

    /// Finds the changes, unless there is no record or that has been done.
    pub(crate) fn date_changes(
        &mut self,
        search: &ChangeSearch,
        grouping: &GroupingRules,
        ledger: &Ledger,
    ) {
        if let Some(record) = self.record.take() {
            self.cost_within_days = CostOverTime::within_days(&record);
            self.changes = Some(search.in_record(record, grouping, ledger));
        }
    }
}

/// Scans the ledger for a report's figures, and for some `others`.
///
/// A state holds the figures of all rows, whatever the filter. A filter by agent then only drops the
/// other agents, and a window has the stretches that it touches read again.
pub(crate) fn measure(
    ledger: &Ledger,
    settings: &Settings,
    state: Option<Kept>,
    others: &Analyses,
) -> Result<Measured> {
    let (filter, is_window) = (&settings.filter, settings.counting.filter.is_window());
    let all_rows = Rules { filter: &Filter::default().compile()?, ..settings.rules() };
    let rules = if state.is_some() && !is_window { all_rows } else { settings.rules() };
    let (tally, starts) = (Analysis::of(Tallying(rules)), Analysis::of(Pairing));
    let for_later = Analysis::if_any((state.is_some() && is_window).then_some(Tallying(all_rows)));
    let previous = Analysis::if_any(settings.previous_rules().map(Tallying));
    let record = Analysis::if_any(settings.changes.as_ref().map(|_| Recording(rules)));
    let own: &Analyses = &[&Fused(&starts, &tally), &for_later, &previous, &record];
    let verdict = scan(ledger, settings.is_gate.then_some(filter), state, &[own, others].concat())?;

    let (mut tally, mut record) = (tally.finish().unwrap_or_default(), record.finish());
    if state.is_some() && filter.is_active() {
        tally.agents.retain(|agent, _| filter.keeps_agent(agent));
        record.agents.retain(|agent, _| filter.keeps_agent(agent));
    }
    let (starts, earlier) = (starts.finish(), previous.finish().unwrap_or_default());
    let (rows, tally) = (verdict.rows, tally.with_starts(&starts, filter, verdict.rows));
    Ok(Measured {
        previous: settings
            .previous
            .as_ref()
            .map(|filter| earlier.with_starts(&starts, filter, rows)),
        record: settings.changes.as_ref().map(|_| record),
        starts,
        ..Measured::new(verdict, tally)
    })
}
