//! Proposes the days on which a series may change. Each day is its counts in a few classes.
//!
//! This is seeded binary segmentation. The best split is sought in the whole series, in its halves,
//! its quarters and so on, each also shifted by half its length. A regression that lasted five days
//! of 300 hardly shows in the whole, but fills one of the short intervals.

use std::collections::BTreeSet;
use std::ops::Range;

/// The most classes that a series may have.
pub(super) const CLASSES: usize = 8;

pub(super) type Counts = [f64; CLASSES];

pub(super) struct Series {
    /// The counts of all earlier days, for each day and once more for the end.
    running_sums: Vec<Counts>,
}

impl Series {
    pub(super) fn new(days: impl IntoIterator<Item = Counts>) -> Self {
        let mut running_sums = vec![[0.0; CLASSES]];
        for day in days {
            let before = running_sums[running_sums.len() - 1];
            running_sums.push(std::array::from_fn(|class| before[class] + day[class]));
        }
        Self { running_sums }
    }

    fn counts(&self, days: Range<usize>) -> Counts {
        std::array::from_fn(|class| {
            self.running_sums[days.end][class] - self.running_sums[days.start][class]
        })
    }

    /// Pearson's chi-squared for the days of `range` before `split`, against the rest of them.
    fn chi_squared(&self, range: &Range<usize>, split: usize) -> f64 {
        let (left, all) = (self.counts(range.start..split), self.counts(range.clone()));
        let part = left.iter().sum::<f64>() / all.iter().sum::<f64>();
        if !(part > 0.0 && part < 1.0) {
            return 0.0;
        }
        let deviation =
            |class: usize| (left[class] - all[class] * part).powi(2) / all[class].max(1.0);
        (0..CLASSES).map(deviation).sum::<f64>() / (part * (1.0 - part))
    }

    /// The days on which a new phase may begin, in ascending order. It proposes too many rather
    /// than too few, since each is tested afterwards.
    pub(super) fn propose(&self) -> Vec<usize> {
        let days = self.running_sums.len() - 1;
        let freedom =
            self.counts(0..days).iter().filter(|count| **count > 0.0).count() as f64 - 1.0;
        // Noise passes this in about one split of 500.
        let threshold = 8.0 + 2.0 * freedom;
        let (mut candidates, mut length) = (Vec::new(), days);
        while length >= 2 && freedom > 0.0 {
            for start in (0..days - 1).step_by(length / 2) {
                let range = start..days.min(start + length);
                let scored = (range.start + 1..range.end)
                    .map(|split| (self.chi_squared(&range, split), split));
                let best = scored.max_by(|left, right| left.0.total_cmp(&right.0));
                if let Some((score, split)) = best
                    && score > threshold
                {
                    candidates.push((score, split, range));
                }
            }
            length = if length > 2 { length.div_ceil(2) } else { 0 };
        }

        candidates.sort_by(|left, right| right.0.total_cmp(&left.0));
        let mut splits = BTreeSet::new();
        for (_, split, range) in candidates {
            if splits.range(range.start + 1..range.end).next().is_none() {
                splits.insert(split);
            }
        }
        splits.into_iter().collect()
    }

    /// The day for the one change in `range`, which has two days or more.
    ///
    /// Each day is weighted by the likelihood that the change lies there, with the classes split
    /// into a lower and an upper group wherever that fits best. It returns the weighted median,
    /// which is nearer to the true day on average than the likeliest day is.
    pub(super) fn locate(&self, range: Range<usize>) -> usize {
        let log_likelihood = |days, cut| {
            let counts = self.counts(days);
            let (lower, upper) = counts.split_at(cut);
            let sides: [f64; 2] = [lower.iter().sum(), upper.iter().sum()];
            let filled = sides.into_iter().filter(|count| *count > 0.0);
            filled.map(|count| count * libm::log(count / (sides[0] + sides[1]))).sum::<f64>()
        };
        let gain = |split, cut| {
            log_likelihood(range.start..split, cut) + log_likelihood(split..range.end, cut)
                - log_likelihood(range.clone(), cut)
        };
        let best_gain = |split| (1..CLASSES).map(|cut| gain(split, cut)).fold(0.0, f64::max);
        let gains: Vec<_> = (range.start + 1..range.end).map(best_gain).collect();
        let highest = gains.iter().copied().fold(0.0, f64::max);
        let weights = gains.iter().map(|gain| libm::exp(gain - highest));
        let mut to_median = weights.clone().sum::<f64>() / 2.0;
        let before_median = weights.take_while(|weight| {
            to_median -= weight;
            to_median > 0.0
        });
        range.start + 1 + before_median.count()
    }

    /// For two classes: how many times larger than chance the variance from day to day is, at least
    /// 1. It takes the median, which a few real changes do not move.
    pub(super) fn overdispersion(&self) -> f64 {
        const MEDIAN_OF_CHI_SQUARED: f64 = 0.455;
        let pairs = 1..self.running_sums.len() - 1;
        let mut steps: Vec<_> =
            pairs.map(|day| self.chi_squared(&(day - 1..day + 1), day)).collect();
        steps.sort_by(f64::total_cmp);
        // Among a few steps, a real change would be the median itself.
        if steps.len() < 5 {
            1.0
        } else {
            (steps[steps.len() / 2] / MEDIAN_OF_CHI_SQUARED).max(1.0)
        }
    }
}
