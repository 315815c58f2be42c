//! SHA-256 and HMAC of many messages at once.

mod digest;
mod hmac;
mod lanes;
mod single;

use std::ops::Range;

pub(crate) use digest::Digest;
pub(crate) use hmac::HmacKey;
use single::Midstate;

use crate::simd::Backend;

/// Hashes batches of messages, reusing its scratch space.
pub(crate) struct BatchHasher {
    backend: Backend,
    scheduler: lanes::Scheduler,
    inner_digests: Vec<u8>,
    inner_ranges: Vec<Range<usize>>,
}

impl BatchHasher {
    /// A hasher that runs on `backend`.
    pub(crate) fn new(backend: Backend) -> Self {
        Self {
            backend,
            scheduler: lanes::Scheduler::default(),
            inner_digests: Vec::new(),
            inner_ranges: Vec::new(),
        }
    }

    /// Replaces `digests` with the SHA-256 of each range of `text`.
    pub(crate) fn sha256(
        &mut self,
        text: &[u8],
        messages: &[Range<usize>],
        digests: &mut Vec<Digest>,
    ) {
        let batch = Batch {
            start: Midstate::FRESH,
            text,
            messages,
        };
        self.scheduler.hash(self.backend, &batch, digests);
    }

    /// Replaces `digests` with the HMAC-SHA256 of each range of `text`.
    pub(crate) fn hmac(
        &mut self,
        key: &HmacKey,
        text: &[u8],
        messages: &[Range<usize>],
        digests: &mut Vec<Digest>,
    ) {
        let inner = Batch {
            start: key.inner,
            text,
            messages,
        };
        self.scheduler.hash(self.backend, &inner, digests);

        self.inner_digests.clear();
        self.inner_ranges.clear();
        for digest in digests.iter() {
            let start = self.inner_digests.len();
            self.inner_digests.extend_from_slice(&digest.0);
            self.inner_ranges.push(start..self.inner_digests.len());
        }
        let outer = Batch {
            start: key.outer,
            text: &self.inner_digests,
            messages: &self.inner_ranges,
        };
        self.scheduler.hash(self.backend, &outer, digests);
    }
}

/// Messages that lie in one buffer and continue from one state.
struct Batch<'a> {
    start: Midstate,
    text: &'a [u8],
    messages: &'a [Range<usize>],
}
