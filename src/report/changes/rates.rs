//! Figures that are a fraction: of failures, of refusals, of slow runs, or of all runs.

use std::ops::Range;

use super::days::{Contrast, Point, contrast};
use super::figure::{Difference, LASTING, MIN_RUNS, Sides};
use super::statistics::{Rate, fisher_exact};
use super::timeline::Course;

/// The least change of a fraction.
pub(super) const MIN_FRACTION_CHANGE: f64 = 0.05;
/// The same where a side has under three days, and so may be one piece of work.
pub(super) const MIN_BRIEF_FRACTION_CHANGE: f64 = 0.1;
/// The same for a bucket or two that the search itself picked out.
const MIN_PICKED_FRACTION_CHANGE: f64 = 0.25;
/// By how much the odds must change.
const MIN_ODDS_RATIO: f64 = 2.0;

/// A rate for each of a subject's buckets.
pub(super) struct Rates {
    pub(super) points: Vec<Point>,
    /// The total of all earlier buckets, for each bucket and once more for the end.
    earlier: Vec<Rate>,
}

impl FromIterator<Rate> for Rates {
    fn from_iter<I: IntoIterator<Item = Rate>>(rates: I) -> Self {
        let (rates, mut total) = (rates.into_iter(), Rate::default());
        let mut points = Vec::with_capacity(rates.size_hint().0);
        let mut earlier = Vec::with_capacity(points.capacity() + 1);
        for rate in rates {
            points.push(Point::of_rate(rate));
            earlier.push(total);
            total += rate;
        }
        earlier.push(total);
        Self { points, earlier }
    }
}

impl Rates {
    pub(super) fn total(&self, buckets: Range<usize>) -> Rate {
        let (start, end) = (self.earlier[buckets.start], self.earlier[buckets.end]);
        Rate { hits: end.hits - start.hits, of: end.of - start.of }
    }

    /// Whether there are enough hits, and enough misses, for any change to show.
    pub(super) fn can_vary(&self) -> bool {
        let all = self.total(0..self.points.len());
        all.hits.min(all.misses()) >= MIN_RUNS as u64
    }

    /// The difference, if it is large, and beyond both the chance of single runs and the noise of
    /// days. It has no cost yet.
    pub(super) fn judge(&self, course: &Course, sides: &Sides, level: f64) -> Option<Difference> {
        let [before, after] = sides.both().map(|side| self.total(side));
        self.judge_with(course, sides, level, |days| {
            thinned_test(before, after, days.design_effect)
        })
    }

    /// The same with another test in the place of the one on single runs.
    pub(super) fn judge_with(
        &self,
        course: &Course,
        sides: &Sides,
        level: f64,
        test: impl FnOnce(Contrast) -> f64,
    ) -> Option<Difference> {
        let [before, after] = sides.both().map(|side| self.total(side));
        // Most candidates would be chance even among independent runs, which is quick to see.
        if before.of.min(after.of) < MIN_RUNS as u64 || fisher_exact(before, after) > level {
            return None;
        }
        let least = match sides.fewest_filled(&self.points) {
            filled if course.is_lasting(filled) => MIN_FRACTION_CHANGE,
            ..LASTING if course.split.is_none() => MIN_PICKED_FRACTION_CHANGE,
            _ => MIN_BRIEF_FRACTION_CHANGE,
        };
        let difference = large_difference(before, after, least)?;
        let [earlier, later] = sides.both().map(|side| &self.points[side]);
        let of_days =
            contrast(earlier, later).filter(|days| days.is_rise == difference.is_worse)?;
        let p_value = test(of_days);
        (p_value <= level).then_some(Difference { p_value, ..difference })
    }
}

/// Fisher's test on counts that are divided by `design_effect`, which leaves as many runs as would
/// be equally good evidence if they were independent.
pub(super) fn thinned_test(before: Rate, after: Rate, design_effect: f64) -> f64 {
    let thin = |count: u64| (count as f64 / design_effect).round() as u64;
    let [before, after] =
        [before, after].map(|rate| Rate { hits: thin(rate.hits), of: thin(rate.of) });
    fisher_exact(before, after)
}

/// The difference between two rates, if it is `least` or more and doubles the odds. It is not tested yet.
pub(super) fn large_difference(before: Rate, after: Rate, least: f64) -> Option<Difference> {
    let is_worse = after.fraction() > before.fraction();
    let (low, high) = if is_worse { (before, after) } else { (after, before) };
    let is_large = high.fraction() - low.fraction() >= least
        && high.hits as f64 * low.misses() as f64
            >= MIN_ODDS_RATIO * low.hits as f64 * high.misses() as f64;
    is_large.then_some(Difference {
        before: before.fraction(),
        after: after.fraction(),
        quantile: None,
        is_worse,
        p_value: 1.0,
        cost_ms: 0.0,
    })
}
