//! Lets a job work something out once for all rows with the same action, agent and `argv`.

use super::beginning::BeginningId;
use super::view::Row;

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
