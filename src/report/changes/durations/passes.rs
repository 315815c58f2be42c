//! A subject's sampled passing runs, bucket by bucket, and how to put a change in them into figures.

use std::cmp::Reverse;
use std::ops::Range;

use super::{arguments, shortcuts};
use crate::report::changes::figure::{Difference, MIN_RUNS, Sides};
use crate::report::changes::statistics::{Sorted, median};
use crate::report::changes::timeline::Course;
use crate::report::record::Bucket;

/// The least change of a duration that counts. The time to start a process varies by about this
/// much.
pub(super) const MIN_CHANGE_MS: f64 = 20.0;
/// A change is given by the first of these quantiles that shows it.
const QUANTILES: [f64; 7] = [0.5, 0.75, 0.9, 0.95, 0.25, 0.1, 0.99];
/// An argv with so many passing runs is tested by itself too.
const FREQUENT_RUNS: usize = 20;
/// That holds for at most so many argvs of one group.
const MAX_FREQUENT: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub(super) ms: f64,
    /// The logarithm of `ms`, less what its arguments usually add.
    pub(super) log: f64,
    /// Which of the group's established argvs it had, or 0 for any other.
    pub(super) argv: usize,
}

#[derive(Default)]
pub(crate) struct Passes {
    runs: Vec<Pass>,
    /// Where each bucket's runs end.
    ends: Vec<usize>,
}

/// The added millisecond gives a duration of 0 a logarithm.
pub(super) fn log_of(ms: f64) -> f64 {
    libm::log(ms + 1.0)
}

pub(super) fn ms_of(log: f64) -> f64 {
    libm::expm1(log).max(0.0)
}

impl Passes {
    pub(crate) fn of(buckets: &[Bucket]) -> Self {
        let rows = arguments::rows_of(buckets);
        let (mut passes, mut argvs) = (Self::with_room(rows.len(), buckets.len()), rows.iter());
        for bucket in buckets {
            passes.push_bucket(bucket.sample.iter().zip(&mut argvs).map(|(timing, argv)| {
                let ms = timing.ms() as f64;
                Pass { ms, log: log_of(ms), argv: *argv }
            }));
        }
        if passes.has_several_argvs() {
            let runs = passes.buckets().map(|runs| runs.iter().map(|run| (run.argv, run.log)));
            let excesses = arguments::excesses(runs, passes.argvs());
            passes.runs.iter_mut().for_each(|run| run.log -= excesses[run.argv]);
        }
        passes
    }

    fn with_room(runs: usize, buckets: usize) -> Self {
        Self { runs: Vec::with_capacity(runs), ends: Vec::with_capacity(buckets) }
    }

    pub(super) fn push_bucket(&mut self, runs: impl Iterator<Item = Pass>) {
        self.runs.extend(runs);
        self.ends.push(self.runs.len());
    }

    /// Where these buckets' runs lie among all.
    pub(super) fn span(&self, buckets: Range<usize>) -> Range<usize> {
        let start_of = |bucket: usize| bucket.checked_sub(1).map_or(0, |before| self.ends[before]);
        start_of(buckets.start)..start_of(buckets.end)
    }

    pub(crate) fn len(&self) -> usize {
        self.runs.len()
    }

    pub(super) fn all(&self) -> &[Pass] {
        &self.runs
    }

    pub(super) fn within(&self, buckets: Range<usize>) -> &[Pass] {
        &self.runs[self.span(buckets)]
    }

    pub(super) fn buckets(&self) -> impl Iterator<Item = &[Pass]> {
        (0..self.ends.len()).map(|bucket| self.within(bucket..bucket + 1))
    }

    /// Each run's logarithm, less its bucket's factor.
    pub(super) fn without(&self, factors: &[f64]) -> Vec<f64> {
        let mut logs = Vec::with_capacity(self.runs.len());
        for (runs, factor) in self.buckets().zip(factors) {
            logs.extend(runs.iter().map(|run| run.log - factor));
        }
        logs
    }

    pub(super) fn usual_log(&self) -> f64 {
        median(&mut self.runs.iter().map(|run| run.log).collect::<Vec<_>>())
    }

    fn has_several_argvs(&self) -> bool {
        self.runs.iter().any(|run| run.argv != self.runs[0].argv)
    }

    /// One more than the highest [`Pass::argv`].
    fn argvs(&self) -> usize {
        self.runs.iter().map(|run| run.argv + 1).max().unwrap_or(0)
    }

    fn count_by_argv(&self, buckets: Range<usize>) -> Vec<usize> {
        let mut counts = vec![0; self.argvs()];
        self.within(buckets).iter().for_each(|run| counts[run.argv] += 1);
        counts
    }

    /// How many runs on each side have an argv that the other side has too.
    pub(crate) fn comparable(&self, sides: &Sides) -> [usize; 2] {
        let [before, after] = sides.both().map(|side| self.count_by_argv(side));
        let shared = before.iter().zip(&after).filter(|(one, other)| **one > 0 && **other > 0);
        shared.fold([0, 0], |[before, after], (one, other)| [before + one, after + other])
    }

