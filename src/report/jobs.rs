//! The two jobs behind all figures, as a scan runs and saves them.

use std::sync::Mutex;

use super::record::{Events, Recorder, TimeSeries};
use super::tally::{Counter, Merge, Rules, Tally};
use crate::base::sync::merge_into;
use crate::ledger::pass::Aggregator;
use crate::ledger::scan::{Job, Scope, Unordered};

pub(crate) struct Tallying<'a>(pub(crate) Rules<'a>);

impl<'a> Job for Tallying<'a> {
    /// `None` if no row was read.
    type State = Option<Tally>;
    type Picker = Unordered<Counter<'a>>;

    fn scope(&self) -> Scope<'_, Self::State> {
        Scope::saved("tally", self.0.grouping.fingerprint()).within(self.0.filter)
    }

    fn picker(&self) -> Self::Picker {
        Unordered(Counter::new(self.0))
    }

    fn gather(tally: &Mutex<Self::State>, Unordered(mut counter): Self::Picker) {
        counter.settle();
        merge_into(tally, counter.tally, Merge::merge);
    }

    fn compact(tally: &mut Self::State) {
        tally.iter_mut().for_each(Tally::compact);
    }
}

/// Keeps the record in which changes are sought.
pub(crate) struct Recording<'a>(pub(crate) Rules<'a>);

impl<'a> Job for Recording<'a> {
    type State = TimeSeries;
    type Picker = Recorder<'a>;

    fn scope(&self) -> Scope<'_, TimeSeries> {
        Scope::saved("changes", self.0.grouping.fingerprint()).within(self.0.filter)
    }

    fn picker(&self) -> Recorder<'a> {
        Recorder::new(self.0)
    }

    fn take_in(&self, record: &mut TimeSeries, events: Events) {
        record.extend(events);
    }
}
