//! What a person has looked into. It is a stored format.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::item::{Amendment, OpenItem, digest_of, id_of};
use crate::audit::{About, Cuts, Offence, ViolationKind};
use crate::base::text::counted;
use crate::base::time::Day;
use crate::ledger::chain::{Bookmark, Verdict};
use crate::ledger::sha256::Digest;
use crate::report::{ChangedFigure, Subject};
use crate::target::store::{self, Stored};
use crate::target::team::ConfiguredTeam;

/// Oldest first.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::teams) struct Acknowledgements {
    pub(in crate::teams) entries: Vec<Acknowledgement>,
}

impl Stored for Acknowledgements {
    const FILE: &'static str = store::ACKNOWLEDGEMENTS;
    const VERSION: u32 = 2;
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::teams) struct Acknowledgement {
    /// It holds only while this line does. One about the brief or a silence rests on no line.
    pub(in crate::teams) through: Option<Bookmark>,
    pub(in crate::teams) reason: String,
    pub(in crate::teams) date: Day,
    #[serde(flatten)]
    pub(in crate::teams) cover: Cover,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(in crate::teams) enum Cover {
    Item(ItemCover),
    /// That of version 1: these changes, and the conduct of the [old kinds](is_of_old_kind) up to its line.
    Lines {
        changes: Vec<OldChange>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::teams) struct ItemCover {
    pub(super) id: String,
    pub(super) summary: String,
    /// Whether it covers the thing however that grows.
    pub(super) always: bool,
    /// These are as in [`OpenItem`].
    pub(super) key: Digest,
    pub(super) size: f64,
    pub(super) first_line: Option<u64>,
    #[serde(flatten)]
    pub(super) amendment: Amendment,
}

/// A change as version 1 of the store's files lists it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::teams) struct OldChange {
    subject: Subject,
    agent: Option<String>,
    name: Vec<String>,
    figure: ChangedFigure,
    before: f64,
    after: f64,
    /// The line of its onset.
    line: u64,
    /// The ledger's last line at the time.
    listed_at: u64,
}

/// A change that has been acknowledged. Each scan estimates its onset and its size anew.
#[derive(Clone, Copy)]
pub(super) struct KnownChange {
    pub(super) size: f64,
    pub(super) line: u64,
    pub(super) listed_at: u64,
}

pub(super) fn key_of_change(
    subject: Subject,
    agent: &Option<String>,
    name: &[String],
    figure: ChangedFigure,
) -> Digest {
    digest_of((subject, agent, name, figure))
}

/// A duration's size is a ratio, because the quantile that shows it best may change.
pub(super) fn size_of_change(figure: ChangedFigure, before: f64, after: f64) -> f64 {
    if figure == ChangedFigure::DurationMs { after / before.max(1.0) } else { after }
}

impl OldChange {
    fn key(&self) -> Digest {
        key_of_change(self.subject, &self.agent, &self.name, self.figure)
    }

    /// Whether `open` is this change again.
    pub(in crate::teams) fn is(&self, open: &OpenItem) -> bool {
        open.key == self.key() && open.item.first_line <= Some(self.listed_at)
    }

    /// `open`, which [is](Self::is) this change, at no more than the size that it had.
    pub(in crate::teams) fn limit(&self, open: OpenItem) -> OpenItem {
        OpenItem { size: open.size.min(self.known().size), ..open }
    }

    fn known(&self) -> KnownChange {
        KnownChange {
            size: size_of_change(self.figure, self.before, self.after),
            line: self.line,
            listed_at: self.listed_at,
        }
    }
}

/// Whether version 1 of the store's files knew of such conduct. It had nobody look at any other.
pub(in crate::teams) fn is_of_old_kind(offence: &Offence) -> bool {
    matches!(
        (offence.kind, &offence.about),
        (ViolationKind::Incident | ViolationKind::GrantProblem, _)
            | (ViolationKind::Unconfined, About::Command(_))
    )
}

impl Acknowledgement {
    pub(in crate::teams) fn of(
        open: &OpenItem,
        through: Option<Bookmark>,
        always: bool,
        reason: &str,
        date: Day,
    ) -> Self {
        let OpenItem { item, key, size, amendment, .. } = open.clone();
        let summary = format!("{}: {}", item.label(), item.summary);
        let cover = ItemCover {
            id: item.id,
            summary,
            always,
            key,
            size,
            first_line: item.first_line,
            amendment,
        };
        Self { through, reason: reason.to_owned(), date, cover: Cover::Item(cover) }
    }

    pub(in crate::teams) fn id(&self, team: &ConfiguredTeam) -> String {
        match &self.cover {
            Cover::Item(cover) => cover.id.clone(),
            Cover::Lines { .. } => id_of(team, self, Some(self.line())),
        }
    }

    pub(in crate::teams) fn summary(&self) -> String {
        match &self.cover {
            Cover::Item(cover) => cover.summary.clone(),
            Cover::Lines { changes } => format!(
                "the incidents, unconfined runs and grant problems up to line {}, and {}",
                self.line(),
                counted(changes.len() as u64, "change")
            ),
        }
    }

    pub(in crate::teams) fn is_standing(&self) -> bool {
        matches!(&self.cover, Cover::Item(cover) if cover.always)
    }

    pub(in crate::teams) fn holds(&self, verdict: &Verdict) -> bool {
        self.through.is_none_or(|line| verdict.holds(line))
    }

    fn line(&self) -> u64 {
        self.through.map_or(0, |through| through.line)
    }
}

impl Acknowledgements {
    /// The lines that a scan has to know the hashes of.
    pub(in crate::teams) fn lines(&self) -> impl Iterator<Item = u64> {
        self.entries.iter().filter_map(|entry| Some(entry.through?.line))
    }

    /// Whether one still holds is known only after the scan, so each has its cut.
    pub(in crate::teams) fn cuts(&self) -> Cuts {
        let mut cuts = Cuts::default();
        for entry in &self.entries {
            match &entry.cover {
                Cover::Item(cover) => cuts.of_some.entry(cover.key).or_default().push(entry.line()),
                Cover::Lines { .. } => cuts.of_all.push(entry.line()),
            }
        }
        cuts
    }

    pub(in crate::teams) fn holding_for(self, verdict: &Verdict) -> Holding {
        let mut holding = Holding::default();
        for entry in self.entries {
            let line = entry.line();
            match (entry.holds(verdict), entry.cover) {
                (false, _) => holding.lapsed += 1,
                (true, Cover::Item(cover)) => {
                    holding.amendments.push(cover.amendment.clone());
                    holding.by_key.entry(cover.key).or_default().push((line, cover));
                }
                (true, Cover::Lines { changes }) => {
                    holding.old_line = holding.old_line.max(line);
                    holding.old_changes.extend(changes);
                }
            }
        }
        holding
    }
}

/// The acknowledgements whose lines the ledger still has.
#[derive(Default)]
pub(in crate::teams) struct Holding {
    /// Each with its line.
    by_key: HashMap<Digest, Vec<(u64, ItemCover)>>,
    /// Oldest first.
    pub(super) amendments: Vec<Amendment>,
    /// Conduct of the old kinds is acknowledged up to here.
    pub(super) old_line: u64,
    old_changes: Vec<OldChange>,
    /// How many others there are.
    pub(in crate::teams) lapsed: u64,
}

impl Holding {
    /// Those of one thing, each with its line.
    pub(super) fn of(&self, key: Digest) -> &[(u64, ItemCover)] {
        self.by_key.get(&key).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_standing(&self, key: Digest) -> bool {
        self.of(key).iter().any(|(_, cover)| cover.always)
    }

    pub(super) fn changes(&self, key: Digest) -> Vec<KnownChange> {
        let known = |(listed_at, cover): &(u64, ItemCover)| KnownChange {
            size: cover.size,
            line: cover.first_line.unwrap_or(0),
            listed_at: *listed_at,
        };
        let old =
            self.old_changes.iter().filter(|change| change.key() == key).map(OldChange::known);
        old.chain(self.of(key).iter().map(known)).collect()
    }

    /// The episode of a thing, which is another once that has been acknowledged.
    pub(super) fn episode(&self, key: Digest, beginning: impl Serialize) -> Digest {
        digest_of((key, self.of(key).len(), beginning))
    }
}
