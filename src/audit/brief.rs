//! All that a status and the advice need of a team's brief.

use super::paths::{FoldedPath, Glob};
use super::policy::Policy;
use super::terms::Terms;
use crate::error::Result;
use crate::project::BRIEFS;
use crate::project::policy::Grants;
use crate::project::team::Team;
use crate::report::grouping::Admission;

/// Whoever can write one of these can change what the agents may do.
const CONTROL_PLANE: [&str; 8] = [
    ".git",
    ".agentteams",
    ".claude",
    ".goose",
    ".codex",
    ".github/agents",
    ".github/hooks",
    "sandbox",
];

pub(crate) struct Brief {
    /// `None` if it has no `agent_policies`.
    pub(crate) policy: Option<Policy>,
    pub(crate) terms: Terms,
}

impl Brief {
    /// `None` if the team has none.
    pub(crate) fn of(team: &Team) -> Result<Option<Self>> {
        let Some(file) = team.read_any_brief()? else { return Ok(None) };
        let grants: Grants = file.parse()?;
        Ok(Some(Self { policy: Policy::of(&file, &grants)?, terms: Terms::of(&file, &grants)? }))
    }

    pub(crate) fn admission(&self) -> Option<&Admission> {
        self.policy.as_ref().map(|policy| &policy.admission)
    }
}

/// The files that no run may write: the brief, the control plane, and the protected paths.
pub(crate) struct GuardedPaths(Vec<Glob>);

impl GuardedPaths {
    pub(crate) fn of<'a>(terms: impl IntoIterator<Item = &'a Terms>) -> Self {
        let protected = terms.into_iter().flat_map(Terms::protected_paths);
        Self(protected.chain(BRIEFS).chain(CONTROL_PLANE).map(Glob::protecting).collect())
    }

    /// A path outside the project is among them.
    pub(crate) fn contain(&self, path: &str) -> bool {
        FoldedPath::new(path).is_none_or(|path| self.0.iter().any(|glob| glob.covers(&path)))
    }
}
