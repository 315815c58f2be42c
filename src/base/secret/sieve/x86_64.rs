//! The sieve with AVX2 and with AVX-512.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{Tables, sift_blocks};
use crate::base::cpu::{Avx2, Avx512};

pub(super) fn sift_avx2(_: Avx2, tables: &Tables, text: &[u8], pass: impl FnMut(usize)) {
    // SAFETY: an `Avx2` exists only if the CPU has the features.
    unsafe { with_avx2(tables, text, pass) }
}

pub(super) fn sift_avx512(_: Avx512, tables: &Tables, text: &[u8], pass: impl FnMut(usize)) {
    // SAFETY: an `Avx512` exists only if the CPU has the features.
    unsafe { with_avx512(tables, text, pass) }
}

#[inline(always)]
fn vectors(tables: &Tables) -> [[__m128i; 2]; 3] {
    // SAFETY: the sizes are equal, and any bits are valid vectors.
    unsafe { transmute::<Tables, [[__m128i; 2]; 3]>(*tables) }
}

#[target_feature(enable = "avx2,bmi1,bmi2")]
fn with_avx2(tables: &Tables, text: &[u8], pass: impl FnMut(usize)) {
    let tables = vectors(tables);
    let buckets = |bytes: &[u8], place: usize| {
        let bytes = *bytes[place..].first_chunk().expect("a block has two bytes more");
        // SAFETY: the sizes are equal, and any bits are a valid vector.
        let bytes = unsafe { transmute::<[u8; 32], __m256i>(bytes) };
        let look_up = |half: usize, indices| {
            _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(tables[place][half]), indices)
        };
        // The shuffle reads only an index's low half, and gives zero for one that is not ASCII.
        _mm256_and_si256(
            look_up(0, bytes),
            look_up(1, _mm256_and_si256(_mm256_srli_epi16::<4>(bytes), _mm256_set1_epi8(15))),
        )
    };
    let failing = |bytes: &[u8]| {
        let all = _mm256_and_si256(
            _mm256_and_si256(buckets(bytes, 0), buckets(bytes, 1)),
            buckets(bytes, 2),
        );
        u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(all, _mm256_setzero_si256())) as u32)
    };
    sift_blocks(text, pass, |block| !(failing(block) | failing(&block[32..]) << 32));
}

#[target_feature(enable = "avx512f,avx512bw,bmi1,bmi2")]
fn with_avx512(tables: &Tables, text: &[u8], pass: impl FnMut(usize)) {
    let tables = vectors(tables);
    sift_blocks(text, pass, |block| {
        let buckets = |place: usize| {
            let bytes = *block[place..].first_chunk().expect("a block has two bytes more");
            // SAFETY: the sizes are equal, and any bits are a valid vector.
            let bytes = unsafe { transmute::<[u8; 64], __m512i>(bytes) };
            let look_up = |half: usize, indices| {
                _mm512_shuffle_epi8(_mm512_broadcast_i32x4(tables[place][half]), indices)
            };
            _mm512_and_si512(
                look_up(0, bytes),
                look_up(1, _mm512_and_si512(_mm512_srli_epi16::<4>(bytes), _mm512_set1_epi8(15))),
            )
        };
        _mm512_test_epi8_mask(_mm512_and_si512(buckets(0), buckets(1)), buckets(2))
    });
}
