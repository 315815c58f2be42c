//! Changes in how often a command or gate fails, or an agent is refused.
//!
//! An agent that edits and tests fails eight times running, and that is one event and not eight. So
//! no test here takes it for granted that runs are independent. A subject gets worse in one of three
//! ways: it stops passing altogether, more streaks begin, or it fails more than its streaks explain.

use std::ops::Range;

use super::days::{Contrast, Point};
use super::figure::{
    Difference, Figure, LASTING, MIN_RUNS, Shift, Sides, add_or_sharpen, add_uncovered,
};
use super::rates::{
    MIN_BRIEF_FRACTION_CHANGE, MIN_FRACTION_CHANGE, Rates, large_difference, thinned_test,
};
use super::search::further_steps;
use super::statistics::{RankTest, Rate, Sorted, fisher_exact};
use super::timeline::Course;
use crate::report::record::Bucket;

/// So many runs without a pass over two days or more mean that a subject is broken.
const BROKEN_OVER_DAYS: u64 = 8;
/// So many do if they fill a bucket.
const BROKEN_IN_A_BUCKET: u64 = 15;
/// So many in a row always do.
const BROKEN_IN_A_ROW: u64 = 30;

pub(super) fn rate_of(bucket: &Bucket) -> Rate {
    Rate { hits: bucket.failed, of: bucket.runs }
}

/// `share` is the figure's part of all tests.
pub(super) fn shifts(course: &Course, share: f64) -> Vec<Shift> {
    let failures = Failures { course, rates: course.buckets.iter().map(rate_of).collect() };
    if !failures.rates.can_vary() {
        return Vec::new();
    }
    let start_rate = |bucket: &Bucket| Rate { hits: bucket.streaks, of: bucket.fresh_runs };
    let streaks =
        Streaks { failures: &failures, starts: course.buckets.iter().map(start_rate).collect() };

    let mut shifts = failures.breakages(share);
    if streaks.starts.can_vary() {
        let further = further_steps(&streaks, course, share, &shifts);
        add_uncovered(&mut shifts, further);
    }
    let further = further_steps(&failures, course, share, &shifts);
    add_or_sharpen(&mut shifts, further);
    shifts
}

/// The fraction of runs that fail.
struct Failures<'a> {
    course: &'a Course<'a>,
    rates: Rates,
}

impl Figure for Failures<'_> {
    fn points(&self) -> &[Point] {
        &self.rates.points
    }

    /// If streaks have grown longer, the runs are few as evidence. The buckets can then still show it,
    /// each as one observation.
    fn judge(&self, sides: &Sides, level: f64) -> Option<Difference> {
        let test = |days: Contrast| {
            let [before, after] = sides.both().map(|side| self.rates.total(side));
            let [early, late] = sides.both().map(|side| self.effect_of_streaks(side));
            let of_runs = thinned_test(before, after, days.design_effect.max(early).max(late));
            let [before, after] = sides.both().map(|side| {
                self.rates.points[side].iter().map(|point| point.mean).collect::<Sorted>()
            });
            of_runs.min(RankTest::new(&before, &after).p_value())
        };
        let difference = self.rates.judge_with(self.course, sides, level, test)?;
        Some(self.with_cost(difference, sides))
    }
}

