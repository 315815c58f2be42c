//! Bit masks in plain Rust, shaped so that a compiler can vectorise them for any CPU.

use super::{Block, Masks};

pub(super) fn masks(block: &Block) -> Masks {
    let is_stop = |byte: u8| (byte == b'"') | (byte == b'\\') | !(0x20..0x7f).contains(&byte);
    Masks {
        line_ends: pack(&block.map(|byte| u8::from(byte == b'\n'))),
        stops: pack(&block.map(|byte| u8::from(is_stop(byte)))),
    }
}

/// Turns 64 bytes that are each 0 or 1 into 64 bits.
fn pack(flags: &Block) -> u64 {
    // Moves the low bit of each of eight bytes into the top byte of the product.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut bits = 0;
    for (index, eight) in flags.as_chunks::<8>().0.iter().enumerate() {
        bits |= (u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56) << (8 * index);
    }
    bits
}
