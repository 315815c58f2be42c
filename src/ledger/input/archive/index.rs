//! `index.json`, the stored list of an archive's segments.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize};

use super::folder::ArchiveFolder;
use crate::base::fs::{JsonFile, Origin, StoredPath};
use crate::base::time::{Time, TimeRange};
use crate::error::{Error, Result};
use crate::ledger::sha256::Digest;

const VERSION: u32 = 1;
/// A petabyte of text. Below that, no sum of offsets or lines can overflow.
const MAX_BYTES: u64 = 1 << 50;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ArchiveIndex {
    version: u32,
    /// The real path of the project that last added to it. 0.3.0 did not record that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) project: Option<StoredPath>,
    /// Oldest first.
    pub(crate) segments: Vec<IndexEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct IndexEntry {
    /// The number in the names of its files, from 1.
    pub(crate) number: u64,
    /// The number of its lines.
    pub(crate) count: u64,
    /// The hash of its last line.
    pub(crate) last: Digest,
    /// The earliest and the latest time of its rows.
    pub(crate) first_time: Option<Time>,
    pub(crate) last_time: Option<Time>,
    /// The length of its text, without a BOM.
    pub(crate) bytes: u64,
    /// The size of its file, as it was written.
    pub(crate) packed_bytes: u64,
    pub(crate) archived_at: Time,
    /// Whether the project was left without a ledger. A segment of 0.3.0 always left it so, and is
    /// known by its key `dispatches`.
    #[serde(default, alias = "dispatches", deserialize_with = "unless_false")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) ledger_removed: bool,
    /// When a reset recorded that its file is gone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) dropped_at: Option<Time>,
}

impl IndexEntry {
    /// That of a segment which is archived now.
    pub(crate) fn new(
        number: u64,
        count: u64,
        last: Digest,
        times: TimeRange,
        bytes: u64,
        packed_bytes: u64,
    ) -> Self {
        Self {
            number,
            count,
            last,
            first_time: times.0.map(|(earliest, _)| earliest),
            last_time: times.0.map(|(_, latest)| latest),
            bytes,
            packed_bytes,
            archived_at: Time::now(),
            ledger_removed: false,
            dropped_at: None,
        }
    }
}

fn unless_false<'de, D: Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    Ok(serde_json::Value::deserialize(value)? != false)
}

impl ArchiveIndex {
    pub(crate) fn new(project: Option<StoredPath>, segments: Vec<IndexEntry>) -> Self {
        Self { version: VERSION, project, segments }
    }

    /// A folder without an index has an empty one.
    pub(crate) fn read(folder: &ArchiveFolder) -> Result<Self> {
        let path = folder.index();
        match path.symlink_metadata() {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
                Ok(Self::new(None, Vec::new()))
            }
            _ => Self::of_file(&JsonFile::read(&path, Origin::Found)?),
        }
    }

    /// How much text the archive in `folder` has, to share out threads by. It is 0 if that is unknown.
    pub(crate) fn bytes_in(folder: PathBuf) -> u64 {
        let index = Self::read(&ArchiveFolder::new(folder));
        index.map_or(0, |index| index.segments.iter().map(|entry| entry.bytes).sum())
    }

    pub(crate) fn of_file(file: &JsonFile) -> Result<Self> {
        let invalid = |problem: String| Error::invalid(file.path(), problem);
        let index: Self = file.parse_stored("an archive's index", VERSION)?;
        let mut total_bytes = 0_u64;
        for (place, entry) in index.segments.iter().enumerate() {
            total_bytes = total_bytes.saturating_add(entry.bytes);
            if !(1..=entry.bytes).contains(&entry.count) || total_bytes > MAX_BYTES {
                return Err(invalid(format!(
                    "segments[{place}]: no ledger has that count and that many bytes; restore the \
                     file from a backup"
                )));
            }
        }
        Ok(index)
    }
}
