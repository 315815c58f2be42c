//! Citations and notes through printing and parsing.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::evidence(input));
