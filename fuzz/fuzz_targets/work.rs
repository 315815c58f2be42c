//! `audit`, `files` and `need advise` against their twins.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::work(input));
