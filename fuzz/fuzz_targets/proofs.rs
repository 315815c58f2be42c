//! The reader and the checker of seals and proofs.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::proofs(input));
