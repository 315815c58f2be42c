//! The figures that a project and the totals both have.

use serde::Serialize;

use crate::report::Conduct;
use crate::report::tally::Tally;

/// What some rows add up to.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Activity {
    pub(crate) runs: u64,
    pub(crate) total_ms: u128,
    /// Runs that failed in any way.
    pub(crate) failed: u64,
    /// Rows whose action ends in `-refused`.
    pub(crate) refused: u64,
    #[serde(flatten)]
    pub(crate) conduct: Conduct,
}

impl Activity {
    pub(super) fn of(tally: &Tally) -> Self {
        let runs = tally.totals();
        Self {
            runs: runs.count,
            total_ms: runs.total_ms,
            failed: runs.failed,
            refused: tally.agents.values().iter().map(|agent| agent.refused()).sum(),
            conduct: tally.conduct(),
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.runs += other.runs;
        self.total_ms += other.total_ms;
        self.failed += other.failed;
        self.refused += other.refused;
        self.conduct.add(other.conduct);
    }
}
