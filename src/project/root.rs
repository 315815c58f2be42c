//! A project's root, and the files that must lie inside it.

use std::fs::File;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use crate::base::fs::DirEntry;
use crate::error::{Error, Remedy, Result};
use crate::next_step::Inputs;

pub(crate) const RUNNER_FOLDER: &str = ".agentteams";
pub(crate) const LEDGER: &str = ".agentteams/proposal-ledger.jsonl";
pub(crate) const HEAD: &str = ".agentteams/proposal-ledger.head";
pub(crate) const DISPATCHES: &str = ".agentteams/dispatches.jsonl";

pub(crate) const REGISTER_NAME: &str = "mcp-needs.csv";
pub(super) const BUILD_LOG_NAME: &str = "build-log.json";
/// In the order of preference. The last is often a stub.
pub(crate) const BRIEFS: [&str; 3] =
    [".agentteams/brief.json", "brief.json", ".github/agents/_build-description.json"];

/// Where the frameworks keep a team's register and build log, in the order of preference.
const REFERENCE_FOLDERS: [&str; 8] = [
    "references",
    ".claude/agents/references",
    ".github/agents/references",
    ".goose/references",
    ".codex/agents/references",
    ".goose/recipes/references",
    ".grok/agents/references",
    ".agents/references",
];

/// The folder that holds an agent team's ledger, brief and register.
#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
    /// The path that it was opened with, links and all.
    named: PathBuf,
}

impl Project {
    /// The project at `folder`, which must exist and may be reached through a link.
    ///
    /// # Errors
    ///
    /// If it does not exist, or is no folder.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let root =
            folder.canonicalize().map_err(|cause| Error::io("open the project", folder, cause))?;
        if !root.is_dir() {
            let shown = folder.display();
            return Err(
                Error::usage(format!("{shown} is not a folder")).with_remedy(Remedy::ChooseLedger)
            );
        }
        Ok(Self { root, named: folder.to_owned() })
    }

    /// The project of a ledger that is given as bytes. It has no files.
    pub(crate) fn without_files() -> Self {
        Self { root: PathBuf::new(), named: PathBuf::new() }
    }

    pub(crate) fn has_files(&self) -> bool {
        !self.root.as_os_str().is_empty()
    }

    /// The root, absolute and free of links. It is empty for a ledger that is given as bytes.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The path that it was opened with. A link in it may lead somewhere else by now.
    pub(crate) fn path_as_named(&self) -> &Path {
        &self.named
    }

    /// What a suggested command must repeat to choose this project and the `register` in it.
    pub(crate) fn inputs(&self, register: Option<&Path>) -> Inputs {
        let needs_naming = self.has_files() && self.named != Path::new(".");
        Inputs {
            project: needs_naming.then(|| self.named.clone()),
            register: register.map(Path::to_owned),
            ..Inputs::default()
        }
    }

    pub(crate) fn reference_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.paths_of(&REFERENCE_FOLDERS)
    }

    /// The path of each of `names` under the root. A project without files has none.
    pub(super) fn paths_of(&self, names: &[&str]) -> impl Iterator<Item = PathBuf> {
        let names = if self.has_files() { names } else { &[] };
        names.iter().map(|name| self.root.join(name))
    }

    /// Each file called `name` in the reference folders, best first. A dangling link counts.
    pub(crate) fn reference_files(&self, name: &str) -> Vec<PathBuf> {
        let candidates = self.reference_folders().map(|folder| folder.join(name));
        candidates.filter(|path| path.symlink_metadata().is_ok()).collect()
    }

    /// The files that make up the team and its record, as far as they exist.
    pub(crate) fn own_files(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> =
            self.paths_of(&[LEDGER, HEAD, DISPATCHES]).chain(self.paths_of(&BRIEFS)).collect();
        files.retain(|path| path.symlink_metadata().is_ok());
        files.extend(self.reference_files(REGISTER_NAME));
        files.extend(self.reference_files(BUILD_LOG_NAME));
        files
    }

    /// Whether anything here suggests that a team has been made or has worked.
    pub(crate) fn has_sign_of_team(&self) -> bool {
        self.root.join(RUNNER_FOLDER).exists() || !self.own_files().is_empty()
    }

    /// The entry of `path`, refused unless its folder is inside the project. `None` if that
    /// folder does not exist. A relative path starts at the root.
    pub(crate) fn confine(&self, path: impl AsRef<Path>) -> Result<Option<DirEntry>> {
        if !self.has_files() {
            return Ok(None);
        }
        let path = self.root.join(path);
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(Error::usage(format!("{} is not a file's name", path.display())));
        };
        let folder = match parent.canonicalize() {
            Ok(folder) => folder,
            Err(_) if parent.ancestors().any(|folder| folder.is_symlink() && !folder.exists()) => {
                return Err(Error::refused(
                    &path,
                    "it is behind a dangling link; restore the real folder",
                ));
            }
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => return Ok(None),
            Err(cause) => return Err(Error::io("open", parent, cause)),
        };
        let Ok(inside) = folder.strip_prefix(&self.root) else {
            return Err(Error::refused(&path, "it resolves outside the project; move it inside"));
        };

        // `folder` had no links a moment ago. It is opened step by step without following any, so a
        // link that was swapped in since then causes an error and cannot lead out of the project.
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let cannot_open = |cause| Error::io("open", &folder, cause);
        let mut handle = rustix::fs::open(&self.root, flags, Mode::empty()).map_err(cannot_open)?;
        for step in inside {
            handle =
                rustix::fs::openat(&handle, step, flags, Mode::empty()).map_err(cannot_open)?;
        }
        Ok(Some(DirEntry::new(handle.into(), &folder, name)))
    }

    /// The regular file at a confined path, if there is one, and its resolved path.
    pub(crate) fn open_confined(&self, path: &str) -> Result<Option<(File, PathBuf)>> {
        let Some(entry) = self.confine(path)? else {
            return Ok(None);
        };
        Ok(entry.open()?.map(|file| (file, entry.path().to_owned())))
    }

    /// [`Self::confine`], making the folders on the way.
    pub(crate) fn confine_new(&self, path: impl AsRef<Path>) -> Result<DirEntry> {
        let path = self.root.join(path);
        if let Some(entry) = self.confine(&path)? {
            return Ok(entry);
        }
        let folder = path.parent().ok_or_else(|| Error::io("create", &path, NotFound))?;
        self.confine_new(folder)?.create_folder()?;
        self.confine(&path)?.ok_or_else(|| Error::io("create", folder, NotADirectory))
    }
}
