//! A fleet's checkpoint of one project. It is a checkpoint with two more keys, which say whose it is.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::fs::{DirEntry, Draft, JsonFile, Origin, read_document};
use crate::base::text::pretty_json;
use crate::error::Result;
use crate::ledger::chain::Checkpoint;
use crate::project::resolve;

#[derive(Serialize)]
pub(crate) struct KeptCheckpoint {
    #[serde(flatten)]
    pub(crate) checkpoint: Checkpoint,
    #[serde(flatten)]
    pub(crate) owner: Owner,
}

/// Both are absent from a checkpoint of 0.2.0, and from one that `checkpoint` wrote.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Owner {
    /// The project's real path.
    pub(crate) project: Option<StoredPath>,
    /// The name of the file that holds its accepted findings. A fleet never renames that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) accepted: Option<StoredPath>,
}

/// A path as text, or as a list of bytes if it is not Unicode.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a path")]
pub(crate) enum StoredPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl StoredPath {
    pub(crate) fn of(path: &Path) -> Self {
        match path.to_str() {
            Some(text) => Self::Text(text.to_owned()),
            None => Self::Bytes(path.as_os_str().as_bytes().to_vec()),
        }
    }

    pub(crate) fn to_path(&self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => OsString::from_vec(bytes.clone()).into(),
        }
    }
}

impl KeptCheckpoint {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let bytes = read_document(&Origin::Found.open(path)?, path)?;
        let checkpoint = Checkpoint::parse(&bytes, path)?;
        Ok(Self { checkpoint, owner: JsonFile::decode(path, &bytes)?.parse()? })
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.checkpoint.pins_the_same_as(&other.checkpoint) && self.owner == other.owner
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        Draft::holding(DirEntry::at(&resolve(path))?, pretty_json(self).as_bytes())?.replace()
    }
}
