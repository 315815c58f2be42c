//! The credentials of a whole history, so that one is masked even where no rule would find it.

use std::ops::Range;

use super::chain::{Chain, Position};
use super::input::{Chunk, Content};
use super::lines::{LineRange, LineSet};
use super::pass::{Batcher, Line, Pass, Visitor};
use super::row::{BeginningMemo, Field, Row};
use crate::base::secret::{
    Masker, Secret, has_anchor, has_anchor_within, secrets_in_line, suspect_lines,
};
use crate::error::Result;

pub(crate) fn secrets_in_chunk(chunk: &Chunk) -> Vec<Secret> {
    let Content::Lines(text) = chunk.content else { return Vec::new() };
    let mut secrets: Vec<_> = suspect_lines(text).flat_map(secrets_in_line).collect();
    secrets.dedup();
    secrets
}

/// One thread's search in single rows. It passes over their hashes, and over a beginning or a purpose
/// that it has searched before, which together are most of a row.
#[derive(Default)]
pub(crate) struct RowSeeker {
    has_clean_beginning: BeginningMemo<bool>,
    /// That of the last row without an anchor. A run has the purpose of its start.
    clean_purpose: Vec<u8>,
}

impl RowSeeker {
    #[inline]
    pub(crate) fn secrets_in(&mut self, row: &Row) -> Vec<Secret> {
        let text = row.json().0;
        if self.may_have_any(row, text) { secrets_in_line(text) } else { Vec::new() }
    }

    #[inline(always)]
    fn may_have_any(&mut self, row: &Row, text: &[u8]) -> bool {
        let mut start =
            row.beginning_id().and(row.place_of(Field::Argv)).map_or(0, |argv| argv.end);
        if start > 0 && !self.has_clean_beginning.of(row, || !has_anchor(&text[..start])) {
            return true;
        }
        let hash_of =
            |field| row.place_of(field).filter(|place| is_quoted_hash(&text[place.clone()]));
        let purpose = row.place_of(Field::Purpose);
        let known_purpose =
            purpose.clone().filter(|place| text[place.clone()] == self.clean_purpose);
        let mut parts = [const { 0..0 }; 4];
        // The keys of a canonical row are sorted.
        for (part, clean) in
            parts.iter_mut().zip([hash_of(Field::Mac), hash_of(Field::Prev), known_purpose.clone()])
        {
            if let Some(clean) = clean {
                let is_only_its_key =
                    matches!(&text[start..clean.start], b", \"prev\": " | b", \"purpose\": ");
                *part = start..if is_only_its_key { start } else { clean.start };
                start = clean.end;
            }
        }
        parts[3] = start..text.len();
        let may_have_any = has_anchor_within(text, &parts);
        if let Some(purpose) = purpose.filter(|_| !may_have_any && known_purpose.is_none()) {
            text[purpose].clone_into(&mut self.clean_purpose);
        }
        may_have_any
    }
}

#[inline(always)]
fn is_quoted_hash(value: &[u8]) -> bool {
    let Ok([_, digits @ .., _]) = <&[u8; 66]>::try_from(value) else { return false };
    // Without an early exit, it takes a few vector instructions.
    digits.iter().fold(true, |all, digit| {
        all & ((digit.wrapping_sub(b'0') < 10) | (digit.wrapping_sub(b'a') < 6))
    })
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
