//! The pass, with an aggregator of the caller's own.

use std::sync::Mutex;

use crate::base::sync::{lock, merge_into};
use crate::base::time::Time;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::filter::{Filter, RowFilter};
use crate::ledger::json::{Json, string};
use crate::ledger::pass::{Folding, Line, Pass, Visitor};
use crate::ledger::row::Field;

/// A readable row. Its fields are decoded only when asked for, and its text is untrusted.
///
/// A value of the wrong type or range is `None`, as an absent one is.
#[derive(Clone, Copy)]
pub struct Row<'a>(&'a Line<'a>);

impl Row<'_> {
    /// Its line, from 1.
    pub fn line(&self) -> u64 {
        self.0.number
    }

    /// Its `time`.
    pub fn time(&self) -> Option<Time> {
        self.0.time
    }

    /// Its `agent`, or `?` if it names none.
    pub fn agent(&self) -> String {
        string::decode(self.0.row.agent())
    }

    /// Its `action`.
    pub fn action(&self) -> Option<String> {
        self.0.row.raw_str(Field::Action).map(string::decode)
    }

    /// Its `argv`.
    pub fn argv(&self) -> Option<Vec<String>> {
        Some(self.0.row.argv()?.iter().map(Json::text).collect())
    }

    /// Its `duration_ms`.
    pub fn duration_ms(&self) -> Option<u64> {
        self.0.row.amount(Field::DurationMs)
    }

    /// Its `exit` code. One that does not fit is `None`.
    pub fn exit(&self) -> Option<i64> {
        self.0.row.get(Field::Exit)?.integer()
    }

    /// Its `path`: the file that a write is about.
    pub fn path(&self) -> Option<String> {
        self.0.row.raw_str(Field::Path).map(string::decode)
    }

    /// The SHA-256 of its line in hex, which the next row has as its `prev`.
    pub fn hash(&self) -> String {
        self.0.hash.to_string()
    }

    /// Whether the run failed in any way. `None` if the row is no run.
    pub fn failed(&self) -> Option<bool> {
        self.0.row.run().map(|_| self.0.row.failures().any())
    }

    /// The whole row, as JSON that any parser accepts.
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        self.0.row.json().push_strict(&mut json);
        crate::base::text::owned_text(json)
    }
}

/// What [`fold_rows`] makes of the rows.
///
/// Each thread has its own value, which sees some stretches of the ledger, each in line order. The
/// values are then merged in any order, so the result should not depend on who saw what.
pub trait Fold: Send {
    /// Takes in one row.
    fn visit(&mut self, row: Row);

    /// Takes over what another thread saw.
    fn merge(&mut self, other: Self);
}

struct Filtered<'a, F> {
    filter: &'a RowFilter,
    value: F,
}

impl<F: Fold> Visitor for Filtered<'_, F> {
    fn visit(&mut self, line: &Line) {
        if self.filter.keeps(line) {
            self.value.visit(Row(line));
        }
    }
}

/// Checks a ledger, and in the same parallel pass folds the readable rows that pass `filter`.
///
/// ```
/// use ledgerscan::{Filter, Fold, Ledger, Row};
/// # let folder = tempfile::tempdir()?;
/// # let project = ledgerscan::write_sample(&folder, 500, 1)?;
///
/// struct Slowest(Option<(u64, u64)>);
///
/// impl Fold for Slowest {
///     fn visit(&mut self, row: Row) {
///         self.0 = self.0.max(row.duration_ms().map(|ms| (ms, row.line())));
///     }
///
///     fn merge(&mut self, other: Self) {
///         self.0 = self.0.max(other.0);
///     }
/// }
///
/// let ledger = Ledger::of(&project);
/// let (verdict, slowest) = ledgerscan::fold_rows(&ledger, &Filter::default(), || Slowest(None))?;
/// assert!(verdict.is_consistent() && slowest.0.is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the filter's window ends before it starts, the ledger cannot be read, or there is neither a
/// ledger nor a finding.
pub fn fold_rows<F: Fold>(
    ledger: &Ledger,
    filter: &Filter,
    new: impl Fn() -> F + Sync,
) -> Result<(Verdict, F)> {
    let filter = filter.compile()?;
    let all = Mutex::new(None);
    let new_job = || {
        Folding(Filtered { filter: &filter, value: new() }, |own| {
            merge_into(&all, own.value, F::merge)
        })
    };
    let verdict = Pass::open(ledger)?.stream(new_job, Ok)?;
    Ok((verdict, lock(&all).take().unwrap_or_else(new)))
}
