//! Collects any number of findings about rows in bounded memory.

use serde::{Deserialize, Serialize};

use crate::ledger::finding::{RowDefect, RowDefects};

/// How many are listed one by one.
const LISTED: usize = 1000;
/// How many ranges a report for people shows.
pub(super) const SHOWN_RANGES: usize = 20;

/// One defect on consecutive lines.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct DefectRange {
    pub(crate) defect: RowDefect,
    pub(crate) first: u64,
    pub(crate) last: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct DefectLog {
    /// Each with its line.
    pub(crate) listed: Vec<(u64, RowDefect)>,
    pub(crate) ranges: Vec<DefectRange>,
    pub(crate) total: u64,
}

impl DefectLog {
    /// Records that each line from `first` to `last` has all of `defects`. Calls come in line order.
    pub(super) fn add(&mut self, first: u64, last: u64, defects: RowDefects) {
        debug_assert!(self.listed.last().is_none_or(|(line, _)| *line < first));
        self.total += (last - first + 1) * defects.iter().count() as u64;
        let room = LISTED.saturating_sub(self.listed.len());
        let each = (first..=last).flat_map(|line| defects.iter().map(move |defect| (line, defect)));
        self.listed.extend(each.take(room));
        for defect in defects.iter() {
            let is_continued =
                |range: &DefectRange| range.defect == defect && range.last + 1 == first;
            match self.ranges.iter().rposition(is_continued) {
                Some(index) => self.ranges[index].last = last,
                None if self.ranges.len() < SHOWN_RANGES => {
                    self.ranges.push(DefectRange { defect, first, last })
                }
                None => {}
            }
        }
    }
}
