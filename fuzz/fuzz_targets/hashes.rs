//! One back end's hashes and signatures against `sha2` and `hmac`.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::hashes(input));
