//! Finds the few offsets of a text at which one of about a hundred trigrams may start. It is the
//! "Teddy" search of Hyperscan, which the crates that have it offer only for fewer patterns in one case.
//!
//! The trigrams are put into eight buckets. For each of the three places, two tables say which buckets
//! have a byte with some low half, and with some high half. A vector looks up all its bytes at once, and
//! an offset passes if one bucket is in all six answers. About one offset in a hundred does.

#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod aarch64;
mod buckets;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86_64;

pub(super) use buckets::Buckets;

use crate::base::cpu::{Classifier, prefetch_value};

/// The bytes of the trigrams at 64 offsets.
type Block = [u8; 66];

/// For each place, by a byte's low half and then by its high half, a bit for each bucket.
pub(super) type Tables = [[[u8; 16]; 2]; 3];

/// Gives `pass` each offset that passes, in order. Each has three bytes of the text from it on.
#[inline]
pub(super) fn sift(classifier: Classifier, tables: &Tables, text: &[u8], pass: impl FnMut(usize)) {
    match classifier {
        #[cfg(target_arch = "x86_64")]
        Classifier::Avx512(cpu) => x86_64::sift_avx512(cpu, tables, text, pass),
        #[cfg(target_arch = "x86_64")]
        Classifier::Avx2(cpu) => x86_64::sift_avx2(cpu, tables, text, pass),
        #[cfg(target_arch = "aarch64")]
        Classifier::Neon => aarch64::sift(tables, text, pass),
        Classifier::Portable => sift_blocks(text, pass, |block| portable_mask(tables, block)),
    }
}

fn portable_mask(tables: &Tables, block: &Block) -> u64 {
    let passes = |trigram: &[u8]| {
        let buckets_of = |(byte, [low, high]): (&u8, &[[u8; 16]; 2])| {
            low[usize::from(byte & 15)] & high[usize::from(byte >> 4)]
        };
        trigram.iter().zip(tables).map(buckets_of).fold(u8::MAX, |all, buckets| all & buckets) != 0
    };
    block.windows(3).rev().fold(0, |mask, trigram| mask << 1 | u64::from(passes(trigram)))
}

/// `mask_of` has a bit for each offset of a block that passes, the lowest first.
#[inline(always)]
fn sift_blocks(text: &[u8], mut pass: impl FnMut(usize), mask_of: impl Fn(&Block) -> u64) {
    let Some(last) = text.last_chunk() else {
        // No trigram has a zero, so none passes that reaches past the text.
        let mut padded = [0; 66];
        padded[..text.len()].copy_from_slice(text);
        let mut mask = mask_of(&padded);
        while mask != 0 {
            pass(mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
        return;
    };
    // How many offsets of a block pass is unpredictable. So they are listed first, with hardly a branch.
    let (mut listed, mut count, mut start) = ([0; 128], 0, 0);
    loop {
        let (mut mask, is_last) = match text[start..].first_chunk() {
            Some(block) => (mask_of(block), false),
            None => (mask_of(last).unbounded_shr((start + last.len() - text.len()) as u32), true),
        };
        prefetch_value(text.as_ptr().wrapping_add(start + 2048));
        loop {
            for _ in 0..2 {
                listed[count % 128] = start + mask.trailing_zeros() as usize;
                count += usize::from(mask != 0);
                mask &= mask.wrapping_sub(1);
            }
            if mask == 0 {
                break;
            }
        }
        if is_last || count >= 60 {
            listed[..count].iter().for_each(|offset| pass(*offset));
            count = 0;
        }
        if is_last {
            return;
        }
        start += 64;
    }
}
