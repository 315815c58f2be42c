//! A SHA-256 value and its hex spelling.

use std::fmt;

use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq;

/// A SHA-256 or HMAC-SHA256 value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Digest(pub(crate) [u8; 32]);

impl Digest {
    pub(crate) fn of(message: &[u8]) -> Self {
        Self(Sha256::digest(message).into())
    }

    #[inline(always)]
    pub(super) fn from_words(word_at: impl Fn(usize) -> u32) -> Self {
        let mut bytes = [0; 32];
        for (index, word) in bytes.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            *word = word_at(index).to_be_bytes();
        }
        Self(bytes)
    }

    /// Lower-case hex. Arithmetic instead of a table lets it vectorise, and takes constant time.
    #[inline(always)]
    pub(crate) fn hex(&self) -> [u8; 64] {
        let mut nibbles = [[0; 2]; 32];
        for (pair, byte) in nibbles.iter_mut().zip(self.0) {
            *pair = (u16::from(byte >> 4) | u16::from(byte & 15) << 8).to_le_bytes();
        }
        let mut hex = [0; 64];
        for (digit, nibble) in hex.iter_mut().zip(nibbles.as_flattened()) {
            *digit = nibble + b'0' + u8::from(*nibble > 9) * (b'a' - b'0' - 10);
        }
        hex
    }

    /// Whether `text` is this value in lower-case hex. The time does not depend on where they
    /// differ.
    #[inline(always)]
    pub(crate) fn is_spelled(&self, text: &[u8]) -> bool {
        self.difference(text) == 0
    }

    /// [`Self::is_spelled`] for a signature: the optimiser is also kept from adding an early exit.
    #[inline(always)]
    pub(crate) fn signs(&self, claimed: &[u8]) -> bool {
        self.difference(claimed).ct_eq(&0).into()
    }

    #[inline(always)]
    fn difference(&self, text: &[u8]) -> u8 {
        let Ok(text) = <&[u8; 64]>::try_from(text) else {
            return 1;
        };
        let hex = self.hex();
        hex.iter()
            .zip(text)
            .fold(0, |bits, (ours, theirs)| bits | (ours ^ theirs))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&String::from_utf8_lossy(&self.hex()))
    }
}
