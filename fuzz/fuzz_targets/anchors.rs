//! Heads and checkpoints against the plain parser.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::anchors(input));
