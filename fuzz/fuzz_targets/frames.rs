//! A segment's frames against `zstd`, and then their reader once they are damaged.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::frames(input));
