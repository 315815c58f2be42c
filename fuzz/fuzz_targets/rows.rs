//! One back end's row reader, or the general parsers, against the plain parser.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::rows(input));