impl Failures<'_> {
    /// How many times more the count of failures in these buckets varies than if the runs were
    /// independent. That is (1 + r) / (1 - r) for a Markov chain, where r is how much likelier a run
    /// fails after a failure than after a pass.
    fn effect_of_streaks(&self, buckets: Range<usize>) -> f64 {
        let sum = |count: fn(&Bucket) -> u64| self.course.sum(buckets.clone(), count);
        let after_failure = sum(|bucket| bucket.failed - bucket.streaks)
            / (sum(|bucket| bucket.runs - bucket.fresh_runs) + 1.0);
        let after_pass = sum(|bucket| bucket.streaks) / sum(|bucket| bucket.fresh_runs).max(1.0);
        let r = (after_failure - after_pass).max(0.0);
        (1.0 + r) / (1.0 - r)
    }

    /// The cost is the time of the further failed runs.
    fn with_cost(&self, difference: Difference, sides: &Sides) -> Difference {
        let failing = if difference.is_worse { &sides.after } else { &sides.before };
        let ms_each = self.course.sum(failing.clone(), |bucket| bucket.failed_ms)
            / self.course.sum(failing.clone(), |bucket| bucket.failed).max(1.0);
        let runs = self.rates.total(sides.after.clone()).of as f64;
        Difference {
            cost_ms: (difference.after - difference.before) * runs * ms_each,
            ..difference
        }
    }

    /// The stretches of `range` in which the subject was broken.
    fn broken_stretches(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let has_no_pass = |bucket: &Bucket| bucket.failed == bucket.runs;
        let has_long_streak = |bucket: &Bucket| bucket.longest_streak >= BROKEN_IN_A_ROW;
        let is_failing = |bucket: &Bucket| has_no_pass(bucket) || has_long_streak(bucket);
        let (mut stretches, mut start) = (Vec::new(), range.start);
        for alike in self.course.buckets[range].chunk_by(|a, b| is_failing(a) == is_failing(b)) {
            let stretch = start..start + alike.len();
            start = stretch.end;
            let spans_days = self.course.timeline.is_by_day() && alike.len() >= 2;
            let least = if spans_days { BROKEN_OVER_DAYS } else { BROKEN_IN_A_BUCKET };
            let is_long = self.rates.total(stretch.clone()).of >= least;
            if is_failing(&alike[0]) && (is_long || alike.iter().any(has_long_streak)) {
                stretches.push(stretch);
            }
        }
        stretches
    }

    /// Whether the subject is still broken at the end of `range`, of which `stretch` is a part.
    fn lasts_to_the_end(&self, stretch: &Range<usize>, range: &Range<usize>) -> bool {
        let last = &self.course.buckets[stretch.end - 1];
        stretch.end == range.end && last.last_streak >= last.runs.min(BROKEN_IN_A_ROW)
    }

    /// A change for each time that the subject broke, and for each lasting breakage that was mended.
    ///
    /// The rule itself allows for streaks. Fisher's test only keeps it from naming a subject that
    /// nearly always fails.
    fn breakages(&self, share: f64) -> Vec<Shift> {
        let shift = |sides: Sides, before: Rate| {
            let after = self.rates.total(sides.after.clone());
            let p_value = fisher_exact(before, after) / share;
            let difference =
                large_difference(before, after, MIN_BRIEF_FRACTION_CHANGE).filter(|_| {
                    before.of.min(after.of) >= MIN_RUNS as u64
                        && p_value <= self.course.timeline.sensitivity.alpha
                })?;
            let difference = self.with_cost(Difference { p_value, ..difference }, &sides);
            Some(Shift::step(sides, difference))
        };
        let between = |before: Range<usize>, after: Range<usize>| {
            shift(Sides { before: before.clone(), after }, self.rates.total(before))
        };
        if let Some(sides) = self.course.sides() {
            let broken_at_end = sides.both().map(|side| {
                let last = self.broken_stretches(side.clone()).pop();
                last.filter(|stretch| self.lasts_to_the_end(stretch, &side))
            });
            return Vec::from_iter(match broken_at_end {
                [None, Some(broken)] => between(sides.before, broken),
                [Some(broken), None] => between(broken, sides.after),
                _ => None,
            });
        }

        let all = 0..self.course.buckets.len();
        let stretches = self.broken_stretches(all.clone());
        let (mut shifts, mut working, mut working_since) = (Vec::new(), Rate::default(), 0);
        for (index, broken) in stretches.iter().enumerate() {
            // Each breakage is set beside all the earlier time in which the subject worked.
            working += self.rates.total(working_since..broken.start);
            let sides = Sides { before: working_since..broken.start, after: broken.clone() };
            let is_undone = !self.lasts_to_the_end(broken, &all);
            shifts.extend(shift(sides, working).map(|shift| Shift { is_undone, ..shift }));
            working_since = broken.end;
            if broken.len() >= LASTING {
                let next = stretches.get(index + 1).map_or(all.end, |next| next.start);
                shifts.extend(between(broken.clone(), broken.end..next));
            }
        }
        shifts
    }
}

/// How often a streak begins: the failures among the runs that do not follow a failure.
struct Streaks<'a> {
    failures: &'a Failures<'a>,
    starts: Rates,
}

impl Figure for Streaks<'_> {
    fn points(&self) -> &[Point] {
        &self.starts.points
    }

    /// The change is given as that of all failures, which must have moved the same way.
    fn judge(&self, sides: &Sides, level: f64) -> Option<Difference> {
        let of_starts = self.starts.judge(self.failures.course, sides, level)?;
        let [before, after] = sides.both().map(|side| self.failures.rates.total(side).fraction());
        let moved = if of_starts.is_worse { after - before } else { before - after };
        let difference = Difference { before, after, ..of_starts };
        (moved >= MIN_FRACTION_CHANGE).then(|| self.failures.with_cost(difference, sides))
    }
}
