//! Whether a subject's passing runs, as a whole, take longer or shorter.

use std::ops::Range;

use super::passes::{MIN_CHANGE_MS, Passes, ms_of};
use crate::report::changes::days::{Point, contrast};
use crate::report::changes::figure::{Difference, Figure, Sides};
use crate::report::changes::statistics::{RankTest, Sorted, shift, weighted_mean};
use crate::report::changes::timeline::Course;

/// A subject may not run on the others' machine. If taking out the team's factor makes it this much
/// less steady from day to day, it is tested as it was recorded.
const MAX_UNSTEADINESS: f64 = 1.2;
/// Another machine does not slow every command alike. So where the team moved, a subject's own
/// change must be at least this part of the team's.
const MIN_OWN_PART: f64 = 0.5;

/// Of the many stretches that the search tries, one will have wandered by this many standard
/// deviations. A short one goes further, by the second number over the root of its length.
const WANDER_SIGMAS: f64 = 1.5;
const WANDER_SIGMAS_IF_SHORT: f64 = 4.0;
/// The one stretch of a comparison goes about this part of that way.
const WANDER_IF_NOT_SEARCHED: f64 = 0.7;
/// A steady command is not held to the wander of unsteady ones. Its own is at most this multiple of
/// its mean step from day to day.
const MAX_WANDER_IN_STEPS: f64 = 1.5;

/// What the other commands say of the time in which a subject ran.
pub(crate) struct Pace {
    /// How much slower than usual they were in each of its buckets, as a logarithm.
    pub(super) factors: Vec<f64>,
    /// How far a usual one wanders besides, as a standard deviation.
    pub(super) wander: f64,
}

pub(super) struct Whole<'a> {
    course: &'a Course<'a>,
    passes: &'a Passes,
    factors: &'a [f64],
    /// How far it may wander, going by the other commands.
    wander: f64,
    /// Whether `values` are without the team's factors.
    is_adjusted: bool,
    /// The logarithm that is tested, for each run.
    values: Vec<f64>,
    /// The days' mean ranks, which a cache's fast runs and a few very slow ones hardly disturb.
    ranks: Vec<Point>,
    /// The days' mean logarithms, which unlike ranks tell a tenfold slowdown from a slight one.
    logs: Vec<Point>,
    /// Whether the lower limit for a lasting change applies.
    may_be_small: bool,
}

impl<'a> Whole<'a> {
    pub(super) fn new(course: &'a Course, passes: &'a Passes, pace: &'a Pace) -> Self {
        let factors = &pace.factors;
        let points = |values: &[f64]| -> Vec<Point> {
            let of_bucket = |at| Point::of(values[passes.span(at..at + 1)].iter().copied());
            (0..factors.len()).map(of_bucket).collect()
        };
        let recorded: Vec<_> = passes.all().iter().map(|run| run.log).collect();
        let adjusted = passes.without(factors);
        let (recorded_logs, adjusted_logs) = (points(&recorded), points(&adjusted));
        let is_adjusted =
            unsteadiness(&adjusted_logs) <= MAX_UNSTEADINESS * unsteadiness(&recorded_logs);
        let (values, logs) =
            if is_adjusted { (adjusted, adjusted_logs) } else { (recorded, recorded_logs) };
        let ranks = points(&relative_ranks(&values));
        let wander = pace.wander.min(MAX_WANDER_IN_STEPS * unsteadiness(&logs));
        Self {
            course,
            passes,
            factors,
            wander,
            is_adjusted,
            values,
            ranks,
            logs,
            may_be_small: true,
        }
    }

    /// For one of many parts of a subject. Some of those will always drift, so none counts unless
    /// it changes by the larger limit.
    pub(super) fn into_part(self) -> Self {
        Self { may_be_small: false, ..self }
    }

    /// The least change between these sides, as a logarithm.
    fn least(&self, sides: &Sides) -> f64 {
        let is_lasting = self.course.is_lasting(sides.fewest_filled(&self.logs));
        self.course.timeline.sensitivity.least_log_ratio(is_lasting && self.may_be_small)
    }

