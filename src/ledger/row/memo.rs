//! Lets a job work something out once for all rows with the same action, agent and `argv`, or the same agent.

use super::beginning::BeginningId;
use super::view::Row;
use crate::base::byte_map::ByteMap;
use crate::base::short_key::IndexCache;

/// At each beginning's position, its id and what was made of it.
pub(crate) struct BeginningMemo<T>(Vec<Option<(BeginningId, T)>>);

impl<T> Default for BeginningMemo<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> BeginningMemo<T> {
    /// What `make` gives, or gave for an earlier row that began alike.
    #[inline(always)]
    pub(crate) fn of(&mut self, row: &Row, make: impl FnOnce() -> T) -> T {
        let id = row.beginning_id();
        if let Some(Some((known, made))) = id.and_then(|id| self.0.get(id.position()))
            && Some(*known) == id
        {
            return *made;
        }
        let made = make();
        if let Some(id) = id {
            self.0.resize(self.0.len().max(id.position() + 1), None);
            self.0[id.position()] = Some((id, made));
        }
        made
    }
}

/// Finds each row's agent in a batch's own table of them. That starts empty, and only this adds to it.
#[derive(Default)]
pub(crate) struct AgentFinder {
    cache: IndexCache<3>,
    /// How many batches it has seen.
    batch: usize,
}

impl AgentFinder {
    #[inline(always)]
    pub(crate) fn index_in<V: Default>(&mut self, agents: &mut ByteMap<V>, row: &Row) -> usize {
        self.batch += usize::from(agents.values().is_empty());
        self.cache
            .index_of(self.batch, row.agent_as_key(), |name| agents.index_or_add(name, V::default))
    }
}
