//! Raises an alert once for each episode, and not for each row.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, Hash, RandomState};

use crate::base::time::Time;

const MINUTE: i64 = 60;

#[derive(Default)]
struct Recent {
    /// The latest occurrences within a minute, and no more than it takes to pass the limit.
    times: VecDeque<Time>,
    last_over_limit: Option<Time>,
}

/// The recent occurrences of each of many conditions.
#[derive(Default)]
pub(super) struct Episodes {
    /// It has a random key, so nobody can make a condition that passes for another.
    hasher: RandomState,
    recent: HashMap<u64, Recent>,
    /// The size of `recent` after its ended episodes were last dropped. That is done again when it
    /// has doubled, so the cost for each occurrence stays constant.
    kept: usize,
}

impl Episodes {
    /// Notes an occurrence. True if there are now more than `limit` within a minute, and that has
    /// not been so for a minute.
    pub(super) fn begins(&mut self, condition: impl Hash, time: Time, limit: u64) -> bool {
        // A clock that was set back also ends an episode.
        let is_within = |seconds: i64, other: &Time| time.seconds_since(*other).abs() < seconds;
        if self.recent.len() > 2 * self.kept + 1000 {
            self.recent.retain(|_, recent| {
                recent.times.back().is_some_and(|last| is_within(2 * MINUTE, last))
            });
            self.kept = self.recent.len();
        }
        let recent = self.recent.entry(self.hasher.hash_one(condition)).or_default();
        recent.times.push_back(time);
        while recent.times.len() as u64 - 1 > limit || !is_within(MINUTE, &recent.times[0]) {
            recent.times.pop_front();
        }
        recent.times.len() as u64 > limit
            && !recent.last_over_limit.replace(time).is_some_and(|last| is_within(MINUTE, &last))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_episode_begins_past_the_limit_and_ends_after_a_quiet_minute() {
        let (mut episodes, start) = (Episodes::default(), Time::now());
        let seconds = [0, 30, 61, 62, 63, 100, 170, 171, 172];
        let begun = seconds
            .into_iter()
            .filter(|second| episodes.begins((), start.plus_seconds(*second).unwrap(), 2));
        assert_eq!(begun.collect::<Vec<_>>(), [62, 172]);
    }

    #[test]
    fn conditions_that_have_ended_are_forgotten() {
        let (mut episodes, start) = (Episodes::default(), Time::now());
        for second in 0..50_000 {
            episodes.begins(second, start.plus_seconds(second).unwrap(), 0);
        }
        assert!(episodes.recent.len() < 2000);
    }
}
