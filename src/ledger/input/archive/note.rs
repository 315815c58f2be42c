//! The note under `.agentteams` that says where a project's archive is. It is a stored format.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::folder::ArchiveFolder;
use super::index::ArchiveIndex;
use crate::base::fs::{JsonFile, StoredPath, read_document};
use crate::error::{Error, Result};
use crate::ledger::sha256::Digest;
use crate::next_step::flag::ARCHIVE;
use crate::project::{Project, resolve};

pub(crate) const NOTE: &str = ".agentteams/ledgerscan-archive.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct ArchiveNote {
    version: u32,
    /// The real paths of the two at the last archiving.
    archive: StoredPath,
    project: StoredPath,
    /// The hash of the last line that was archived, by which the archive is known anywhere.
    pub(crate) last: Digest,
}

impl ArchiveNote {
    pub(crate) fn new(project: &Project, folder: &ArchiveFolder, last: Digest) -> Self {
        let archive = StoredPath::of(&resolve(folder.path()));
        Self { version: VERSION, archive, project: StoredPath::of(project.root()), last }
    }

    pub(crate) fn read(project: &Project) -> Result<Option<Self>> {
        let Some((file, path)) = project.open_confined(NOTE)? else { return Ok(None) };
        let file = JsonFile::decode(&path, &read_document(&file, &path)?)?;
        file.parse_stored("a note of an archive", VERSION).map(Some)
    }

    /// Whether `folder` has the segment that the note was left for.
    pub(crate) fn is_about(&self, folder: &ArchiveFolder) -> bool {
        let index = ArchiveIndex::read(folder);
        index.is_ok_and(|index| index.segments.iter().any(|entry| entry.last == self.last))
    }

    /// The archive of `project`, which the two may have been moved to together.
    pub(crate) fn folder(&self, project: &Project) -> Result<ArchiveFolder> {
        let noted = ArchiveFolder::new(self.archive.to_path());
        let moved = self.archive.moved_with(&self.project, project.root()).map(ArchiveFolder::new);
        match moved.filter(|moved| moved.path() != noted.path() && self.is_about(moved)) {
            Some(moved) => Ok(moved),
            None if noted.is_used() => Ok(noted),
            None => Err(self.missed(project.root().join(NOTE))),
        }
    }

    fn missed(&self, note: PathBuf) -> Error {
        Error::not_found(format!(
            "the earlier rows of this project were archived to {}, which is gone; mount or restore \
             it, or name its new place with {ARCHIVE}. To go on without those rows, remove {}",
            self.archive.to_path().display(),
            note.display()
        ))
    }
}
