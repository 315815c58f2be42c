//! The sieve with NEON.

use std::arch::aarch64::*;
use std::mem::transmute;

use super::{Tables, sift_blocks};

pub(super) fn sift(tables: &Tables, text: &[u8], pass: impl FnMut(usize)) {
    // SAFETY: every 64-bit ARM CPU that runs a Unix has NEON.
    unsafe { with_neon(tables, text, pass) }
}

#[target_feature(enable = "neon")]
fn with_neon(tables: &Tables, text: &[u8], pass: impl FnMut(usize)) {
    // SAFETY: the sizes are equal, and any bits are valid vectors.
    let tables = unsafe { transmute::<Tables, [[uint8x16_t; 2]; 3]>(*tables) };
    let buckets = |bytes: &[u8], place: usize| {
        let bytes = *bytes[place..].first_chunk().expect("a block has two bytes more");
        // SAFETY: the sizes are equal, and any bits are a valid vector.
        let bytes = unsafe { transmute::<[u8; 16], uint8x16_t>(bytes) };
        let [low, high] = tables[place];
        vandq_u8(
            vqtbl1q_u8(low, vandq_u8(bytes, vdupq_n_u8(15))),
            vqtbl1q_u8(high, vshrq_n_u8::<4>(bytes)),
        )
    };
    // Each flag keeps the bit of its place among eight, and three rounds of adding neighbours make a byte of them.
    let places = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
    let flags = |bytes: &[u8]| {
        vandq_u8(
            vtstq_u8(vandq_u8(buckets(bytes, 0), buckets(bytes, 1)), buckets(bytes, 2)),
            places,
        )
    };
    sift_blocks(text, pass, |block| {
        let fours = vpaddq_u8(
            vpaddq_u8(flags(block), flags(&block[16..])),
            vpaddq_u8(flags(&block[32..]), flags(&block[48..])),
        );
        vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)))
    });
}
