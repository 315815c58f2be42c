//! Textbook statistics. Nothing here knows of ledgers.

/// Up to this many pairs of values, the rank test counts arrangements instead of approximating.
const MAX_EXACT_PAIRS: f64 = 2500.0;
/// It also counts them for a sample of up to this size that lies far out beside a large one. There
/// the approximation is too cautious by many orders of magnitude.
const MAX_EXACT_SAMPLE: f64 = 20.0;
/// How many quantiles stand for a sample in [`shift`].
const SHIFT_QUANTILES: usize = 21;

/// How many of some things had a property.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rate {
    pub(super) hits: u64,
    pub(super) of: u64,
}

impl Rate {
    pub(super) fn misses(self) -> u64 {
        self.of.saturating_sub(self.hits)
    }

    pub(super) fn fraction(self) -> f64 {
        self.hits as f64 / self.of.max(1) as f64
    }
}

impl std::ops::AddAssign for Rate {
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.of += other.of;
    }
}

/// The middle value, or the mean of the two. It reorders `values`, and is 0 if there are none.
pub(super) fn median(values: &mut [f64]) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let is_odd = values.len() % 2 == 1;
    let (lower, middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if is_odd { *middle } else { middle.midpoint(lower.iter().copied().fold(f64::MIN, f64::max)) }
}

/// The mean of pairs of a value and its weight. It is 0 if nothing has weight.
pub(super) fn weighted_mean(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (mut sum, mut total_weight) = (0.0, 0.0);
    for (value, weight) in pairs {
        sum += value * weight;
        total_weight += weight;
    }
    if total_weight > 0.0 { sum / total_weight } else { 0.0 }
}

/// Some values in ascending order.
pub(super) struct Sorted(Vec<f64>);

impl FromIterator<f64> for Sorted {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }
}

impl Sorted {
    /// The value at rank ceil(`fraction` n). There must be a value.
    pub(super) fn quantile(&self, fraction: f64) -> f64 {
        let rank = (self.0.len() as f64 * fraction).ceil() as usize;
        self.0[rank.clamp(1, self.0.len()) - 1]
    }

    /// The values at the middles of `count` equal parts.
    pub(super) fn spaced(&self, count: usize) -> impl Iterator<Item = f64> + Clone {
        (0..count).map(move |part| self.quantile((part as f64 + 0.5) / count as f64))
    }

    pub(super) fn values(&self) -> &[f64] {
        &self.0
    }
}

/// Hodges and Lehmann's estimate of how much greater `after` is: the median of the differences of
/// all pairs. Unlike the difference of the medians, it does not leap when a few values move from
/// one mode to another.
pub(super) fn shift(before: &Sorted, after: &Sorted) -> f64 {
    let mut differences = Vec::with_capacity(SHIFT_QUANTILES.pow(2));
    let later: Vec<_> = after.spaced(SHIFT_QUANTILES).collect();
    for earlier in before.spaced(SHIFT_QUANTILES) {
        differences.extend(later.iter().map(|later| later - earlier));
    }
    median(&mut differences)
}

/// The two-sided p-value of Student's t, by Wallace's (1959) conversion to a normal deviate.
pub(super) fn student_p_value(t: f64, freedom: f64) -> f64 {
    let correction = (8.0 * freedom + 1.0) / (8.0 * freedom + 3.0);
    let z = correction * (freedom * libm::log1p(t * t / freedom)).sqrt();
    libm::erfc(z / std::f64::consts::SQRT_2)
}

/// The Mann-Whitney U test, which assumes no distribution.
pub(super) struct RankTest {
    /// The pairs in which the second sample's value is the larger. A tie counts half.
    u: f64,
    sizes: [f64; 2],
    /// The sum of t³ - t over all groups of t equal values.
    ties: f64,
}

impl RankTest {
    /// Neither sample is empty.
    pub(super) fn new(first: &Sorted, second: &Sorted) -> Self {
        let (mut first, mut second) = (first.values(), second.values());
        let mut test = Self { u: 0.0, sizes: [0.0; 2], ties: 0.0 };
        while let Some(least) =
            first.first().into_iter().chain(second.first()).copied().reduce(f64::min)
        {
            let [ours, theirs] = [&mut first, &mut second].map(|values| {
                let equal = values.iter().take_while(|value| **value == least).count();
                *values = &values[equal..];
                equal as f64
            });
            test.u += theirs * (test.sizes[0] + ours / 2.0);
            test.ties += (ours + theirs).powi(3) - (ours + theirs);
            test.sizes = [test.sizes[0] + ours, test.sizes[1] + theirs];
        }
        test
    }

    /// The test of two samples of these sizes that do not overlap, which is the clearest outcome.
    pub(super) fn of_separate(sizes: [usize; 2]) -> Self {
        Self { u: 0.0, sizes: sizes.map(|size| size as f64), ties: 0.0 }
    }

