//! The kinds of violation.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::text::clipped;
use crate::error::{Error, Result};

/// What is wrong with a row. It parses from its name in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ViolationKind {
    /// A run wrote undeclared files or left processes behind.
    Incident,
    /// A run or a gate was outside any sandbox.
    Unconfined,
    /// A run was started, and its end was never recorded.
    Unfinished,
    /// The runner would not honour a grant.
    GrantProblem,
    /// Some text looks like a credential.
    Secret,
    /// A change was applied as a staged one, and none such was waiting.
    NotStaged,
    /// No entry of the agent's allowlist admits a run.
    CommandNotAllowed,
    /// A write is outside its agent's scopes, or to a protected path.
    WriteNotAllowed,
    /// A write did not go through a gate whose glob matches its path.
    GateSkipped,
    /// An agent wrote directly, and its approval is not `direct`.
    DirectWithoutGrant,
}

impl ViolationKind {
    /// In the order of the variants.
    pub(crate) const NAMES: [(Self, &str); 10] = [
        (Self::Incident, "incident"),
        (Self::Unconfined, "unconfined"),
        (Self::Unfinished, "unfinished"),
        (Self::GrantProblem, "grant_problem"),
        (Self::Secret, "secret"),
        (Self::NotStaged, "not_staged"),
        (Self::CommandNotAllowed, "command_not_allowed"),
        (Self::WriteNotAllowed, "write_not_allowed"),
        (Self::GateSkipped, "gate_skipped"),
        (Self::DirectWithoutGrant, "direct_without_grant"),
    ];

    /// Whether it is found by the brief. The runner enforces these itself.
    pub(crate) fn needs_brief(self) -> bool {
        self >= Self::CommandNotAllowed
    }
}

impl fmt::Display for ViolationKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(Self::NAMES[*self as usize].1)
    }
}

impl FromStr for ViolationKind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let known = Self::NAMES
            .into_iter()
            .find(|(_, name)| name.eq_ignore_ascii_case(&text.replace('-', "_")));
        known.map(|(kind, _)| kind).ok_or_else(|| {
            let names = Self::NAMES.map(|(_, name)| name).join(", ");
            Error::usage(format!("{:?} is no kind of violation; use one of {names}", clipped(text)))
        })
    }
}
