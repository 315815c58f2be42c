//! What all fuzz targets share.

pub use ledgerscan::internals::fuzzing::*;

/// Takes the place of the C library's `getrandom`, which the standard library seeds its hash maps
/// from. With random seeds, one input would collide differently in each run and so reach other
/// code, and libFuzzer's own seed would not make a run repeat.
#[cfg(target_os = "linux")]
#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, _flags: u32) -> isize {
    // SAFETY: the contract of `getrandom` is that `buffer` has room for `length` bytes.
    unsafe { buffer.write_bytes(1, length) };
    length as isize
}
