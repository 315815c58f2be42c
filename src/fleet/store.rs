//! A folder that holds one file for each project, named by percent-encoding the project's name.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use crate::error::{Error, Result};
use crate::project::refuse_runner_folder;

/// All but the characters that a URL leaves as they are.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) struct Store<'a> {
    folder: &'a Path,
    /// What each file's name ends in, such as `.json`. With it, not even a project named `..` has a
    /// path outside the folder.
    extension: &'static str,
}

impl<'a> Store<'a> {
    /// A folder that must exist.
    pub(super) fn open(folder: &'a Path, extension: &'static str) -> Result<Self> {
        folder.read_dir().map_err(|cause| Error::io("open", folder, cause))?;
        Ok(Self { folder, extension })
    }

    pub(super) fn create(folder: &'a Path, extension: &'static str) -> Result<Self> {
        refuse_runner_folder(None, folder)?;
        std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
        Self::open(folder, extension)
    }

    pub(super) fn path_of(&self, project: &Path) -> PathBuf {
        self.folder.join(format!(
            "{}{}",
            percent_encode(project.as_os_str().as_bytes(), ENCODED),
            self.extension
        ))
    }

    /// The project's file, if there is one. One that was saved without the extension serves too.
    pub(super) fn find(&self, project: &Path) -> Option<PathBuf> {
        let path = self.path_of(project);
        if path.symlink_metadata().is_ok() {
            return Some(path);
        }
        let bare = path.with_extension("");
        bare.is_file().then_some(bare)
    }

    /// The names of the projects that have a file.
    pub(super) fn projects(&self) -> Result<Vec<PathBuf>> {
        let cannot_list = |cause| Error::io("read", self.folder, cause);
        let mut projects = Vec::new();
        for entry in self.folder.read_dir().map_err(cannot_list)? {
            let path = entry.map_err(cannot_list)?.path();
            let Some(encoded) = path
                .file_name()
                .and_then(|name| name.as_bytes().strip_suffix(self.extension.as_bytes()))
            else {
                continue;
            };
            let name = PathBuf::from(OsString::from_vec(percent_decode(encoded).collect()));
            // On a network drive, macOS keeps each file's attributes beside it as `._NAME`.
            if self.path_of(&name) == path && !encoded.starts_with(b"._") {
                projects.push(name);
            }
        }
        Ok(projects)
    }
}
