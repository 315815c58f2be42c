//! Tells who a project is that `team add` has found, and brings its evidence along.

use std::io;
use std::path::Path;

use crate::base::fs::{DirEntry, Draft, Origin, create_private_folder};
use crate::error::{Error, Result};
use crate::ledger::input::archive::{ArchiveFolder, ArchiveIndex, ArchiveNote};
use crate::project::{RUNNER_FOLDER, resolve};
use crate::target::config::Config;
use crate::target::store::{self, Shelf, Shelved};
use crate::target::team::ConfiguredTeam;

pub(super) enum Arrival<'a> {
    Known(&'a ConfiguredTeam),
    /// A configured team, with its new path.
    Moved(Box<ConfiguredTeam>),
    /// With its evidence, if it has been a team before.
    New(Option<Shelved>),
}

pub(super) struct Arrivals<'a> {
    config: &'a Config,
    /// Without the folders of the teams that are where they should be.
    shelf: Shelf,
}

impl<'a> Arrivals<'a> {
    /// It fails if the store is gone, since a project that has moved could then not be told.
    pub(super) fn new(config: &'a Config) -> Result<Self> {
        if let Some(team) = config.teams.first().filter(|team| team.folder.is_store_gone()) {
            team.folder.require_not_lost()?;
        }
        let mut shelf = Shelf::read(&config.store);
        for team in &config.teams {
            let name = team.folder.name();
            let has_left = !team.path.join(RUNNER_FOLDER).exists();
            if !(has_left && team.folder.path().exists()) {
                shelf.reserve(name);
            }
        }
        Ok(Self { config, shelf })
    }

    pub(super) fn identify(&mut self, path: &Path) -> Arrival<'a> {
        let Self { config, shelf } = self;
        if let Some(team) = config.teams.iter().find(|team| team.is_at(path)) {
            return Arrival::Known(team);
        }
        let evidence = shelf.take_at(path).or_else(|| shelf.take_continued_at(path));
        let folder = evidence.as_ref().map(|own| &*own.folder);
        match config.teams.iter().find(|team| Some(team.folder.name()) == folder) {
            Some(old) => {
                let mut team = config.new_team(&old.name, path.to_owned(), old.settings.clone());
                team.folder = team.folder.named(old.folder.name());
                Arrival::Moved(team.into())
            }
            None => Arrival::New(evidence),
        }
    }

    /// The new team of a project.
    pub(super) fn admit(
        &mut self,
        name: &str,
        path: &Path,
        evidence: Option<Shelved>,
        warnings: &mut Vec<String>,
    ) -> ConfiguredTeam {
        // A folder that is nobody's was made by hand, to bring an archive along.
        let unowned = || self.shelf.take(|one| one.folder == name && one.project.is_none());
        let folder = evidence.or_else(unowned).map(|own| own.folder).unwrap_or_else(|| {
            let namesake = self.shelf.namesake(name);
            warnings.extend(namesake.and_then(|old| {
                Some(format!(
                    "{} keeps the evidence of {}, which the ledger of {name} does not match. If that \
                     is the same project, its history was rewritten.",
                    self.config.store.join(&old.folder).display(),
                    old.project.as_ref()?.display()
                ))
            }));
            self.shelf.take_new(name)
        });
        let mut team = self.config.new_team(name, path.to_owned(), self.config.defaults.clone());
        team.folder = team.folder.named(&folder);
        team
    }
}

/// Records which folder a team has, and copies into it the archive that its project has had so far.
/// A store is not begun for the first alone, since the user may yet name another.
pub(super) fn settle_in(
    team: &ConfiguredTeam,
    config: &Config,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let is_new =
        [store::CHECKPOINT, store::ARCHIVE].iter().all(|name| team.folder.existing(name).is_none());
    let archive = is_new.then(|| earlier_archive(team)).transpose().unwrap_or_else(|error| {
        warnings.push(format!("{} was added without its archive: {error}.", team.name));
        None
    });
    let archive = archive.flatten();
    // A team that has lost its folder hears of that from the next command.
    if archive.is_some() || (config.store.is_dir() && team.folder.require_not_lost().is_ok()) {
        team.folder.create()?;
    }
    if let Some(archive) = archive {
        copy_archive(&archive, &team.archive_folder())?;
        warnings.push(format!(
            "The archive of {} was copied to {}, and goes on there.",
            team.name,
            team.archive_folder().display()
        ));
    }
    Ok(())
}

/// The archive that the project's note names, if that ends where the ledger begins.
fn earlier_archive(team: &ConfiguredTeam) -> Result<Option<ArchiveFolder>> {
    let project = team.project()?;
    let Some(note) = ArchiveNote::read(&project)? else { return Ok(None) };
    let folder = note.folder(&project)?;
    let newest = ArchiveIndex::read(&folder)?.segments.pop();
    Ok(Some(folder).filter(|_| newest.is_some_and(|newest| newest.last == note.last)))
}

/// The copy gets its name only once it is whole.
fn copy_archive(from: &ArchiveFolder, to: &Path) -> Result<()> {
    let unfinished = resolve(&to.with_added_extension("new"));
    create_private_folder(&unfinished)?;
    for path in from.files().iter().filter(|path| path.exists()) {
        let mut file = Origin::Found.open(path)?;
        let permissions =
            file.metadata().map_err(|cause| Error::io("read", path, cause))?.permissions();
        let entry = DirEntry::at(&unfinished.join(path.file_name().unwrap_or_default()))?;
        let draft = Draft::with_permissions(entry, permissions)?.for_owner_of_folder();
        io::copy(&mut file, &mut draft.file()).map_err(|cause| draft.failure(cause))?;
        draft.replace()?;
    }
    std::fs::rename(&unfinished, to).map_err(|cause| Error::io("create", to, cause))
}
