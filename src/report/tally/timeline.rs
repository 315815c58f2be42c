//! What an agent did on each day.

use serde::{Deserialize, Serialize};

use super::Merge;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct DayTally {
    pub(crate) runs: u64,
    pub(crate) total_ms: u128,
    pub(crate) failed: u64,
    pub(crate) writes: u64,
    pub(crate) refused: u64,
}

impl DayTally {
    /// All that the agent asked for.
    pub(crate) fn requests(&self) -> u64 {
        self.runs + self.writes + self.refused
    }
}

impl Merge for DayTally {
    fn merge(&mut self, other: Self) {
        self.runs += other.runs;
        self.total_ms += other.total_ms;
        self.failed += other.failed;
        self.writes += other.writes;
        self.refused += other.refused;
    }
}
