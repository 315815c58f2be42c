//! The shape of a command with one word a line.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::shapes(input));