    /// How far apart these sides could be from wander alone, as a logarithm.
    ///
    /// A subject's own days cannot tell a step from a long excursion. Whether the other commands
    /// make such excursions can.
    pub(super) fn reach_of_wander(&self, sides: &Sides) -> f64 {
        let sigmas = WANDER_SIGMAS
            + WANDER_SIGMAS_IF_SHORT / (sides.fewest_filled(&self.logs) as f64).sqrt();
        let part = if self.course.split.is_some() { WANDER_IF_NOT_SEARCHED } else { 1.0 };
        self.wander * sigmas * part
    }

    /// How slow the team was during the subject's runs in these buckets.
    fn team_factor(&self, buckets: Range<usize>) -> f64 {
        weighted_mean(buckets.map(|at| (self.factors[at], self.logs[at].count)))
    }

    /// The difference, and by how much the runs moved, as a logarithm.
    pub(super) fn judge_size(&self, sides: &Sides, level: f64) -> Option<(Difference, f64)> {
        if !self.passes.has_enough_on(sides) {
            return None;
        }
        let of_days = [&self.ranks, &self.logs]
            .into_iter()
            .filter_map(|points| {
                contrast(&points[sides.before.clone()], &points[sides.after.clone()])
            })
            .min_by(|left, right| left.p_value.total_cmp(&right.p_value))
            .filter(|days| days.p_value <= level)?;
        let [before, after]: [Sorted; 2] =
            sides.both().map(|side| self.values[self.passes.span(side)].iter().copied().collect());

        // These three are positive in the direction of the change.
        let sign = if of_days.is_rise { 1.0 } else { -1.0 };
        let tested = sign * shift(&before, &after);
        let of_team =
            sign * (self.team_factor(sides.after.clone()) - self.team_factor(sides.before.clone()));
        let (own, recorded) =
            if self.is_adjusted { (tested, tested + of_team) } else { (tested - of_team, tested) };
        let (least, usual) = (self.least(sides), before.quantile(0.5));
        let is_large = tested >= least.max(self.reach_of_wander(sides))
            && recorded >= least / 2.0
            && own >= f64::max(least / 2.0, MIN_OWN_PART * of_team)
            && (ms_of(usual + sign * tested) - ms_of(usual)).abs() >= MIN_CHANGE_MS;
        if !is_large {
            return None;
        }
        let p_value = of_days.p_value.max(RankTest::new(&before, &after).p_value());
        if p_value > level {
            return None;
        }
        let difference = self.passes.describe(self.course, sides, sign * least)?;
        Some((Difference { p_value, ..difference }, sign * tested))
    }
}

impl Figure for Whole<'_> {
    fn points(&self) -> &[Point] {
        &self.ranks
    }

    fn unbounded_points(&self) -> Option<&[Point]> {
        Some(&self.logs)
    }

    fn judge(&self, sides: &Sides, level: f64) -> Option<Difference> {
        self.judge_size(sides, level).map(|(difference, _)| difference)
    }
}

/// The mean distance from one day to the next. A day with more runs has more say, up to a point.
fn unsteadiness(points: &[Point]) -> f64 {
    const FULL_SAY: f64 = 8.0;
    let days: Vec<_> = points.iter().filter(|point| point.is_filled()).collect();
    weighted_mean(days.windows(2).map(|pair| {
        ((pair[1].mean - pair[0].mean).abs(), pair[0].count.min(pair[1].count).min(FULL_SAY))
    }))
}

/// Each logarithm's rank, from 0 to 1. Those within about 1% share the middle of their ranks, so they
/// can be counted instead of sorted.
fn relative_ranks(logs: &[f64]) -> Vec<f64> {
    const CLASSES_IN_A_UNIT: f64 = 128.0;
    let least = logs.iter().copied().fold(f64::MAX, f64::min);
    let class_of = |log: &f64| ((log - least) * CLASSES_IN_A_UNIT) as usize;
    let mut ranks = vec![0.0; logs.iter().map(class_of).max().unwrap_or(0) + 1];
    logs.iter().for_each(|log| ranks[class_of(log)] += 1.0);
    let (mut lower, each) = (0.0, 1.0 / logs.len() as f64);
    for rank in &mut ranks {
        let count = std::mem::replace(rank, (lower + *rank / 2.0) * each);
        lower += count;
    }
    logs.iter().map(|log| ranks[class_of(log)]).collect()
}
