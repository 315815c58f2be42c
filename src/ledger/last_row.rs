//! Looks at a ledger's last row without reading the others.

use super::Ledger;
use super::chain::{Chain, Position};
use super::pass::{Aggregator, Line, Pass, Visitor};
use super::row::Action;
use crate::error::Result;

#[derive(Default)]
struct HasStart(bool);

impl Visitor for HasStart {
    fn visit(&mut self, line: &Line) {
        self.0 |= line.row.action() == Action::RunStart;
    }
}

impl Aggregator for HasStart {
    fn merge(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Whether the last line is the start of a run. Nothing is verified.
pub(crate) fn ends_with_a_start(ledger: &Ledger) -> Result<bool> {
    let mut pass = Pass::open(ledger)?;
    let mut before_it = Position::default();
    before_it.offset = pass.start_of_last_line()?;
    Ok(pass.fold(&mut Chain::starting_at(before_it), HasStart::default)?.0)
}
