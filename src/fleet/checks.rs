//! The checks of a configured team, as its project in a fleet carries them.

use serde::Serialize;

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
    /// A sentence for each of the first few things that need attention, if the summary only counts
    /// them.
    #[serde(skip)]
    pub(crate) details: Vec<String>,
    /// What else one might do, with a command in backticks.
    #[serde(skip)]
    pub(crate) advice: Option<String>,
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
    /// Every incident, unconfined run and grant problem has been acknowledged.
    pub conduct: Check,
    /// Nothing got worse that is neither acknowledged nor ignored.
    pub regressions: Check,
    /// The last seven days kept to the team's budgets.
    pub budgets: Check,
    /// The team is not silent.
    pub activity: Check,
}

impl Checks {
    pub(crate) const NAMES: [&'static str; 7] =
        ["record", "signatures", "checkpoint", "conduct", "regressions", "budgets", "activity"];

    /// Each check with its name, gravest first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'static str, &Check)> {
        let Self { record, signatures, checkpoint, conduct, regressions, budgets, activity } = self;
        let checks = [record, signatures, checkpoint, conduct, regressions, budgets, activity];
        Self::NAMES.into_iter().zip(checks)
    }

    /// Whether any check does.
    pub(crate) fn need_attention(&self) -> bool {
        self.iter().any(|(_, check)| check.state == CheckState::Attention)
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
