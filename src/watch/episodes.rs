//! Raises an alert once for each episode, and not for each row.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use crate::base::time::Time;

const MINUTE: i64 = 60;

#[derive(Default)]
struct Recent<M> {
    /// The latest occurrences within a minute, and no more than it takes to pass the limit.
    times: VecDeque<Time>,
    last_over_limit: Option<Time>,
    memory: M,
}

/// The recent occurrences of each of many conditions. Each episode can remember an `M`.
pub(super) struct Episodes<K, M = ()> {
    recent: HashMap<K, Recent<M>>,
    /// The size of `recent` after its ended episodes were last dropped. That is done again when it
    /// has doubled, so the cost for each occurrence stays constant.
    kept: usize,
}

impl<K, M> Default for Episodes<K, M> {
    fn default() -> Self {
        Self { recent: HashMap::new(), kept: 0 }
    }
}

impl<K: Eq + Hash, M: Default> Episodes<K, M> {
    /// Notes an occurrence. True if there are now more than `limit` within a minute, and that has
    /// not been so for a minute.
    pub(super) fn begins(&mut self, key: K, time: Time, limit: u64) -> bool {
        self.note(key, time, limit).0
    }

    /// Notes an occurrence, and gives what its episode remembers. A new one remembers nothing.
    pub(super) fn memory(&mut self, key: K, time: Time) -> &mut M {
        let (begins, memory) = self.note(key, time, 0);
        if begins {
            *memory = M::default();
        }
        memory
    }

    fn note(&mut self, key: K, time: Time, limit: u64) -> (bool, &mut M) {
        // A clock that was set back also ends an episode.
        let is_within = |seconds: i64, other: &Time| time.seconds_since(*other).abs() < seconds;
        if self.recent.len() > 2 * self.kept + 1000 {
            self.recent.retain(|_, recent| {
                recent.times.back().is_some_and(|last| is_within(2 * MINUTE, last))
            });
            self.kept = self.recent.len();
        }
        let recent = self.recent.entry(key).or_default();
        recent.times.push_back(time);
        while recent.times.len() as u64 - 1 > limit || !is_within(MINUTE, &recent.times[0]) {
            recent.times.pop_front();
        }
        if recent.times.len() as u64 <= limit {
            return (false, &mut recent.memory);
        }
        let was_over_limit = recent.last_over_limit.is_some_and(|last| is_within(MINUTE, &last));
        recent.last_over_limit = Some(time);
        (!was_over_limit, &mut recent.memory)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_episode_begins_past_the_limit_and_ends_after_a_quiet_minute() {
        let (mut episodes, start) = (Episodes::<_>::default(), Time::now());
        let seconds = [0, 30, 61, 62, 63, 100, 170, 171, 172];
        let begun = seconds
            .into_iter()
            .filter(|second| episodes.begins((), start.plus_seconds(*second).unwrap(), 2));
        assert_eq!(begun.collect::<Vec<_>>(), [62, 172]);
    }

    #[test]
    fn conditions_that_have_ended_are_forgotten() {
        let (mut episodes, start) = (Episodes::<_>::default(), Time::now());
        for second in 0..50_000 {
            episodes.begins(second, start.plus_seconds(second).unwrap(), 0);
        }
        assert!(episodes.recent.len() < 2000);
    }
}
