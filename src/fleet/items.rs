//! The things that need a person. A status is a list of them, and all else that it says derives from that.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::audit::Severity;
use crate::base::shortlist::shortlist;

/// How many of a team's items that are not grave are printed.
const NORMAL_ITEMS_PRINTED: usize = 20;

/// The name of one of the [`super::Checks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CheckName {
    Record,
    Signatures,
    Checkpoint,
    Conduct,
    Regressions,
    Budgets,
    Activity,
    Brief,
    Tasks,
}

impl CheckName {
    /// In the order of the variants.
    pub(crate) const ALL: [(Self, &'static str); 9] = [
        (Self::Record, "record"),
        (Self::Signatures, "signatures"),
        (Self::Checkpoint, "checkpoint"),
        (Self::Conduct, "conduct"),
        (Self::Regressions, "regressions"),
        (Self::Budgets, "budgets"),
        (Self::Activity, "activity"),
        (Self::Brief, "brief"),
        (Self::Tasks, "tasks"),
    ];

    pub(crate) fn text(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

/// What it takes to settle an item. The graver comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Nature {
    /// The record has to be mended, or the damage accepted.
    Finding,
    /// Something could not be checked.
    Error,
    /// A person has to look at it, and can then acknowledge it.
    Observation,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct InboxItem {
    /// It names the item as it is now.
    pub(crate) id: String,
    pub(crate) team: String,
    pub(crate) check: CheckName,
    /// That of its violation, its finding or its flag, or else `error`, `brief`, `regression`, `breach` or `silent`.
    pub(crate) kind: String,
    pub(crate) severity: Severity,
    /// Who did what, and since when. It may quote untrusted text.
    pub(crate) summary: String,
    /// Its rows or findings, and else 1.
    pub(crate) count: u64,
    pub(crate) first_line: Option<u64>,
    pub(crate) last_line: Option<u64>,
    /// The command to run next, word by word. The first is `ledgerscan`.
    pub(crate) next: Option<Vec<String>>,
    /// What to do, without a capital or a full stop. It may have commands in backticks.
    #[serde(skip)]
    pub(crate) remedy: Option<String>,
    #[serde(skip)]
    pub(crate) nature: Nature,
}

impl InboxItem {
    pub(crate) fn gravity(&self) -> (Severity, Nature) {
        (self.severity, self.nature)
    }

    /// The words that class it for people.
    pub(crate) fn label(&self) -> String {
        if self.nature == Nature::Finding {
            self.check.text().to_owned()
        } else {
            self.kind.replace('_', " ")
        }
    }

    /// Its summary and its remedy.
    pub(crate) fn in_words(&self) -> String {
        match &self.remedy {
            Some(remedy) => format!("{}; {remedy}", self.summary),
            None => self.summary.clone(),
        }
    }
}

/// The items that a text or a page has room for. Only those count as shown.
pub(crate) struct Printed<'a> {
    /// The gravest first.
    pub(crate) items: Vec<&'a InboxItem>,
    /// How many there is no room for, by team.
    pub(crate) left_out: BTreeMap<&'a str, u64>,
}

impl<'a> Printed<'a> {
    /// `all` has the gravest first, and like grave ones by team.
    pub(crate) fn of(all: &'a [InboxItem]) -> Self {
        let (high, normal) =
            all.split_at(all.partition_point(|item| item.severity == Severity::High));
        let mut printed = Self { items: high.iter().collect(), left_out: BTreeMap::new() };
        for own in normal.chunk_by(|left, right| left.team == right.team) {
            let (first, others) =
                shortlist(own.iter().collect(), NORMAL_ITEMS_PRINTED, |item| ((), &item.kind));
            printed.items.extend(first);
            printed
                .left_out
                .extend(others.first().map(|item| (item.team.as_str(), others.len() as u64)));
        }
        printed
    }
}
