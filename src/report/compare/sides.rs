//! Scans the two sides of a comparison, from one ledger or from two.

use serde::Serialize;

use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::pass::{self, Aggregator, Batcher, Line, Visitor};
use crate::report::record::{Recorder, TimeSeries};
use crate::report::tally::{Counter, Rules, Tally};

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

impl<J: Aggregator> Aggregator for Only<'_, J> {
    fn settle(&mut self) {
        self.1.settle();
    }

    fn merge(&mut self, other: Self) {
        self.1.merge(other.1);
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
    let new_job = || {
        let counters = (Only(before, Counter::new(rules)), Only(after, Counter::new(rules)));
        (counters, (Only(before, Recorder::new(rules)), Only(after, Recorder::new(rules))))
    };
    let (mut earlier, mut later) = (TimeSeries::default(), TimeSeries::default());
    let (verdict, counters) = pass::fold_and_stream(ledger, new_job, |events| {
        earlier.extend(events.0);
        later.extend(events.1);
    })?;
    let (Only(_, before), Only(_, after)) = counters;
    let sides =
        [Side { tally: before.tally, record: earlier }, Side { tally: after.tally, record: later }];
    Ok((verdict, sides))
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

/// A whole baseline. Its lines are added to `known`, if that is given.
pub(super) fn of_baseline(
    baseline: &Ledger,
    rules: Rules,
    mut known: Option<&mut KnownLines>,
) -> Result<(Verdict, Side)> {
    let (mut record, wants_lines) = (TimeSeries::default(), known.is_some());
    let new_job =
        || (Counter::new(rules), (Recorder::new(rules), wants_lines.then(LineHashes::default)));
    let (verdict, counter) = pass::fold_and_stream(baseline, new_job, |(events, hashes)| {
        record.extend(events);
        if let Some((KnownLines(known), hashes)) = known.as_mut().zip(hashes) {
            for (line, hash) in hashes {
                known.resize(line as usize - 1, 0);
                known.push(hash);
            }
        }
    })?;
    Ok((verdict, Side { tally: counter.tally, record }))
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
    let new_job = || {
        let folds = (Only(is_new, Counter::new(rules)), Only(is_shared, LastLine::default()));
        (folds, Only(is_new, Recorder::new(rules)))
    };
    let mut record = TimeSeries::default();
    let (verdict, (Only(_, counter), Only(_, LastLine(shared_rows)))) =
        pass::fold_and_stream(ledger, new_job, |events| record.extend(events))?;
    let new_rows = verdict.rows - shared_rows;
    let diverged = new_rows > 0 && known.len() as u64 > shared_rows;
    Ok((verdict, Side { tally: counter.tally, record }, Fork { shared_rows, new_rows, diverged }))
}
