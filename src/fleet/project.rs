//! Scans one project of a fleet.

use std::io::ErrorKind::NotFound;
use std::num::NonZeroUsize;
use std::path::Path;

use super::discovery::Presence;
use super::figures::{Activity, CheckpointStatus, FleetProject, ProjectStatus};
use super::kept::{Member, Stores};
use super::options::FleetOptions;
use super::record::{Owner, Record, StoredPath};
use super::store::{JSON, file_name};
use crate::base::fs::{JsonFile, Origin};
use crate::base::time::{Age, Time};
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{AcceptedFindings, Verdict};
use crate::project::Project;
use crate::project::register::RegisterFile;
use crate::report::tally::Tally;
use crate::report::{self, Report, Settings, summary};

/// How many commands of each agent a project's details keep.
const COMMANDS_KEPT: usize = 20;

/// What the scans of all projects have in common.
pub(super) struct SharedSetup<'a> {
    pub(super) options: &'a FleetOptions,
    pub(super) settings: &'a Settings,
    pub(super) stores: &'a Stores,
    pub(super) now: Time,
}

impl SharedSetup<'_> {
    /// Returns the project, and its tally for the fleet's commands. An error does not stop the
    /// fleet: it becomes the project's status.
    pub(super) fn scan(&self, member: &Member, threads: NonZeroUsize) -> (FleetProject, Tally) {
        let mut project = FleetProject {
            name: member.place().name.display().to_string(),
            status: ProjectStatus::Ok,
            error: None,
            verdict: None,
            last_time: None,
            activity: Activity::default(),
            open_needs: 0,
            checkpoint: self.stores.checkpoints.as_ref().map(|_| CheckpointStatus::Failed),
            changes: None,
            details: None,
            file_name: file_name(&member.place().name, JSON),
        };
        let mut tally = Tally::default();
        project.error = self.fill_in(&mut project, &mut tally, member, threads).err();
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

    /// The project's ledger, held to its accepted findings and its checkpoint.
    fn ledger(&self, member: &Member, threads: NonZeroUsize) -> Result<Ledger> {
        let project = match &member.found.presence {
            Presence::Here { .. } | Presence::Hidden => Project::open(&member.place().path)?,
            Presence::Gone => Project::without_files(),
            Presence::Unsearchable(error) => return Err(error.clone()),
        };
        let mut ledger = Ledger::of(&project)
            .threads(threads)
            .memory_map(self.options.memory_map)
            .keys(self.options.keys.clone());
        ledger.expected.project_was_known = !project.has_files();
        if let Some(path) = &member.accepted {
            ledger =
                ledger.accepted(AcceptedFindings::of_file(&JsonFile::read(path, Origin::Found)?)?);
        }
        if let Some(store) = &self.stores.accepted {
            let file =
                member.accepted.clone().unwrap_or_else(|| store.path_of(&member.place().name));
            ledger.expected.accepted_file = Some(file);
        }
        for kept in &member.checkpoints {
            ledger = ledger.against(kept.record.as_ref().map_err(Error::clone)?.checkpoint.clone());
        }
        Ok(ledger)
    }

    /// Fills in `project` and `tally` step by step, so that they keep what was learned before an
    /// error.
    fn fill_in(
        &self,
        project: &mut FleetProject,
        tally: &mut Tally,
        member: &Member,
        threads: NonZeroUsize,
    ) -> Result<()> {
        let ledger = self.ledger(member, threads)?;
        let states = self.stores.states.as_ref().filter(|_| ledger.project().has_files());
        let state = states.map(|store| store.path_of(&member.place().name));
        let mut measured = report::measure(&ledger, self.settings, state.as_deref())?;
        *tally = std::mem::take(&mut measured.tally);
        project.activity = Activity::of(tally);
        project.last_time = measured.verdict.last_time.or(summary::period(tally).last);
        let register = match RegisterFile::read(ledger.project(), None) {
            Err(error) if error.kind() != ErrorKind::Refused => {
                let warning = format!("The register was not read, so no need is counted: {error}.");
                measured.verdict.warnings.push(warning);
                Ok(None)
            }
            read => read,
        };
        project.verdict = Some(measured.verdict.clone());
        if let Some(path) = &member.next_checkpoint {
            project.checkpoint = Some(renew_checkpoint(member, path, &measured.verdict)?);
        }

        let register = register?;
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

/// If the ledger is sound, puts its checkpoint at `path`, in the place of those that it had.
fn renew_checkpoint(member: &Member, path: &Path, verdict: &Verdict) -> Result<CheckpointStatus> {
    let old = &member.checkpoints;
    let Some(checkpoint) = verdict.checkpoint() else {
        let all_hold = !old.is_empty() && verdict.checked.checkpoints_held == old.len();
        let is_match = all_hold && verdict.has_ledger();
        return Ok(if is_match { CheckpointStatus::Matched } else { CheckpointStatus::Failed });
    };
    let accepted = member.accepted.as_deref().and_then(Path::file_name);
    let owner = Owner {
        project: Some(StoredPath::of(&member.place().real_path)),
        accepted: accepted
            .map(|name| StoredPath::of(name.as_ref()))
            .or(member.recorded_accepted().cloned()),
    };
    let record = Record { checkpoint, owner };
    let (at_path, elsewhere): (Vec<_>, Vec<_>) =
        old.iter().partition(|kept| kept.file.path == path);
    if !at_path.iter().flat_map(|kept| &kept.record).any(|old| old.is_same_as(&record)) {
        record.write(path)?;
    }
    for kept in elsewhere {
        match std::fs::remove_file(&kept.file.path) {
            Err(cause) if cause.kind() != NotFound => {
                return Err(Error::io("remove", &kept.file.path, cause));
            }
            _ => {}
        }
    }
    Ok(if old.is_empty() { CheckpointStatus::New } else { CheckpointStatus::Matched })
}
