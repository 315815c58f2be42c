//! Counted values, and how to find those at a few ranks without sorting all the others.
//!
//! Values are first counted in bands, each about 3% wide. Say the median is the 5,000th value, and
//! 4,900 lie in the bands below that from 896 to 911. It is then the 100th value of that band, and
//! only that band is sorted.

/// The leading binary digits after the first that decide a value's band.
const BAND_BITS: u32 = 5;

/// Fewer bins than this are sorted whole, which is quicker than counting all bands.
const MIN_BANDED: usize = 256;

/// A value, and how often it occurs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Bin {
    pub(super) value: u64,
    pub(super) count: u64,
}

impl Bin {
    #[inline(always)]
    pub(super) fn once(value: u64) -> Self {
        Self { value, count: 1 }
    }
}

/// A value's band. A greater value never has a lower one.
#[inline(always)]
fn band_of(value: u64) -> usize {
    let dropped = (value | 1 << BAND_BITS).ilog2() - BAND_BITS;
    ((u64::from(dropped) << BAND_BITS) + (value >> dropped)) as usize
}

/// The values that would be at `ranks` if `bins` were sorted. Ranks count from 1, and must be
/// in ascending order.
pub(super) fn values_at<const N: usize>(ranks: [u64; N], mut bins: Vec<Bin>) -> [u64; N] {
    if bins.len() >= MIN_BANDED {
        condense(&mut bins, &ranks);
    }
    bins.sort_unstable_by_key(|bin| bin.value);
    let (mut bins, mut passed, mut value) = (bins.into_iter(), 0, 0);
    ranks.map(|rank| {
        while passed < rank
            && let Some(bin) = bins.next()
        {
            (passed, value) = (passed + bin.count, bin.value);
        }
        value
    })
}

/// Replaces the bins of each band that has none of `ranks` with a single one.
fn condense(bins: &mut Vec<Bin>, ranks: &[u64]) {
    let above_all = bins.iter().fold(0, |bits, bin| bits | bin.value);
    let mut bands = vec![Bin::default(); band_of(above_all) + 1];
    for bin in &*bins {
        let band = &mut bands[band_of(bin.value)];
        *band = Bin { value: bin.value, count: band.count + bin.count };
    }
    let mut passed = 0;
    for band in bands.iter_mut().filter(|band| band.count > 0) {
        let own_ranks = passed + 1..=passed + band.count;
        passed += band.count;
        if ranks.iter().any(|rank| own_ranks.contains(rank)) {
            // Its own bins stay, so nothing needs to stand for them.
            band.count = 0;
        }
    }
    bins.retain(|bin| bands[band_of(bin.value)].count == 0);
    bins.extend(bands.iter().filter(|band| band.count > 0));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_rise_with_values() {
        let edges = (1..64).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1]);
        let mut values: Vec<u64> = (0..5000).chain(edges).chain([u64::MAX]).collect();
        values.sort_unstable();
        assert!(values.into_iter().map(band_of).is_sorted());
        assert_eq!([895, 896, 911, 912].map(|value| band_of(value) - band_of(895)), [0, 1, 1, 2]);
    }

    #[test]
    fn any_ranks_equal_those_of_a_sorted_list() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (widest, length) = (random.u32(..64), random.usize(1..3 * MIN_BANDED));
            let mut bin =
                || Bin { value: random.u64(..) >> random.u32(widest..64), count: random.u64(1..4) };
            let bins: Vec<_> = (0..length).map(|_| bin()).collect();
            let mut sorted: Vec<_> =
                bins.iter().flat_map(|bin| vec![bin.value; bin.count as usize]).collect();
            sorted.sort_unstable();
            let mut ranks = [(); 7].map(|()| random.u64(1..=sorted.len() as u64));
            ranks.sort_unstable();
            assert_eq!(values_at(ranks, bins), ranks.map(|rank| sorted[rank as usize - 1]));
        }
    }
}
