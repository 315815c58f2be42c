//! Proposes where a figure may step or creep. It only fits shapes, and the figure judges them.

use std::collections::BTreeSet;
use std::ops::Range;

use super::days::{Noise, Point};
use super::figure::LASTING;
use super::statistics::median;

/// A split is proposed if its chi-squared is higher. Noise passes this in about one of a hundred.
const MIN_GAIN: f64 = 7.0;
/// The median of chi-squared with one degree of freedom.
const MEDIAN_OF_CHI_SQUARED: f64 = 0.455;
/// A rise over fewer buckets is a step.
const MIN_RAMP: usize = 10;
/// A ramp's ends are tried at this many places.
const RAMP_KNOTS: usize = 9;
/// A ramp has two places and a height. It is charged one more, since a step in noise can look like it.
const RAMP_PARAMETERS: f64 = 4.0;

/// A figure's filled points, each with its weight. Indices count only those.
pub(super) struct Profile {
    /// Each point's index among all buckets, and then the number of buckets.
    buckets: Vec<usize>,
    means: Vec<f64>,
    weights: Vec<f64>,
    /// The sums over all earlier points, for each point and once more for the end.
    running: Vec<Sums>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    weight: f64,
    /// That of the means, each times its weight.
    sum: f64,
}

impl Profile {
    pub(super) fn new(points: &[Point]) -> Self {
        let mut buckets = Vec::with_capacity(points.len() + 1);
        buckets.extend((0..points.len()).filter(|at| points[*at].is_filled()));
        let days: Vec<_> = buckets.iter().map(|at| points[*at]).collect();
        buckets.push(points.len());
        let noise = noise_between_neighbours(&days);
        let weights: Vec<_> = days.iter().map(|day| noise.weight(day)).collect();
        let (mut running, mut sums) = (Vec::with_capacity(days.len() + 1), Sums::default());
        running.push(sums);
        for (day, weight) in days.iter().zip(&weights) {
            sums.weight += weight;
            sums.sum += weight * day.mean;
            running.push(sums);
        }
        Self { buckets, means: days.iter().map(|day| day.mean).collect(), weights, running }
    }

    pub(super) fn len(&self) -> usize {
        self.means.len()
    }

    /// The buckets that these points lie in.
    pub(super) fn buckets(&self, points: Range<usize>) -> Range<usize> {
        self.buckets[points.start]..self.buckets[points.end]
    }

    fn weight_and_level(&self, points: Range<usize>) -> (f64, f64) {
        let (start, end) = (self.running[points.start], self.running[points.end]);
        let weight = (end.weight - start.weight).max(f64::MIN_POSITIVE);
        (weight, (end.sum - start.sum) / weight)
    }

    /// By how much the weighted squared residuals of `range` fall if it has a step at `split`.
    #[inline]
    pub(super) fn gain(&self, range: &Range<usize>, split: usize) -> f64 {
        let [start, middle, end] = [range.start, split, range.end].map(|at| self.running[at]);
        let (left, right) = (middle.weight - start.weight, end.weight - middle.weight);
        let left_sum = middle.sum - start.sum;
        let right_sum = end.sum - middle.sum;
        (right_sum * left - left_sum * right).powi(2) / (left * right * (left + right))
    }

    /// Where `range` may be split. Only the last phase of all may be brief, since it may yet last.
    fn places(&self, range: &Range<usize>) -> Range<usize> {
        let shortest_after = if range.end == self.len() { 1 } else { LASTING };
        range.start + LASTING..(range.end + 1).saturating_sub(shortest_after)
    }

    /// The likeliest split of `range`, and its gain.
    pub(super) fn best_split(&self, range: &Range<usize>) -> Option<(usize, f64)> {
        let mut best = (self.places(range).next()?, 0.0);
        for split in self.places(range) {
            let gain = self.gain(range, split);
            if gain > best.1 {
                best = (split, gain);
            }
        }
        Some(best)
    }

    /// The points at which a new phase may begin, in ascending order. It proposes too many rather
    /// than too few, since each is judged afterwards. `is_plausible` gets the two sides of each.
    ///
    /// This is seeded binary segmentation (Kovács and others, 2023). The best split is sought in the
    /// whole, in its halves, its quarters and so on, each also shifted by half its length. A
    /// regression that lasted five days of 300 hardly shows in the whole, but fills a short range.
    pub(super) fn propose(
        &self,
        is_plausible: impl Fn(Range<usize>, Range<usize>) -> bool,
    ) -> Vec<usize> {
        let (mut candidates, mut length) = (Vec::new(), self.len());
        while length > LASTING {
            for start in (0..self.len()).step_by(length / 2) {
                let range = start..self.len().min(start + length);
                if let Some((split, gain)) =
                    self.best_split(&range).filter(|best| best.1 > MIN_GAIN)
                {
                    candidates.push((gain, split, range));
                }
            }
            length = length.div_ceil(2);
        }

        candidates.sort_by(|left, right| right.0.total_cmp(&left.0));
        let mut splits = BTreeSet::new();
        for (_, split, range) in candidates {
            if splits.range(range.start + 1..range.end).next().is_none()
                && is_plausible(range.start..split, split..range.end)
            {
                splits.insert(split);
            }
        }
        splits.into_iter().collect()
    }

