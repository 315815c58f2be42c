//! `tasks`, `stats` and `review` against their twins.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::tasks(input));
