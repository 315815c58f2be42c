//! The Mann-Whitney U test and Fisher's exact test, neither of which assumes a distribution.

use crate::report::tally::Bin;

/// Up to this many pairs of values, the rank test counts arrangements instead of approximating.
const MAX_EXACT_PAIRS: f64 = 2500.0;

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

pub(super) fn count(bins: &[Bin]) -> u64 {
    bins.iter().map(|bin| bin.count).sum()
}

/// The value at rank ceil(`fraction` n).
pub(super) fn quantile(bins: &[Bin], fraction: f64) -> u64 {
    let (rank, mut passed) = ((count(bins) as f64 * fraction).ceil() as u64, 0);
    let reaches_rank = |bin: &&Bin| {
        passed += bin.count;
        passed >= rank
    };
    bins.iter().find(reaches_rank).map_or(0, |bin| bin.value)
}

/// The Mann-Whitney U test.
pub(super) struct RankTest {
    /// The pairs in which the second sample's value is the larger. A tie counts half.
    u: f64,
    sizes: [f64; 2],
    /// The sum of t³ - t over all groups of t equal values.
    ties: f64,
}

impl RankTest {
    /// Both samples are ascending, and not empty.
    pub(super) fn new<'a>(mut first: &'a [Bin], mut second: &'a [Bin]) -> Self {
        let mut test = Self { u: 0.0, sizes: [0.0; 2], ties: 0.0 };
        while let Some(value) =
            first.first().into_iter().chain(second.first()).map(|bin| bin.value).min()
        {
            let [ours, theirs] = [&mut first, &mut second].map(|bins| {
                let (equal, rest) =
                    bins.split_at(bins.iter().take_while(|bin| bin.value == value).count());
                *bins = rest;
                count(equal) as f64
            });
            test.u += theirs * (test.sizes[0] + ours / 2.0);
            test.ties += (ours + theirs).powi(3) - (ours + theirs);
            test.sizes = [test.sizes[0] + ours, test.sizes[1] + theirs];
        }
        test
    }

    /// The chance that a value of the second sample is larger than one of the first.
    pub(super) fn superiority(&self) -> f64 {
        self.u / (self.sizes[0] * self.sizes[1])
    }

    /// The two-sided p-value.
    pub(super) fn p_value(&self) -> f64 {
        let [m, n] = self.sizes;
        let smaller_u = self.u.min(m * n - self.u);
        if m * n <= MAX_EXACT_PAIRS {
            // Ties only narrow the distribution, so leaving them out errs on the safe side.
            return (2.0
                * exact_lower_tail(
                    m.min(n) as usize,
                    m.max(n) as usize,
                    smaller_u.ceil() as usize,
                ))
            .min(1.0);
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
        rank: Vec<(Vec<u64>, Vec<u64>, f64, f64)>,
        fisher: Vec<([u64; 4], f64)>,
    }

    fn answers() -> Answers {
        serde_json::from_str(include_str!("../../../corpora/statistics/answers.json")).unwrap()
    }

    #[test]
    fn the_rank_test_agrees_with_scipy() {
        let bins = |values: &[u64]| {
            values.iter().map(|value| Bin { value: *value, count: 1 }).collect::<Vec<_>>()
        };
        for (first, second, u, p_value) in answers().rank {
            let test = RankTest::new(&bins(&first), &bins(&second));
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
}
