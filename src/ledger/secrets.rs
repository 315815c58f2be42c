//! The credentials of a whole history, so that one is masked even where no rule would find it.

use std::ops::Range;

use super::chain::{Chain, Position};
use super::input::{Chunk, Content};
use super::lines::{LineRange, LineSet};
use super::pass::{Batcher, Line, Pass, Visitor};
use super::row::Row;
use crate::base::secret::{Masker, Secret, has_anchor, secrets_in_line, suspect_lines};
use crate::error::Result;

pub(crate) fn secrets_in_chunk(chunk: &Chunk) -> Vec<Secret> {
    let Content::Lines(text) = chunk.content else { return Vec::new() };
    let mut secrets: Vec<_> = suspect_lines(text).flat_map(secrets_in_line).collect();
    secrets.dedup();
    secrets
}

#[inline]
pub(crate) fn secrets_in_row(row: &Row) -> Vec<Secret> {
    let text = row.json().0;
    if has_anchor(text) { secrets_in_line(text) } else { Vec::new() }
}

/// One thread's search in whole chunks. Its batch has the credentials of one.
#[derive(Default)]
struct Seeker(Vec<Secret>);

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

/// Reads a whole history, and has the output at hand mask all its credentials.
///
/// `sink` gets each chunk's batch, and where that chunk lies. The lines that are returned with the
/// chain are those in whose chunks a rule has found anything, even if it was harmless.
pub(crate) fn read_and_learn_secrets<B: Batcher>(
    pass: &mut Pass,
    new_job: impl Fn() -> B + Sync,
    mut sink: impl FnMut(B::Batch, Range<Position>) + Send,
) -> Result<(Chain, LineSet)> {
    let (mut chain, mut start) = (Chain::default(), Position::default());
    let (mut learned, mut suspects) = (Masker::default(), Vec::new());
    let is_on = Masker::with(|masker| !masker.is_off);
    let new_jobs = || (is_on.then(Seeker::default), new_job());
    pass.read(&mut chain, u64::MAX, new_jobs, |(secrets, batch), end| {
        if let Some(secrets) = secrets.filter(|secrets| !secrets.is_empty()) {
            learned.learn_all(&secrets);
            suspects.extend(LineRange::new(start.rows + 1, end.rows));
        }
        sink(batch, std::mem::replace(&mut start, end)..end);
        Ok(())
    })?;
    Masker::with(|masker| masker.absorb(learned));
    Ok((chain, LineSet::new(suspects)))
}
