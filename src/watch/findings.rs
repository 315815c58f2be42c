//! Alerts about the chain and the head.

use std::collections::{HashMap, HashSet};

use super::alert::{Alert, AlertKind};
use super::episodes::Episodes;
use crate::base::time::Time;
use crate::ledger::chain::{DefectRange, Verdict};
use crate::ledger::finding::{FindingKind, LedgerDefect};

/// A writer that takes no lock is between its two writes for far less than this.
const HEAD_GRACE_MICROSECONDS: i64 = 1_400_000;
/// A line that has had no end for this long is no longer being written.
const LINE_GRACE_MICROSECONDS: i64 = 30_000_000;

/// What tells a defect that lasts from one that follows another of its kind: for a head that is
/// behind, the line that it stands at.
type Identity = (FindingKind, Option<u64>);

#[derive(Default)]
pub(super) struct FindingAlerts {
    episodes: Episodes<FindingKind>,
    /// When each defect that may yet pass was first seen.
    pending: HashMap<Identity, Time>,
    /// How many of those have lasted.
    pub(super) lasting: u64,
}

impl FindingAlerts {
    /// For defects of whole lines that are new. They are final, so they are raised at once.
    pub(super) fn of_rows(&mut self, ranges: &[DefectRange], now: Time) -> Vec<Alert> {
        let mut begun = HashSet::new();
        let mut alerts = Vec::new();
        for range in ranges {
            let kind = range.defect.kind();
            // Damage in several places that is found in one look is raised for each place.
            if self.episodes.begins(kind, now, 0) || begun.contains(&kind) {
                begun.insert(kind);
                alerts.push(Alert {
                    line: Some(range.first),
                    ..Alert::new(AlertKind::Finding, range.sentence(), now)
                });
            }
        }
        alerts
    }

    /// For the defects of the head, and of a last line that has no end yet, once they have lasted.
    pub(super) fn of_the_end(
        &mut self,
        verdict: &Verdict,
        is_mid_line: bool,
        now: Time,
    ) -> Vec<Alert> {
        let of_tail = verdict.diagnosis.row_defects.iter().map(|range| {
            ((range.defect.kind(), Some(range.first)), range.sentence(), Some(range.first))
        });
        let is_news =
            |defect: &&LedgerDefect| **defect != LedgerDefect::HeadLast { explained: true };
        let of_head = verdict
            .diagnosis
            .ledger_defects
            .iter()
            .filter(is_news)
            .map(|defect| (identity(defect), defect.sentence(), None));
        let grace = if is_mid_line { LINE_GRACE_MICROSECONDS } else { HEAD_GRACE_MICROSECONDS };
        let earlier = std::mem::take(&mut self.pending);
        let mut alerts = Vec::new();
        self.lasting = 0;
        for (identity, sentence, line) in of_tail.chain(of_head) {
            let since = earlier.get(&identity).copied().unwrap_or(now);
            self.pending.insert(identity, since);
            let has_lasted = now.unix_microseconds() - since.unix_microseconds() >= grace;
            self.lasting += u64::from(has_lasted);
            if has_lasted && self.episodes.begins(identity.0, now, 0) {
                alerts.push(Alert { line, ..Alert::new(AlertKind::Finding, sentence, now) });
            }
        }
        alerts
    }
}

fn identity(defect: &LedgerDefect) -> Identity {
    let head_line = match defect {
        LedgerDefect::HeadBehind { counted, .. }
        | LedgerDefect::DebrisAfterHead { counted, .. } => Some(*counted),
        _ => None,
    };
    (defect.finding().kind, head_line)
}
