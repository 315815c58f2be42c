//! Checks rows' signatures in the same vector lanes as their hashes.

use std::ops::Range;

use super::known_states::KnownStates;
use crate::ledger::chain::{Keys, LineCheck, RunnerKey};
use crate::ledger::finding::RowDefect;
use crate::ledger::row::{BatchReader, Field, Row};
use crate::ledger::sha256::{BatchHasher, Digest, HmacKey, Message, MessageBatch};

/// A row whose signature is still to be checked.
struct PendingMac {
    /// The row's index in the batch.
    index: usize,
    /// Where its signed text lies in the queue's.
    text: Range<usize>,
    /// How many blocks at the start of that text are certainly the line's own.
    blocks_as_in_line: usize,
    mac: [u8; 64],
}

/// The signed text of a batch's rows, gathered so that it can be hashed in lanes.
#[derive(Default)]
pub(super) struct SignatureQueue {
    text: Vec<u8>,
    pending: Vec<PendingMac>,
    messages: Vec<Message>,
    signatures: Vec<Digest>,
    /// Where the unused key came from that made the last batch's first bad signature.
    pub(super) other_signer: Option<String>,
    /// The key that signed the latest row, which is tried first.
    likely_key: usize,
    /// The key that was last tried first, and the states that follow from it.
    known_states: Option<(usize, KnownStates)>,
}

impl SignatureQueue {
    #[inline(always)]
    pub(super) fn push(&mut self, index: usize, row: &Row) {
        let (start, [before_mac, after_mac]) = (self.text.len(), row.signed_parts());
        self.text.extend_from_slice(before_mac);
        self.text.extend_from_slice(after_mac);
        // Only a row that was read where it stands has a beginning. Any other was rewritten.
        let blocks_as_in_line = before_mac.len() / 64 * usize::from(row.beginning_id().is_some());
        // Zero bytes are no hex, so a `mac` of another type or length fails.
        let mac = row.raw_str(Field::Mac).and_then(|mac| mac.try_into().ok()).unwrap_or([0; 64]);
        self.pending.push(PendingMac {
            index,
            text: start..self.text.len(),
            blocks_as_in_line,
            mac,
        });
    }

    /// Notes for each queued row which key signed it, or that none did, and empties the queue.
    /// `reader` is still in the batch of those rows.
    #[inline(always)]
    pub(super) fn check(
        &mut self,
        keys: &Keys,
        reader: &BatchReader,
        hasher: &mut BatchHasher,
        checks: &mut [LineCheck],
    ) {
        let (first_tried, key_count) = (self.likely_key, keys.in_order.len());
        self.sign_from_known_states(&keys.in_order[first_tried].hmac, reader, hasher);
        self.remove_verified(first_tried, checks);
        for key in (first_tried + 1..key_count).chain(0..first_tried) {
            self.sign_whole(&keys.in_order[key].hmac, hasher);
            self.remove_verified(key, checks);
        }
        self.other_signer = self.pending.iter().min_by_key(|row| row.index).and_then(|row| {
            let has_signed =
                |key: &&RunnerKey| key.hmac.sign(&self.text[row.text.clone()]).verifies(&row.mac);
            Some(keys.passed_over.iter().find(has_signed)?.source.clone())
        });
        for row in self.pending.drain(..) {
            checks[row.index].defects.insert(RowDefect::BadSignature);
        }
        self.text.clear();
    }

    /// Signs each queued row's text with `key`, which is the likely one.
    fn sign_from_known_states(
        &mut self,
        key: &HmacKey,
        reader: &BatchReader,
        hasher: &mut BatchHasher,
    ) {
        self.known_states.take_if(|(owner, _)| *owner != self.likely_key);
        let new = || (self.likely_key, KnownStates::new(key.start()));
        let (_, known) = self.known_states.get_or_insert_with(new);
        self.messages.clear();
        self.messages.extend(self.pending.iter().map(|row| {
            let mut shared = reader.shared_blocks(row.index);
            shared.count = shared.count.min(row.blocks_as_in_line);
            known.message(shared, row.text.clone())
        }));
        let batch =
            MessageBatch { text: &self.text, states: known.states(), messages: &self.messages };
        hasher.hmac(key, &batch, &mut self.signatures);
    }

    /// Signs each queued row's text with `key`. Few rows get that far, so no states are kept for it.
    fn sign_whole(&mut self, key: &HmacKey, hasher: &mut BatchHasher) {
        self.messages.clear();
        self.messages.extend(self.pending.iter().map(|row| Message::whole(row.text.clone())));
        let batch =
            MessageBatch { text: &self.text, states: &[key.start()], messages: &self.messages };
        hasher.hmac(key, &batch, &mut self.signatures);
    }

    /// Removes each queued row whose `mac` equals the signature that was just made with `key`.
    ///
    /// `retain` would not be inlined, so its comparisons would lack the caller's vectors.
    #[inline(always)]
    fn remove_verified(&mut self, key: usize, checks: &mut [LineCheck]) {
        let mut unverified = 0;
        for place in 0..self.pending.len() {
            let row = &self.pending[place];
            if self.signatures[place].verifies(&row.mac) {
                checks[row.index].key = Some(key as u8);
                self.likely_key = key;
            } else {
                self.pending.swap(unverified, place);
                unverified += 1;
            }
        }
        self.pending.truncate(unverified);
    }
}

/// Fails each row whose key was not in use at its line. `checks` start at `first_line`.
pub(super) fn check_key_ranges(keys: &Keys, first_line: u64, checks: &mut [LineCheck]) {
    if keys.changes.is_empty() {
        return;
    }
    for (line, check) in (first_line..).zip(checks) {
        if check.key.take_if(|key| keys.in_use_at(line) != Some(usize::from(*key))).is_some() {
            check.defects.insert(RowDefect::KeyOutOfTurn);
        }
    }
}
