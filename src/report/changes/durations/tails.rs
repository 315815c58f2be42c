//! Whether a good part of a subject's runs take longer, although the usual one does not.

use super::passes::Passes;
use super::whole::Whole;
use crate::report::changes::days::Point;
use crate::report::changes::figure::{Difference, Figure, Sides};
use crate::report::changes::rates::Rates;
use crate::report::changes::statistics::{Rate, median};
use crate::report::changes::timeline::Course;

/// The runs that take longer than each of these multiples of the median are counted. The first
/// shows a cache that no longer hits.
const LIMITS: [f64; 4] = [0.4, 1.5, 2.5, 5.0];
/// A quantile far from the middle wanders this many times as far.
const WANDER_OF_A_QUANTILE: f64 = 2.0;

/// The fraction of the runs that are slower than one limit.
pub(super) struct Tail<'a> {
    course: &'a Course<'a>,
    passes: &'a Passes,
    whole: &'a Whole<'a>,
    slow: Rates,
}

impl<'a> Tail<'a> {
    /// The tails that have enough runs on either side of their limit.
    pub(super) fn all(
        course: &'a Course,
        passes: &'a Passes,
        whole: &'a Whole<'a>,
        factors: &[f64],
    ) -> Vec<Self> {
        let logs = passes.without(factors);
        let usual = median(&mut logs.clone());
        let beyond = |multiple: f64| {
            let limit = usual + libm::log(multiple);
            let rate = |bucket: usize| {
                let runs = &logs[passes.span(bucket..bucket + 1)];
                let hits = runs.iter().filter(|log| **log > limit).count();
                Rate { hits: hits as u64, of: runs.len() as u64 }
            };
            Self { course, passes, whole, slow: (0..factors.len()).map(rate).collect() }
        };
        LIMITS.into_iter().map(beyond).filter(|tail| tail.slow.can_vary()).collect()
    }
}

impl Figure for Tail<'_> {
    fn points(&self) -> &[Point] {
        &self.slow.points
    }

    /// A slight shift of all runs also moves many of them across a limit. So some quantile must have
    /// moved by the larger of the two least changes.
    fn judge(&self, sides: &Sides, level: f64) -> Option<Difference> {
        if !self.passes.has_enough_on(sides) {
            return None;
        }
        let Difference { is_worse, p_value, .. } = self.slow.judge(self.course, sides, level)?;
        let wander = WANDER_OF_A_QUANTILE * self.whole.reach_of_wander(sides);
        let least = self.course.timeline.sensitivity.least_log_ratio(false).max(wander);
        let least = if is_worse { least } else { -least };
        Some(Difference { p_value, ..self.passes.describe(self.course, sides, least)? })
    }
}
