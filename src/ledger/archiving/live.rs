//! The ledger that is being archived: its lock, its bytes, and how it is emptied.

use std::fs::{File, Permissions};
use std::io::{Read, Seek};
use std::path::Path;

use crate::base::fs::{DirEntry, Draft, LOCK_TIMEOUT, Lock, sync};
use crate::base::text::pretty_json;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::chain::Head;
use crate::ledger::input::HeadFile;
use crate::ledger::input::archive::{ArchiveNote, NOTE};
use crate::ledger::sha256::HmacKey;
use crate::project::{HEAD, LEDGER, Project};

/// A project's ledger under its exclusive lock, and its head, as they were when that was taken.
pub(super) struct LockedLedger<'a> {
    project: &'a Project,
    entry: DirEntry,
    file: File,
    _lock: Lock,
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
        let file = entry.open_writable()?.ok_or_else(no_ledger)?;
        let lock = Lock::exclusive(&file, LOCK_TIMEOUT)
            .map_err(|cause| Error::io("lock", entry.path(), cause))?;
        let metadata = file.metadata().map_err(|cause| Error::io("read", entry.path(), cause))?;
        let (size, permissions) = (metadata.len(), metadata.permissions());
        let head = HeadFile::of_project(project)?;
        Ok(Self { project, entry, file, _lock: lock, size, permissions, head })
    }

    pub(super) fn path(&self) -> &Path {
        self.entry.path()
    }

    /// All its bytes.
    pub(super) fn reader(&self) -> Result<impl Read> {
        (&self.file).rewind().map_err(|cause| Error::io("read", self.path(), cause))?;
        Ok((&self.file).take(self.size))
    }

    /// Leaves the `note`, empties the ledger, and gives it a head that is signed with `key`. Without
    /// a key it removes the head.
    ///
    /// The file stays the same one, so a writer that is waiting for its lock starts the new chain.
    pub(super) fn empty(self, note: &ArchiveNote, key: Option<&HmacKey>) -> Result<()> {
        let draft = |name, content: &[u8]| Draft::holding(self.project.confine_new(name)?, content);
        let head = key.map(|key| draft(HEAD, &Head::text(0, None, Some(key)))).transpose()?;
        // The note comes first, so that no command can take the empty ledger for the whole history.
        draft(NOTE, pretty_json(note).as_bytes())?.for_owner_of_folder().replace()?;

        let cannot_empty = |cause| Error::io("empty", self.path(), cause);
        let size = self.file.metadata().map_err(cannot_empty)?.len();
        if size != self.size || !self.entry.names(&self.file) {
            let problem = "it was changed by a program that takes no lock, so it was left in place; \
                stop that program, and run this again";
            return Err(Error::invalid(self.path(), problem));
        }
        self.file.set_len(0).map_err(cannot_empty)?;
        let renewed = sync(&self.file).map_err(cannot_empty).and_then(|()| match head {
            Some(head) => head.replace(),
            None => self.project.confine_new(HEAD)?.remove(),
        });
        renewed.map_err(|error| {
            let message = format!("the ledger was archived and emptied, but then: {error}");
            Error::new(ErrorKind::Io, message)
        })
    }
}
