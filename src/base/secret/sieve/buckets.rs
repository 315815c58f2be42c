//! Chooses a trigram of each word, and a bucket for it, so that little else passes the sieve.

use super::Tables;

/// The halves of the bytes that one bucket has at one place. It lets pass each byte that has one of each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Halves {
    low: u16,
    high: u16,
}

impl Halves {
    fn with(self, byte: u8, is_any_case: bool) -> Self {
        let other = if is_any_case { byte.to_ascii_uppercase() } else { byte };
        Self {
            low: self.low | 1 << (byte & 15),
            high: self.high | 1 << (byte >> 4) | 1 << (other >> 4),
        }
    }

    /// How common the bytes are that it lets pass.
    fn weight(self) -> u64 {
        let (mut sum, mut high) = (0, self.high);
        while high != 0 {
            let [first_eight, last_eight] = &SUMS[high.trailing_zeros() as usize % 8];
            sum +=
                first_eight[usize::from(self.low as u8)] + last_eight[usize::from(self.low >> 8)];
            high &= high - 1;
        }
        sum.into()
    }
}

/// Roughly how common each byte is in English, in hashes and in JSON, by its halves.
const WEIGHTS: [[u16; 16]; 8] = {
    const BY_FREQUENCY: &[u8] = b"etaoinsrhldcump-fw";
    let (mut weights, mut byte) = ([[0; 16]; 8], b' ');
    while byte <= b'~' {
        weights[byte as usize / 16][byte as usize % 16] = match byte {
            b' ' | b'"' => 40,
            b'0'..=b'9' | b'b' => 16,
            b':' | b',' | b'_' => 12,
            b'a'..=b'z' => 6,
            _ => 1,
        };
        byte += 1;
    }
    let mut rank = 0;
    while rank < BY_FREQUENCY.len() {
        weights[BY_FREQUENCY[rank] as usize / 16][BY_FREQUENCY[rank] as usize % 16] =
            52 - 2 * rank as u16;
        rank += 1;
    }
    weights
};

/// The weight of each subset of each eight bytes that follow each other. Every command fills the buckets.
static SUMS: [[[u16; 256]; 2]; 8] = {
    let (mut sums, mut index) = ([[[0; 256]; 2]; 8], 0_usize);
    while index < 16 * 256 {
        let (high, eight, subset) = (index / 512, index / 256 % 2, index % 256);
        if subset > 0 {
            sums[high][eight][subset] = sums[high][eight][subset & (subset - 1)]
                + WEIGHTS[high][8 * eight + subset.trailing_zeros() as usize];
        }
        index += 1;
    }
    sums
};

#[derive(Clone, Copy, Default)]
struct Bucket {
    places: [Halves; 3],
    weights: [u64; 3],
}

impl Bucket {
    fn with(mut self, trigram: &[u8], is_any_case: bool) -> Self {
        for ((halves, weight), byte) in self.places.iter_mut().zip(&mut self.weights).zip(trigram) {
            let wider = halves.with(*byte, is_any_case);
            if wider != *halves {
                (*halves, *weight) = (wider, wider.weight());
            }
        }
        self
    }

    fn weight(&self) -> u64 {
        self.weights.iter().product()
    }
}

#[derive(Default)]
pub(in crate::base::secret) struct Buckets([Bucket; 8]);

impl Buckets {
    /// Adds the one of a word's first eight trigrams that lets least else pass, and gives its offset. The
    /// word is printable ASCII, in small letters if it `is_any_case`. Short words leave no choice, so they
    /// should come first.
    pub(in crate::base::secret) fn add(&mut self, word: &[u8], is_any_case: bool) -> usize {
        let mut best = (u64::MAX, 0, 0);
        for (offset, trigram) in word.windows(3).take(8).enumerate() {
            for (index, bucket) in self.0.iter().enumerate() {
                if best.0 > 0 {
                    best = best.min((
                        bucket.with(trigram, is_any_case).weight() - bucket.weight(),
                        index,
                        offset,
                    ));
                }
            }
        }
        let (_, index, offset) = best;
        self.0[index] = self.0[index].with(&word[offset..], is_any_case);
        offset
    }

    pub(in crate::base::secret) fn tables(&self) -> Tables {
        let table = |halves_of: &dyn Fn(&Bucket) -> u16| {
            std::array::from_fn(|half| {
                self.0
                    .iter()
                    .fold(0, |bits, bucket| bits << 1 | (halves_of(bucket) >> half & 1) as u8)
            })
        };
        [0, 1, 2].map(|place| {
            [table(&|bucket| bucket.places[place].low), table(&|bucket| bucket.places[place].high)]
        })
    }
}
