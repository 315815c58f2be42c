//! One case in the need register.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::error::{Error, Result};

/// Starts the key of a column whose header cell is empty or repeats another.
pub(super) const UNNAMED: &str = "column_";

/// A standard column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Column {
    Id,
    Agent,
    Capability,
    Source,
    Verified,
    Evidence,
    Decision,
    Kind,
    Tools,
    Security,
    Status,
    Updated,
}

impl Column {
    /// The names in the order of the variants, which is also that of a new register's columns.
    pub(crate) const NAMES: [&str; 12] = [
        "id",
        "agent",
        "capability",
        "source",
        "verified",
        "evidence",
        "decision",
        "kind",
        "tools",
        "security",
        "status",
        "updated",
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// Where a case stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    /// Nothing is decided, or security has yet to review it.
    Open,
    /// The runner path serves for now.
    Waiting,
    /// A server is proposed.
    Proposed,
    /// The proposal passed review.
    Approved,
    /// The server exists and is granted.
    Built,
    /// The grant or the need has ended.
    Retired,
    /// No server will be built.
    Refused,
}

impl Status {
    const ALL: [Self; 7] = [
        Self::Open,
        Self::Waiting,
        Self::Proposed,
        Self::Approved,
        Self::Built,
        Self::Retired,
        Self::Refused,
    ];

    /// Its spelling in the register.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Waiting => "waiting",
            Self::Proposed => "proposed",
            Self::Approved => "approved",
            Self::Built => "built",
            Self::Retired => "retired",
            Self::Refused => "refused",
        }
    }

    /// Whether the case still needs work: `open`, `waiting`, `proposed` or `approved`.
    pub(crate) fn is_open(self) -> bool {
        matches!(self, Self::Open | Self::Waiting | Self::Proposed | Self::Approved)
    }
}

impl FromStr for Status {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|status| status.name().eq_ignore_ascii_case(text)).ok_or_else(
            || {
                let known = Self::ALL.map(Self::name).join(", ");
                Error::usage(format!("unknown status {text:?}; use one of {known}"))
            },
        )
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// One row of the register. It serialises as an object of its columns, standard ones first.
///
/// Cells are trimmed, and lose the apostrophe that guards a formula. They are untrusted text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterRow {
    pub(super) line: u64,
    /// The file's columns, in lower case and each different.
    pub(super) columns: Arc<[String]>,
    pub(super) values: Vec<String>,
    /// The `agent` cell, single-spaced.
    pub(super) agent: String,
}

impl RegisterRow {
    /// The line of the file on which the row starts.
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// The cell in a column, named in lower case. It is empty if there is no such cell.
    pub fn get(&self, column: &str) -> &str {
        let index = self.columns.iter().position(|name| name == column);
        index.and_then(|index| self.values.get(index)).map_or("", String::as_str)
    }

    pub(crate) fn cell(&self, column: Column) -> &str {
        self.get(column.name())
    }

    /// The `id` cell.
    pub fn id(&self) -> &str {
        self.cell(Column::Id)
    }

    /// The agent, with any run of white space as one space, or `?` if the row names none.
    pub(crate) fn agent(&self) -> &str {
        if self.agent.is_empty() { "?" } else { &self.agent }
    }

    /// The status, if it is a known one.
    pub(crate) fn status(&self) -> Option<Status> {
        self.cell(Column::Status).parse().ok()
    }

    /// Whether the status is known and [open](Status::is_open).
    pub(crate) fn is_open(&self) -> bool {
        self.status().is_some_and(Status::is_open)
    }

    /// Whether the row is labelled `verified` yes. Only an audit shows whether that is so.
    pub(crate) fn is_labelled_verified(&self) -> bool {
        self.cell(Column::Verified) == "yes"
    }

    /// Each column with its cell, standard ones first.
    pub(crate) fn cells(&self) -> impl Iterator<Item = (&str, &str)> {
        let standard = Column::NAMES.iter().map(|name| (*name, self.get(name)));
        let values = self.values.iter().map(String::as_str).chain(std::iter::repeat(""));
        let added = self.columns.iter().map(String::as_str).zip(values).filter(|(name, value)| {
            let is_padding = name.starts_with(UNNAMED) && value.is_empty();
            !Column::NAMES.contains(name) && !is_padding
        });
        standard.chain(added)
    }
}

impl Serialize for RegisterRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.cells())
    }
}
