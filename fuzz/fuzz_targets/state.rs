//! Resuming from a saved state against a full scan, and then the reader of that state once damaged.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::state(input));
