//! Head and checkpoint parsing against the plain parser.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| ledgerscan::internals::assert_anchors_agree(text));
