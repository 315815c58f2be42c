#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ledgerscan::internals::fuzzing::anchors(input));
