//! The list of all that is wrong with a ledger, in bounded memory however much that is.

use serde::{Deserialize, Serialize};

use crate::ledger::finding::{Finding, FindingKind, LedgerDefect, RowDefect, RowDefects};
use crate::ledger::lines::LineRange;

/// How many findings about rows are listed one by one. Keeping as many ranges is enough for that,
/// because each range has at least one finding.
const MAX_LISTED: usize = 1000;

/// The same defect on each of some consecutive lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DefectRange {
    pub(crate) defect: RowDefect,
    pub(crate) first: u64,
    pub(crate) last: u64,
}

impl DefectRange {
    fn count(&self) -> u64 {
        self.last - self.first + 1
    }
}

/// Collects the defects of rows while a scan goes on.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct DefectLog {
    /// In the order of their first lines.
    ranges: Vec<DefectRange>,
    /// For each kind of defect, the index of its latest range. No other can be continued.
    latest: [Option<usize>; RowDefect::ALL.len()],
    /// The findings that came after `ranges` was full.
    unlisted: u64,
}

impl DefectLog {
    pub(crate) fn ranges(&self) -> &[DefectRange] {
        &self.ranges
    }

    /// Whether it lists all of `range`.
    pub(crate) fn has(&self, range: &DefectRange) -> bool {
        let covers = |own: &DefectRange| own.first <= range.first && range.last <= own.last;
        self.ranges.iter().any(|own| own.defect == range.defect && covers(own))
    }

    /// Whether it lists a defect on any of `lines`.
    pub(super) fn has_any_on(&self, lines: LineRange) -> bool {
        self.ranges.iter().any(|own| own.first <= lines.last && lines.first <= own.last)
    }

    /// Records that each line from `first` to `last` has all of `defects`. Calls come in line
    /// order.
    pub(super) fn add(&mut self, first: u64, last: u64, defects: RowDefects) {
        for defect in defects.iter() {
            self.add_range(DefectRange { defect, first, last });
        }
    }

    /// Adds the log of the lines that follow.
    pub(crate) fn append(&mut self, later: &Self) {
        for range in &later.ranges {
            self.add_range(*range);
        }
        self.unlisted += later.unlisted;
    }

    fn add_range(&mut self, range: DefectRange) {
        let latest = &mut self.latest[range.defect as usize];
        if let Some(earlier) = latest.and_then(|index| self.ranges.get_mut(index))
            && earlier.last + 1 == range.first
        {
            earlier.last = range.last;
        } else if self.ranges.len() < MAX_LISTED {
            *latest = Some(self.ranges.len());
            self.ranges.push(range);
        } else {
            self.unlisted += range.count();
        }
    }

    /// Whether the lines from `first` to `last` are all unreadable, and nothing else is wrong.
    pub(super) fn is_only_unreadable(&self, first: u64, last: u64) -> bool {
        let is_such_a_range = |range: &DefectRange| {
            range.first >= first && range.defect.kind() == FindingKind::UnreadableRow
        };
        let count = self.ranges.iter().map(DefectRange::count).sum::<u64>() + self.unlisted;
        count == last + 1 - first && self.ranges.iter().all(is_such_a_range)
    }
}

/// One entry of [`Defects`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Defect {
    Rows(DefectRange),
    Ledger(LedgerDefect),
}

impl Defect {
    /// How many findings it stands for.
    pub(crate) fn count(&self) -> u64 {
        match self {
            Self::Rows(range) => range.count(),
            Self::Ledger(_) => 1,
        }
    }

    /// Whether it is a wrong hash in the head that a wrong count already explains.
    pub(crate) fn follows_from_another(&self) -> bool {
        *self == Self::Ledger(LedgerDefect::HeadLast { explained: true })
    }

    /// Its finding, or for a range that of its first line.
    pub(crate) fn finding(&self) -> Finding {
        match self {
            Self::Rows(range) => range.defect.finding(range.first),
            Self::Ledger(defect) => defect.finding(),
        }
    }
}

/// All that is wrong with a ledger and has not been accepted.
#[derive(Clone, Debug)]
pub(crate) struct Defects {
    /// Those of rows come first, in the order of their first lines.
    list: Vec<Defect>,
    /// The findings about rows that the list has no room for.
    unlisted: u64,
}

impl Defects {
    /// The defects in `log`, and then `others`.
    pub(crate) fn new(log: &DefectLog, others: impl IntoIterator<Item = Defect>) -> Self {
        let of_rows = log.ranges.iter().copied().map(Defect::Rows);
        Self { list: of_rows.chain(others).collect(), unlisted: log.unlisted }
    }

    /// The number of findings, listed or not.
    pub(crate) fn total(&self) -> u64 {
        self.list.iter().map(Defect::count).sum::<u64>() + self.unlisted
    }

    pub(super) fn of_the_ledger(&self) -> impl Iterator<Item = &LedgerDefect> {
        self.list.iter().filter_map(|defect| match defect {
            Defect::Ledger(defect) => Some(defect),
            Defect::Rows(_) => None,
        })
    }

    /// At most `limit` entries. One about the whole ledger says more than one about rows, so those
    /// about rows are left out first.
    pub(crate) fn most_telling(&self, limit: usize) -> Vec<&Defect> {
        let (mut chosen, mut of_ledger): (Vec<_>, Vec<_>) =
            self.list.iter().partition(|defect| matches!(defect, Defect::Rows(_)));
        of_ledger.truncate(limit);
        chosen.truncate(limit - of_ledger.len());
        chosen.extend(of_ledger);
        chosen
    }

    /// A defect for each listed finding: the first thousand about rows, and then all the others.
    pub(super) fn one_by_one(&self) -> Vec<Defect> {
        // Ranges of different defects overlap, so each defect offers its own first thousand lines.
        let mut offered = [0; RowDefect::ALL.len()];
        let mut rows = Vec::new();
        for defect in &self.list {
            if let Defect::Rows(DefectRange { defect, first, last }) = *defect {
                for line in (first..=last).take(MAX_LISTED - offered[defect as usize]) {
                    rows.push((line, defect));
                    offered[defect as usize] += 1;
                }
            }
        }
        rows.sort_unstable();
        rows.truncate(MAX_LISTED);
        let single = |(line, defect)| Defect::Rows(DefectRange { defect, first: line, last: line });
        let others = self.of_the_ledger().cloned().map(Defect::Ledger);
        rows.into_iter().map(single).chain(others).collect()
    }
}
