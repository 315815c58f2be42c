//! Scans a project that a search has found, with the files that are kept for it.

use std::io::ErrorKind::NotFound;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::discovery::Presence;
use super::figures::CheckpointStatus;
use super::kept::{Member, Stores};
use super::options::FleetOptions;
use super::project::Entry;
use super::record::{KeptCheckpoint, Owner, StoredPath};
use super::store::{JSON, file_name};
use crate::base::fs::{JsonFile, Origin};
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{AcceptedFindings, Verdict};
use crate::ledger::input::archive::ArchiveIndex;
use crate::project::Project;
use crate::report::{self, Settings};

/// What the scans of all projects have in common.
pub(super) struct SharedSetup<'a> {
    pub(super) options: &'a FleetOptions,
    pub(super) settings: &'a Settings,
    pub(super) stores: &'a Stores,
    pub(super) now: Time,
}

impl SharedSetup<'_> {
    pub(super) fn scan(&self, member: &Member, threads: NonZeroUsize) -> Entry {
        let name = &member.place().name;
        let mut entry = Entry::new(name.display().to_string(), self.options.vs_previous);
        entry.project.checkpoint =
            self.stores.checkpoints.as_ref().map(|_| CheckpointStatus::Failed);
        entry.project.file_name = file_name(name, JSON);
        let error = self.fill_in(&mut entry, member, threads).err();
        entry.conclude(error, self.options.silent, self.now);
        entry
    }

    pub(super) fn history_bytes(&self, member: &Member) -> u64 {
        self.archive_of(member).map_or(0, ArchiveIndex::bytes_in) + member.found.ledger_bytes()
    }

    /// A project's name depends on the folders that were searched, and its archive may have any.
    fn archive_of(&self, member: &Member) -> Option<PathBuf> {
        let (store, place) = (self.stores.archives.as_ref()?, member.place());
        let names = std::iter::once(place.name.clone()).chain(place.possible_names());
        names.map(|name| store.path_of(&name)).find(|path| path.symlink_metadata().is_ok())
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
        if let Some(folder) = self.archive_of(member) {
            ledger = ledger.archive(folder);
        }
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

    fn fill_in(&self, entry: &mut Entry, member: &Member, threads: NonZeroUsize) -> Result<()> {
        let ledger = self.ledger(member, threads)?;
        let states = self.stores.states.as_ref().filter(|_| ledger.project().has_files());
        let state = states.map(|store| store.path_of(&member.place().name));
        let mut measured = report::measure(&ledger, self.settings, state.as_deref(), &[])?;
        let described =
            entry.describe(&ledger, &mut measured, self.settings, self.options.totals_only);
        entry.count(measured.tally, measured.previous, self.settings);
        if let Some(path) = &member.next_checkpoint {
            entry.project.checkpoint = Some(renew_checkpoint(member, path, &measured.verdict)?);
        }
        described
    }
}

/// If the ledger is sound, puts its checkpoint at `path`, in the place of those that it had.
fn renew_checkpoint(member: &Member, path: &Path, verdict: &Verdict) -> Result<CheckpointStatus> {
    let old = &member.checkpoints;
    let Some(checkpoint) = verdict.checkpoint() else {
        return Ok(CheckpointStatus::unrenewed(verdict, old.len()));
    };
    let accepted = member.accepted.as_deref().and_then(Path::file_name);
    let owner = Owner {
        project: Some(StoredPath::of(&member.place().real_path)),
        accepted: accepted
            .map(|name| StoredPath::of(name.as_ref()))
            .or(member.recorded_accepted().cloned()),
    };
    let record = KeptCheckpoint { checkpoint, owner };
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
