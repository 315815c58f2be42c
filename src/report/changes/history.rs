//! The search for changes in one history.

use super::analysis::find;
use super::gate::ChangeGate;
use super::list::ChangeList;
use super::sensitivity::Sensitivity;
use super::timeline::Question;
use crate::ledger::Ledger;
use crate::report::grouping::GroupingRules;
use crate::report::record::TimeSeries;

/// Which changes count.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct ChangeSearch {
    pub(crate) sensitivity: Sensitivity,
    /// As [`ChangeGate::ignore`].
    pub(crate) ignore: Vec<Vec<String>>,
}

impl ChangeSearch {
    /// Finds and dates them, and marks those that are ignored.
    pub(crate) fn in_record(
        &self,
        record: TimeSeries,
        grouping: &GroupingRules,
        ledger: &Ledger,
    ) -> ChangeList {
        let mut found = find(&[record], Question::When, grouping, self.sensitivity, ledger);
        ChangeGate { ignore: self.ignore.clone(), ..ChangeGate::default() }
            .mark_ignored(&mut found);
        found
    }
}
