//! The one way to write a file: whole or not at all, and durably.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustix::fs::{AtFlags, Mode, OFlags, RawMode, RenameFlags};
use rustix::io::Errno;

use super::dir_entry::{DirEntry, give_to_owner_of};
use super::platform;
use crate::base::sync::lock;
use crate::error::{Error, Result};

const PREFIX: &str = ".ledgerscan-";
const SUFFIX: &str = ".tmp";

/// Removes the drafts that killed processes have left in `folder`. One that is still being written
/// is locked. A process looks at each folder once.
pub(crate) fn remove_stale_drafts(folder: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !lock(&SWEPT).insert(folder.to_owned()) {
        return;
    }
    for found in folder.read_dir().into_iter().flatten().flatten() {
        let is_draft = |name: &str| name.starts_with(PREFIX) && name.ends_with(SUFFIX);
        if found.file_name().to_str().is_some_and(is_draft)
            && let Ok(Some(file)) = DirEntry::at(&found.path()).and_then(|entry| entry.open())
            && file.try_lock_shared().is_ok()
        {
            let _ = std::fs::remove_file(found.path());
        }
    }
}

/// A temporary file beside its destination. Dropping it unpublished removes it.
pub(crate) struct Draft {
    entry: DirEntry,
    temporary_name: OsString,
    /// True while the file has no name (`O_TMPFILE`). It is given `temporary_name` only after it
    /// has been written in full, so a process that is killed leaves nothing behind.
    is_unnamed: bool,
    file: File,
}

impl Draft {
    /// Starts the next version of the file at `entry`, with the mode, owner and ACL that it has
    /// now.
    pub(crate) fn new(entry: DirEntry) -> Result<Self> {
        let current = entry.open()?;
        let draft = Self::start(entry, if current.is_some() { 0o600 } else { 0o666 })?;
        if let Some(current) = current {
            draft.inherit_access(&current).map_err(|cause| draft.failure(cause))?;
        }
        Ok(draft)
    }

    /// Starts a file that nobody can ever open who lacks these `permissions`.
    pub(crate) fn with_permissions(entry: DirEntry, permissions: Permissions) -> Result<Self> {
        Self::start(entry, permissions.mode() & 0o666)
    }

    fn start(entry: DirEntry, mode: u32) -> Result<Self> {
        entry.path().parent().into_iter().for_each(remove_stale_drafts);
        let temporary_name = OsString::from(format!("{PREFIX}{:016x}{SUFFIX}", fastrand::u64(..)));
        let raw_mode = Mode::from_raw_mode(mode as RawMode);
        let unnamed = platform::open_unnamed(&entry.folder, raw_mode);
        let is_unnamed = unnamed.is_some();
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = match unnamed {
            Some(file) => file,
            None => rustix::fs::openat(&entry.folder, &temporary_name, flags, raw_mode)
                .map_err(|cause| Error::io("write", entry.path(), cause))?
                .into(),
        };
        // Where files cannot be locked, none is taken for stale either.
        let _ = file.lock();
        // Another process may have taken it for stale just before it was locked.
        if !is_unnamed && file.metadata().is_ok_and(|file| file.nlink() == 0) {
            return Self::start(entry, mode);
        }
        Ok(Self { entry, temporary_name, is_unnamed, file })
    }

    /// For a file that later commands have to read and replace, even if root has written it.
    pub(crate) fn for_owner_of_folder(self) -> Self {
        give_to_owner_of(&self.entry.folder, &self.file);
        self
    }

    /// A draft with all its content.
    pub(crate) fn holding(entry: DirEntry, content: &[u8]) -> Result<Self> {
        Self::new(entry)?.filled(content)
    }

    pub(crate) fn filled(mut self, content: &[u8]) -> Result<Self> {
        self.file.write_all(content).map_err(|cause| self.failure(cause))?;
        Ok(self)
    }

    fn inherit_access(&self, current: &File) -> io::Result<()> {
        let metadata = current.metadata()?;
        // These may fail: only root may change a file's owner, and only a member its group.
        let _ = fchown(&self.file, None, Some(metadata.gid()));
        let _ = fchown(&self.file, Some(metadata.uid()), None);
        platform::copy_acl(current, &self.file)?;
        self.file.set_permissions(metadata.permissions())
    }

    /// Takes away each permission that `mode` lacks.
    pub(crate) fn restrict_to(&self, mode: u32) -> Result<()> {
        let restricted = |own: std::fs::Metadata| Permissions::from_mode(own.mode() & mode & 0o777);
        let outcome =
            self.file.metadata().and_then(|own| self.file.set_permissions(restricted(own)));
        // A file system without permissions, such as FAT, refuses any change of them.
        outcome.or_else(|cause| match cause.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::Unsupported => Ok(()),
            _ => Err(self.failure(cause)),
        })
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        Error::io("write", self.entry.path(), cause)
    }

    /// Puts the draft in place of whatever is there.
    pub(crate) fn replace(self) -> Result<()> {
        self.publish_durably(|| self.rename())
    }

    /// [`Self::replace`] without waiting for the disk, for a file that may be lost in a crash.
    pub(crate) fn replace_cache(self) -> Result<()> {
        self.publish(|| self.rename()).map_err(|cause| self.failure(cause))
    }

    fn rename(&self) -> rustix::io::Result<()> {
        let DirEntry { folder, name, .. } = &self.entry;
        rustix::fs::renameat(folder, &self.temporary_name, folder, name)
    }

    /// Puts the draft in place, and fails if something is there.
    pub(crate) fn create(self) -> Result<()> {
        let (DirEntry { folder, name, .. }, temporary) = (&self.entry, &self.temporary_name);
        // File systems differ in which of these three ways they offer. Each fails if the name is
        // taken.
        let link = || rustix::fs::linkat(folder, temporary, folder, name, AtFlags::empty());
        let rename =
            || rustix::fs::renameat_with(folder, temporary, folder, name, RenameFlags::NOREPLACE);
        let reserve_and_rename = || {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            rustix::fs::openat(folder, name, flags, Mode::from_raw_mode(0o600))?;
            self.rename()
        };
        self.publish_durably(|| {
            let mut outcome = Ok(());
            for way in [&link as &dyn Fn() -> _, &rename, &reserve_and_rename] {
                outcome = way();
                if matches!(outcome, Ok(()) | Err(Errno::EXIST)) {
                    break;
                }
            }
            outcome
        })
    }

    fn publish_durably(&self, give_name: impl Fn() -> rustix::io::Result<()>) -> Result<()> {
        platform::sync(&self.file)
            .and_then(|()| self.publish(give_name))
            .and_then(|()| platform::sync(&self.entry.folder))
            .map_err(|cause| self.failure(cause))
    }

    fn publish(&self, give_name: impl Fn() -> rustix::io::Result<()>) -> io::Result<()> {
        if self.is_unnamed {
            platform::link_unnamed(&self.file, &self.entry.folder, &self.temporary_name)?;
        }
        Ok(give_name()?)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = rustix::fs::unlinkat(&self.entry.folder, &self.temporary_name, AtFlags::empty());
    }
}
