//! The whole scan, at any chunk size, against the plain verifier and the plain figures.
#![no_main]

use std::hash::{DefaultHasher, Hash, Hasher};

use ledgerscan::internals::{Tuning, assert_scans_agree, head_for, mend};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    // The input decides everything, so that a failure repeats.
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let seed = hasher.finish();

    let ledger = match seed % 3 {
        0 => text.to_vec(),
        1 => mend(text, |_| true),
        _ => mend(text, |line| seed.rotate_right(line as u32) & 1 == 1),
    };
    let anchored = if seed.is_multiple_of(5) {
        ledger.len() / 2
    } else {
        ledger.len()
    };
    let folder = std::env::temp_dir().join(format!("ledgerscan-fuzz-{}", std::process::id()));
    assert_scans_agree(
        &folder,
        &ledger,
        &head_for(&ledger[..anchored]),
        Tuning::from_seed(seed),
    );
});
