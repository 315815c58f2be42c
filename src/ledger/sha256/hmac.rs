//! An HMAC-SHA256 key (RFC 2104), kept as the two states that every signature starts from.

use super::{Digest, Midstate};

/// A prepared key. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub(crate) struct HmacKey {
    inner: Midstate,
    pub(super) outer: Midstate,
}

impl HmacKey {
    /// Prepares a key of any length.
    pub(crate) fn new(key: &[u8]) -> Self {
        let mut block = [0; 64];
        if key.len() > block.len() {
            block[..32].copy_from_slice(&Digest::of(key).0);
        } else {
            block[..key.len()].copy_from_slice(key);
        }
        Self {
            inner: Midstate::FRESH.after(&block.map(|byte| byte ^ 0x36)),
            outer: Midstate::FRESH.after(&block.map(|byte| byte ^ 0x5c)),
        }
    }

    /// The state from which the hash of a signed text starts.
    pub(crate) fn start(&self) -> Midstate {
        self.inner
    }

    /// The signature of one message.
    pub(crate) fn sign(&self, message: &[u8]) -> Digest {
        self.outer.finish(&self.inner.finish(message).0)
    }
}
