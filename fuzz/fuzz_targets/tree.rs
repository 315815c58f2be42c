//! Seals and proofs against the plain tree.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::tree(input));
