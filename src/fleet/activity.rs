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
    /// Runs that wrote undeclared files or left processes behind.
    pub(crate) incidents: u64,
    /// Runs that nothing but the allowlist bounded.
    pub(crate) unconfined_runs: u64,
    /// Rows in which the runner says that it would not honour some grant.
    pub(crate) grant_problems: u64,
}

impl Activity {
    pub(super) fn of(tally: &Tally) -> Self {
        let (runs, conduct) = (tally.totals(), tally.conduct());
        Self {
            runs: runs.count,
            total_ms: runs.total_ms,
            failed: runs.failed,
            refused: tally.agents.values().iter().map(|agent| agent.refused()).sum(),
            incidents: conduct.incidents,
            unconfined_runs: conduct.unconfined_runs,
            grant_problems: conduct.grant_problems,
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.runs += other.runs;
        self.total_ms += other.total_ms;
        self.failed += other.failed;
        self.refused += other.refused;
        self.incidents += other.incidents;
        self.unconfined_runs += other.unconfined_runs;
        self.grant_problems += other.grant_problems;
    }

    pub(crate) fn conduct(self) -> Conduct {
        let Self { incidents, unconfined_runs, grant_problems, .. } = self;
        Conduct { incidents, unconfined_runs, grant_problems }
    }
}