    /// The two-sided p-value.
    pub(super) fn p_value(&self) -> f64 {
        let [m, n] = self.sizes;
        let smaller_u = self.u.min(m * n - self.u);
        let is_far_out = m.min(n) <= MAX_EXACT_SAMPLE && smaller_u <= MAX_EXACT_PAIRS;
        if m * n <= MAX_EXACT_PAIRS || is_far_out {
            // Ties only narrow the distribution, so leaving them out errs on the safe side.
            let (fewer, more) = (m.min(n) as usize, m.max(n) as usize);
            return (2.0 * exact_lower_tail(fewer, more, smaller_u.ceil() as usize)).min(1.0);
        }
        let all = m + n;
        let variance = m * n / 12.0 * (all + 1.0 - self.ties / (all * (all - 1.0)));
        let distance = (m * n / 2.0 - smaller_u - 0.5).max(0.0);
        if variance > 0.0 { libm::erfc(distance / (2.0 * variance).sqrt()) } else { 1.0 }
    }
}

/// The chance of a U of at most `most`. The arrangements with each U are the coefficients of a
/// Gaussian binomial: the product of (1 - x^(n+i)) / (1 - x^i) for i from 1 to m.
fn exact_lower_tail(m: usize, n: usize, most: usize) -> f64 {
    let (mut ways, mut all_ways) = (vec![0.0; most + 1], 1.0);
    ways[0] = 1.0;
    for i in 1..=m {
        for u in (n + i..=most).rev() {
            ways[u] -= ways[u - n - i];
        }
        for u in i..=most {
            ways[u] += ways[u - i];
        }
        all_ways *= (n + i) as f64 / i as f64;
    }
    ways.iter().sum::<f64>() / all_ways
}

/// Fisher's exact test: twice the chance of a difference this large in this direction.
pub(super) fn fisher_exact(first: Rate, second: Rate) -> f64 {
    let (low, high) =
        if first.fraction() < second.fraction() { (first, second) } else { (second, first) };
    let [mut a, mut b, mut c, mut d] =
        [low.hits, low.misses(), high.hits, high.misses()].map(|cell| cell as f64);
    let ln_factorials =
        |counts: &[f64]| counts.iter().map(|count| libm::lgamma(count + 1.0)).sum::<f64>();
    let ln_observed =
        ln_factorials(&[a + b, c + d, a + c, b + d]) - ln_factorials(&[a, b, c, d, a + b + c + d]);
    // Each more extreme table's chance follows from the one before it.
    let (mut term, mut sum) = (1.0, 1.0);
    while term > sum * 1e-12 {
        term *= a * d / ((b + 1.0) * (c + 1.0));
        (a, b, c, d) = (a - 1.0, b + 1.0, c + 1.0, d - 1.0);
        sum += term;
    }
    (2.0 * sum * ln_observed.exp()).min(1.0)
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    /// `corpora/statistics/generate.py` says how SciPy was asked.
    #[derive(Deserialize)]
    struct Answers {
        rank: Vec<(Vec<f64>, Vec<f64>, f64, f64)>,
        fisher: Vec<([u64; 4], f64)>,
        student: Vec<(f64, f64, f64)>,
    }

    fn answers() -> Answers {
        serde_json::from_str(include_str!("../../../corpora/statistics/answers.json")).unwrap()
    }

    #[test]
    fn the_rank_test_agrees_with_scipy() {
        for (first, second, u, p_value) in answers().rank {
            let test = RankTest::new(&Sorted::from_iter(first), &Sorted::from_iter(second));
            assert_eq!(test.u, u);
            assert!(
                (test.p_value() / p_value - 1.0).abs() < 1e-6,
                "{} for {p_value}",
                test.p_value()
            );
        }
    }

    #[test]
    fn the_exact_test_agrees_with_scipy() {
        for ([a, m, b, n], p_value) in answers().fisher {
            let ours = fisher_exact(Rate { hits: a, of: m }, Rate { hits: b, of: n });
            assert!((ours / p_value - 1.0).abs() < 1e-6, "{ours} for {p_value}");
        }
    }

    #[test]
    fn students_tail_is_within_a_fifth_of_scipys() {
        for (t, freedom, p_value) in answers().student {
            let ours = student_p_value(t, freedom);
            assert!((ours / p_value - 1.0).abs() < 0.2, "{ours} for {p_value}");
        }
    }

    #[test]
    fn a_shift_is_not_misled_by_runs_that_change_their_mode() {
        let with_fast = |fast: usize| -> Sorted {
            (0..100).map(|run| if run < fast { 1.0 } else { 9.0 }).collect()
        };
        let (before, after) = (with_fast(55), with_fast(45));
        assert_eq!([before.quantile(0.5), after.quantile(0.5)], [1.0, 9.0]);
        assert_eq!(shift(&before, &after), 0.0);
        assert_eq!(shift(&before, &before.values().iter().map(|value| value + 2.0).collect()), 2.0);
    }
}
