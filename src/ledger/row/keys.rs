//! Predicts an object's next key from what followed its last key in earlier rows.
//!
//! A guess is only learned from keys that were validated and in order. So bytes that match a
//! guess need no other check, and a wrong guess costs one key's worth of ordinary scanning.

use super::schema::{Action, Field, Types};

/// The bytes compared for a guess. Longer keys are not learned.
const WINDOW: usize = 32;
/// The number of sets of guesses, rounded up to a power of two. Each action has one, since it
/// decides a row's keys. Gates and other nested objects have one each.
pub(super) const CONTEXTS: usize = 16;

/// Which set of guesses applies.
#[derive(Clone, Copy)]
pub(super) struct Context(u8);

impl Context {
    /// That of a row whose action has not been read.
    pub(super) const START: Self = Self::of(Action::Other);
    pub(super) const NESTED: Self = Self(Action::COUNT as u8);
    pub(super) const GATE: Self = Self(Action::COUNT as u8 + 1);

    #[inline]
    pub(super) const fn of(action: Action) -> Self {
        Self(action.ordinal() as u8)
    }

    #[inline(always)]
    pub(super) fn index(self) -> usize {
        usize::from(self.0) % CONTEXTS
    }
}

/// A key that has been learned, or one of two markers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct KeyId(u8);

impl KeyId {
    /// A key that is not in the table. Nothing is guessed after it, and as a guess it never
    /// matches.
    pub(super) const UNLEARNED: Self = Self(0);
    /// The place before an object's first key.
    pub(super) const START: Self = Self(1);
}

/// A key with the punctuation around it: `{"key": ` or `, "key": `.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Key {
    bytes: [u8; WINDOW],
    mask: [u8; WINDOW],
    pub(super) info: KeyInfo,
}

#[derive(Clone, Copy)]
pub(super) struct KeyInfo {
    /// The number of bytes from the punctuation before the key to the start of its value.
    pub(super) length: u32,
    pub(super) field: Field,
    pub(super) types: Types,
    /// Whether the value was a string that the scanner need only note, and not interpret. The guess
    /// then includes its opening quote, so a match also proves the value's type.
    pub(super) has_plain_text: bool,
}

impl Key {
    const NEVER_MATCHES: Self = Self {
        bytes: [1; WINDOW],
        mask: [0; WINDOW],
        info: KeyInfo {
            length: 0,
            field: Field::Other,
            types: Types::OTHER,
            has_plain_text: false,
        },
    };

    #[inline(always)]
    pub(super) fn is_at(&self, text: &[u8], at: u32) -> bool {
        let at = at as usize;
        let Some(window) = text.get(at..at + WINDOW) else {
            return false;
        };
        let mut difference = 0;
        for ((byte, mask), expected) in window.iter().zip(&self.mask).zip(&self.bytes) {
            difference |= (byte & mask) ^ expected;
        }
        difference == 0
    }

    pub(super) fn key_text(&self) -> &[u8] {
        &self.bytes[..self.info.length as usize]
    }
}

pub(super) struct KeyGuesses {
    /// The learned keys, indexed by `KeyId`.
    keys: [Key; 256],
    /// For each context and each key, the last two keys that followed it, the latest first.
    successors: [[[KeyId; 2]; 256]; CONTEXTS],
}

impl Default for KeyGuesses {
    fn default() -> Self {
        Self {
            keys: [Key::NEVER_MATCHES; 256],
            successors: [[[KeyId::UNLEARNED; 2]; 256]; CONTEXTS],
        }
    }
}

impl KeyGuesses {
    /// The keys that last followed `previous`, the latest first.
    #[inline(always)]
    pub(super) fn after(&self, context: Context, previous: KeyId) -> &[KeyId; 2] {
        &self.successors[context.index()][usize::from(previous.0)]
    }

    #[inline(always)]
    pub(super) fn key(&self, id: KeyId) -> &Key {
        &self.keys[usize::from(id.0)]
    }

    /// Records that the valid key that starts `text` may follow `previous`.
    pub(super) fn learn(
        &mut self,
        context: Context,
        previous: KeyId,
        text: &[u8],
        info: KeyInfo,
    ) -> KeyId {
        let matched = info.length as usize + usize::from(info.has_plain_text);
        let id =
            text.get(..matched).map_or(KeyId::UNLEARNED, |key_text| self.intern(key_text, info));
        if previous != KeyId::UNLEARNED && id != KeyId::UNLEARNED {
            let successors = &mut self.successors[context.index()][usize::from(previous.0)];
            *successors = [id, successors[0]];
        }
        id
    }

    /// The id of a key, which is added if one of its few possible slots is free. No key is ever
    /// evicted, because guesses refer to it by its slot.
    fn intern(&mut self, key_text: &[u8], info: KeyInfo) -> KeyId {
        const PROBES: u8 = 8;
        if key_text.len() > WINDOW {
            return KeyId::UNLEARNED;
        }
        let mut new = Key { bytes: [0; WINDOW], mask: [0; WINDOW], info };
        new.bytes[..key_text.len()].copy_from_slice(key_text);
        new.mask[..key_text.len()].fill(0xff);

        let mix = |hash: u8, byte: &u8| hash.wrapping_mul(33).wrapping_add(*byte);
        let home = key_text.iter().fold(0, mix);
        let slots = (0..PROBES).map(|probe| home.wrapping_add(probe));
        for slot in slots.filter(|slot| *slot > KeyId::START.0) {
            let key = &mut self.keys[usize::from(slot)];
            if key.info.length == 0 {
                *key = new;
            }
            if key.bytes == new.bytes {
                return KeyId(slot);
            }
        }
        KeyId::UNLEARNED
    }
}
