//! The names of all agents of a history, which tell a mistyped one from one that was idle.

use std::sync::Mutex;

use super::job::{Job, Scope};
use crate::base::byte_map::ByteMap;
use crate::ledger::pass::{Batcher, picking};
use crate::ledger::row::BeginningMemo;

pub(super) struct Naming;

/// In canonical form, each with whether that agent has a run.
pub(super) type Names = ByteMap<bool>;

impl Job for Naming {
    type State = Names;
    type Batch = Names;

    fn scope(&self) -> Scope<'_, Names> {
        Scope::saved("agents", String::new())
    }

    fn picker(&self, _: &Mutex<Self::State>) -> impl Batcher<Batch = Self::Batch> {
        let mut noted = BeginningMemo::default();
        picking(move |names: &mut Names, line| {
            noted.of(&line.row, || *names.entry(line.row.agent()) |= line.row.run().is_some())
        })
    }

    fn take_in(&self, names: &mut Names, more: Names) {
        names.merge(more, |ours, theirs| *ours |= theirs);
    }
}
