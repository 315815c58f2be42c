//! The register reader, and an edit's round trip.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The file's own end serves as awkward text to write into it.
    let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(12)..]);
    ledgerscan::internals::assert_register_round_trips(bytes, &text);
});
