//! A command's or a gate's runs by day, for finding changes. Only jobs that need it keep it.

use serde::{Deserialize, Serialize};

use super::distribution::Distribution;
use super::{ByDay, Merge};
use crate::ledger::pass::Line;

/// Durations are rounded to this many binary digits, which is within 1.6%. A day then takes the
/// same memory however many runs it has.
const SIGNIFICANT_BITS: u32 = 6;

/// Some runs of one command or gate.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Runs {
    pub(crate) count: u64,
    pub(crate) failed: u64,
    /// The time of the failed ones.
    pub(crate) failed_ms: u128,
    pub(crate) durations: Distribution,
}

pub(crate) type History = ByDay<Runs>;

impl Runs {
    #[inline]
    pub(super) fn add(&mut self, duration_ms: Option<u64>, failed: bool) {
        self.count += 1;
        if failed {
            self.failed += 1;
            self.failed_ms += u128::from(duration_ms.unwrap_or(0));
        }
        if let Some(duration_ms) = duration_ms {
            self.durations.add(duration_ms);
        }
    }
}

impl Merge for Runs {
    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.failed += other.failed;
        self.failed_ms += other.failed_ms;
        self.durations.merge(other.durations);
    }
}

impl History {
    #[inline(never)]
    pub(super) fn add(&mut self, line: &Line, duration_ms: Option<u64>, failed: bool) {
        let Some(time) = line.time else { return };
        if let Some(last) = self.days_mut().last_mut().filter(|last| last.day < time.day()) {
            last.value.durations.compact();
        }
        self.at(line.number, time).add(duration_ms.map(rounded), failed);
    }

    /// Packs each day's durations into as little as they can take.
    pub(super) fn compact(&mut self) {
        for day in self.days_mut() {
            day.value.durations.compact();
        }
    }
}

fn rounded(value: u64) -> u64 {
    let dropped = (u64::BITS - value.leading_zeros()).saturating_sub(SIGNIFICANT_BITS);
    let half = (1 << dropped) >> 1;
    ((value + half) >> dropped) << dropped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_small_values_and_stays_close_to_large_ones() {
        assert!((0..64).all(|value| rounded(value) == value));
        for value in (64..100_000).chain([1 << 53]) {
            assert!(rounded(value).abs_diff(value) * 64 <= value, "{value}");
        }
    }
}
