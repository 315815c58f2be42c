//! How long a bucket of time is: a day, or less in a short ledger.

use serde::{Deserialize, Serialize};

use crate::base::time::Time;

/// The widths in seconds. Each divides the next, so buckets can be joined into wider ones.
const SECONDS: [i64; 7] = [15, 60, 300, 900, 3600, 4 * 3600, 86_400];
/// With rows on this many days, a bucket is a day.
const MIN_DAYS: usize = 6;
/// With fewer days, it has the greatest width that gives this many buckets with rows.
const MIN_BUCKETS: usize = 16;
/// No width is more than six times the one before. So with more buckets than this, the next width
/// still gives [`MIN_BUCKETS`].
const MAX_FINE_BUCKETS: usize = 6 * MIN_BUCKETS;

/// An index into [`SECONDS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Width(usize);

/// When a bucket starts, in seconds since 1970. Rows without a time share the bucket `None`.
pub(crate) type BucketStart = Option<i64>;

impl Width {
    pub(crate) const DAY: Self = Self(SECONDS.len() - 1);

    pub(crate) fn seconds(self) -> i64 {
        SECONDS[self.0]
    }

    pub(crate) fn start_of(self, time: Option<Time>) -> BucketStart {
        time.map(|time| self.round_down(time.unix_microseconds().div_euclid(1_000_000)))
    }

    fn round_down(self, seconds: i64) -> i64 {
        // Nearly every ledger goes by days, and dividing by a constant is many times faster.
        let excess = match self {
            Self::DAY => seconds.rem_euclid(SECONDS[Self::DAY.0]),
            _ => seconds.rem_euclid(SECONDS[self.0]),
        };
        seconds - excess
    }

    /// The starts of the buckets that these times fall in, in ascending order.
    fn filled_by(self, seconds: impl Iterator<Item = i64>) -> Vec<i64> {
        let mut starts: Vec<_> = seconds.map(|second| self.round_down(second)).collect();
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    /// The width for the rows of all these agents. Each list of agents is one side of a comparison,
    /// and two sides never share a bucket.
    pub(crate) fn for_sides(sides: &[Vec<&Resolution>]) -> Self {
        let filled = |width: Self| {
            let on_side = |agents: &Vec<&Resolution>| {
                width.filled_by(agents.iter().flat_map(|agent| agent.starts.iter().copied())).len()
            };
            sides.iter().map(on_side).sum::<usize>()
        };
        if filled(Self::DAY) >= MIN_DAYS {
            return Self::DAY;
        }
        let finest = sides.iter().flatten().map(|agent| agent.width).max().unwrap_or_default();
        let mut widest_first = (finest.0..Self::DAY.0).rev().map(Self);
        widest_first.find(|width| filled(*width) >= MIN_BUCKETS).unwrap_or(finest)
    }
}

/// The width at which one agent's rows are recorded. It starts at the finest, and grows as soon as
/// it is certain that [`Width::for_sides`] will choose a greater one.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Resolution {
    width: Width,
    /// The buckets that have rows, in ascending order. It is empty once a bucket is a day.
    starts: Vec<i64>,
}

impl Resolution {
    pub(super) fn width(&self) -> Width {
        self.width
    }

    /// Notes a row's time, and returns its bucket.
    #[inline]
    pub(super) fn place(&mut self, time: Option<Time>) -> BucketStart {
        let start = self.width.start_of(time)?;
        if self.width == Width::DAY {
            return Some(start);
        }
        if let Err(index) = self.starts.binary_search(&start) {
            self.starts.insert(index, start);
            self.widen();
        }
        Some(self.width.round_down(start))
    }

    fn widen(&mut self) {
        if Width::DAY.filled_by(self.starts.iter().copied()).len() >= MIN_DAYS {
            *self = Self { width: Width::DAY, starts: Vec::new() };
        }
        while self.starts.len() > MAX_FINE_BUCKETS {
            self.width.0 += 1;
            self.starts = self.width.filled_by(self.starts.iter().copied());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn width_for(step_seconds: i64, rows: i64, agents: usize) -> i64 {
        let first: Time = "2026-10-01".parse().unwrap();
        let mut resolutions: Vec<_> = (0..agents).map(|_| Resolution::default()).collect();
        for row in 0..rows {
            resolutions[row as usize % agents].place(first.plus_seconds(row * step_seconds));
        }
        SECONDS[Width::for_sides(&[resolutions.iter().collect()]).0]
    }

    #[test]
    fn the_width_follows_the_ledger_however_many_agents_share_it() {
        for agents in [1, 2, 50] {
            assert_eq!(width_for(1, 100, agents), 15);
            assert_eq!(width_for(36, 600, agents), 900);
            assert_eq!(width_for(60, 24 * 60, agents), 3600);
            assert_eq!(width_for(600, 5 * 144, agents), 4 * 3600);
            assert_eq!(width_for(600, 5 * 144 + 1, agents), 86_400);
            assert_eq!(width_for(86_400, 6, agents), 86_400);
        }
    }
}
