//! Whether two stretches differ by more than days do. In a short ledger, read "bucket" for "day".
//!
//! The runs of one day share a machine's load, a cache and a task, so a thousand of them are little
//! more evidence than twenty. This is the random-effects model of a meta-analysis, with days for
//! studies. A day's mean is off its stretch's level by two errors. One comes from its runs, and has
//! the variance `within / count`. The other is the day's own, and has the variance `between`. Both
//! are learned from the subject's own days.

use super::statistics::{Rate, student_p_value, weighted_mean};

/// Days are taken to differ by at least this part of the variance between runs. That keeps a few
/// days which happen to agree from counting as proof.
const MIN_BETWEEN: f64 = 0.02;
/// What that assumption is worth, in days. It lets two stretches of one day each be compared.
const PRIOR_FREEDOM: f64 = 8.0;
/// A change must be this many standard deviations between days. A figure that wanders can stay on
/// one side of its level for weeks, but seldom so far.
const MIN_DAY_SIGMAS: f64 = 2.0;
/// The correlation between neighbouring days that is typical of a figure that wanders.
const WANDERING_CORRELATION: f64 = 0.5;
/// The part of the correlation between neighbouring days that is put down to chance.
const CHANCE_CORRELATION: f64 = 0.05;
/// A higher correlation comes from a trend, which is a change and not noise.
const MAX_CORRELATION: f64 = 0.6;
/// This keeps figures that never vary from dividing by zero.
const MIN_VARIANCE: f64 = 1e-6;

/// Some values of one day.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Point {
    /// It is 0 for a day that says nothing of the figure.
    pub(super) count: f64,
    pub(super) mean: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
}

impl Point {
    pub(super) fn of(values: impl Iterator<Item = f64>) -> Self {
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        for value in values {
            count += 1.0;
            sum += value;
            squares += value * value;
        }
        let mean = sum / f64::max(count, 1.0);
        Self { count, mean, squares: (squares - sum * mean).max(0.0) }
    }

    /// Each hit is a 1, and each miss a 0.
    pub(super) fn of_rate(rate: Rate) -> Self {
        let mean = rate.fraction();
        Self { count: rate.of as f64, mean, squares: rate.misses() as f64 * mean }
    }

    /// The same values, each less `amount`.
    pub(super) fn less(self, amount: f64) -> Self {
        Self { mean: self.mean - amount, ..self }
    }

    pub(super) fn is_filled(&self) -> bool {
        self.count > 0.0
    }
}

/// The two variances of the model.
#[derive(Clone, Copy)]
pub(super) struct Noise {
    pub(super) within: f64,
    pub(super) between: f64,
}

impl Noise {
    /// The noise of these days' runs, with the least variance between days. Where days have only one
    /// run each, nothing tells the two apart, and all of `scatter` is put down to the runs. That is
    /// the variance of the days' means around their level.
    pub(super) fn of_runs<'a>(days: impl Iterator<Item = &'a Point>, scatter: f64) -> Self {
        let (mut squares, mut freedom) = (scatter, 1.0);
        for day in days {
            squares += day.squares;
            freedom += day.count - 1.0;
        }
        let within = squares / freedom;
        Self { within, between: (MIN_BETWEEN * within).max(MIN_VARIANCE) }
    }

    /// One over the variance of this day's mean.
    pub(super) fn weight(self, day: &Point) -> f64 {
        day.count / (self.between * day.count + self.within)
    }
}

/// How two stretches of days differ.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contrast {
    pub(super) is_rise: bool,
    pub(super) p_value: f64,
    /// How many times larger the variance of the difference is than if all runs were independent.
    pub(super) design_effect: f64,
}

/// A level for each stretch, fitted under some noise.
#[derive(Default)]
struct Fit {
    levels: [f64; 2],
    /// The sum of each stretch's weights, which is one over the variance of its level.
    weights: [f64; 2],
    /// The sum of the squared residuals, each in units of its own standard deviation.
    squares: f64,
    /// The sum of the products of neighbouring residuals, in the same units.
    products: f64,
    /// The degrees of freedom of the residuals.
    freedom: f64,
}

impl Fit {
    /// Paule and Mandel's estimate raises `between` until the residuals are as large as expected.
    fn with_its_noise(stretches: &[Vec<Point>]) -> (Noise, Self) {
        let unweighted = Self::new(stretches, Noise { within: 0.0, between: 1.0 });
        let scatter = unweighted.squares / unweighted.freedom.max(1.0);
        let mut noise = Noise::of_runs(stretches.iter().flatten(), scatter);
        let mut fit = Self::new(stretches, noise);
        for _ in 0..8 {
            if fit.squares <= fit.freedom * 1.01 || fit.freedom == 0.0 {
                break;
            }
            let days = fit.freedom + stretches.len() as f64;
            let mean_variance = days / (fit.weights[0] + fit.weights[1]);
            noise.between += (fit.squares / fit.freedom - 1.0) * mean_variance;
            fit = Self::new(stretches, noise);
        }
        (noise, fit)
    }

