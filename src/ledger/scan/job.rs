//! What a job has to say about itself, so that it can share a pass and a saved state with others.

use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::ledger::filter::RowFilter;
use crate::ledger::pass::{Batcher, Line, picking};

/// A job's settings, and both its halves. On each thread a picker looks at some of the rows. What
/// the pickers found goes into the state: chunk by chunk in line order, or all at once at the end.
pub(crate) trait Job: Sync {
    /// All that is known of the rows so far.
    type State: Default + Send;
    /// What a picker hands on of one chunk.
    type Batch: Send;

    fn scope(&self) -> Scope<'_, Self::State> {
        Scope::Everything
    }

    /// Whether a `saved` state serves, if that depends on more than its fingerprint.
    fn can_go_on_from(&self, _saved: &Self::State) -> bool {
        true
    }

    /// One that has no batches adds to `state` itself, as other threads may at the same time.
    fn picker(&self, state: &Mutex<Self::State>) -> impl Batcher<Batch = Self::Batch>;

    /// Takes in the next chunk.
    fn take_in(&self, _state: &mut Self::State, _batch: Self::Batch) {}

    /// Makes a state as small as it can be, before it is saved.
    fn compact(_state: &mut Self::State) {}
}

/// Which of the rows that a saved state stands in for have to be parsed again for a job.
pub(crate) enum Scope<'a, S> {
    /// Only those that its own section of the state lacks.
    Saved(Saving<S>),
    /// Those that may pass this filter.
    Window(&'a RowFilter),
    Everything,
}

/// How a job's state is kept.
pub(crate) struct Saving<S> {
    pub(super) name: &'static str,
    /// All the settings that the state depends on.
    pub(super) fingerprint: String,
    pub(super) encode: fn(&S) -> Vec<u8>,
    pub(super) decode: fn(&[u8]) -> Option<S>,
}

impl<S: Serialize + DeserializeOwned> Scope<'_, S> {
    pub(crate) fn saved(name: &'static str, fingerprint: String) -> Self {
        Self::Saved(Saving {
            name,
            fingerprint,
            encode: |state| postcard::to_stdvec(state).expect("every sequence has a length"),
            decode: |bytes| postcard::from_bytes(bytes).ok(),
        })
    }
}

impl<'a, S> Scope<'a, S> {
    /// For a job that looks only at the rows which pass `filter`. What it finds under one is not saved.
    pub(crate) fn within(self, filter: &'a RowFilter) -> Self {
        if filter.is_active() { Self::Window(filter) } else { self }
    }

    /// The same for a job that also needs the rows around those.
    pub(crate) fn around(self, filter: &RowFilter) -> Self {
        if filter.is_active() { Self::Everything } else { self }
    }
}

/// A job that saves nothing, and is only two functions: one adds a row to its chunk's batch, and the
/// other takes in each batch.
pub(crate) struct Collecting<S, T, F: Fn(&mut T, &Line)>(pub(crate) F, pub(crate) fn(&mut S, T));

impl<S: Default + Send, T: Default + Send, F: Fn(&mut T, &Line) + Sync> Job
    for Collecting<S, T, F>
{
    type State = S;
    type Batch = T;

    fn picker(&self, _: &Mutex<S>) -> impl Batcher<Batch = T> {
        picking(&self.0)
    }

    fn take_in(&self, state: &mut S, batch: T) {
        self.1(state, batch);
    }
}
