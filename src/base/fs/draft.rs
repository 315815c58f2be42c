//! The one way to write a file: whole or not at all, and durably.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::PathBuf;

use rustix::fs::{AtFlags, CWD, Mode, OFlags};

use super::DirEntry;
use crate::error::{Error, Result};

/// A temporary file beside its destination. Dropping it unpublished removes it.
pub(crate) struct Draft {
    entry: DirEntry,
    temporary_name: OsString,
    /// It gets that name only when it is whole, so even a killed process leaves no half of it.
    is_unnamed: bool,
    file: File,
}

impl Draft {
    /// Starts the next version of the file at `place`, with the mode and owner that it has now.
    pub(crate) fn new(entry: DirEntry) -> Result<Self> {
        let current = entry.open()?;
        let temporary_name = OsString::from(format!(".ledgerscan-{:016x}.tmp", fastrand::u64(..)));
        let mode = Mode::from_raw_mode(if current.is_some() { 0o600 } else { 0o666 });
        let unnamed = open_unnamed(&entry.folder, mode);
        let is_unnamed = unnamed.is_some();
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let named =
            || rustix::fs::openat(&entry.folder, &temporary_name, flags, mode).map(File::from);
        let file = unnamed
            .map_or_else(named, Ok)
            .map_err(|cause| Error::io("write", entry.path(), cause))?;
        let draft = Self { entry, temporary_name, is_unnamed, file };
        if let Some(current) = current {
            draft.inherit_access(&current).map_err(|cause| draft.failure(cause))?;
        }
        Ok(draft)
    }

    /// A draft with all its content.
    pub(crate) fn holding(entry: DirEntry, content: &[u8]) -> Result<Self> {
        let mut draft = Self::new(entry)?;
        draft.file.write_all(content).map_err(|cause| draft.failure(cause))?;
        Ok(draft)
    }

    fn inherit_access(&self, current: &File) -> io::Result<()> {
        let metadata = current.metadata()?;
        // Only root may give a file away, and only a member may give it to a group.
        let _ = fchown(&self.file, None, Some(metadata.gid()));
        let _ = fchown(&self.file, Some(metadata.uid()), None);
        self.file.set_permissions(metadata.permissions())
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        Error::io("write", self.entry.path(), cause)
    }

    /// Puts the draft in place of whatever is there.
    pub(crate) fn replace(self) -> Result<()> {
        let DirEntry { folder, name, .. } = &self.entry;
        self.publish(|| rustix::fs::renameat(folder, &self.temporary_name, folder, name))
    }

    /// Puts the draft in place, and fails if something is there.
    pub(crate) fn create(self) -> Result<()> {
        let DirEntry { folder, name, .. } = &self.entry;
        let link =
            || rustix::fs::linkat(folder, &self.temporary_name, folder, name, AtFlags::empty());
        // Some file systems have no hard links.
        let rename = || rustix::fs::renameat(folder, &self.temporary_name, folder, name);
        self.publish(|| {
            link().or_else(|cause| if self.entry.is_taken() { Err(cause) } else { rename() })
        })
    }

    fn publish(&self, give_name: impl Fn() -> rustix::io::Result<()>) -> Result<()> {
        let steps = || {
            self.file.sync_all()?;
            if self.is_unnamed {
                let (source, folder) = (path_of_handle(&self.file), &self.entry.folder);
                rustix::fs::linkat(
                    CWD,
                    source,
                    folder,
                    &self.temporary_name,
                    AtFlags::SYMLINK_FOLLOW,
                )?;
            }
            give_name()?;
            self.entry.folder.sync_all()
        };
        steps().map_err(|cause| self.failure(cause))
    }
}

/// A file in `folder` that has no name yet, where the system and the file system allow that.
#[cfg(target_os = "linux")]
fn open_unnamed(folder: &File, mode: Mode) -> Option<File> {
    let flags = OFlags::WRONLY | OFlags::TMPFILE | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::openat(folder, ".", flags, mode).ok()?);
    path_of_handle(&file).exists().then_some(file)
}

#[cfg(not(target_os = "linux"))]
fn open_unnamed(_: &File, _: Mode) -> Option<File> {
    None
}

fn path_of_handle(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = rustix::fs::unlinkat(&self.entry.folder, &self.temporary_name, AtFlags::empty());
    }
}
