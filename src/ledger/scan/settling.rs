//! Waits to see whether a writer mends the defects of the head, and of a last line that has no end yet.

use std::collections::HashMap;

use crate::base::time::Time;
use crate::ledger::chain::Defect;
use crate::ledger::finding::{FindingKind, LedgerDefect};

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

#[derive(Default)]
pub(super) struct Settling {
    /// When each of them was first seen.
    first_seen: HashMap<Identity, Time>,
    /// Whether the last poll saw one that has not lasted yet.
    pub(super) is_waiting: bool,
}

impl Settling {
    /// Takes all such defects of one poll, and returns those that have lasted too long for a writer
    /// to be about to mend them.
    pub(super) fn lasting(
        &mut self,
        defects: impl IntoIterator<Item = Defect>,
        is_mid_line: bool,
        now: Time,
    ) -> Vec<Defect> {
        let grace = if is_mid_line { LINE_GRACE_MICROSECONDS } else { HEAD_GRACE_MICROSECONDS };
        let seen_before = std::mem::take(&mut self.first_seen);
        let mut lasting = Vec::new();
        self.is_waiting = false;
        for defect in defects.into_iter().filter(|defect| !defect.follows_from_another()) {
            let identity = Identity::of(&defect);
            let since = seen_before.get(&identity).copied().unwrap_or(now);
            self.first_seen.insert(identity, since);
            // No writer mends a history that differs from its checkpoint.
            if now.unix_microseconds() - since.unix_microseconds() >= grace
                || identity.kind == FindingKind::CheckpointMismatch
            {
                lasting.push(defect);
            } else {
                self.is_waiting = true;
            }
        }
        lasting
    }
}
