//! The project that a command works on, with its configured team.

use super::console::Console;
use crate::error::Result;
use crate::project::Project;
use crate::teams::{ConfiguredTeam, GroupBy, TeamSettings};

/// A project, and the configured team that it belongs to if that applies.
#[derive(Clone)]
pub(super) struct Chosen {
    pub(super) project: Project,
    pub(super) team: Option<ConfiguredTeam>,
    /// Whether `--team` or `--all` chose it, and not its folder.
    is_by_name: bool,
}

impl Chosen {
    pub(super) fn without_team(project: Project) -> Self {
        Self { project, team: None, is_by_name: false }
    }

    /// If the team's project is gone, that is a finding of any scan, and no error here.
    pub(super) fn by_name(team: &ConfiguredTeam) -> Result<Self> {
        Ok(Self { project: team.project()?, team: Some(team.clone()), is_by_name: true })
    }

    /// The same for a command that reads a ledger. A team then applies even if only its
    /// folder was named, and never to a copy.
    pub(super) fn reading(mut self, is_copy: bool, console: &Console) -> Result<Self> {
        if is_copy {
            if let Some(team) = self.team.take() {
                let name = team.name;
                let warning = format!(
                    "A copy is not held to the keys, checkpoint, archive or settings of {name}."
                );
                console.note_each("warning: ", &[warning]);
            }
        } else if !self.is_by_name {
            let config = console.config.read_if_any()?;
            self.team = config.and_then(|config| config.team_of(&self.project).cloned());
        }
        Ok(self)
    }

    pub(super) fn has_named_team(&self) -> bool {
        self.is_by_name && self.team.is_some()
    }

    /// The team's settings, or none. An option takes the place of its setting.
    pub(super) fn settings(&self) -> TeamSettings {
        self.team.as_ref().map(|team| team.settings.clone()).unwrap_or_default()
    }

    /// Only a team that is chosen by name brings its grouping, so that scripts keep their figures.
    pub(super) fn group_by(&self) -> GroupBy {
        if self.is_by_name { self.settings().group_by } else { GroupBy::default() }
    }
}
