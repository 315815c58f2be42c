//! An export in each format against its twin, or a log with and without its excerpt.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::exports(input));
