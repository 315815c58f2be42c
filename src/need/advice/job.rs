//! The job behind the advice, as a scan runs and saves it.

use super::habits::Habits;
use super::steps::{StepPicker, Steps};
use crate::ledger::scan::{Job, Scope};
use crate::report::grouping::Admission;
use crate::report::tally::Rules;

pub(crate) struct Advising<'a> {
    pub(crate) rules: Rules<'a>,
    /// It says which commands read standard input.
    pub(crate) admission: Option<&'a Admission>,
}

impl<'a> Job for Advising<'a> {
    type State = Habits;
    type Picker = StepPicker<'a>;

    fn scope(&self) -> Scope<'_, Habits> {
        let (grouping, entries) =
            (self.rules.grouping.fingerprint(), self.admission.map(Admission::fingerprint));
        Scope::saved("advice", format!("{grouping} {entries:?}")).around(self.rules.filter)
    }

    fn picker(&self) -> StepPicker<'a> {
        StepPicker::new(self.rules, self.admission)
    }

    fn take_in(&self, habits: &mut Habits, steps: Steps) {
        habits.extend(steps);
    }
}
