//! Opens a ledger wherever it is kept, and cuts its text into chunks of whole lines.

pub(crate) mod archive;
mod chunks;
mod decode;
mod digests;
pub(crate) mod frames;
mod head_file;
mod snapshot;
mod text;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use archive::{Archive, ArchiveIndex, ArchiveNote, ChosenArchive, IndexEntry};
pub(crate) use chunks::{Chunk, ChunkBuffer, Chunks, Content, GIVE_UP_LENGTH};
use decode::Reader;
pub(crate) use decode::zstd_reader;
pub(crate) use digests::{DigestBuffer, Digester};
pub(crate) use head_file::{HeadFile, head_beside};
pub(crate) use snapshot::Snapshot;
pub(crate) use text::Text;

use crate::error::Result;
use crate::project::Project;

/// Where a ledger's text comes from.
#[derive(Clone)]
pub(crate) enum Location {
    Project,
    Copy(PathBuf),
    Stdin,
    Memory(Arc<[u8]>),
    /// The first job takes the reader.
    Reader(Arc<Mutex<Option<Reader>>>),
}

/// A head that the caller chose.
#[derive(Clone)]
pub(crate) enum ChosenHead {
    File(PathBuf),
    Memory(Arc<[u8]>),
}

/// Which files to read.
#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) project: Project,
    pub(crate) location: Location,
    pub(crate) head: Option<ChosenHead>,
    /// Whether a ledger that cannot be found is one that may yet come, and so no error.
    pub(crate) is_awaited: bool,
    /// Without one, a project's own ledger has the archive that its note names.
    pub(crate) archive: Option<ChosenArchive>,
    pub(crate) access: Access,
}

/// How a job gets at the project's own ledger.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// It takes the shared lock for a moment.
    Shared,
    /// It holds the exclusive lock already.
    Exclusive,
    /// It reads the history as that will be once the ledger has been emptied.
    AsIfEmptied,
}

impl Input {
    /// The archive that comes before the ledger, if any does.
    pub(crate) fn find_archive(&self) -> Result<Option<ChosenArchive>> {
        if self.archive.is_some() || !matches!(self.location, Location::Project) {
            return Ok(self.archive.clone());
        }
        let Some(note) = ArchiveNote::read(&self.project)? else { return Ok(None) };
        Ok(Some(ChosenArchive { folder: note.folder(&self.project)?, is_named: true }))
    }

    fn read_archive(&self) -> Result<Option<Archive>> {
        Ok(self.find_archive()?.as_ref().map(Archive::read).transpose()?.flatten())
    }

    /// The entry of the newest segment, if there is an archive that has one.
    pub(crate) fn newest_segment(&self) -> Result<Option<IndexEntry>> {
        let Some(archive) = &self.archive else { return Ok(None) };
        Ok(ArchiveIndex::read(&archive.folder)?.segments.pop())
    }

    /// As for the project, except that an archiving by 0.3.0, which removed the ledger, explains a
    /// runner's folder that has been empty since.
    pub(crate) fn require_visible_ledger(&self) -> Result<()> {
        let Err(error) = self.project.require_visible_ledger() else { return Ok(()) };
        match self.newest_segment()?.filter(|newest| newest.ledger_removed) {
            Some(newest) if self.project.has_been_idle_since(newest.archived_at) => Ok(()),
            _ => Err(error),
        }
    }
}
