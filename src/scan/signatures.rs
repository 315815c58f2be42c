//! Checks rows' signatures in the same vector lanes as their hashes.

use std::ops::Range;

use super::segment::LineNote;
use crate::hash::{BatchHasher, Digest, HmacKey};
use crate::row::{Field, Row};

/// The signed text of a segment's rows, gathered so that it can be hashed in lanes.
#[derive(Default)]
pub(super) struct SignatureQueue {
    text: Vec<u8>,
    messages: Vec<Range<usize>>,
    /// For each message, the row's index in the segment and its `mac`.
    claims: Vec<(usize, [u8; 64])>,
    signatures: Vec<Digest>,
}

impl SignatureQueue {
    pub(super) fn push(&mut self, index: usize, row: &Row) {
        let start = self.text.len();
        for part in row.signed_parts() {
            self.text.extend_from_slice(part);
        }
        self.messages.push(start..self.text.len());
        // Zero bytes are no hex, so a `mac` of another type or length fails.
        let mac = row.spelled(Field::Mac).and_then(|mac| mac.try_into().ok());
        self.claims.push((index, mac.unwrap_or([0; 64])));
    }

    pub(super) fn check(
        &mut self,
        key: &HmacKey,
        hasher: &mut BatchHasher,
        notes: &mut [LineNote],
    ) {
        hasher.hmac(key, &self.text, &self.messages, &mut self.signatures);
        for ((index, mac), signature) in self.claims.drain(..).zip(&self.signatures) {
            notes[index].faults.bad_signature = !signature.signs(&mac);
        }
        self.text.clear();
        self.messages.clear();
    }
}
