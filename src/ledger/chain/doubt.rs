//! Works out which lines the findings put in doubt, and which they leave alone.

use serde::Serialize;

use super::{Defects, Hold, Inspection};
use crate::base::time::Time;
use crate::ledger::finding::LedgerDefect;
use crate::ledger::lines::LineRange;

/// Consecutive lines, with the times of the first and the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct TimedLines {
    /// The first line, from 1.
    pub(crate) first_line: u64,
    pub(crate) last_line: u64,
    /// The first line's time, if it is known.
    pub(crate) first_time: Option<Time>,
    /// The last line's time, if it is known.
    pub(crate) last_time: Option<Time>,
}

impl TimedLines {
    fn untimed(lines: LineRange) -> Self {
        Self { first_line: lines.first, last_line: lines.last, first_time: None, last_time: None }
    }
}

/// A ledger's lines, split by what its findings say about them. Both are empty without a finding.
#[derive(Default)]
pub(super) struct Doubt {
    pub(super) doubted: Option<TimedLines>,
    /// The lines before and after those.
    pub(super) sound: Vec<TimedLines>,
}

impl Doubt {
    pub(super) fn new(inspection: &Inspection, defects: &Defects) -> Self {
        if defects.total() == 0 {
            return Self::default();
        }
        let (chain, rows) = (inspection.chain, inspection.chain.rows());
        let of_ledger = defects.of_the_ledger().filter_map(|defect| doubted(defect, inspection));
        // An old head was asked about the lines before a break, and cannot answer for them.
        let unheld = inspection.holds().filter_map(|(_, hold)| match hold {
            Hold::From(line) => LineRange::new(vouched_lines(inspection, u64::MAX) + 1, line),
            _ => None,
        });
        let of_rows = match chain.doubt {
            Some(lines) if chain.has_replay => Some(LineRange { last: rows, ..lines }),
            lines => lines,
        };
        let all = of_ledger.chain(unheld).chain(of_rows).reduce(|one, other| LineRange {
            first: one.first.min(other.first),
            last: one.last.max(other.last),
        });
        // The empty range after the last line stands for no doubt at all.
        let (first, last) = all.map_or((rows + 1, rows), |lines| (lines.first, lines.last));
        let timed = |lines: LineRange| TimedLines {
            first_time: chain.time_of(lines.first),
            last_time: chain.time_of(lines.last),
            ..TimedLines::untimed(lines)
        };
        let sound = [LineRange::new(1, first.saturating_sub(1)), LineRange::new(last + 1, rows)];
        Self {
            doubted: LineRange::new(first, last).map(TimedLines::untimed),
            sound: sound.into_iter().flatten().map(timed).collect(),
        }
    }
}

/// The lines that `defect` puts in doubt, if there are any.
fn doubted(defect: &LedgerDefect, inspection: &Inspection) -> Option<LineRange> {
    let (chain, rows) = (inspection.chain, inspection.chain.rows());
    let archived = inspection.numbering().archived_lines;
    let first = match defect {
        LedgerDefect::Segment { lines, .. } => return *lines,
        LedgerDefect::RepeatsSegment { .. } => archived + 1,
        LedgerDefect::HeadBehind { counted, .. } => archived + counted + 1,
        LedgerDefect::HeadLast { explained: false } => rows,
        // The count is off and no link shows where, so either the head or the whole chain was
        // redone.
        LedgerDefect::LinesLost { .. } | LedgerDefect::HeadCount { .. }
            if chain.doubt.is_none() =>
        {
            vouched_lines(inspection, u64::MAX).max(archived) + 1
        }
        // A rewrite keeps the chain whole, so it may start anywhere that no checkpoint pins.
        LedgerDefect::Checkpoint { line, .. }
        | LedgerDefect::Seal { count: line, .. }
        | LedgerDefect::Acceptance { line, .. } => vouched_lines(inspection, *line) + 1,
        LedgerDefect::Rewritten { .. } => 1,
        // The checkpoint's own hash still holds the lines after the break.
        LedgerDefect::BreakSinceCheckpoint { line, .. } => return LineRange::new(1, *line),
        _ => return None,
    };
    LineRange::new(first, rows)
}

/// How many lines at the start a checkpoint or a seal vouches for. One that reaches a `rewritten` line and
/// still holds was taken after the rewrite, so it vouches for nothing.
fn vouched_lines(inspection: &Inspection, rewritten: u64) -> u64 {
    let whole = inspection.holds().filter(|(_, hold)| *hold == Hold::Whole);
    let counts =
        whole.map(|(checkpoint, _)| checkpoint.count).chain(inspection.counts_of_held_seals());
    counts.filter(|count| *count < rewritten).max().unwrap_or(0)
}
