//! The checks of a configured team, as its project in a fleet carries them.

use serde::Serialize;

use super::items::CheckName;

/// How one check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CheckState {
    /// It was checked, and all is well.
    Ok,
    /// Someone should look at it.
    Attention,
    /// Nothing is known of it.
    NotChecked,
}

/// One check of a team.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// How it came out.
    pub state: CheckState,
    /// What was found and since when, or why it was not checked. It may quote untrusted text.
    pub summary: String,
    /// The command to run next, word by word. The first is `ledgerscan`.
    pub next: Option<Vec<String>>,
}

/// The checks that [`crate::teams::status`] makes of each team.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checks {
    /// The project can be read, and its chain and head have no finding.
    pub record: Check,
    /// Every row and the head carry the signature of the team's key.
    pub signatures: Check,
    /// History is as the kept checkpoint has it.
    pub checkpoint: Check,
    /// Every violation has been acknowledged.
    pub conduct: Check,
    /// Nothing got worse that is neither acknowledged nor ignored.
    pub regressions: Check,
    /// The last seven days kept to the team's budgets.
    pub budgets: Check,
    /// The team is not silent.
    pub activity: Check,
    /// The brief has gained no right that nobody has acknowledged.
    pub brief: Check,
    /// No task of the last seven days has a flag that nobody has acknowledged.
    pub tasks: Check,
}

impl Checks {
    pub(crate) fn from_fn(make: impl Fn(CheckName) -> Check) -> Self {
        let [record, signatures, checkpoint, conduct, regressions, budgets, activity, brief, tasks] =
            CheckName::ALL.map(|(name, _)| make(name));
        Self {
            record,
            signatures,
            checkpoint,
            conduct,
            regressions,
            budgets,
            activity,
            brief,
            tasks,
        }
    }

    /// Each check with its name.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'static str, &Check)> {
        let Self {
            record,
            signatures,
            checkpoint,
            conduct,
            regressions,
            budgets,
            activity,
            brief,
            tasks,
        } = self;
        let checks =
            [record, signatures, checkpoint, conduct, regressions, budgets, activity, brief, tasks];
        Self::names().into_iter().zip(checks)
    }

    pub(crate) fn names() -> [&'static str; CheckName::ALL.len()] {
        CheckName::ALL.map(|(_, name)| name)
    }
}

impl CheckState {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Attention => "attention",
            Self::NotChecked => "not_checked",
        }
    }
}
