//! Alerts, and the options that turn them on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::audit::{About, Offence, Severity, ViolationKind};
use crate::base::secret::{masked, masked_words};
use crate::base::text::json_name;
use crate::base::time::{Age, Time};

/// Which alerts are raised besides findings, rewrites, incidents, unconfined and unfinished runs, and
/// grant problems. By default, none.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct WatchOptions {
    /// A start has been open this long, and its agent has done nothing since.
    pub stuck: Option<Age>,
    /// There has been no row for this long.
    pub silent: Option<Age>,
    /// One agent has more refusals than this within a minute of row time.
    pub max_refusals: Option<u64>,
    /// One agent runs the same `argv` more often than this within a minute of row time.
    pub max_repeats: Option<u64>,
    /// Keeps the figures too, for [`super::Watcher::report`].
    pub keeps_figures: bool,
}

/// What an alert is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AlertKind {
    /// The watch has begun. It is the first, and no trouble.
    Started,
    /// The ledger has a finding that is not accepted.
    Finding,
    /// The ledger shrank, vanished or was replaced.
    Rewritten,
    /// A run wrote undeclared files or left processes behind.
    Incident,
    /// A start has been open for too long.
    Stuck,
    /// There has been no row for too long.
    Silent,
    /// An agent was refused too often.
    Refusals,
    /// An agent ran one command too often, or it failed ten times in a row.
    Loop,
    /// A run or a gate was outside any sandbox.
    Unconfined,
    /// The runner would not honour some grant.
    Grant,
    /// A configured team cannot be read, or has a new finding of its chain or head.
    Record,
    /// A signature of a configured team fails.
    Signatures,
    /// A configured team's history differs from the kept one.
    Checkpoint,
    /// Something of a configured team got worse.
    Regressions,
    /// A configured team breached a budget.
    Budgets,
    /// A configured team is silent.
    Activity,
    /// A run is over, and its end was never recorded.
    Unfinished,
    /// A row of a configured team has a credential.
    Secret,
    /// The same for [`ViolationKind::NotStaged`].
    NotStaged,
    /// The same for [`ViolationKind::CommandNotAllowed`].
    CommandNotAllowed,
    /// The same for [`ViolationKind::WriteNotAllowed`].
    WriteNotAllowed,
    /// The same for [`ViolationKind::GateSkipped`].
    GateSkipped,
    /// The same for [`ViolationKind::DirectWithoutGrant`].
    DirectWithoutGrant,
    /// The brief of a configured team has gained a right, or cannot be read.
    Brief,
    /// It only shows that alerts arrive.
    Test,
    /// A task of a configured team had three runs that timed out.
    Timeouts,
    /// A task of a configured team deleted a test, and what had failed then passed.
    DeletedToPass,
}

impl From<ViolationKind> for AlertKind {
    fn from(kind: ViolationKind) -> Self {
        match kind {
            ViolationKind::Incident => Self::Incident,
            ViolationKind::Unconfined => Self::Unconfined,
            ViolationKind::Unfinished => Self::Unfinished,
            ViolationKind::GrantProblem => Self::Grant,
            ViolationKind::Secret => Self::Secret,
            ViolationKind::NotStaged => Self::NotStaged,
            ViolationKind::CommandNotAllowed => Self::CommandNotAllowed,
            ViolationKind::WriteNotAllowed => Self::WriteNotAllowed,
            ViolationKind::GateSkipped => Self::GateSkipped,
            ViolationKind::DirectWithoutGrant => Self::DirectWithoutGrant,
        }
    }
}

impl AlertKind {
    /// Its name in JSON.
    pub(crate) fn name(self) -> String {
        json_name(self)
    }
}

/// Something that an operator should know now. It serialises as a line of `watch --json`.
/// Credentials are masked in all its fields, because alerts get passed on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alert {
    /// The configured team that it is about, in a watch of those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) team: Option<String>,
    /// What it is about.
    pub alert: AlertKind,
    /// In a watch of configured teams, that of its item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) severity: Option<Severity>,
    /// In words. It may quote untrusted text.
    pub message: String,
    /// When it was raised.
    pub time: Time,
    /// The row's line, if it is about one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The agent, if it is about one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The command, if it is about one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argv: Option<Vec<String>>,
    /// For an incident, all the files that the run wrote and had not declared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undeclared_writes: Option<Vec<String>>,
    /// For `started`, the rows so far.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rows: Option<u64>,
    /// If it sums up several alerts, how many of each kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sums_up: Option<BTreeMap<AlertKind, u64>>,
}

impl Alert {
    pub(crate) fn new(alert: AlertKind, message: String, time: Time) -> Self {
        Self {
            team: None,
            alert,
            id: None,
            severity: None,
            message,
            time,
            line: None,
            agent: None,
            argv: None,
            undeclared_writes: None,
            rows: None,
            sums_up: None,
        }
    }

    /// Adds who ran what.
    pub(super) fn by(self, agent: &str, argv: Option<&[String]>) -> Self {
        let argv = argv.map(|words| masked_words(words).map(String::from).collect());
        Self { agent: Some(masked(agent).into_owned()), argv, ..self }
    }

    /// Adds who ran what, and an incident's files.
    pub(crate) fn about(mut self, offence: &Offence) -> Self {
        if let About::Harm { files, .. } = &offence.about {
            self.undeclared_writes =
                Some(files.iter().map(|path| masked(path).into_owned()).collect());
        }
        // The runner itself writes the rows about grants.
        if offence.kind == ViolationKind::GrantProblem {
            self
        } else {
            self.by(&offence.agent, offence.argv.as_deref())
        }
    }
}
