//! Hash lanes and HMAC against `sha2` and `hmac`.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The first line is the key. Each of its bytes also cuts a message, so that lanes fill up.
    let mut messages: Vec<&[u8]> = bytes.split(|byte| *byte == b'\n').take(100).collect();
    let key = messages[0];
    for (start, length) in key.iter().take(100).enumerate() {
        let rest = &bytes[start..];
        messages.push(&rest[..rest.len().min(usize::from(*length) * 3)]);
    }
    ledgerscan::internals::assert_hashes_agree(key, &messages);
});
