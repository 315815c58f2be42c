//! What the decision rule can conclude.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::project::register::Status;

/// A question of the rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Question {
    /// Is the agent an orchestrator?
    Q0,
    /// Would the server write, or reach a third party from the agent's side?
    Q1,
    /// Is its trust not first-party, or are its effects not known to be reads?
    Q2,
    /// Is there no supported citation, no threshold, or a cost below it?
    Q3,
    /// Would a broader allowlist entry, a gate or something pre-built bring it below?
    Q4,
    /// Does it run code?
    Q5,
    /// Does it only read what is on disk?
    Q6,
}

/// What to do about a need. It prints and serialises as the register spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// `USE_CLI`: an orchestrator runs commands itself.
    UseCli,
    /// `REFUSE`.
    Refuse,
    /// `DEFER_TO_SECURITY_REVIEW`.
    DeferToSecurityReview,
    /// `USE_RUNNER_PATH`: keep asking the runner.
    UseRunnerPath,
    /// `PROPOSE_KIND_1`: a passive reader beside the agent.
    ProposeKind1,
    /// `PROPOSE_KIND_3`: a server hosted by the runner.
    ProposeKind3,
}

impl Decision {
    pub(super) const ALL: [Self; 6] = [
        Self::UseCli,
        Self::Refuse,
        Self::DeferToSecurityReview,
        Self::UseRunnerPath,
        Self::ProposeKind1,
        Self::ProposeKind3,
    ];

    /// The status that a row gets with this decision.
    pub(crate) fn status(self) -> Status {
        match self {
            Self::UseCli | Self::Refuse => Status::Refused,
            Self::DeferToSecurityReview => Status::Open,
            Self::UseRunnerPath => Status::Waiting,
            Self::ProposeKind1 | Self::ProposeKind3 => Status::Proposed,
        }
    }

    pub(super) fn kind(self) -> Option<u8> {
        match self {
            Self::ProposeKind1 => Some(1),
            Self::ProposeKind3 => Some(3),
            _ => None,
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::UseCli => "USE_CLI",
            Self::Refuse => "REFUSE",
            Self::DeferToSecurityReview => "DEFER_TO_SECURITY_REVIEW",
            Self::UseRunnerPath => "USE_RUNNER_PATH",
            Self::ProposeKind1 => "PROPOSE_KIND_1",
            Self::ProposeKind3 => "PROPOSE_KIND_3",
        })
    }
}

impl Serialize for Decision {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The outcome of the [`rule`](super::rule()).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ruling {
    /// What to do.
    pub decision: Decision,
    /// The question that settled it, or `None` if none did.
    pub question: Option<Question>,
    /// The reason, as a sentence.
    pub(crate) why: String,
    /// The status that goes with the decision.
    pub(crate) status: Status,
    /// 1 or 3, for a proposal.
    pub(crate) kind: Option<u8>,
    /// The tools of a proposal.
    pub(crate) tools: Vec<String>,
}

impl Ruling {
    pub(super) fn new(
        decision: Decision,
        question: Option<Question>,
        why: impl Into<String>,
    ) -> Self {
        Self {
            decision,
            question,
            why: why.into(),
            status: decision.status(),
            kind: decision.kind(),
            tools: Vec::new(),
        }
    }
}
