//! What a fleet's report holds. The field names are the JSON keys.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::activity::Activity;
use super::checks::Checks;
use super::commands::{SharedCommand, SharedCommands};
use super::items::InboxItem;
use super::kept::Stores;
use super::previous::Previous;
use crate::base::secret::Masks;
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::chain::Verdict;
use crate::next_step::Inputs;
use crate::project::Project;
use crate::report::families::{FamilyFigures, Folding};
use crate::report::{ChangeList, Report};
use crate::target::CheckpointStatus;

/// The outcome of [`super::survey`]. It serialises as `fleet --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fleet {
    /// The values of its teams' `mask_from` are among them.
    #[serde(flatten)]
    pub(crate) masks: Masks,
    pub(super) schema_version: u32,
    /// Whether every project's status is `ok`.
    pub ok: bool,
    /// The name of the grouping, or `mixed` if configured teams differ in theirs.
    pub(crate) group_by: &'static str,
    /// What needs a person, the gravest first. Only [`crate::teams::status`] has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) items: Option<Vec<InboxItem>>,
    /// In name order.
    pub projects: Vec<FleetProject>,
    pub(crate) totals: Totals,
    /// The repeated commands of all agents and projects together, costliest first.
    pub(crate) commands: Vec<SharedCommand>,
    /// One-offs too, so that like commands can be folded.
    #[serde(skip)]
    pub(crate) all_commands: SharedCommands,
    #[serde(skip)]
    pub(crate) folding: Folding,
    /// About the fleet as a whole. Each project has its own.
    pub(crate) warnings: Vec<String>,
    /// What is counted, for people, unless that is everything.
    #[serde(skip)]
    pub(crate) counted: Option<String>,
    /// What a command that is suggested for all its teams has to repeat.
    #[serde(skip)]
    pub(crate) inputs: Inputs,
    #[serde(skip)]
    pub(super) roots: Vec<PathBuf>,
    #[serde(skip)]
    pub(super) stores: Stores,
    /// The files of accepted findings that were read. One may lack its store's extension.
    #[serde(skip)]
    pub(super) accepted_files: Vec<PathBuf>,
}

impl Fleet {
    /// Whether it is the status of configured teams.
    pub(crate) fn has_checks(&self) -> bool {
        self.projects.iter().any(|project| project.checks.is_some())
    }

    pub(crate) fn items(&self) -> &[InboxItem] {
        self.items.as_deref().unwrap_or_default()
    }

    /// [`Project::check_output`] for every project, and for all kept files, those of excluded
    /// projects too.
    ///
    /// It fails if writing `output` would harm one of those.
    pub(crate) fn check_output(&self, output: &Path) -> Result<()> {
        self.stores.all().try_for_each(|store| store.check_output(output))?;
        Project::without_files().check_output(output, &self.accepted_files)?;

        if !output.exists() {
            return Ok(());
        }
        let mut projects = self.roots.iter().filter_map(|root| Project::open(root).ok());
        projects.try_for_each(|project| project.check_output(output, &[]))
    }
}

/// How a project stands. It is the first of these that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ProjectStatus {
    /// It could not be scanned, or it is a folder that could not be searched for projects.
    Error,
    /// Its ledger has a finding, or one of its paths was refused.
    Finding,
    /// It has had no row for too long.
    Silent,
    /// None of those, and no check needs attention.
    Ok,
    /// None of the first three, but one of its [`Checks`] needs attention.
    Attention,
}

/// One project of a fleet.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FleetProject {
    /// Its path from the folder that was searched, or as it was reached if there were several.
    pub name: String,
    pub(crate) status: ProjectStatus,
    /// Why it could not be scanned, or which path was refused.
    pub(crate) error: Option<Error>,
    /// `None` if it could not be scanned.
    #[serde(flatten)]
    pub verdict: Option<Verdict>,
    /// The time of its last row, whatever the filter.
    pub(crate) last_time: Option<Time>,
    /// What its counted rows add up to.
    #[serde(flatten)]
    pub(crate) activity: Activity,
    /// The same for the time before, if the options asked for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) previous: Option<Previous>,
    /// The open rows of its register.
    pub(crate) open_needs: u64,
    /// `None` unless checkpoints are kept.
    pub(crate) checkpoint: Option<CheckpointStatus>,
    /// Only [`crate::teams::status`] makes them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<Checks>,
    /// A team's, until they move into those of its fleet.
    #[serde(skip)]
    pub(crate) items: Vec<InboxItem>,
    /// How many of its register's rows wait for someone to decide.
    #[serde(skip)]
    pub(crate) undecided_needs: u64,
    /// How many of a team's staged writes have lately lapsed without an approval.
    #[serde(skip)]
    pub(crate) lapsed_writes: u64,
    /// What changed and on which day, if the options asked for that.
    #[serde(flatten)]
    pub(crate) changes: Option<ChangeList>,
    /// Its own report with each agent's costliest commands, unless only totals were kept.
    #[serde(skip)]
    pub(crate) details: Option<Box<Report>>,
    /// The first few of its commands over all agents, unless only totals were kept.
    #[serde(skip)]
    pub(crate) costliest: Vec<FamilyFigures>,
    /// The same by the number of failed runs.
    #[serde(skip)]
    pub(crate) most_failed: Vec<FamilyFigures>,
    /// Whether its counted rows have a violation that its team does not allow.
    #[serde(skip)]
    pub(crate) has_misconduct: bool,
    /// As [`crate::Ledger::mode`].
    #[serde(skip)]
    pub(crate) mode: u32,
    /// The name that a file of its accepted findings has.
    #[serde(skip)]
    pub(crate) file_name: String,
}

/// The sums over a fleet.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Totals {
    pub(crate) projects: u64,
    /// The lines of their ledgers.
    pub(crate) rows: u64,
    /// What their counted rows add up to.
    #[serde(flatten)]
    pub(crate) activity: Activity,
    /// The same for the time before, if the options asked for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) previous: Option<Previous>,
}

impl Totals {
    pub(super) fn add(&mut self, project: &FleetProject) {
        self.projects += 1;
        self.rows += project.verdict.as_ref().map_or(0, |verdict| verdict.rows);
        self.activity.add(project.activity);
        if let Some(previous) = project.previous {
            self.previous.get_or_insert_default().add(previous);
        }
    }
}
