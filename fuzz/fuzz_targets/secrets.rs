//! The rules for credentials, and their masking. The input is a row, or words with tabs between them.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::secrets(input));
