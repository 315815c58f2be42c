//! Citations and notes through printing and parsing.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ledgerscan::internals::assert_evidence_round_trips(&String::from_utf8_lossy(bytes));
});
