//! Finds the projects under some folders.

use std::collections::HashSet;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};
use crate::project::{DISPATCHES, HEAD, LEDGER, RUNNER_FOLDER};

/// The folders that a search skips, as agentteams' `--fleet` does.
const NEVER_ENTERED: [&str; 7] = [
    ".git",
    "node_modules",
    "__pycache__",
    ".venv",
    "venv",
    ".agentteams-backups",
    ".agentteams-fleet",
];

pub(super) struct Found {
    pub(super) name: PathBuf,
    /// `None` for a project that has a checkpoint and is gone.
    pub(super) root: Option<PathBuf>,
    pub(super) ledger_bytes: u64,
}

pub(super) struct Search<'a> {
    folders: &'a [PathBuf],
    excluded: GlobSet,
}

impl<'a> Search<'a> {
    pub(super) fn new(folders: &'a [PathBuf], exclude: &[String]) -> Result<Self> {
        let glob = |text: &String| {
            GlobBuilder::new(text.trim_start_matches("./").trim_end_matches('/'))
                .literal_separator(true)
                .build()
        };
        let globs = exclude.iter().map(glob).collect::<Result<Vec<_>, _>>();
        let excluded =
            globs.and_then(GlobSet::new).map_err(|cause| Error::usage(cause.to_string()))?;
        Ok(Self { folders, excluded })
    }

    fn is_excluded(&self, relative: &Path) -> bool {
        relative
            .file_name()
            .is_some_and(|name| self.excluded.is_match(relative) || self.excluded.is_match(name))
    }

    /// Whether the search was told to pass over the project of this name.
    pub(super) fn passes_over(&self, name: &Path) -> bool {
        // With several folders a name includes its folder, and a glob may be relative to that.
        let mut spellings = vec![name];
        if self.folders.len() > 1 {
            spellings
                .extend(self.folders.iter().filter_map(|folder| name.strip_prefix(folder).ok()));
        }
        spellings.into_iter().flat_map(Path::ancestors).any(|path| self.is_excluded(path))
    }

    /// Where the project of this name would be.
    pub(super) fn path_of(&self, name: &Path) -> PathBuf {
        match self.folders {
            [only] => only.join(name),
            _ => name.to_owned(),
        }
    }

    fn name_of(&self, folder: &Path, root: &Path) -> PathBuf {
        match root.strip_prefix(folder) {
            Ok(relative) if self.folders.len() == 1 && relative.as_os_str().is_empty() => {
                ".".into()
            }
            Ok(relative) if self.folders.len() == 1 => relative.to_owned(),
            _ => root.components().collect(),
        }
    }

    /// The projects, and a warning for each folder that cannot be listed.
    pub(super) fn run(&self) -> Result<(Vec<Found>, Vec<String>)> {
        let (mut found, mut warnings, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for folder in self.folders {
            folder.read_dir().map_err(|cause| Error::io("search", folder, cause))?;
            let is_entered = |entry: &DirEntry| {
                let relative = entry.path().strip_prefix(folder).unwrap_or(entry.path());
                entry.depth() == 0
                    || !(NEVER_ENTERED.iter().any(|name| entry.file_name() == *name)
                        || self.is_excluded(relative))
            };
            let mut walk = WalkDir::new(folder).into_iter().filter_entry(is_entered);
            while let Some(entry) = walk.next() {
                let entry = match entry {
                    Ok(entry) if entry.depth() > 0 && entry.file_name() == RUNNER_FOLDER => entry,
                    Ok(_) => continue,
                    Err(cause) => {
                        warnings.push(format!(
                            "A folder was not searched, and may hold projects: {cause}."
                        ));
                        continue;
                    }
                };
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                let root = entry.path().parent().unwrap_or(folder);
                let Some(ledger_bytes) = ledger_bytes(root, entry.path_is_symlink()) else {
                    continue;
                };
                let is_new = match root.metadata() {
                    Ok(folder) => seen.insert((folder.dev(), folder.ino())),
                    Err(_) => true,
                };
                if is_new {
                    let name = self.name_of(folder, root);
                    found.push(Found { name, root: Some(root.to_owned()), ledger_bytes });
                }
            }
        }
        warnings.sort_unstable();
        Ok((found, warnings))
    }
}

/// The size of the ledger under `root`, or `None` if the runner has left nothing there.
///
/// A folder that is a link, or cannot be looked into,
/// counts as a project, so that its trouble is reported.
fn ledger_bytes(root: &Path, is_linked: bool) -> Option<u64> {
    let size = |name| match root.join(name).symlink_metadata() {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => None,
        metadata => Some(metadata.map_or(0, |file| file.len())),
    };
    match size(LEDGER) {
        None if is_linked || size(HEAD).is_some() || size(DISPATCHES).is_some() => Some(0),
        size => size,
    }
}
