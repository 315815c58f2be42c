//! Bit masks with NEON.

use std::arch::aarch64::*;
use std::mem::transmute;

use super::{Block, Classified, Masks, store_masks};

pub(super) fn classify(blocks: &[Block], offset: usize, out: Classified) {
    // SAFETY: every 64-bit ARM CPU that runs a Unix has NEON.
    unsafe { with_neon(blocks, offset, out) }
}

#[target_feature(enable = "neon")]
fn with_neon(blocks: &[Block], offset: usize, out: Classified) {
    let equal = |bytes, byte: u8| vceqq_u8(bytes, vdupq_n_u8(byte));
    let is_stop = |bytes| {
        // Subtracting a space wraps the control characters round to the top.
        let unprintable = vcgtq_u8(vsubq_u8(bytes, vdupq_n_u8(b' ')), vdupq_n_u8(b'~' - b' '));
        vorrq_u8(vorrq_u8(equal(bytes, b'"'), equal(bytes, b'\\')), unprintable)
    };
    // NEON cannot gather a bit from each byte. So each flag keeps the bit of its place among eight,
    // and three rounds of adding neighbours make a byte of every eight.
    let places = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
    let add_twice = |flags: [uint8x16_t; 4]| {
        let [a, b, c, d] = flags.map(|flags| vandq_u8(flags, places));
        vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d))
    };
    store_masks(blocks, offset, out, |block| {
        // SAFETY: the sizes are equal, and any bits are valid vectors.
        let quarters = unsafe { transmute::<Block, [uint8x16_t; 4]>(*block) };
        let line_ends = add_twice(quarters.map(|bytes| equal(bytes, b'\n')));
        let both = vreinterpretq_u64_u8(vpaddq_u8(line_ends, add_twice(quarters.map(is_stop))));
        Masks { line_ends: vgetq_lane_u64::<0>(both), stops: vgetq_lane_u64::<1>(both) }
    });
}
