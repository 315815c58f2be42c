//! The ledger that is being archived: its lock, its bytes, and its removal.

use std::fs::{File, Permissions};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use crate::base::fs::{DirEntry, Draft, LOCK_TIMEOUT, Lock, read_document};
use crate::base::text::{counted, owned_text};
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::input::HeadFile;
use crate::ledger::input::archive::ArchiveFolder;
use crate::project::{HEAD, LEDGER, Project, resolve};

/// A project's ledger under its exclusive lock, and its head, as they were when that was taken.
pub(super) struct LockedLedger<'a> {
    project: &'a Project,
    entry: DirEntry,
    file: File,
    lock: Lock,
    pub(super) size: u64,
    pub(super) permissions: Permissions,
    pub(super) head: HeadFile,
}

impl<'a> LockedLedger<'a> {
    pub(super) fn open(project: &'a Project) -> Result<Self> {
        let no_ledger = || {
            let path = project.root().join(LEDGER);
            Error::not_found(format!("there is no ledger to archive at {}", path.display()))
        };
        let entry = project.confine(LEDGER)?.ok_or_else(no_ledger)?;
        let file = entry.open()?.ok_or_else(no_ledger)?;
        let lock = Lock::exclusive(&file, LOCK_TIMEOUT)
            .map_err(|cause| Error::io("lock", entry.path(), cause))?;
        // Another archiving may have held the lock.
        if !entry.names(&file) {
            return Err(no_ledger());
        }
        let metadata = file.metadata().map_err(|cause| Error::io("read", entry.path(), cause))?;
        let (size, permissions) = (metadata.len(), metadata.permissions());
        let head = HeadFile::of_project(project)?;
        Ok(Self { project, entry, file, lock, size, permissions, head })
    }

    pub(super) fn path(&self) -> &Path {
        self.entry.path()
    }

    /// All its bytes.
    pub(super) fn reader(&self) -> Result<impl Read> {
        (&self.file).rewind().map_err(|cause| Error::io("read", self.path(), cause))?;
        Ok((&self.file).take(self.size))
    }

    /// Removes the ledger and then the head, which are the segment `number` by now. Rows that a
    /// waiting writer appends to the removed file in its turn are saved in `folder`, and are an error.
    pub(super) fn remove(
        self,
        folder: &ArchiveFolder,
        number: u64,
        writers_turn: Duration,
    ) -> Result<()> {
        let size =
            self.file.metadata().map_err(|cause| Error::io("read", self.path(), cause))?.len();
        if size != self.size || !self.entry.names(&self.file) {
            let problem = "it was changed by a program that takes no lock, so it was left in place; \
                stop that program, and run this again";
            return Err(Error::invalid(self.path(), problem));
        }
        let removed = self.entry.remove().and_then(|()| self.remove_head());
        if removed.is_err() && self.entry.names(&self.file) {
            return removed;
        }

        let Self { entry, file, lock, size, permissions, .. } = self;
        drop(lock);
        std::thread::sleep(writers_turn);
        // If a writer keeps the lock, what it has written so far is still worth saving.
        let _lock = Lock::exclusive(&file, LOCK_TIMEOUT);
        let late_rows = read_from(&file, entry.path(), size).map_err(after_removal)?;
        if late_rows.is_empty() {
            return removed.map_err(after_removal);
        }
        Err(save_late_rows(late_rows, &folder.new_late_file(number), permissions))
    }

    /// A runner that has just started may have written the head of its new ledger, which stays.
    fn remove_head(&self) -> Result<()> {
        match self.project.confine(HEAD)? {
            Some(entry) if HeadFile::of_project(self.project)? == self.head => entry.remove(),
            _ => Ok(()),
        }
    }
}

fn read_from(mut file: &File, path: &Path, offset: u64) -> Result<Vec<u8>> {
    file.seek(SeekFrom::Start(offset)).map_err(|cause| Error::io("read", path, cause))?;
    read_document(file, path)
}

fn after_removal(error: Error) -> Error {
    Error::new(ErrorKind::Io, format!("the ledger was archived and removed, but then: {error}"))
}

/// Returns the error that tells of them. If they cannot be saved, it quotes them.
fn save_late_rows(rows: Vec<u8>, path: &Path, permissions: Permissions) -> Error {
    let count = counted(rows.split_inclusive(|byte| *byte == b'\n').count() as u64, "row");
    let saved = DirEntry::at(&resolve(path))
        .and_then(|entry| Draft::with_permissions(entry, permissions)?.filled(&rows)?.create());
    let whereabouts = match saved {
        Ok(()) => format!("That is saved in {}, and is in no figure", path.display()),
        Err(error) => {
            format!("That could not be saved ({error}), so keep this copy: {}", owned_text(rows))
        }
    };
    Error::new(
        ErrorKind::Io,
        format!(
            "the ledger was archived, but a writer was waiting for it and then appended {count} to \
             the removed file; stop that writer. {whereabouts}"
        ),
    )
}
