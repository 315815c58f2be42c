//! The search for text. The lines are the text and a row.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan_fuzz::searches(input));
