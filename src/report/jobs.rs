//! The two jobs behind all figures, as a scan runs and saves them.

use std::sync::Mutex;

use super::record::{Events, Recorder, TimeSeries};
use super::tally::{Counter, Merge, Rules, Tally};
use crate::base::sync::merge_into;
use crate::base::zone::Zone;
use crate::ledger::pass::{Batcher, Folding};
use crate::ledger::scan::{Job, Scope};

pub(crate) struct Tallying<'a>(pub(crate) Rules<'a>);

impl Job for Tallying<'_> {
    /// `None` if no row was read.
    type State = Option<Tally>;
    type Batch = ();

    fn scope(&self) -> Scope<'_, Self::State> {
        let fingerprint =
            format!("{} {}", self.0.grouping.fingerprint(), Zone::chosen().fingerprint());
        Scope::saved("tally", fingerprint).within(self.0.filter)
    }

    fn picker(&self, tally: &Mutex<Self::State>) -> impl Batcher<Batch = ()> {
        Folding(Counter::new(self.0), |counter| merge_into(tally, counter.finish(), Merge::merge))
    }

    fn compact(tally: &mut Self::State) {
        tally.iter_mut().for_each(Tally::compact);
    }
}

/// Keeps the record in which changes are sought.
pub(crate) struct Recording<'a>(pub(crate) Rules<'a>);

impl Job for Recording<'_> {
    type State = TimeSeries;
    type Batch = Events;

    fn scope(&self) -> Scope<'_, TimeSeries> {
        Scope::saved("changes", self.0.grouping.fingerprint()).within(self.0.filter)
    }

    fn picker(&self, _: &Mutex<TimeSeries>) -> impl Batcher<Batch = Events> {
        Recorder::new(self.0)
    }

    fn take_in(&self, record: &mut TimeSeries, events: Events) {
        record.extend(events);
    }
}
