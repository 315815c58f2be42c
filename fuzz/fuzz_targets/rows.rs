//! The scanner and the general path against the plain parser.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| ledgerscan::internals::assert_rows_agree(text));
