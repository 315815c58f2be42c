//! Keeps other writers of the register from losing a row.
//!
//! Each of our changes puts a new file in the register's place, so our writers lock its folder.
//! agentteams' own writer locks the file, so we lock that too.

use std::fs::File;
use std::io::ErrorKind;
use std::time::Duration;

use crate::base::fs::{DirEntry, Draft, LOCK_TIMEOUT, Lock, read_document};
use crate::error::{Error, Result};

/// How long a writer that waited for the file's lock is given to take it.
const HANDOVER: Duration = Duration::from_millis(20);
const MAX_HANDOVERS: usize = 100;

pub(super) struct WriteLock {
    _of_folder: Lock,
    current: LockedFile,
}

struct LockedFile {
    file: File,
    lock: Lock,
}

pub(crate) fn lock_folder(entry: &DirEntry) -> Result<Lock> {
    lock(entry.folder(), entry)
}

fn lock(file: &File, entry: &DirEntry) -> Result<Lock> {
    Lock::exclusive(file, LOCK_TIMEOUT).map_err(|cause| Error::io("lock", entry.path(), cause))
}

impl WriteLock {
    pub(super) fn take(entry: &DirEntry) -> Result<Self> {
        Ok(Self { _of_folder: lock_folder(entry)?, current: LockedFile::at(entry)? })
    }

    /// The register. All that is read from it counts as taken into the next [`Self::replace`].
    pub(super) fn file(&self) -> &File {
        &self.current.file
    }

    /// Puts a file with `content` in the register's place.
    ///
    /// A writer that was waiting for the lock still has the old file open, and appends to that. So
    /// what the old file gains is then moved to the new one.
    pub(super) fn replace(self, entry: &DirEntry, content: &[u8]) -> Result<()> {
        let mut late = self.current.replace(entry, content)?;
        while !late.is_empty() {
            let current = LockedFile::at(entry)?;
            let content = [read_document(&current.file, entry.path())?, late].concat();
            late = current.replace(entry, &content)?;
        }
        Ok(())
    }
}

impl LockedFile {
    fn at(entry: &DirEntry) -> Result<Self> {
        loop {
            let gone = || Error::io("open", entry.path(), ErrorKind::NotFound);
            let file = entry.open()?.ok_or_else(gone)?;
            let lock = lock(&file, entry)?;
            // Whoever held the lock before may have put another file there.
            if entry.names(&file) {
                return Ok(Self { file, lock });
            }
        }
    }

    /// Returns what the old file has gained since it was read.
    fn replace(self, entry: &DirEntry, content: &[u8]) -> Result<Vec<u8>> {
        Draft::holding(entry.try_clone()?, content)?.replace()?;
        drop(self.lock);
        let mut late = Vec::new();
        // Several writers may have been waiting, so this goes on until none has come.
        for _ in 0..MAX_HANDOVERS {
            std::thread::sleep(HANDOVER);
            let _lock = lock(&self.file, entry)?;
            let more = read_document(&self.file, entry.path())?;
            if more.is_empty() {
                break;
            }
            late.extend(more);
        }
        Ok(late)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn what_a_waiting_writer_appends_to_the_old_file_reaches_the_new_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("register");
        std::fs::write(&path, "old\n").unwrap();
        let entry = DirEntry::at(&path).unwrap();
        let mut file = File::options().read(true).append(true).open(&path).unwrap();
        let ours = WriteLock::take(&entry).unwrap();
        assert_eq!(read_document(ours.file(), &path).unwrap(), b"old\n");
        // The other writer gets the lock early, so that the test does not depend on a race.
        ours.current.file.unlock().unwrap();
        let held = lock(&file, &entry).unwrap();
        std::thread::scope(|scope| {
            let saving = scope.spawn(|| ours.replace(&entry, b"new\n"));
            while entry.names(&file) {
                std::thread::yield_now();
            }
            file.write_all(b"late\n").unwrap();
            drop(held);
            saving.join().unwrap().unwrap();
        });
        assert_eq!(std::fs::read_to_string(path).unwrap(), "new\nlate\n");
    }
}