    /// There are one or two stretches, and all their points are filled.
    fn new(stretches: &[Vec<Point>], noise: Noise) -> Self {
        let mut fit = Self::default();
        for (side, days) in stretches.iter().enumerate() {
            fit.levels[side] = weighted_mean(days.iter().map(|day| (day.mean, noise.weight(day))));
            fit.freedom += days.len() as f64 - 1.0;
            let mut previous = 0.0;
            for day in days {
                let residual = (day.mean - fit.levels[side]) * noise.weight(day).sqrt();
                fit.weights[side] += noise.weight(day);
                fit.squares += residual * residual;
                fit.products += residual * previous;
                previous = residual;
            }
        }
        fit
    }
}

/// How far days wander from their stretch's level, as a standard deviation. That is the part of the
/// variance between them which carries over from one to the next, and so does not average out.
/// There are one or two stretches, and all their days are filled.
pub(super) fn wander(stretches: &[Vec<Point>]) -> f64 {
    let (noise, fit) = Fit::with_its_noise(stretches);
    let covariance = fit.products / (fit.weights[0] + fit.weights[1]);
    noise.between.min(covariance / WANDERING_CORRELATION).max(0.0).sqrt()
}

/// Student's test on the difference of the two stretches' levels. `None` if one has no values, or
/// the difference is no more than days wander.
pub(super) fn contrast(before: &[Point], after: &[Point]) -> Option<Contrast> {
    let stretches: [Vec<_>; 2] =
        [before, after].map(|days| days.iter().copied().filter(Point::is_filled).collect());
    if stretches.iter().any(Vec::is_empty) {
        return None;
    }
    let (noise, fit) = Fit::with_its_noise(&stretches);
    let difference = fit.levels[1] - fit.levels[0];
    if difference.abs() < MIN_DAY_SIGMAS * noise.between.sqrt() {
        return None;
    }
    // If each day takes after the one before, there are in effect fewer of them.
    let correlation = fit.products / fit.squares.max(MIN_VARIANCE) - CHANCE_CORRELATION;
    let correlation = correlation.clamp(0.0, MAX_CORRELATION);
    let inflation = (1.0 + correlation) / (1.0 - correlation);
    let variance = (1.0 / fit.weights[0] + 1.0 / fit.weights[1]) * inflation;
    let p_value = student_p_value(difference / variance.sqrt(), fit.freedom + PRIOR_FREEDOM);
    let runs = stretches.each_ref().map(|days| days.iter().map(|day| day.count).sum::<f64>());
    let if_independent = noise.within / runs[0] + noise.within / runs[1];
    // At worst all the runs of a day are alike, and each day is then one observation.
    let runs_a_day = |side: usize| runs[side] / stretches[side].len() as f64;
    let at_worst = runs_a_day(0).max(runs_a_day(1)) * inflation;
    let design_effect = (variance / if_independent).clamp(1.0, at_worst);
    Some(Contrast { is_rise: difference > 0.0, p_value, design_effect })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Days of 200 runs, each 1 above or below its day's mean.
    fn days(means: &[f64]) -> Vec<Point> {
        let runs = |mean: f64| (0..200).map(move |run| mean + f64::from(run % 2 * 2 - 1));
        means.iter().map(|mean| Point::of(runs(*mean))).collect()
    }

    #[test]
    fn the_same_step_is_clear_among_steady_days_and_noise_among_unsteady_ones() {
        let steady = contrast(&days(&[0.0; 6]), &days(&[1.0; 6])).unwrap();
        assert!(steady.is_rise && steady.p_value < 1e-6, "{steady:?}");
        let unsteady = [-1.0, 1.0, 0.0, 1.0, -1.0, 0.0];
        assert!(contrast(&days(&unsteady), &days(&unsteady.map(|mean| mean + 1.0))).is_none());
    }

    #[test]
    fn days_that_take_after_each_other_are_less_evidence() {
        let p_value = |means: [f64; 8]| {
            contrast(&days(&means), &days(&means.map(|mean| mean + 5.0))).unwrap().p_value
        };
        let mixed = p_value([-1.0, 1.0, -1.0, 1.0, -1.0, 1.0, -1.0, 1.0]);
        let drifting = p_value([-1.0, -1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0]);
        assert!(drifting > 100.0 * mixed, "{drifting} {mixed}");
    }
}
