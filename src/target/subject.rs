//! The project that a command works on, with its configured team.

use super::config::Config;
use super::team::{ConfiguredTeam, GroupBy, TeamSettings};
use crate::error::Result;
use crate::project::Project;

#[derive(Clone)]
pub(crate) struct Subject {
    pub(crate) project: Project,
    /// The team whose archive, checkpoint and accepted findings apply.
    pub(crate) team: Option<ConfiguredTeam>,
    /// Its keys among them. An option takes the place of its setting.
    pub(crate) settings: TeamSettings,
    /// Whether the team was chosen by its name, and not by its folder.
    pub(crate) is_named: bool,
}

impl Subject {
    /// If the team's project is gone, that is a finding of any scan, and no error here.
    pub(crate) fn named(team: &ConfiguredTeam) -> Result<Self> {
        let (project, settings) = (team.project()?, team.settings.clone());
        Ok(Self { project, team: Some(team.clone()), settings, is_named: true })
    }

    /// A team that is found by its folder does not bring its grouping, so that scripts keep their
    /// figures.
    pub(crate) fn found(project: Project, team: Option<&ConfiguredTeam>) -> Self {
        let settings = team.map(|team| team.settings.clone()).unwrap_or_default();
        let settings = TeamSettings { group_by: GroupBy::default(), ..settings };
        Self { project, team: team.cloned(), settings, is_named: false }
    }

    /// [`Self::found`], with the team that `config` has for the project.
    pub(crate) fn at(project: Project, config: Option<&Config>) -> Self {
        let team = config.and_then(|config| config.team_of(&project));
        Self::found(project, team)
    }

    /// The same for a copy of its ledger, which may be of any age. So only the keys and the settings
    /// apply. Unless the copy `has_archive`, its lines are not numbered as an archived history's are.
    pub(crate) fn for_copy(mut self, has_archive: bool) -> Self {
        if self.team.take().is_some_and(|team| team.archive_folder().exists()) && !has_archive {
            self.settings.key_changed_after.clear();
        }
        self
    }
}
