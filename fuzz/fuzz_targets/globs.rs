//! The rules for paths. The lines are a rule and a path.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::globs(input));
