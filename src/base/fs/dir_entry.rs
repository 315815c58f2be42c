//! A name in an open folder. Links made or changed after the folder was opened cannot redirect it.

use std::ffi::{OsStr, OsString};
use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, Mode, OFlags};
use rustix::io::Errno;

use super::platform;
use crate::error::{Error, Result};

pub(crate) struct DirEntry {
    pub(super) folder: File,
    pub(super) name: OsString,
    path: PathBuf,
}

impl DirEntry {
    pub(crate) fn new(folder: File, folder_path: &Path, name: &OsStr) -> Self {
        Self { folder, name: name.to_owned(), path: folder_path.join(name) }
    }

    /// The entry that `path` names, in a folder that exists.
    pub(crate) fn at(path: &Path) -> Result<Self> {
        let cannot_write = |cause| Error::io("write", path, cause);
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(cannot_write(std::io::ErrorKind::IsADirectory.into()));
        };
        Ok(Self::new(File::open(folder).map_err(cannot_write)?, folder, name))
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let folder =
            self.folder.try_clone().map_err(|cause| Error::io("open", &self.path, cause))?;
        Ok(Self { folder, name: self.name.clone(), path: self.path.clone() })
    }

    /// Whether it is the name of `file`, which may have been replaced since it was opened.
    pub(crate) fn names(&self, file: &File) -> bool {
        let named = rustix::fs::statat(&self.folder, &self.name, AtFlags::SYMLINK_NOFOLLOW);
        match (named, rustix::fs::fstat(file)) {
            (Ok(named), Ok(open)) => (named.st_dev, named.st_ino) == (open.st_dev, open.st_ino),
            _ => false,
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that holds the entry. A lock on it still holds after the file has been replaced.
    pub(crate) fn folder(&self) -> &File {
        &self.folder
    }

    /// Whether anything has this name, a dangling link included.
    pub(crate) fn is_taken(&self) -> bool {
        rustix::fs::statat(&self.folder, &self.name, AtFlags::SYMLINK_NOFOLLOW).is_ok()
    }

    /// Whether the file is marked read-only, or this user may not write it. Renaming a new file
    /// over it would succeed in both cases, so callers ask first.
    pub(crate) fn is_read_only(&self) -> bool {
        let status = rustix::fs::statat(&self.folder, &self.name, AtFlags::SYMLINK_NOFOLLOW);
        status.is_ok_and(|status| status.st_mode & 0o222 == 0)
            || rustix::fs::accessat(&self.folder, &self.name, Access::WRITE_OK, AtFlags::empty())
                == Err(Errno::ACCESS)
    }

    /// Opens a regular file for reading, and refuses a link. `None` if there is nothing.
    pub(crate) fn open(&self) -> Result<Option<File>> {
        self.open_for(OFlags::RDONLY)
    }

    /// [`Self::open`] for reading and writing.
    pub(crate) fn open_writable(&self) -> Result<Option<File>> {
        self.open_for(OFlags::RDWR)
    }

    fn open_for(&self, access: OFlags) -> Result<Option<File>> {
        // Without NONBLOCK, opening a FIFO would wait for a writer.
        let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        match rustix::fs::openat(&self.folder, &self.name, flags, Mode::empty()) {
            Ok(handle) => require_regular(handle.into(), &self.path).map(Some),
            Err(Errno::NOENT) => Ok(None),
            Err(Errno::LOOP | Errno::MLINK) => {
                Err(Error::refused(&self.path, "it is a symbolic link; put the real file there"))
            }
            Err(cause) => Err(Error::io("open", &self.path, cause)),
        }
    }

    /// Removes the file, durably.
    pub(crate) fn remove(&self) -> Result<()> {
        rustix::fs::unlinkat(&self.folder, &self.name, AtFlags::empty())
            .map_err(std::io::Error::from)
            .and_then(|()| platform::sync(&self.folder))
            .map_err(|cause| Error::io("remove", &self.path, cause))
    }

    pub(crate) fn create_folder(&self) -> Result<()> {
        match rustix::fs::mkdirat(&self.folder, &self.name, Mode::from_raw_mode(0o777)) {
            Ok(()) | Err(Errno::EXIST) => Ok(()),
            Err(cause) => Err(Error::io("create", &self.path, cause)),
        }
    }
}

/// If root has made `file`, this gives it to the owner of `folder`, who could else not use it.
pub(crate) fn give_to_owner_of(folder: &File, file: &File) {
    if rustix::process::geteuid().is_root()
        && let Ok(folder) = folder.metadata()
        && folder.uid() != 0
    {
        // A file system without owners refuses, and locks nobody out.
        let _ = fchown(file, Some(folder.uid()), Some(folder.gid()));
    }
}

/// Makes the folder at `path`, and those above it, durably and for their owner alone.
pub(crate) fn create_private_folder(path: &Path) -> Result<()> {
    let create = || {
        let path = &std::path::absolute(path)?;
        let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.exists()).collect();
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        missing.iter().rev().try_for_each(|folder| {
            let parent = File::open(folder.parent().unwrap_or(folder))?;
            let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
            give_to_owner_of(&parent, &rustix::fs::open(*folder, flags, Mode::empty())?.into());
            platform::sync(&parent)
        })
    };
    create().map_err(|cause| Error::io("create", path, cause))
}

pub(crate) fn require_regular(file: File, path: &Path) -> Result<File> {
    let metadata = file.metadata().map_err(|cause| Error::io("open", path, cause))?;
    if !metadata.is_file() {
        return Err(Error::invalid(path, "not a regular file; put the real file there"));
    }
    Ok(file)
}
