//! Checks rows' signatures in the same vector lanes as their hashes.

use crate::ledger::chain::{Keys, LineCheck};
use crate::ledger::finding::RowDefect;
use crate::ledger::row::{Field, Row};
use crate::ledger::sha256::{Batch, BatchHasher, Digest, Message};

/// The signed text of a segment's rows, gathered so that it can be hashed in lanes.
#[derive(Default)]
pub(super) struct SignatureQueue {
    text: Vec<u8>,
    messages: Vec<Message>,
    /// For each message, the row's index in the segment and its `mac`.
    claims: Vec<(usize, [u8; 64])>,
    signatures: Vec<Digest>,
    /// The key that signed the latest row, which is tried first.
    likely_key: usize,
}

impl SignatureQueue {
    pub(super) fn push(&mut self, index: usize, row: &Row) {
        let start = self.text.len();
        for part in row.signed_parts() {
            self.text.extend_from_slice(part);
        }
        self.messages.push(Message::whole(start..self.text.len()));
        // Zero bytes are no hex, so a `mac` of another type or length fails.
        let mac = row.raw_str(Field::Mac).and_then(|mac| mac.try_into().ok());
        self.claims.push((index, mac.unwrap_or([0; 64])));
    }

    /// Notes for each queued row which key signed it, or that none did, and empties the queue.
    pub(super) fn check(
        &mut self,
        keys: &Keys,
        hasher: &mut BatchHasher,
        checks: &mut [LineCheck],
    ) {
        let (first_tried, key_count) = (self.likely_key, keys.in_order.len());
        for key in (first_tried..key_count).chain(0..first_tried) {
            let hmac = &keys.in_order[key].hmac;
            let batch =
                Batch { text: &self.text, states: &[hmac.start()], messages: &self.messages };
            hasher.hmac(hmac, &batch, &mut self.signatures);
            // The rows that this key did not sign move to the front, for the next key to try.
            let mut unverified = 0;
            for (position, signature) in self.signatures.iter().enumerate() {
                let (index, mac) = &self.claims[position];
                if signature.verifies(mac) {
                    checks[*index].key = Some(key as u8);
                    self.likely_key = key;
                } else {
                    self.claims.swap(unverified, position);
                    self.messages.swap(unverified, position);
                    unverified += 1;
                }
            }
            self.claims.truncate(unverified);
            self.messages.truncate(unverified);
        }
        for (index, _) in self.claims.drain(..) {
            checks[index].defects.insert(RowDefect::BadSignature);
        }
        self.text.clear();
        self.messages.clear();
    }
}

/// Fails each row whose key was not in use at its line. `checks` start at `first_line`.
pub(super) fn hold_keys_to_their_lines(keys: &Keys, first_line: u64, checks: &mut [LineCheck]) {
    if keys.changes.is_empty() {
        return;
    }
    for (line, check) in (first_line..).zip(checks) {
        if check.key.take_if(|key| keys.in_use_at(line) != Some(usize::from(*key))).is_some() {
            check.defects.insert(RowDefect::KeyOutOfTurn);
        }
    }
}
