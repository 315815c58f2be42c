//! Chooses rows by a name, such as their agent's, and notices a name that was mistyped.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use foldhash::fast::FixedState;

use super::json::string;
use crate::base::sync::lock;
use crate::base::text::{clipped, nearest};

/// The most names that are remembered for a suggestion.
const MAX_OTHERS: usize = 1000;
const HASH_SLOTS: usize = 4096;

/// The names that a filter keeps. If there are none, it keeps all.
pub(crate) struct NameChoice {
    wanted: Vec<WantedName>,
    /// The other names that have come by, in canonical form. They are noted only while a wanted name
    /// has not, so a choice without a mistake soon stops paying for it.
    others: Mutex<BTreeSet<Vec<u8>>>,
    /// The hashes of names that were noted, so that a row seldom has to take the lock.
    noted: Vec<AtomicU64>,
}

struct WantedName {
    /// In canonical form.
    name: Vec<u8>,
    was_seen: AtomicBool,
}

impl NameChoice {
    pub(crate) fn new(names: &[String]) -> Self {
        let wanted =
            |name: &String| WantedName { name: string::encode(name), was_seen: false.into() };
        let slots = if names.is_empty() { 0 } else { HASH_SLOTS };
        let noted = (0..slots).map(|_| AtomicU64::new(0)).collect();
        Self { wanted: names.iter().map(wanted).collect(), others: Mutex::default(), noted }
    }

    /// `name` is in canonical form.
    #[inline]
    pub(crate) fn keeps(&self, name: &[u8]) -> bool {
        let mut is_one_unseen = false;
        for wanted in &self.wanted {
            let was_seen = wanted.was_seen.load(Ordering::Relaxed);
            if wanted.name == name {
                if !was_seen {
                    wanted.was_seen.store(true, Ordering::Relaxed);
                }
                return true;
            }
            is_one_unseen |= !was_seen;
        }
        if is_one_unseen {
            self.note_other(name);
        }
        self.wanted.is_empty()
    }

    #[inline(never)]
    fn note_other(&self, name: &[u8]) {
        let hash = FixedState::default().hash_one(name);
        let slot = &self.noted[hash as usize % HASH_SLOTS];
        if slot.load(Ordering::Relaxed) == hash {
            return;
        }
        slot.store(hash, Ordering::Relaxed);
        let mut others = lock(&self.others);
        if others.len() < MAX_OTHERS && !others.contains(name) {
            others.insert(name.to_vec());
        }
    }

    /// A sentence for each wanted name that never came by, and resembles one that did. `noun` says
    /// what they are the names of.
    pub(crate) fn suggestions(&self, noun: &str) -> Vec<String> {
        let suggestion = |typed: String| {
            let (meant, typed) = (clipped(&self.nearest_to(&typed)?), clipped(&typed));
            Some(format!("The {noun} {typed:?} matched no row. Did you mean {meant:?}?"))
        };
        self.unseen().filter_map(suggestion).collect()
    }

    /// The wanted names that never came by.
    pub(crate) fn unseen(&self) -> impl Iterator<Item = String> {
        let unseen = self.wanted.iter().filter(|wanted| !wanted.was_seen.load(Ordering::Relaxed));
        unseen.map(|wanted| string::decode(&wanted.name))
    }

    /// The name that came by and resembles `typed`, if there is one.
    pub(crate) fn nearest_to(&self, typed: &str) -> Option<String> {
        let others: Vec<_> = lock(&self.others).iter().map(|name| string::decode(name)).collect();
        nearest(typed, others.iter().map(String::as_str)).map(String::from)
    }
}
