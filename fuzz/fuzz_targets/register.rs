//! The register's reader, and an edit's round trip.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::register(input));
