//! An item for each right that the brief has gained.

use super::item::{Amendment, OpenItem, digest_of};
use super::observation::Observation;
use crate::audit::{Severity, Term};
use crate::fleet::CheckName;
use crate::next_step::NextStep;

pub(super) fn items(seen: &Observation) -> Vec<OpenItem> {
    let Some((terms, known)) = seen.terms.as_ref().zip(seen.known_terms()) else {
        return Vec::new();
    };
    let gains: Vec<_> = terms.gains(&known).collect();
    let is_no_gain = |term: &&Term| !gains.contains(term);
    let added = Vec::from_iter(terms.0.difference(&known.0).filter(is_no_gain).cloned());
    let removed = Vec::from_iter(known.0.difference(&terms.0).filter(is_no_gain).cloned());
    let item = |gain: &&Term| {
        let key = digest_of(gain);
        let mut open = OpenItem::new(&seen.team, CheckName::Brief, "brief", key, gain.as_gain());
        (open.item.id, open.item.severity) = (open.id_in(seen, ()), Severity::High);
        open.episode = seen.acknowledged.episode(key, ());
        // From then on the brief is known as it is now, apart from the other gains.
        open.amendment = Amendment { added: added.clone(), removed: removed.clone() };
        let Amendment { added, removed } = &mut open.amendment;
        if terms.0.contains(gain) { added } else { removed }.push((*gain).clone());
        open.suggest(&seen.team, NextStep::Audit);
        open
    };
    gains.iter().filter(|gain| !seen.acknowledged.is_standing(digest_of(gain))).map(item).collect()
}
