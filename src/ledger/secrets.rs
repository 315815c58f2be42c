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

/// One thread's search in single rows. It sifts each chunk whole, which takes half as long as row by row.
#[derive(Default)]
pub(crate) struct RowSeeker {
    /// The addresses of the chunk's text.
    chunk: Range<usize>,
    /// Those of its lines that have an anchor, in order.
    suspects: Vec<Range<usize>>,
    /// Whether no row of the chunk was asked about. A filter or a saved state then likely leaves out the next too.
    is_idle: bool,
}

fn addresses(text: &[u8]) -> Range<usize> {
    text.as_ptr().addr()..text.as_ptr().addr() + text.len()
}

impl RowSeeker {
    /// It must see each chunk before its rows, or none.
    pub(crate) fn visit_chunk(&mut self, chunk: &Chunk) {
        let text = match (&chunk.content, std::mem::replace(&mut self.is_idle, true)) {
            (Content::Lines(text), false) => *text,
            _ => &[],
        };
        (self.chunk, self.suspects) =
            (addresses(text), suspect_lines(text).map(addresses).collect());
    }

    #[inline]
    pub(crate) fn secrets_in(&mut self, row: &Row) -> Vec<Secret> {
        self.is_idle = false;
        let (text, start) = (row.json().0, row.json().0.as_ptr().addr());
        // A row in another spelling is read from a copy, which lies elsewhere.
        let may_have_any = if self.chunk.contains(&start) {
            let next = self.suspects.partition_point(|line| line.end <= start);
            self.suspects.get(next).is_some_and(|line| line.contains(&start))
        } else {
            has_anchor(text)
        };
        if may_have_any { secrets_in_line(text) } else { Vec::new() }
    }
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
