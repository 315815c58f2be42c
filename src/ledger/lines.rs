//! Ranges and sets of line numbers.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::text::line_range;
use crate::error::{Error, Result};

/// Consecutive lines of a ledger, from 1, both ends included. It parses from `12`, `40-44` or,
/// for all lines from one on, `500-`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LineRange {
    pub(crate) first: u64,
    /// It is `u64::MAX` for an open range.
    pub(crate) last: u64,
}

impl LineRange {
    /// `None` unless `1 <= first <= last`.
    pub fn new(first: u64, last: u64) -> Option<Self> {
        (1..=last).contains(&first).then_some(Self { first, last })
    }

    pub(crate) fn count(self) -> u64 {
        self.last - self.first + 1
    }

    pub(crate) fn is_open(self) -> bool {
        self.last == u64::MAX
    }

    #[inline]
    pub(crate) fn contains(self, line: u64) -> bool {
        (self.first..=self.last).contains(&line)
    }
}

impl FromStr for LineRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
        let number = |digits: &str| digits.trim().parse().ok();
        let last = if last.trim().is_empty() { Some(u64::MAX) } else { number(last) };
        number(first).zip(last).and_then(|(first, last)| Self::new(first, last)).ok_or_else(|| {
            Error::usage(format!(
                "{text:?} is not a range of lines; use 12, 40-44 or 500-, counting from 1"
            ))
        })
    }
}

impl fmt::Display for LineRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_open() && self.first < self.last {
            return write!(formatter, "lines from {}", self.first);
        }
        formatter.write_str(&line_range(self.first, self.last))
    }
}

/// Turns a line's number in a history into its number in the live ledger.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Numbering {
    /// How many lines come before the live ledger.
    pub(crate) archived_lines: u64,
}

impl Numbering {
    /// `None` if the line is archived, or has the same number in both.
    pub(crate) fn in_live_ledger(self, line: u64) -> Option<u64> {
        (1..line).contains(&self.archived_lines).then(|| line - self.archived_lines)
    }

    /// ` (line 5 of the live ledger)`, to follow the name of those lines, or else nothing.
    pub(crate) fn aside(self, first: u64, last: u64) -> String {
        match (self.in_live_ledger(first), self.in_live_ledger(last)) {
            (Some(first), Some(last)) => {
                format!(" ({} of the live ledger)", line_range(first, last))
            }
            (None, Some(last)) => format!(" (to line {last} of the live ledger)"),
            _ => String::new(),
        }
    }

    /// `lines 7-12`, or `line 9305 (line 5 of the live ledger)`.
    pub(crate) fn lines(self, first: u64, last: u64) -> String {
        line_range(first, last) + &self.aside(first, last)
    }

    pub(crate) fn line(self, line: u64) -> String {
        self.lines(line, line)
    }
}

/// Any number of ranges, in which a line is found by bisection.
#[derive(Clone, Debug, Default)]
pub(crate) struct LineSet {
    /// Ascending, and without overlap.
    ranges: Vec<LineRange>,
}

impl LineSet {
    pub(crate) fn new(ranges: impl IntoIterator<Item = LineRange>) -> Self {
        let mut ranges = Vec::from_iter(ranges);
        ranges.sort_unstable();
        ranges.dedup_by(|later, earlier| {
            let overlaps = later.first <= earlier.last;
            if overlaps {
                earlier.last = earlier.last.max(later.last);
            }
            overlaps
        });
        Self { ranges }
    }

    pub(crate) fn ranges(&self) -> &[LineRange] {
        &self.ranges
    }

    /// The lines of this set that are not in `other`.
    pub(crate) fn without(&self, other: &Self) -> Self {
        let mut ranges = Vec::new();
        for range in &self.ranges {
            let gaps = &other.ranges[other.ranges.partition_point(|gap| gap.last < range.first)..];
            let mut next = Some(range.first);
            for gap in gaps.iter().take_while(|gap| gap.first <= range.last) {
                ranges.extend(next.and_then(|first| LineRange::new(first, gap.first - 1)));
                next = gap.last.checked_add(1);
            }
            ranges.extend(next.and_then(|first| LineRange::new(first, range.last)));
        }
        Self { ranges }
    }

    /// Whether it has any of the lines from `first` to `last`.
    #[inline]
    pub(crate) fn overlaps(&self, first: u64, last: u64) -> bool {
        let next = self.ranges.partition_point(|range| range.last < first);
        self.ranges.get(next).is_some_and(|range| range.first <= last)
    }

    #[inline]
    pub(crate) fn contains(&self, line: u64) -> bool {
        self.overlaps(line, line)
    }
}
