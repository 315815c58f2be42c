//! Works out which lines the findings put in doubt, and which they leave alone.

use serde::Serialize;

use super::{Chain, Defects};
use crate::base::time::Time;
use crate::ledger::finding::LedgerDefect;
use crate::ledger::lines::LineRange;

/// Consecutive lines, with the times of the first and the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stretch {
    /// The first line, from 1.
    pub first_line: u64,
    /// The last line.
    pub last_line: u64,
    /// The first line's time, if it is known.
    pub first_time: Option<Time>,
    /// The last line's time, if it is known.
    pub last_time: Option<Time>,
}

impl Stretch {
    fn untimed(lines: LineRange) -> Self {
        Self { first_line: lines.first, last_line: lines.last, first_time: None, last_time: None }
    }
}

/// A ledger's lines, split by what its findings say about them. Both are empty without a finding.
#[derive(Default)]
pub(super) struct Doubt {
    pub(super) doubted: Option<Stretch>,
    /// The lines before and after those.
    pub(super) sound: Vec<Stretch>,
}

impl Doubt {
    /// The first `pinned_lines` lines match a checkpoint.
    pub(super) fn new(chain: &Chain, defects: &Defects, pinned_lines: u64) -> Self {
        if defects.total() == 0 {
            return Self::default();
        }
        let rows = chain.rows();
        // The empty range after the last line stands for no doubt at all.
        let (mut first, mut last) =
            chain.doubt.map_or((rows + 1, rows), |lines| (lines.first, lines.last));
        for defect in defects.of_the_ledger() {
            if let Some(line) = first_doubted_line(defect, chain, pinned_lines) {
                (first, last) = (first.min(line), rows);
            }
        }
        let timed = |lines: LineRange| Stretch {
            first_time: chain.time_of(lines.first),
            last_time: chain.time_of(lines.last),
            ..Stretch::untimed(lines)
        };
        let sound = [LineRange::new(1, first.saturating_sub(1)), LineRange::new(last + 1, rows)];
        Self {
            doubted: LineRange::new(first, last).map(Stretch::untimed),
            sound: sound.into_iter().flatten().map(timed).collect(),
        }
    }
}

/// The line from which `defect` puts the rest of the ledger in doubt, if it does.
fn first_doubted_line(defect: &LedgerDefect, chain: &Chain, pinned_lines: u64) -> Option<u64> {
    match defect {
        LedgerDefect::HeadBehind { counted, .. } => Some(counted + 1),
        LedgerDefect::HeadLast { explained: false } => Some(chain.rows()),
        // The count is off and no link shows where, so either the head or the whole chain was
        // redone.
        LedgerDefect::LinesLost { .. } | LedgerDefect::HeadCount { .. }
            if chain.doubt.is_none() =>
        {
            Some(pinned_lines + 1)
        }
        // A rewrite keeps the chain whole, so it may start anywhere that no checkpoint pins.
        LedgerDefect::Checkpoint { .. } | LedgerDefect::Acceptance { .. } => Some(pinned_lines + 1),
        _ => None,
    }
}
