//! One job on a whole ledger against the plain twins.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::scan(input));