    pub(super) fn frequent_argvs(&self) -> Vec<usize> {
        if !self.has_several_argvs() {
            return Vec::new();
        }
        let counts = self.count_by_argv(0..self.ends.len());
        let mut argvs: Vec<_> =
            (0..counts.len()).filter(|at| counts[*at] >= FREQUENT_RUNS).collect();
        argvs.sort_by_key(|argv| Reverse(counts[*argv]));
        argvs.truncate(MAX_FREQUENT);
        argvs
    }

    pub(super) fn of_argv(&self, argv: usize) -> Self {
        let mut own = Self::with_room(0, self.ends.len());
        for runs in self.buckets() {
            own.push_bucket(runs.iter().copied().filter(|run| run.argv == argv));
        }
        own
    }

    /// The runs that did the usual work, and not those that a cache or an early exit cut short.
    pub(crate) fn without_shortcuts(&self) -> Self {
        let logs: Vec<_> = self.runs.iter().map(|run| run.log).collect();
        let is_shortcut = shortcuts::among(&logs);
        let mut kept = Self::with_room(self.runs.len(), self.ends.len());
        for bucket in 0..self.ends.len() {
            let usual = self.span(bucket..bucket + 1).filter(|index| !is_shortcut[*index]);
            kept.push_bucket(usual.map(|index| self.runs[index]));
        }
        kept
    }

    pub(super) fn has_enough_on(&self, sides: &Sides) -> bool {
        sides.both().into_iter().all(|side| self.span(side).len() >= MIN_RUNS)
    }

    /// A change in these runs as the quantile that shows it, with its cost. It is not tested yet.
    /// `None` if no quantile has moved by `least`, which is a logarithm, and negative for a fall.
    ///
    /// The durations are given as they were recorded. Only where a change of arguments hides the
    /// change in those, they are given as if every run had the usual arguments.
    pub(super) fn describe(
        &self,
        course: &Course,
        sides: &Sides,
        least: f64,
    ) -> Option<Difference> {
        let [recorded, adjusted] = self.recorded_and_adjusted(sides);
        let moved = |[earlier, later]: &[Sorted; 2], fraction: f64| {
            let (before, after) = (earlier.quantile(fraction), later.quantile(fraction));
            let has_moved = (log_of(after) - log_of(before)) * least.signum() >= least.abs();
            (has_moved && (after - before).abs() >= MIN_CHANGE_MS).then_some((before, after))
        };
        let fraction = QUANTILES.into_iter().find(|at| moved(&adjusted, *at).is_some())?;
        let (before, after) = moved(&recorded, fraction).or(moved(&adjusted, fraction))?;
        Some(Difference {
            before: before.round(),
            after: after.round(),
            quantile: Some(fraction),
            is_worse: after > before,
            p_value: 1.0,
            cost_ms: cost_ms(course, sides, &recorded[1], &adjusted),
        })
    }

    /// What the later runs gained or lost, if their median has moved by `least`, as in [`Self::describe`].
    pub(crate) fn cost_if_moved(&self, course: &Course, sides: &Sides, least: f64) -> Option<f64> {
        if sides.both().into_iter().any(|side| self.span(side).is_empty()) {
            return None;
        }
        let [recorded, adjusted] = self.recorded_and_adjusted(sides);
        let [before, after] = adjusted.each_ref().map(|side| log_of(side.quantile(0.5)));
        ((after - before) / least >= 1.0).then(|| cost_ms(course, sides, &recorded[1], &adjusted))
    }

    /// Each side's durations, and the same as if every run had the usual arguments.
    fn recorded_and_adjusted(&self, sides: &Sides) -> [[Sorted; 2]; 2] {
        let spellings: [fn(&Pass) -> f64; 2] = [|run| run.ms, |run| ms_of(run.log)];
        spellings.map(|ms| sides.both().map(|side| self.within(side).iter().map(ms).collect()))
    }

    /// A quantile of one bucket's runs, for a chart.
    pub(crate) fn quantile_in(&self, bucket: usize, fraction: f64) -> Option<f64> {
        let logs: Sorted = self.within(bucket..bucket + 1).iter().map(|run| run.log).collect();
        (!logs.values().is_empty()).then(|| ms_of(logs.quantile(fraction)))
    }
}

/// What the `later` runs took beyond the earlier ones' pace, with those that the sample stands for.
fn cost_ms(course: &Course, sides: &Sides, later: &Sorted, adjusted: &[Sorted; 2]) -> f64 {
    let growth = usual_ms(&adjusted[1]) / usual_ms(&adjusted[0]);
    let all_sampled = course.sum(sides.after.clone(), |bucket| bucket.sample.len() as u64);
    let all_passes = course.sum(sides.after.clone(), |bucket| bucket.timed_passes);
    let passes = later.values().len() as f64 * all_passes / all_sampled.max(1.0);
    passes * usual_ms(later) * (1.0 - 1.0 / growth)
}

/// The mean duration and a millisecond, with the slowest fiftieth capped so that no one run decides
/// it.
fn usual_ms(durations: &Sorted) -> f64 {
    let (cap, values) = (durations.quantile(0.98), durations.values());
    1.0 + values.iter().map(|ms| ms.min(cap)).sum::<f64>() / values.len() as f64
}
