//! Each violation by itself.

use serde::{Deserialize, Serialize};

use super::{Deed, RowViolation, ViolationKind, violations};
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;
use crate::ledger::pass::Line;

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

    /// In line order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = RowViolation<'_>> {
        self.entries.iter().map(|&Entry { line, time, deed }| {
            let (agent, deed): (_, Deed) =
                postcard::from_bytes(self.deeds.key(deed)).expect("what `push` packed");
            RowViolation { line, time, agent, deed }
        })
    }
}
