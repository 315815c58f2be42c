//! Scans one project of a fleet.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::discovery::Found;
use super::figures::{Activity, CheckpointStatus, FleetProject, ProjectStatus};
use super::options::FleetOptions;
use super::store::Store;
use crate::base::fs::{DirEntry, Draft, JsonFile, Origin};
use crate::base::text::pretty_json;
use crate::base::time::{Age, Time};
use crate::error::{ErrorKind, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{AcceptedFindings, Checkpoint, Verdict};
use crate::project::register::RegisterFile;
use crate::project::{Project, resolve};
use crate::report::tally::Tally;
use crate::report::{self, Report, Settings, summary};

/// How many commands of each agent a project's details keep.
const COMMANDS_KEPT: usize = 20;

/// What the scans of all projects have in common.
pub(super) struct SharedSetup<'a> {
    pub(super) options: &'a FleetOptions,
    settings: &'a Settings,
    pub(super) checkpoints: Option<Store<'a>>,
    states: Option<Store<'a>>,
    accepted: Option<Store<'a>>,
    now: Time,
}

impl<'a> SharedSetup<'a> {
    pub(super) fn new(settings: &'a Settings, options: &'a FleetOptions) -> Result<Self> {
        let open = |folder| Store::open(folder, ".json");
        let create = |folder: &'a Option<PathBuf>, extension| {
            folder.as_deref().map(|folder| Store::create(folder, extension)).transpose()
        };
        Ok(Self {
            options,
            settings,
            accepted: options.accepted.as_deref().map(open).transpose()?,
            checkpoints: create(&options.checkpoints, ".json")?,
            states: create(&options.states, ".state")?,
            now: Time::now(),
        })
    }

    /// Returns the project, and its tally for the fleet's commands. An error does not stop the
    /// fleet: it becomes the project's status.
    pub(super) fn scan(&self, found: &Found, threads: NonZeroUsize) -> (FleetProject, Tally) {
        let mut project = FleetProject {
            name: found.name.display().to_string(),
            status: ProjectStatus::Ok,
            error: None,
            verdict: None,
            last_time: None,
            activity: Activity::default(),
            open_needs: 0,
            checkpoint: self.checkpoints.as_ref().map(|_| CheckpointStatus::Failed),
            changes: None,
            details: None,
        };
        let mut tally = Tally::default();
        project.error = self.fill_in(&mut project, &mut tally, found, threads).err();
        project.status = self.status_of(&project);
        (project, tally)
    }

    fn status_of(&self, project: &FleetProject) -> ProjectStatus {
        let sign_of_life = project.verdict.as_ref().and_then(|verdict| verdict.last_sign_of_life);
        let is_silent_for =
            |age: Age| sign_of_life.is_none_or(|last| age.has_passed(last, self.now));
        match &project.error {
            Some(error) if error.kind() == ErrorKind::Refused => ProjectStatus::Finding,
            Some(_) => ProjectStatus::Error,
            None if !project.verdict.as_ref().is_some_and(Verdict::is_consistent) => {
                ProjectStatus::Finding
            }
            None if self.options.silent.is_some_and(is_silent_for) => ProjectStatus::Silent,
            None => ProjectStatus::Ok,
        }
    }

    /// The paths of the project's checkpoint, state and accepted findings, where those are kept.
    pub(super) fn kept_files(&self, name: &Path) -> impl Iterator<Item = PathBuf> {
        let stores = [&self.checkpoints, &self.states, &self.accepted];
        stores.into_iter().flatten().map(|store| store.path_of(name))
    }

    /// The project's ledger, held to its accepted findings and its checkpoint.
    fn ledger(&self, found: &Found, threads: NonZeroUsize) -> Result<Ledger> {
        let project = match &found.root {
            Some(root) => Project::open(root)?,
            None => Project::without_files(),
        };
        let mut ledger = Ledger::of(&project)
            .threads(threads)
            .memory_map(self.options.memory_map)
            .keys(self.options.keys.clone());
        ledger.expected.project_was_known = found.root.is_none();
        if let Some(path) = self.accepted.as_ref().and_then(|store| store.find(&found.name)) {
            let file = JsonFile::read(&path, Origin::Found)?;
            ledger = ledger.accepted(AcceptedFindings::of_file(&file)?);
        }
        if let Some(path) = self.checkpoints.as_ref().map(|store| store.path_of(&found.name))
            && path.symlink_metadata().is_ok()
        {
            ledger = ledger.against(Checkpoint::read(path)?);
        }
        Ok(ledger)
    }

    /// Fills in `project` and `tally` step by step, so that they keep what was learned before an
    /// error.
    fn fill_in(
        &self,
        project: &mut FleetProject,
        tally: &mut Tally,
        found: &Found,
        threads: NonZeroUsize,
    ) -> Result<()> {
        let ledger = self.ledger(found, threads)?;
        let state = match (&self.states, &found.root) {
            (Some(store), Some(_)) => Some(store.path_of(&found.name)),
            _ => None,
        };
        let mut measured = report::measure(&ledger, self.settings, state.as_deref())?;
        *tally = std::mem::take(&mut measured.tally);
        project.activity = Activity::of(tally);
        project.last_time = measured.verdict.last_time.or(summary::period(tally).last);
        project.verdict = Some(measured.verdict.clone());
        if let Some(store) = &self.checkpoints {
            let (path, old) = (store.path_of(&found.name), ledger.expected.checkpoints.first());
            project.checkpoint = Some(renew_checkpoint(&path, old, &measured.verdict)?);
        }

        let register = RegisterFile::read(ledger.project(), None)?;
        for row in register.iter().flat_map(|register| &register.sheet.rows) {
            if row.is_open() && self.settings.counting.filter.keeps_agent(row.agent()) {
                project.open_needs += 1;
            }
        }
        if self.options.totals_only && self.settings.changes.is_none() {
            return Ok(());
        }
        measured.tally = tally.clone();
        let mut report = Report::of(&ledger, measured, self.settings);
        project.changes = report.changes.take();
        if !self.options.totals_only {
            if let Some(register) = register {
                report.add_register(register);
            }
            project.details = Some(Box::new(shortened(report)));
        }
        Ok(())
    }
}

/// A report without the long lists that no output of a fleet shows.
fn shortened(mut report: Report) -> Report {
    report.days = Vec::new();
    for agent in report.agents.values_mut() {
        agent.commands.truncate(COMMANDS_KEPT);
        agent.commands.shrink_to_fit();
    }
    report
}

/// Replaces the checkpoint at `path`, which is `old`, if the ledger is sound and has grown.
fn renew_checkpoint(
    path: &Path,
    old: Option<&Checkpoint>,
    verdict: &Verdict,
) -> Result<CheckpointStatus> {
    let new = verdict.checkpoint();
    if let Some(text) = new.as_ref().map(pretty_json)
        && old.is_none_or(|old| pretty_json(old) != text)
    {
        Draft::holding(DirEntry::at(&resolve(path))?, text.as_bytes())?.replace()?;
    }
    Ok(match (old, new) {
        (Some(_), _) if verdict.checked.checkpoints_held > 0 && verdict.has_ledger() => {
            CheckpointStatus::Matched
        }
        (None, Some(_)) => CheckpointStatus::New,
        _ => CheckpointStatus::Failed,
    })
}
