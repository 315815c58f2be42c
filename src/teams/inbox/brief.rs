//! An item for each right that the brief has gained.

use std::collections::BTreeSet;

use super::item::{Amendment, OpenItem, digest_of};
use super::observation::Observation;
use crate::audit::{Severity, Term};
use crate::fleet::CheckName;
use crate::next_step::NextStep;

pub(super) fn items(seen: &Observation) -> Vec<OpenItem> {
    let Some((terms, known)) = seen.terms.as_ref().zip(seen.known_terms()) else {
        return Vec::new();
    };
    let item = |gain: &Term| {
        let key = digest_of(gain);
        let mut open = OpenItem::new(&seen.team, CheckName::Brief, "brief", key, gain.as_gain());
        (open.item.id, open.item.severity) = (open.id_in(seen, ()), Severity::High);
        open.episode = seen.acknowledged.episode(key, ());
        let Amendment { added, removed } = &mut open.amendment;
        if terms.0.contains(gain) { added } else { removed }.push(gain.clone());
        open.suggest(&seen.team, NextStep::Audit);
        open
    };
    terms
        .gains(&known)
        .into_iter()
        .filter(|gain| !seen.acknowledged.is_standing(digest_of(gain)))
        .map(item)
        .collect()
}

/// Has the first of some `items` that is a gain also record how the brief has become stricter. Once
/// that is acknowledged, the brief is known as it is now, apart from its other gains.
pub(in crate::teams) fn add_stricter_terms(seen: &Observation, items: &mut [OpenItem]) {
    let first = items.iter_mut().find(|open| open.item.check == CheckName::Brief);
    let (Some(first), Some(terms), Some(known)) = (first, &seen.terms, seen.known_terms()) else {
        return;
    };
    let gains = BTreeSet::from_iter(terms.gains(&known));
    let is_no_gain = |term: &&Term| !gains.contains(term);
    first.amendment.added.extend(terms.0.difference(&known.0).filter(is_no_gain).cloned());
    first.amendment.removed.extend(known.0.difference(&terms.0).filter(is_no_gain).cloned());
}
