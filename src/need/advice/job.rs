//! The job behind the advice, as a scan runs and saves it.

use std::sync::Mutex;

use super::habits::Habits;
use super::steps::{StepPicker, Steps};
use crate::audit::Brief;
use crate::ledger::pass::Batcher;
use crate::ledger::scan::{Job, Scope};
use crate::report::grouping::Admission;
use crate::report::tally::Rules;

pub(crate) struct Advising<'a> {
    pub(crate) rules: Rules<'a>,
    /// It says which commands read standard input.
    pub(crate) brief: Option<&'a Brief>,
}

impl Job for Advising<'_> {
    type State = Habits;
    type Batch = Steps;

    fn scope(&self) -> Scope<'_, Habits> {
        let (grouping, entries) = (
            self.rules.grouping.fingerprint(),
            self.brief.and_then(Brief::admission).map(Admission::fingerprint),
        );
        Scope::saved("advice", format!("{grouping} {entries:?}")).around(self.rules.filter)
    }

    fn picker(&self, _: &Mutex<Self::State>) -> impl Batcher<Batch = Self::Batch> {
        StepPicker::new(self.rules, self.brief.and_then(Brief::admission))
    }

    fn take_in(&self, habits: &mut Habits, steps: Steps) {
        habits.extend(steps);
    }
}
