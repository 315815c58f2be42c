//! Exact order statistics, in memory that follows the distinct values and not their number.

use smallvec::SmallVec;

/// Fewer new values than this are never worth a pass over the packed ones.
const MIN_BATCH: usize = 256;

/// A multiset of amounts.
#[derive(Default)]
pub(super) struct Distribution {
    /// Not yet packed. Most commands run once or twice, and never allocate.
    recent: SmallVec<[u64; 2]>,
    /// Ascending, as varint pairs: the step from the value before, and the count. That is about
    /// two bytes a distinct value, where a hash map takes twenty.
    packed: Box<[u8]>,
}

/// Figures of a distribution that is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spread {
    pub(crate) min: u64,
    pub(crate) p25: u64,
    pub(crate) median: u64,
    pub(crate) p75: u64,
    pub(crate) p95: u64,
    pub(crate) max: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub(super) count: u64,
    pub(super) total: u128,
    pub(super) spread: Option<Spread>,
}

#[derive(Clone, Copy)]
struct Bin {
    value: u64,
    count: u64,
}

impl Distribution {
    #[inline]
    pub(super) fn add(&mut self, value: u64) {
        self.recent.push(value);
        // A batch in proportion to the packed size keeps the cost of a value constant.
        if self.recent.len() >= MIN_BATCH.max(self.packed.len() / 4) {
            self.pack();
        }
    }

    /// Packs what is worth packing, and frees the batch.
    pub(super) fn settle(&mut self) {
        if self.recent.len() > 16 {
            self.pack();
            self.recent = SmallVec::new();
        }
    }

    #[inline(never)]
    fn pack(&mut self) {
        self.recent.sort_unstable();
        self.packed = pack(self.bins(), self.packed.len() + 2 * self.recent.len());
        self.recent.clear();
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.recent.extend_from_slice(&other.recent);
        if !other.packed.is_empty() {
            let both = merged(unpack(&self.packed), unpack(&other.packed));
            self.packed = pack(both, self.packed.len() + other.packed.len());
        }
    }

    /// `recent` must be sorted.
    fn bins(&self) -> impl Iterator<Item = Bin> {
        let bin = |equal: &[u64]| Bin {
            value: equal[0],
            count: equal.len() as u64,
        };
        merged(
            unpack(&self.packed),
            self.recent.chunk_by(|left, right| left == right).map(bin),
        )
    }

    pub(super) fn total(&self) -> u128 {
        let packed = unpack(&self.packed).map(|bin| u128::from(bin.value) * u128::from(bin.count));
        packed
            .chain(self.recent.iter().copied().map(u128::from))
            .sum()
    }

    pub(super) fn summarize(&mut self) -> Summary {
        self.recent.sort_unstable();
        let count =
            unpack(&self.packed).map(|bin| bin.count).sum::<u64>() + self.recent.len() as u64;
        if count == 0 {
            return Summary::default();
        }

        let mut bins = self.bins();
        let (mut passed, mut value) = (0, 0);
        // Ranks count from 1, and must be asked for in ascending order.
        let mut at_rank = |rank: u64| {
            while passed < rank
                && let Some(bin) = bins.next()
            {
                (passed, value) = (passed + bin.count, bin.value);
            }
            value
        };
        let percentile = |percent: u64| (count * percent).div_ceil(100);
        let spread = Spread {
            min: at_rank(1),
            p25: at_rank(percentile(25)),
            median: u64::midpoint(at_rank(count.div_ceil(2)), at_rank(count / 2 + 1)),
            p75: at_rank(percentile(75)),
            p95: at_rank(percentile(95)),
            max: at_rank(count),
        };
        Summary {
            count,
            total: self.total(),
            spread: Some(spread),
        }
    }
}

fn merged(
    mut left: impl Iterator<Item = Bin>,
    mut right: impl Iterator<Item = Bin>,
) -> impl Iterator<Item = Bin> {
    let (mut next_left, mut next_right) = (left.next(), right.next());
    std::iter::from_fn(move || match (next_left, next_right) {
        (Some(ours), Some(theirs)) if ours.value == theirs.value => {
            (next_left, next_right) = (left.next(), right.next());
            Some(Bin {
                count: ours.count + theirs.count,
                ..ours
            })
        }
        (Some(ours), theirs) if theirs.is_none_or(|theirs| ours.value < theirs.value) => {
            std::mem::replace(&mut next_left, left.next())
        }
        _ => std::mem::replace(&mut next_right, right.next()),
    })
}

fn pack(bins: impl Iterator<Item = Bin>, expected_bytes: usize) -> Box<[u8]> {
    let mut packed = Vec::with_capacity(expected_bytes);
    let mut previous = 0;
    for bin in bins {
        for mut number in [bin.value - previous, bin.count] {
            while number >= 0x80 {
                packed.push(number as u8 | 0x80);
                number >>= 7;
            }
            packed.push(number as u8);
        }
        previous = bin.value;
    }
    packed.into_boxed_slice()
}

fn unpack(packed: &[u8]) -> impl Iterator<Item = Bin> {
    let mut bytes = packed.iter();
    let mut varint = move || {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = bytes.next()?;
            number |= u64::from(byte & 0x7f) << shift;
            if *byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    };
    let mut value = 0;
    std::iter::from_fn(move || {
        value += varint()?;
        Some(Bin {
            value,
            count: varint()?,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_equal_those_of_a_sorted_list_however_values_are_shared_out() {
        let mut random = fastrand::Rng::with_seed(1);
        for (count, bound) in [
            (1, 9),
            (2, 9),
            (20, 1 << 53),
            (257, 5),
            (5000, 300),
            (40_000, 1 << 40),
        ] {
            let mut values: Vec<u64> = (0..count).map(|_| random.u64(..=bound)).collect();
            let mut parts: [Distribution; 3] = Default::default();
            values
                .iter()
                .for_each(|value| parts[random.usize(..3)].add(*value));
            let [mut all, mut settled, unsettled] = parts;
            settled.settle();
            all.merge(settled);
            all.merge(unsettled);

            values.sort_unstable();
            let rank = |percent: usize| values[(count * percent).div_ceil(100) - 1];
            let median = (values[(count - 1) / 2] + values[count / 2]) / 2;
            let spread = Spread {
                min: values[0],
                p25: rank(25),
                median,
                p75: rank(75),
                p95: rank(95),
                max: rank(100),
            };
            let summary = all.summarize();
            assert_eq!(summary.spread, Some(spread));
            assert_eq!(summary.total, values.iter().copied().map(u128::from).sum());
        }
    }

    #[test]
    fn repeated_values_take_no_more_room() {
        let mut distribution = Distribution::default();
        (0..1_000_000).for_each(|step| distribution.add(step % 10));
        assert!(distribution.packed.len() < 64 && distribution.recent.capacity() <= MIN_BATCH);
    }
}
