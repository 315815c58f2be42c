//! The names of all agents of a history, which tell a mistyped one from one that was idle.

use std::sync::Mutex;

use super::job::{Job, Scope, Unordered};
use crate::base::byte_map::ByteMap;
use crate::base::sync::lock;
use crate::ledger::pass::{Line, Visitor};

pub(super) struct Naming;

/// In canonical form, each with whether that agent has a run.
pub(super) type Names = ByteMap<bool>;

impl Visitor for Names {
    fn visit(&mut self, line: &Line) {
        *self.entry(line.row.agent()) |= line.row.run().is_some();
    }
}

impl Job for Naming {
    type State = Names;
    type Picker = Unordered<Names>;

    fn scope(&self) -> Scope<'_, Names> {
        Scope::saved("agents", String::new())
    }

    fn picker(&self) -> Self::Picker {
        Unordered(Names::default())
    }

    fn gather(names: &Mutex<Names>, Unordered(more): Self::Picker) {
        lock(names).merge(more, |ours, theirs| *ours |= theirs);
    }
}
