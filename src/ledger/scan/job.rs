//! What a job has to say about itself, so that it can share a pass and a saved state with others.

use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::sync::merge_into;
use crate::ledger::filter::RowFilter;
use crate::ledger::pass::{Aggregator, Batcher, Line, Visitor};

/// A job's settings, and both its halves. On each thread a picker looks at some of the rows. What
/// the pickers found goes into the state: chunk by chunk in line order, or all at once at the end.
pub(crate) trait Job: Sync {
    /// All that is known of the rows so far.
    type State: Default + Send;
    type Picker: Batcher;

    fn scope(&self) -> Scope<'_, Self::State>;

    fn picker(&self) -> Self::Picker;

    /// Takes in the next chunk.
    fn take_in(&self, _state: &mut Self::State, _batch: <Self::Picker as Batcher>::Batch) {}

    /// Takes in what one picker has folded. Several threads may do so at once.
    fn gather(_state: &Mutex<Self::State>, _picker: Self::Picker) {}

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

/// The picker of a job in which the order of the rows does not matter.
pub(crate) struct Unordered<V>(pub(crate) V);

impl<V: Visitor> Visitor for Unordered<V> {
    #[inline(always)]
    fn visit(&mut self, line: &Line) {
        self.0.visit(line);
    }
}

impl<V: Visitor> Batcher for Unordered<V> {
    type Batch = ();

    fn take_batch(&mut self) {}
}

/// A job that folds all rows into the aggregators which a function makes. It saves nothing.
pub(crate) struct Folding<F>(pub(crate) F);

impl<A: Aggregator, F: Fn() -> A + Sync> Job for Folding<F> {
    /// `None` if there was no row.
    type State = Option<A>;
    type Picker = Unordered<A>;

    fn scope(&self) -> Scope<'_, Option<A>> {
        Scope::Everything
    }

    fn picker(&self) -> Unordered<A> {
        Unordered(self.0())
    }

    fn gather(state: &Mutex<Option<A>>, Unordered(mut part): Unordered<A>) {
        part.settle();
        merge_into(state, part, A::merge);
    }
}
