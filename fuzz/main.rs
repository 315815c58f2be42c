//! One libFuzzer binary for all targets. The variable `FUZZ_TARGET` chooses one.
#![no_main]

use std::sync::LazyLock;

use ledgerscan::internals::fuzzing::{TARGETS, Target};

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET names a target");
    let (_, target) = TARGETS.iter().find(|(name, _)| *name == wanted).expect("a known target");
    *target
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHOSEN(input));

/// Takes the place of the C library's `getrandom`, which the standard library seeds its hash maps
/// from. With random seeds, one input would collide differently in each run and so reach other
/// code, and libFuzzer's own seed would not make a run repeat.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, _flags: u32) -> isize {
    // SAFETY: the contract of `getrandom` is that `buffer` has room for `length` bytes.
    unsafe { buffer.write_bytes(1, length) };
    length as isize
}
