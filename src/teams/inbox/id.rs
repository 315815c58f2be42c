//! The id that names an item as it is, and by which it is known again after it has grown.

use std::collections::HashSet;

use serde::Serialize;

use super::item::{OpenItem, id_of};
use super::observation::Observation;
use crate::fleet::{CheckName, InboxItem, Nature};

/// A figure keeps its id while it stays within one step of this ratio.
const SIZE_STEP: f64 = 1.1;
/// An id is still known after its figure has moved by so many steps.
const STEPS_KNOWN: i64 = 100;

/// The number at the end of an id.
pub(in crate::teams) fn line_in_id(id: &str) -> Option<u64> {
    id.split_once('-')?.1.parse().ok()
}

impl OpenItem {
    /// Its id in a `state`. That gets passed on, and the key may be the digest of a password. So the id
    /// also depends on the hash of the first line, which only a reader of the ledger has.
    pub(super) fn id_in(&self, seen: &Observation, state: impl Serialize) -> String {
        id_of(
            &seen.team,
            (seen.verdict.first_hash, self.key, state),
            self.item.last_line.or(self.item.first_line),
        )
    }

    /// Gives a change or a breach its size, and the id for that.
    pub(super) fn set_size(&mut self, seen: &Observation, size: f64) {
        self.size = size;
        self.item.id = self.id_in(seen, self.step());
    }

    fn step(&self) -> i64 {
        self.size.max(f64::MIN_POSITIVE).log(SIZE_STEP).ceil() as i64
    }

    /// Itself if it is a figure that had one of these `ids` at another size, and at no more than that size.
    pub(super) fn at_size_of(&self, ids: &HashSet<&str>, seen: &Observation) -> Option<Self> {
        let is_figure = matches!(self.item.check, CheckName::Regressions | CheckName::Budgets);
        if !is_figure || self.item.nature != Nature::Observation || ids.is_empty() {
            return None;
        }
        let steps = self.step() - STEPS_KNOWN..=self.step() + STEPS_KNOWN;
        let (step, id) = steps
            .map(|step| (step, self.id_in(seen, step)))
            .find(|(_, id)| ids.contains(id.as_str()))?;
        let item = InboxItem { id, ..self.item.clone() };
        Some(Self { item, size: self.size.min(SIZE_STEP.powf(step as f64)), ..self.clone() })
    }
}
