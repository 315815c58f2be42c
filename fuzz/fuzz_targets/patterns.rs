//! The translation of a Python pattern. The lines are the pattern and two words.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::patterns(input));
