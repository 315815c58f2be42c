//! One project's part in a fleet's scan.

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
use crate::report::{self, Measured, Report, ReportOptions, Settings, summary};

/// How many commands of each agent a project's details keep.
const COMMANDS_KEPT: usize = 20;

/// What all projects' scans share.
pub(super) struct SharedSetup<'a> {
    pub(super) options: &'a FleetOptions,
    pub(super) checkpoints: Option<Store<'a>>,
    states: Option<Store<'a>>,
    accepted: Option<Store<'a>>,
    now: Time,
}

impl<'a> SharedSetup<'a> {
    pub(super) fn new(options: &'a FleetOptions) -> Result<Self> {
        Ok(Self {
            options,
            accepted: options
                .accepted
                .as_deref()
                .map(|folder| Store::open(folder, ".json"))
                .transpose()?,
            checkpoints: options
                .checkpoints
                .as_deref()
                .map(|folder| Store::create(folder, ".json"))
                .transpose()?,
            states: options
                .states
                .as_deref()
                .map(|folder| Store::create(folder, ".state"))
                .transpose()?,
            now: Time::now(),
        })
    }

    /// The project, and its tally for the fleet's commands. An error becomes the project's status.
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
        project.error = self.fill(&mut project, &mut tally, found, threads).err();
        let is_silent =
            |age: Age| project.last_time.is_none_or(|last| age.has_passed(last, self.now));
        project.status = match (&project.error, &project.verdict) {
            (Some(error), _) if error.kind() != ErrorKind::Refused => ProjectStatus::Error,
            (None, Some(verdict))
                if verdict.is_consistent() && self.options.silent.is_some_and(is_silent) =>
            {
                ProjectStatus::Silent
            }
            (None, Some(verdict)) if verdict.is_consistent() => ProjectStatus::Ok,
            _ => ProjectStatus::Finding,
        };
        (project, tally)
    }

    pub(super) fn kept_files(&self, name: &Path) -> impl Iterator<Item = PathBuf> {
        [&self.checkpoints, &self.states, &self.accepted]
            .into_iter()
            .flatten()
            .map(|store| store.path_of(name))
    }

    fn ledger(&self, found: &Found, threads: NonZeroUsize) -> Result<Ledger> {
        let project =
            found.root.as_ref().map_or_else(|| Ok(Project::without_files()), Project::open)?;
        let mut ledger = Ledger::of(&project)
            .threads(threads)
            .memory_map(self.options.memory_map)
            .keys(self.options.keys.clone());
        ledger.expected.project_was_known = found.root.is_none();
        if let Some(path) = self.accepted.as_ref().and_then(|store| store.find(&found.name)) {
            ledger =
                ledger.accepted(AcceptedFindings::of_file(&JsonFile::read(&path, Origin::Found)?)?);
        }
        let kept = self.checkpoints.as_ref().map(|store| store.path_of(&found.name));
        if let Some(path) = kept.filter(|path| path.symlink_metadata().is_ok()) {
            ledger = ledger.against(Checkpoint::read(path)?);
        }
        Ok(ledger)
    }

    fn fill(
        &self,
        project: &mut FleetProject,
        tally: &mut Tally,
        found: &Found,
        threads: NonZeroUsize,
    ) -> Result<()> {
        let ledger = self.ledger(found, threads)?;
        let state = self
            .states
            .as_ref()
            .filter(|_| found.root.is_some())
            .map(|store| store.path_of(&found.name));
        let counting = ReportOptions { state, ..self.options.counting.clone() };
        let settings = Settings::new(&counting)?;
        let Measured { verdict, tally: counted, open_starts } =
            report::measure(&ledger, &settings)?;
        *tally = counted;
        let runs = tally.totals();
        project.activity = Activity {
            runs: runs.count,
            total_ms: runs.total_ms,
            failed: runs.failed,
            refused: tally.agents.values().iter().map(|agent| agent.refused()).sum(),
            incidents: tally.incident_count(),
        };
        project.last_time = verdict.last_time.or(summary::period(tally).last);
        project.verdict = Some(verdict.clone());
        if let Some(store) = &self.checkpoints {
            project.checkpoint = Some(renew(
                &store.path_of(&found.name),
                ledger.expected.checkpoints.first(),
                &verdict,
            )?);
        }

        let register = RegisterFile::read(ledger.project(), None)?;
        let rows = register.iter().flat_map(|register| &register.sheet.rows);
        project.open_needs = rows
            .filter(|row| row.is_open() && counting.filter.keeps_agent(row.agent()))
            .count() as u64;
        if self.options.details || counting.changes.is_some() {
            let mut report = Report::of(
                &ledger,
                Measured { verdict, tally: tally.clone(), open_starts },
                &settings,
            );
            register.into_iter().for_each(|register| report.add_register(register));
            project.changes = report.changes.take();
            report.days = Vec::new();
            for agent in report.agents.values_mut() {
                agent.commands.truncate(COMMANDS_KEPT);
                agent.commands.shrink_to_fit();
            }
            project.details = self.options.details.then(|| Box::new(report));
        }
        Ok(())
    }
}

/// Replaces the checkpoint at `path`, which is `old`, if the ledger is sound and has grown.
fn renew(path: &Path, old: Option<&Checkpoint>, verdict: &Verdict) -> Result<CheckpointStatus> {
    let new = verdict.checkpoint().map(|checkpoint| pretty_json(&checkpoint));
    if let Some(text) = new.as_ref().filter(|new| old.is_none_or(|old| pretty_json(old) != **new)) {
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
