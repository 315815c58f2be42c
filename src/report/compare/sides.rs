//! Scans the two sides of a comparison, from one ledger or from two.

use std::sync::Mutex;

use serde::Serialize;

use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::pass::{Batcher, Line, Visitor};
use crate::ledger::scan::{Analysis, Collecting, Job, scan};
use crate::report::jobs::{Recording, Tallying};
use crate::report::record::TimeSeries;
use crate::report::tally::{Rules, Tally};

/// The rows before the split, or those after it.
pub(super) struct Side {
    pub(super) tally: Tally,
    pub(super) record: TimeSeries,
}

/// How a ledger and its baseline are related. Two rows are the same if they are on the same line and
/// have the same hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Fork {
    /// The rows that both start with.
    pub(crate) shared_rows: u64,
    /// The ledger's rows after those, which are the ones that were judged.
    pub(crate) new_rows: u64,
    /// Whether the baseline has gone on too, with other rows.
    pub(crate) diverged: bool,
}

type Condition<'a> = &'a (dyn Fn(&Line) -> bool + Sync);

/// A job that sees only some of the rows.
struct Only<'a, J>(Condition<'a>, J);

impl<J: Visitor> Visitor for Only<'_, J> {
    fn visit(&mut self, line: &Line) {
        if self.0(line) {
            self.1.visit(line);
        }
    }
}

impl<J: Job> Job for Only<'_, J> {
    type State = J::State;
    type Batch = J::Batch;

    fn picker(&self, state: &Mutex<J::State>) -> impl Batcher<Batch = J::Batch> {
        Only(self.0, self.1.picker(state))
    }

    fn take_in(&self, state: &mut J::State, batch: J::Batch) {
        self.1.take_in(state, batch);
    }
}

/// The jobs of one side.
struct SideJobs<'a> {
    tally: Analysis<Only<'a, Tallying<'a>>>,
    record: Analysis<Only<'a, Recording<'a>>>,
}

impl<'a> SideJobs<'a> {
    fn new(rules: Rules<'a>, is_on_it: Condition<'a>) -> Self {
        let tally = Analysis::of(Only(is_on_it, Tallying(rules)));
        Self { tally, record: Analysis::of(Only(is_on_it, Recording(rules))) }
    }

    fn finish(self) -> Side {
        Side { tally: self.tally.finish().unwrap_or_default(), record: self.record.finish() }
    }
}

impl<J: Batcher> Batcher for Only<'_, J> {
    type Batch = J::Batch;

    fn take_batch(&mut self) -> J::Batch {
        self.1.take_batch()
    }

    fn finish(self) {
        self.1.finish();
    }
}

/// The two parts of one ledger. `is_before` gives `None` for a row that is on neither side.
pub(super) fn of_one_ledger(
    ledger: &Ledger,
    rules: Rules,
    is_before: impl Fn(&Line) -> Option<bool> + Sync,
) -> Result<(Verdict, [Side; 2])> {
    let before: Condition = &|line| is_before(line) == Some(true);
    let after: Condition = &|line| is_before(line) == Some(false);
    let (before, after) = (SideJobs::new(rules, before), SideJobs::new(rules, after));
    let verdict = scan(
        ledger,
        Some(rules.filter),
        None,
        &[&before.tally, &before.record, &after.tally, &after.record],
    )?;
    Ok((verdict, [before.finish(), after.finish()]))
}

/// The first eight bytes of the hash of each of a baseline's lines. A line that is unreadable has 0.
#[derive(Default)]
pub(super) struct KnownLines(Vec<u64>);

fn short_hash(line: &Line) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|index| line.hash.0[index]))
}

impl KnownLines {
    /// Takes in the number and the short hash of each of a chunk's rows.
    fn extend(&mut self, hashes: Vec<(u64, u64)>) {
        for (line, hash) in hashes {
            self.0.resize(line as usize - 1, 0);
            self.0.push(hash);
        }
    }
}

/// A whole baseline, and its lines if it `keeps_lines`.
pub(super) fn of_baseline(
    baseline: &Ledger,
    rules: Rules,
    keeps_lines: bool,
) -> Result<(Verdict, Side, KnownLines)> {
    let keep = |hashes: &mut Vec<_>, line: &Line| hashes.push((line.number, short_hash(line)));
    let lines = Analysis::if_any(keeps_lines.then_some(Collecting(keep, KnownLines::extend)));
    let side = SideJobs::new(rules, &|_| true);
    let verdict = scan(baseline, None, None, &[&side.tally, &side.record, &lines])?;
    Ok((verdict, side.finish(), lines.finish()))
}

/// The rows of a ledger that are not `known`.
pub(super) fn of_branch(
    ledger: &Ledger,
    rules: Rules,
    KnownLines(known): &KnownLines,
) -> Result<(Verdict, Side, Fork)> {
    let is_shared: Condition =
        &|line| known.get(line.number as usize - 1) == Some(&short_hash(line));
    let is_new: Condition = &|line| !is_shared(line);
    let last_line = Collecting(
        |last, line| *last = line.number,
        |last: &mut u64, of_chunk| *last = of_chunk.max(*last),
    );
    let (side, shared) = (SideJobs::new(rules, is_new), Analysis::of(Only(is_shared, last_line)));
    let verdict = scan(ledger, Some(rules.filter), None, &[&side.tally, &side.record, &shared])?;
    let shared_rows = shared.finish();
    let new_rows = verdict.rows - shared_rows;
    let diverged = new_rows > 0 && known.len() as u64 > shared_rows;
    Ok((verdict, side.finish(), Fork { shared_rows, new_rows, diverged }))
}
