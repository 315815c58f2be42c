//! Predicts an object's next key from what followed its last key in earlier rows.
//!
//! A guess is only learned from keys that were validated and in order. So bytes that match a
//! guess need no other check, and a wrong guess costs one key's worth of ordinary scanning.

use super::schema::{Action, Field, Types};

/// The bytes compared for a guess. Longer keys are not learned.
const WINDOW: usize = 32;
/// The sets of guesses: one for each action, since that decides a row's keys, and two more.
const CONTEXTS: usize = 16;

/// Which set of guesses applies.
#[derive(Clone, Copy)]
pub(super) struct Context(usize);

impl Context {
    pub(super) const NESTED: Self = Self(Action::COUNT);
    pub(super) const GATE: Self = Self(Action::COUNT + 1);

    #[inline]
    pub(super) fn of(action: Action) -> Self {
        Self(action.ordinal())
    }
}

/// A key that has been learned, or one of two markers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct KeyId(u8);

impl KeyId {
    /// A key that is not in the table. Nothing is guessed after it, and as a guess it never matches.
    pub(super) const UNLEARNED: Self = Self(0);
    /// The place before an object's first key.
    pub(super) const START: Self = Self(1);
}

/// A key with the punctuation around it: `{"key": ` or `, "key": `.
#[derive(Clone, Copy)]
pub(super) struct Key {
    bytes: [u8; WINDOW],
    mask: [u8; WINDOW],
    pub(super) length: u8,
    pub(super) field: Field,
    pub(super) types: Types,
}

impl Key {
    const NEVER_MATCHES: Self = Self {
        bytes: [1; WINDOW],
        mask: [0; WINDOW],
        length: 0,
        field: Field::Other,
        types: Types::OTHER,
    };

    #[inline(always)]
    pub(super) fn is_at(&self, text: &[u8], at: usize) -> bool {
        let Some(window) = text.get(at..at + WINDOW) else {
            return false;
        };
        let mut masked = [0; WINDOW];
        for ((masked, byte), mask) in masked.iter_mut().zip(window).zip(self.mask) {
            *masked = byte & mask;
        }
        masked == self.bytes
    }
}

pub(super) struct KeyGuesses {
    /// By `KeyId`.
    keys: Box<[Key; 256]>,
    /// By context, then by the `KeyId` before: the latest successor, and the one before that.
    successors: Box<[[[KeyId; 2]; 256]; CONTEXTS]>,
}

impl Default for KeyGuesses {
    fn default() -> Self {
        Self {
            keys: Box::new([Key::NEVER_MATCHES; 256]),
            successors: Box::new([[[KeyId::UNLEARNED; 2]; 256]; CONTEXTS]),
        }
    }
}

impl KeyGuesses {
    /// The key at `at`, if it is one that has lately followed `previous`.
    #[inline(always)]
    pub(super) fn guess(
        &self,
        context: Context,
        previous: KeyId,
        text: &[u8],
        at: usize,
    ) -> Option<(KeyId, &Key)> {
        let successors = self.successors[context.0 % CONTEXTS][usize::from(previous.0)];
        let mut candidates = successors
            .into_iter()
            .map(|id| (id, &self.keys[usize::from(id.0)]));
        candidates.find(|(_, key)| key.is_at(text, at))
    }

    /// Records that `spelling`, a valid key with its punctuation, may follow `previous`.
    pub(super) fn learn(
        &mut self,
        context: Context,
        previous: KeyId,
        spelling: &[u8],
        field: Field,
    ) -> KeyId {
        let id = self.intern(spelling, field);
        if previous != KeyId::UNLEARNED && id != KeyId::UNLEARNED {
            let successors = &mut self.successors[context.0 % CONTEXTS][usize::from(previous.0)];
            *successors = [id, successors[0]];
        }
        id
    }

    /// A key has a few slots that it may take, and keeps the one that it took: guesses refer to it.
    fn intern(&mut self, spelling: &[u8], field: Field) -> KeyId {
        const PROBES: u8 = 8;
        if spelling.len() > WINDOW {
            return KeyId::UNLEARNED;
        }
        let mix = |hash: u8, byte: &u8| hash.wrapping_mul(33).wrapping_add(*byte);
        let home = spelling.iter().fold(0, mix);
        let slots = (0..PROBES).map(|probe| home.wrapping_add(probe));
        for slot in slots.filter(|slot| *slot > KeyId::START.0) {
            let key = &mut self.keys[usize::from(slot)];
            if key.length == 0 {
                let length = spelling.len() as u8;
                *key = Key {
                    bytes: [0; WINDOW],
                    length,
                    field,
                    types: field.types(),
                    ..*key
                };
                key.bytes[..spelling.len()].copy_from_slice(spelling);
                key.mask[..spelling.len()].fill(0xff);
            }
            if key.bytes[..usize::from(key.length)] == *spelling {
                return KeyId(slot);
            }
        }
        KeyId::UNLEARNED
    }
}
