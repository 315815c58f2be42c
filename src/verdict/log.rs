//! Collects any number of findings in bounded memory.

use std::ops::RangeInclusive;

use super::{Finding, Problem};

/// How many findings about rows are listed one by one.
const LISTED_ROW_FINDINGS: usize = 1000;
/// How many ranges a report for people shows.
const SHOWN_RANGES: usize = 20;

/// One problem on consecutive lines, or a problem that has no line.
#[derive(Clone, Debug)]
pub(crate) struct FindingRange {
    pub(crate) problem: Problem,
    pub(crate) lines: Option<RangeInclusive<u64>>,
}

impl FindingRange {
    pub(crate) fn count(&self) -> u64 {
        self.lines
            .as_ref()
            .map_or(1, |lines| lines.end() - lines.start() + 1)
    }
}

#[derive(Default)]
pub(crate) struct FindingLog {
    pub(crate) listed: Vec<Finding>,
    pub(crate) sentences: Vec<String>,
    pub(crate) ranges: Vec<FindingRange>,
    pub(crate) total: u64,
}

impl FindingLog {
    /// Records that each of `lines` has all of `problems`. Calls must come in line order.
    pub(crate) fn add_rows(&mut self, lines: RangeInclusive<u64>, problems: &[Problem]) {
        self.total += (lines.end() - lines.start() + 1) * problems.len() as u64;
        let room = LISTED_ROW_FINDINGS - self.listed.len();
        let each = lines
            .clone()
            .flat_map(|line| problems.iter().map(move |problem| (line, problem)));
        for (line, problem) in each.take(room) {
            self.list(problem, Some(line));
        }
        for problem in problems {
            self.extend_range(problem, &lines);
        }
    }

    fn extend_range(&mut self, problem: &Problem, lines: &RangeInclusive<u64>) {
        for range in self.ranges.iter_mut().rev() {
            if let Some(earlier) = &mut range.lines
                && earlier.end() + 1 == *lines.start()
                && range.problem == *problem
            {
                *earlier = *earlier.start()..=*lines.end();
                return;
            }
        }
        if self.ranges.len() < SHOWN_RANGES {
            self.ranges.push(FindingRange {
                problem: problem.clone(),
                lines: Some(lines.clone()),
            });
        }
    }

    /// Records a problem that has no line, after all that have one. It displaces a range of rows
    /// if it must, because it speaks of the whole ledger.
    pub(crate) fn add(&mut self, problem: Problem) {
        self.total += 1;
        self.list(&problem, None);
        if self.ranges.len() == SHOWN_RANGES {
            match self.ranges.iter().rposition(|range| range.lines.is_some()) {
                Some(last_of_rows) => self.ranges.remove(last_of_rows),
                None => return,
            };
        }
        self.ranges.push(FindingRange {
            problem,
            lines: None,
        });
    }

    fn list(&mut self, problem: &Problem, line: Option<u64>) {
        self.listed.push(problem.finding(line));
        let range = FindingRange {
            problem: problem.clone(),
            lines: line.map(|line| line..=line),
        };
        self.sentences.push(range.sentence());
    }
}
