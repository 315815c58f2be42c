//! Alerts about the chain and the head.

use std::collections::{HashMap, HashSet};

use super::alert::{Alert, AlertKind};
use super::episodes::Episodes;
use crate::base::time::Time;
use crate::ledger::chain::{Defect, DefectLog};
use crate::ledger::finding::{FindingKind, LedgerDefect};
use crate::ledger::lines::Numbering;

/// The most damaged places that one poll raises.
const MAX_ALERTS: usize = 20;
/// How long the head may be wrong before that is a finding. A writer that takes no lock needs far
/// less than this between writing a row and writing the head.
const HEAD_GRACE_MICROSECONDS: i64 = 1_400_000;
/// A line that has had no end for this long is no longer being written.
const LINE_GRACE_MICROSECONDS: i64 = 30_000_000;

/// Tells one defect from another of the same kind, from poll to poll. A head that is behind at line
/// 7 and then at line 8 is keeping up, and is not one defect that lasts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Identity {
    kind: FindingKind,
    line: Option<u64>,
}

impl Identity {
    fn of(defect: &Defect) -> Self {
        use LedgerDefect::{DebrisAfterHead, HeadBehind};
        let finding = defect.finding();
        let line = match defect {
            Defect::Ledger(HeadBehind { counted, .. } | DebrisAfterHead { counted, .. }) => {
                Some(*counted)
            }
            _ => finding.line,
        };
        Self { kind: finding.kind, line }
    }
}

/// Waits to see whether a writer mends the defects of the head, and of a last line that has no end
/// yet.
#[derive(Default)]
pub(crate) struct Settling {
    /// When each of them was first seen.
    first_seen: HashMap<Identity, Time>,
}

impl Settling {
    /// Takes all such defects of one poll, and returns those that have lasted too long for a writer
    /// to be about to mend them.
    pub(crate) fn lasting(
        &mut self,
        defects: impl IntoIterator<Item = Defect>,
        is_mid_line: bool,
        now: Time,
    ) -> Vec<Defect> {
        let grace = if is_mid_line { LINE_GRACE_MICROSECONDS } else { HEAD_GRACE_MICROSECONDS };
        let seen_before = std::mem::take(&mut self.first_seen);
        let mut lasting = Vec::new();
        for defect in defects.into_iter().filter(|defect| !defect.follows_from_another()) {
            let identity = Identity::of(&defect);
            let since = seen_before.get(&identity).copied().unwrap_or(now);
            self.first_seen.insert(identity, since);
            if now.unix_microseconds() - since.unix_microseconds() >= grace {
                lasting.push(defect);
            }
        }
        lasting
    }
}

#[derive(Default)]
pub(super) struct FindingAlerts {
    episodes: Episodes<FindingKind>,
    settling: Settling,
    /// That of the present poll.
    pub(super) numbering: Numbering,
}

impl FindingAlerts {
    /// The alerts for the defects of whole lines, apart from those that are `known`. They are final,
    /// so they are raised at once.
    pub(super) fn of_rows(
        &mut self,
        defects: &DefectLog,
        known: &DefectLog,
        now: Time,
    ) -> Vec<Alert> {
        let mut begun = HashSet::new();
        let mut alerts = Vec::new();
        for range in defects.ranges().iter().filter(|range| !known.has(range)).take(MAX_ALERTS) {
            let kind = range.defect.kind();
            // If the episode begins with this poll, each place that the poll found is raised.
            if self.episodes.begins(kind, now, 0) || begun.contains(&kind) {
                begun.insert(kind);
                alerts.push(self.alert(&Defect::Rows(*range), now));
            }
        }
        alerts
    }

    /// Whether the last poll saw a defect at the end, lasting or not.
    pub(super) fn has_seen_defect_at_the_end(&self) -> bool {
        !self.settling.first_seen.is_empty()
    }

    /// Takes the defects of the head and of a last line that has no end yet, which a writer may be
    /// about to mend. Raises those that have lasted too long for that, and returns them.
    pub(super) fn of_the_end(
        &mut self,
        defects: impl Iterator<Item = Defect>,
        is_mid_line: bool,
        now: Time,
        alerts: &mut Vec<Alert>,
    ) -> Vec<Defect> {
        let lasting = self.settling.lasting(defects, is_mid_line, now);
        for defect in &lasting {
            if self.episodes.begins(defect.finding().kind, now, 0) {
                alerts.push(self.alert(defect, now));
            }
        }
        lasting
    }

    fn alert(&self, defect: &Defect, now: Time) -> Alert {
        let alert = Alert::new(AlertKind::Finding, defect.sentence(self.numbering), now);
        Alert { line: defect.finding().line, ..alert }
    }
}
