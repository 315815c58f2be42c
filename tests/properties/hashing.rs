use ledgerscan::internals::{self, Backend};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::strategies::seeded;

fn assert_hashes_agree(key: &[u8], messages: &[&[u8]]) {
    for backend in Backend::available() {
        internals::assert_hashes_agree(backend, key, messages);
    }
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

#[test]
fn every_length_to_1000_in_one_batch_and_in_full_lanes() {
    let bytes = noise(1100);
    let each_length: Vec<_> = (0..=1000).map(|length| &bytes[..length]).collect();
    assert_hashes_agree(b"key", &each_length);
    for length in 0..=1000 {
        let same_length: Vec<_> =
            bytes.windows(length + 1).take(17).map(|window| &window[1..]).collect();
        assert_hashes_agree(b"key", &same_length);
    }
}

#[test]
fn keys_around_the_block_size() {
    for length in [0, 1, 63, 64, 65, 4096] {
        assert_hashes_agree(&noise(length), &[&b"message"[..]; 20]);
    }
}

fn mostly_short() -> impl Strategy<Value = usize> {
    prop_oneof![8 => 0..700_usize, 2 => 3000..6000_usize, 1 => 0..60_000_usize]
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_mix_of_short_and_long(lengths in vec(mostly_short(), 0..50)) {
        let bytes = noise(60_100);
        let message = |(start, length)| &bytes[start..start + length];
        let messages: Vec<_> = lengths.into_iter().enumerate().map(message).collect();
        assert_hashes_agree(b"key", &messages);
    }
}
