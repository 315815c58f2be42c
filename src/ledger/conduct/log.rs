//! Each violation by itself, for the jobs that must say which are new.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::{Deed, RowViolation, ViolationKind, violations};
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;
use crate::ledger::pass::{Batcher, Line, picking};
use crate::ledger::scan::{Job, Scope};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ViolationLog {
    /// Each agent and deed once, in postcard's format.
    deeds: ByteMap<()>,
    /// In line order.
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Entry {
    line: u64,
    time: Option<Time>,
    deed: usize,
}

impl ViolationLog {
    /// Adds one that is on no earlier line than the others.
    #[cold]
    pub(super) fn push(&mut self, RowViolation { line, time, agent, deed }: RowViolation) {
        let packed = postcard::to_stdvec(&(agent, deed)).expect("a deed's texts have a length");
        self.entries.push(Entry { line, time, deed: self.deeds.index_or_add(&packed, || ()) });
    }

    /// Adds those of a later row, apart from the kinds that are `allowed`.
    pub(crate) fn add_row(&mut self, line: &Line, allowed: &[ViolationKind]) {
        violations(line, |violation| {
            if !allowed.contains(&violation.deed.kind()) {
                self.push(violation);
            }
        });
    }

    /// Adds some that may be on any lines.
    pub(crate) fn insert<'a>(&mut self, others: impl Iterator<Item = RowViolation<'a>>) {
        others.for_each(|violation| self.push(violation));
        self.entries.sort_by_key(|entry| entry.line);
    }

    /// Those on the lines after `line`, in order.
    pub(crate) fn after(&self, line: u64) -> impl DoubleEndedIterator<Item = RowViolation<'_>> {
        let first = self.entries.partition_point(|entry| entry.line <= line);
        self.entries[first..].iter().map(|&Entry { line, time, deed }| {
            let (agent, deed): (_, Deed) =
                postcard::from_bytes(self.deeds.key(deed)).expect("what `push` packed");
            RowViolation { line, time, agent, deed }
        })
    }
}

/// The job that logs what [`violations`] finds, apart from the kinds that are `allowed`.
pub(crate) struct Logging<'a> {
    pub(crate) allowed: &'a [ViolationKind],
}

impl Job for Logging<'_> {
    type State = ViolationLog;
    type Batch = ViolationLog;

    fn scope(&self) -> Scope<'_, ViolationLog> {
        Scope::saved("violations", format!("{:?}", self.allowed))
    }

    fn picker(&self, _: &Mutex<Self::State>) -> impl Batcher<Batch = Self::Batch> {
        picking(|log: &mut ViolationLog, line| log.add_row(line, self.allowed))
    }

    fn take_in(&self, log: &mut ViolationLog, later: ViolationLog) {
        let own_index = |(deed, ()): (_, &())| log.deeds.index_or_add(deed, || ());
        let indices: Vec<_> = later.deeds.iter().map(own_index).collect();
        let renumbered = |entry: Entry| Entry { deed: indices[entry.deed], ..entry };
        log.entries.extend(later.entries.into_iter().map(renumbered));
    }
}
