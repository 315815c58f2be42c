//! A short stand-in for text that is only ever compared.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

/// With 64 bits, two of a billion different texts seldom share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    #[inline]
    pub(crate) fn of(value: impl Hash) -> Self {
        Self(FixedState::default().hash_one(value))
    }
}
