//! The configuration's reader against its editor.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::configuration(input));
