//! The caches against the plain twins, on rows that are nearly those that they have learned.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::caches(input));
