//! Scans the two sides of a comparison, from one ledger or from two.

use std::sync::Mutex;

use serde::Serialize;

use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::pass::{Aggregator, Batcher, Line, Visitor};
use crate::ledger::scan::{Analysis, Folding, Job, Scope, scan};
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

impl<'a, J: Job> Job for Only<'a, J> {
    type State = J::State;
    type Picker = Only<'a, J::Picker>;

    fn scope(&self) -> Scope<'_, J::State> {
        Scope::Everything
    }

    fn picker(&self) -> Self::Picker {
        Only(self.0, self.1.picker())
    }

    fn take_in(&self, state: &mut J::State, batch: <J::Picker as Batcher>::Batch) {
        self.1.take_in(state, batch);
    }

    fn gather(state: &Mutex<J::State>, picker: Self::Picker) {
        J::gather(state, picker.1);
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

/// The number and the short hash of each of a chunk's rows.
#[derive(Default)]
struct LineHashes(Vec<(u64, u64)>);

impl Visitor for LineHashes {
    fn visit(&mut self, line: &Line) {
        self.0.push((line.number, short_hash(line)));
    }
}

impl Batcher for LineHashes {
    type Batch = Vec<(u64, u64)>;

    fn take_batch(&mut self) -> Self::Batch {
        std::mem::take(&mut self.0)
    }
}

/// The job that keeps them.
struct HashKeeping;

impl Job for HashKeeping {
    type State = KnownLines;
    type Picker = LineHashes;

    fn scope(&self) -> Scope<'_, KnownLines> {
        Scope::Everything
    }

    fn picker(&self) -> LineHashes {
        LineHashes::default()
    }

    fn take_in(&self, KnownLines(known): &mut KnownLines, hashes: Vec<(u64, u64)>) {
        for (line, hash) in hashes {
            known.resize(line as usize - 1, 0);
            known.push(hash);
        }
    }
}

/// The highest line that was seen, or 0.
#[derive(Default)]
struct LastLine(u64);

impl Visitor for LastLine {
    fn visit(&mut self, line: &Line) {
        self.0 = line.number;
    }
}

impl Aggregator for LastLine {
    fn merge(&mut self, other: Self) {
        self.0 = self.0.max(other.0);
    }
}

/// A whole baseline, and its lines if it `keeps_lines`.
pub(super) fn of_baseline(
    baseline: &Ledger,
    rules: Rules,
    keeps_lines: bool,
) -> Result<(Verdict, Side, KnownLines)> {
    let (side, lines) =
        (SideJobs::new(rules, &|_| true), Analysis::if_any(keeps_lines.then_some(HashKeeping)));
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
    let (side, shared) =
        (SideJobs::new(rules, is_new), Analysis::of(Only(is_shared, Folding(LastLine::default))));
    let verdict = scan(ledger, Some(rules.filter), None, &[&side.tally, &side.record, &shared])?;
    let LastLine(shared_rows) = shared.finish().unwrap_or_default();
    let new_rows = verdict.rows - shared_rows;
    let diverged = new_rows > 0 && known.len() as u64 > shared_rows;
    Ok((verdict, side.finish(), Fork { shared_rows, new_rows, diverged }))
}
