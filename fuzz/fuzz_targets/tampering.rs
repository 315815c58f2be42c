//! Checkpoints, accepted findings and several keys against the plain verifier.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::tampering(input));
