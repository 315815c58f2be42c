//! A team's folder in the store, and how its files are read, written and locked.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::fs::{
    DirEntry, Draft, JsonFile, LOCK_TIMEOUT, Lock, Origin, create_private_folder, give_to_owner_of,
    remove_stale_drafts,
};
use crate::base::text::pretty_json;
use crate::error::{Error, Result};
use crate::project::{refuse_runner_folder, resolve};

pub(crate) const CHECKPOINT: &str = "checkpoint.json";
pub(crate) const ACCEPTED: &str = "accepted.json";
pub(crate) const ACKNOWLEDGEMENTS: &str = "acknowledgements.json";
pub(crate) const SHOWN: &str = "shown.json";
pub(crate) const ALERTS: &str = "alerts.json";
pub(crate) const RESETS: &str = "resets.json";
pub(crate) const ARCHIVE: &str = "archive";
pub(crate) const SEALS: &str = "seals";
pub(crate) const STATE: &str = "state";

/// The version of each format that is a [`Stored`].
const VERSION: u32 = 1;
/// Root would else give away whatever file a link of that name leads to.
const NO_LINK: i32 = rustix::fs::OFlags::NOFOLLOW.bits() as i32;

/// The content of one JSON file in a team's folder. A file that is missing holds the default.
pub(crate) trait Stored: Default + Serialize + DeserializeOwned {
    const FILE: &'static str;
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TeamFolder(PathBuf);

impl TeamFolder {
    pub(crate) fn new(store: &Path, team: &str) -> Self {
        Self(store.join(team))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// The file's path, unless it is certain that there is nothing. A file that merely cannot be
    /// seen must not pass for one that was never written.
    pub(crate) fn existing(&self, name: &str) -> Option<PathBuf> {
        let path = self.file(name);
        match path.symlink_metadata() {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => None,
            _ => Some(path),
        }
    }

    /// Creates it, and the store, for their owner alone.
    pub(crate) fn create(&self) -> Result<()> {
        if self.0.is_dir() {
            remove_stale_drafts(&self.0);
            return Ok(());
        }
        refuse_runner_folder(None, &self.0)?;
        create_private_folder(&self.0)
    }

    /// The lock for its checkpoint, accepted findings, acknowledgements and resets. It is the one
    /// that [`crate::accept`] takes.
    pub(crate) fn lock(&self) -> Result<Lock> {
        self.create()?;
        let lock = File::open(&self.0).and_then(|folder| Lock::exclusive(&folder, LOCK_TIMEOUT));
        lock.map_err(|cause| Error::io("lock", &self.0, cause))
    }

    /// A further lock, which is an empty file of this name.
    pub(crate) fn lock_file(&self, name: &str) -> Result<Lock> {
        self.create()?;
        let path = self.file(name);
        let file = File::options().append(true).create(true).custom_flags(NO_LINK).open(&path);
        let lock = file.and_then(|file| {
            give_to_owner_of(&File::open(&self.0)?, &file);
            Lock::exclusive(&file, LOCK_TIMEOUT)
        });
        lock.map_err(|cause| Error::io("lock", &path, cause))
    }

    pub(crate) fn read<T: Stored>(&self) -> Result<T> {
        Ok(self.read_if_there()?.unwrap_or_default())
    }

    pub(crate) fn read_if_there<T: Stored>(&self) -> Result<Option<T>> {
        let Some(path) = self.existing(T::FILE) else { return Ok(None) };
        JsonFile::read(&path, Origin::Found)?.parse_stored("a file of the store", VERSION).map(Some)
    }

    /// The next version of a file. Nothing changes until the draft is put in place.
    pub(crate) fn draft<T: Stored>(&self, content: &T) -> Result<Draft> {
        let text = pretty_json(&Versioned { version: VERSION, content });
        self.draft_of(T::FILE, text.as_bytes())
    }

    /// The same for the file at any path in the folder.
    pub(crate) fn draft_of(&self, name: impl AsRef<Path>, content: &[u8]) -> Result<Draft> {
        let entry = DirEntry::at(&resolve(&self.0.join(name)))?;
        Ok(Draft::holding(entry, content)?.for_owner_of_folder())
    }
}
