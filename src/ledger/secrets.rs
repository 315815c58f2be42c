//! The credentials of a whole history, so that one is masked even where no rule would find it.

use super::input::{Chunk, Content};
use super::pass::{Batcher, Line, Visitor};
use crate::base::secret::{Masker, Secret, secrets_in_line, suspect_lines};

pub(crate) fn secrets_in_chunk(chunk: &Chunk) -> Vec<Secret> {
    let Content::Lines(text) = chunk.content else { return Vec::new() };
    let mut secrets: Vec<_> = suspect_lines(text).flat_map(secrets_in_line).collect();
    secrets.dedup();
    secrets
}

/// One thread's search. Its batches go to [`HistorySecrets::take_in`].
pub(crate) struct Seeker(Vec<Secret>);

impl Visitor for Seeker {
    fn visit(&mut self, _: &Line) {}

    fn visit_chunk(&mut self, chunk: &Chunk, _: u64) {
        self.0 = secrets_in_chunk(chunk);
    }
}

impl Batcher for Seeker {
    type Batch = Vec<Secret>;

    fn take_batch(&mut self) -> Vec<Secret> {
        std::mem::take(&mut self.0)
    }
}

/// What the seekers of one pass have found.
#[derive(Default)]
pub(crate) struct HistorySecrets(Masker);

impl HistorySecrets {
    /// Makes each thread's seeker, or none if masking is off.
    pub(crate) fn seekers() -> impl Fn() -> Option<Seeker> + Sync {
        let is_on = Masker::with(|masker| !masker.is_off);
        move || is_on.then(|| Seeker(Vec::new()))
    }

    /// Returns whether a rule has found anything in that chunk, even if it was harmless.
    pub(crate) fn take_in(&mut self, secrets: Option<Vec<Secret>>) -> bool {
        self.0.learn_all(secrets.iter().flatten());
        secrets.is_some_and(|secrets| !secrets.is_empty())
    }

    /// Has the output at hand mask them.
    pub(crate) fn mask(self) {
        Masker::with(|masker| masker.absorb(self.0));
    }
}
