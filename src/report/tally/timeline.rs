//! What an agent did on each day.

use serde::{Deserialize, Serialize};

use super::Merge;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct DayTally {
    pub(crate) runs: u64,
    pub(crate) total_ms: u128,
    pub(crate) failed: u64,
    pub(crate) refused: u64,
}

impl Merge for DayTally {
    fn merge(&mut self, other: Self) {
        self.runs += other.runs;
        self.total_ms += other.total_ms;
        self.failed += other.failed;
        self.refused += other.refused;
    }
}
