//! An item with all that is needed to acknowledge it and to send it, and the id that names it.

use std::collections::HashSet;

use serde::Serialize;

use super::acknowledgements::Amendment;
use super::observation::Observation;
use crate::audit::{Offence, Severity};
use crate::base::text::shell_command;
use crate::base::time::Time;
use crate::fleet::{CheckName, InboxItem, Nature};
use crate::ledger::sha256::Digest;
use crate::next_step::NextStep;
use crate::target::team::ConfiguredTeam;

/// An id has so many hex digits before its line.
const ID_DIGITS: usize = 6;
/// A figure keeps its id while it stays within one step of this ratio.
const SIZE_STEP: f64 = 1.1;
/// An id is still known after its figure has moved by so many steps.
const STEPS_KNOWN: i64 = 100;

#[derive(Clone)]
pub(in crate::teams) struct OpenItem {
    pub(in crate::teams) item: InboxItem,
    /// Which thing it is, however that grows. It is part of stored formats.
    pub(in crate::teams) key: Digest,
    /// Which time it is that this thing is open. An alert is sent once for each.
    pub(in crate::teams) episode: Digest,
    /// When it began, if it is a change.
    pub(in crate::teams) onset: Option<Time>,
    /// That of its first row, if it is conduct.
    pub(in crate::teams) offence: Option<Offence>,
    /// The line that pins its acknowledgement, if any does.
    pub(in crate::teams) pinned_line: Option<u64>,
    /// How much of the thing an acknowledgement covers: the like rows up to that line, the size of a
    /// change or a breach, or the time from which a team is silent.
    pub(in crate::teams) size: f64,
    pub(in crate::teams) amendment: Amendment,
}

/// The digest of a value's JSON.
pub(super) fn digest_of(value: impl Serialize) -> Digest {
    Digest::of(&serde_json::to_vec(&value).expect("no key of it is a list"))
}

/// The number at the end of an id.
pub(in crate::teams) fn line_in_id(id: &str) -> Option<u64> {
    id.split_once('-')?.1.parse().ok()
}

/// A short name for something that is `about` a team, which ends with its `line`.
pub(in crate::teams) fn id_of(
    team: &ConfiguredTeam,
    about: impl Serialize,
    line: Option<u64>,
) -> String {
    let digits = &digest_of((team.folder.name(), about, line)).to_string()[..ID_DIGITS];
    line.map_or_else(|| digits.to_owned(), |line| format!("{digits}-{line}"))
}

impl OpenItem {
    /// One of normal severity, which is about no line and has no id yet.
    pub(super) fn new(
        team: &ConfiguredTeam,
        check: CheckName,
        kind: &str,
        key: Digest,
        summary: String,
    ) -> Self {
        let item = InboxItem {
            id: String::new(),
            team: team.name.clone(),
            check,
            kind: kind.to_owned(),
            severity: Severity::Normal,
            summary,
            count: 1,
            first_line: None,
            last_line: None,
            next: None,
            remedy: None,
            nature: Nature::Observation,
        };
        Self {
            item,
            key,
            episode: key,
            onset: None,
            offence: None,
            pinned_line: None,
            size: 0.0,
            amendment: Amendment::default(),
        }
    }

    /// Gives the command as it is typed.
    pub(super) fn suggest(&mut self, team: &ConfiguredTeam, step: NextStep) -> String {
        let words = step.argv(&team.inputs());
        self.item.next =
            Some(words.iter().map(|word| word.to_string_lossy().into_owned()).collect());
        shell_command(words)
    }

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

    /// Whether it has rows both up to `line` and after it.
    pub(in crate::teams) fn goes_on_after(&self, line: u64) -> bool {
        self.offence.is_some() && (self.item.first_line..self.item.last_line).contains(&Some(line))
    }
}
