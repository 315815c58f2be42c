//! Scans one project of a fleet: one that a search has found, or a configured team.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::discovery::Presence;
use super::kept::{Member, Stores};
use super::options::FleetOptions;
use super::project::Entry;
use super::store::{JSON, file_name};
use crate::base::fs::{Origin, StoredPath};
use crate::base::time::Time;
use crate::error::Result;
use crate::ledger::input::archive::ArchiveIndex;
use crate::ledger::scan::Kept;
use crate::project::Project;
use crate::report::{self, Settings};
use crate::target::{
    CheckpointStatus, ConfiguredTeam, Keeping, Overrides, Owner, Part, Subject, Target,
};

/// What the scans of all projects have in common.
pub(super) struct SharedSetup<'a> {
    pub(super) options: &'a FleetOptions,
    pub(super) settings: &'a Settings,
    pub(super) stores: &'a Stores,
    /// By the real paths of their projects.
    pub(super) teams: &'a HashMap<PathBuf, &'a ConfiguredTeam>,
    pub(super) now: Time,
}

impl SharedSetup<'_> {
    pub(super) fn scan(&self, member: &Member, threads: NonZeroUsize) -> Entry {
        let name = &member.place().name;
        let mut entry = Entry::new(name.display().to_string(), self.options.vs_previous);
        entry.project.checkpoint =
            self.stores.checkpoints.as_ref().map(|_| CheckpointStatus::Failed);
        entry.project.file_name = file_name(name, JSON);
        let state = self.stores.states.as_ref().map(|store| store.path_of(name));
        let target = self.target(member, threads);
        let error =
            target.and_then(|target| self.fill_in(&mut entry, &target, state.as_deref())).err();
        entry.conclude(error, self.options.silent, self.now);
        entry
    }

    pub(super) fn scan_team(&self, team: &ConfiguredTeam, threads: NonZeroUsize) -> Entry {
        let mut entry = Entry::new(team.name.clone(), self.options.vs_previous);
        let target = Subject::named(team)
            .and_then(|subject| Target::new(&subject, &self.options.overrides(threads)));
        // A fleet changes nothing in the store.
        let error = target
            .and_then(|target| self.fill_in(&mut entry, &Target { keeping: None, ..target }, None));
        entry.conclude(error.err(), self.options.silent.or(team.settings.silent), self.now);
        entry
    }

    pub(super) fn history_bytes(&self, member: &Member) -> u64 {
        let archive =
            self.archive_of(member).or_else(|| Some(self.team_of(member)?.archive_folder()));
        archive.map_or(0, ArchiveIndex::bytes_in) + member.found.ledger_bytes()
    }

    fn team_of(&self, member: &Member) -> Option<&ConfiguredTeam> {
        self.teams.get(&member.place().real_path).copied()
    }

    /// A project's name depends on the folders that were searched, and its archive may have any.
    fn archive_of(&self, member: &Member) -> Option<PathBuf> {
        let (store, place) = (self.stores.archives.as_ref()?, member.place());
        let names = std::iter::once(place.name.clone()).chain(place.possible_names());
        names.map(|name| store.path_of(&name)).find(|path| path.symlink_metadata().is_ok())
    }

    /// The project, held to the files in the fleet's folders and to all that its team has.
    fn target(&self, member: &Member, threads: NonZeroUsize) -> Result<Target> {
        let team = self.team_of(member);
        let project = match (&member.found.presence, team) {
            (Presence::Unsearchable(error), _) => return Err(error.clone()),
            (_, Some(team)) => team.project()?,
            (Presence::Here { .. } | Presence::Hidden, None) => {
                Project::open(&member.place().path)?
            }
            (Presence::Gone, None) => Project::without_files(),
        };
        let overrides = Overrides {
            archive: self.archive_of(member),
            accepted: member.accepted.clone().map(|file| (file, Origin::Found)),
            ..self.options.overrides(threads)
        };
        let mut target = Target::new(&Subject::found(project, team), &overrides)?;
        let mut held = Vec::new();
        for kept in &member.checkpoints {
            let record = target.tolerate(Part::Checkpoint, kept.record.clone());
            held.extend(record.map(|record| (kept.file.path.clone(), record)));
        }
        let (is_gone, expected) =
            (!target.ledger.project().has_files(), &mut target.ledger.expected);
        expected.project_was_known |= is_gone;
        expected.checkpoints.extend(held.iter().map(|(_, kept)| kept.checkpoint.clone()));
        if let Some(store) = &self.stores.accepted {
            expected.accepted_file.get_or_insert_with(|| store.path_of(&member.place().name));
        }
        let accepted = member.accepted.as_deref().and_then(Path::file_name);
        let owner = Owner {
            project: Some(StoredPath::of(&member.place().real_path)),
            accepted: accepted
                .map(|name| StoredPath::of(name.as_ref()))
                .or(member.recorded_accepted().cloned()),
        };
        let keeping =
            member.next_checkpoint.clone().map(|path| Keeping { path, owner, held, folder: None });
        Ok(Target { keeping, ..target })
    }

    /// The error of a part that could not be read comes last, so that it hides nothing.
    fn fill_in(&self, entry: &mut Entry, target: &Target, state: Option<&Path>) -> Result<()> {
        let (ledger, settings) = (&target.ledger, self.settings);
        let mut measured = report::measure(
            ledger,
            settings,
            state.filter(|_| ledger.project().has_files()).map(Kept::InFile),
            &[],
        )?;
        if let Some(search) = self.options.change_search(&target.settings) {
            measured.date_changes(&search, &settings.grouping, ledger);
        }
        let described = entry.describe(ledger, &mut measured, settings, self.options.totals_only);
        entry.count(measured.tally, measured.previous, settings, &target.settings.allow);
        if target.keeping.is_some() || !ledger.expected.checkpoints.is_empty() {
            entry.project.checkpoint = Some(target.renew(&measured.verdict)?);
        }
        let fault = target.faults.first().map_or(Ok(()), |(_, error)| Err(error.clone()));
        described.and(fault).and(measured.verdict.require_answer())
    }
}