    /// The place of the one step in `range`, if it has room for one.
    ///
    /// Each place is weighted by its likelihood. The weighted median is nearer to the true place on
    /// average than the likeliest place is.
    pub(super) fn locate(&self, range: &Range<usize>) -> Option<usize> {
        let (_, highest) = self.best_split(range)?;
        let likelihood = |split| libm::exp((self.gain(range, split) - highest) / 2.0);
        let mut to_median = self.places(range).map(likelihood).sum::<f64>() / 2.0;
        self.places(range).find(|split| {
            to_median -= likelihood(*split);
            to_median <= 0.0
        })
    }

    /// The weighted squared residuals of `range` around one level.
    fn misfit(&self, range: Range<usize>) -> f64 {
        let (_, level) = self.weight_and_level(range.clone());
        range.map(|at| self.weights[at] * (self.means[at] - level).powi(2)).sum()
    }

    /// Where the figure rises or falls steadily, between two level stretches that may be empty. That
    /// must fit clearly better than steps do. `edges` are the start, each step and the end.
    pub(super) fn ramp(&self, edges: &[usize]) -> Option<Range<usize>> {
        let range = edges[0]..edges[edges.len() - 1];
        let knot = |index: usize| range.start + range.len() * index / (RAMP_KNOTS - 1);
        let pairs = (0..RAMP_KNOTS).flat_map(|end| (0..end).map(move |start| (start, end)));
        let ramps = pairs.map(|(start, end)| knot(start)..knot(end));
        let (gain, ramp) = ramps
            .filter(|ramp| ramp.len() >= MIN_RAMP)
            .map(|ramp| (self.ramp_gain(&range, &ramp), ramp))
            .max_by(|left, right| left.0.total_cmp(&right.0))?;

        let flat = self.misfit(range.clone());
        let (steps, misfit_of_steps) = match edges.len() - 2 {
            0 => (1, flat - self.best_split(&range)?.1),
            steps => (steps, edges.windows(2).map(|phase| self.misfit(phase[0]..phase[1])).sum()),
        };
        // This is Schwarz's criterion. Each step has two parameters, a place and a height.
        let points = range.len() as f64;
        let better_fit = points * libm::log((misfit_of_steps + 1.0) / (flat - gain + 1.0));
        let further_parameters = RAMP_PARAMETERS - 2.0 * steps as f64;
        (better_fit > further_parameters * libm::log(points)).then_some(ramp)
    }

    /// By how much the weighted squared residuals of `range` fall if it has this ramp.
    fn ramp_gain(&self, range: &Range<usize>, ramp: &Range<usize>) -> f64 {
        let (weight, level) = self.weight_and_level(range.clone());
        let (mut sum, mut squares, mut products) = (0.0, 0.0, 0.0);
        for at in ramp.start..range.end {
            let height = (at.min(ramp.end) - ramp.start) as f64;
            sum += self.weights[at] * height;
            squares += self.weights[at] * height * height;
            products += self.weights[at] * height * (self.means[at] - level);
        }
        products * products / (squares - sum * sum / weight)
    }

    /// The stretches of neighbouring points in `range` that each lie over `sigmas` standard
    /// deviations to the same side of its median.
    pub(super) fn outliers(&self, range: Range<usize>, sigmas: f64) -> Vec<Range<usize>> {
        let usual = median(&mut self.means[range.clone()].to_vec());
        let distance = |at: usize| (self.means[at] - usual) * self.weights[at].sqrt();
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for at in range.filter(|at| distance(*at).abs() > sigmas) {
            match stretches.last_mut() {
                Some(last) if last.end == at && distance(at - 1) * distance(at) > 0.0 => {
                    last.end += 1;
                }
                _ => stretches.push(at..at + 1),
            }
        }
        stretches
    }

    /// The index of the first point in this bucket or after it.
    pub(super) fn point_at(&self, bucket: usize) -> usize {
        self.buckets.partition_point(|own| *own < bucket)
    }
}

/// The noise, judged by the median difference between neighbours. A few steps do not move that.
fn noise_between_neighbours(days: &[Point]) -> Noise {
    let variance = |pair: &[Point]| (pair[1].mean - pair[0].mean).powi(2) / MEDIAN_OF_CHI_SQUARED;
    let mut variances: Vec<_> = days.windows(2).map(variance).collect();
    let least = Noise::of_runs(days.iter(), median(&mut variances) / 2.0);
    let of_runs = |pair: &[Point]| least.within / pair[0].count + least.within / pair[1].count;
    let mut excesses: Vec<_> = days.windows(2).map(|pair| variance(pair) - of_runs(pair)).collect();
    Noise { between: least.between.max(median(&mut excesses) / 2.0), ..least }
}
