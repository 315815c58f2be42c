//! The file of a head, as far as there is one.

use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;

use crate::base::fs::{Origin, read_at_most};
use crate::base::text::{Decoded, UTF8_BOM, decode};
use crate::error::Result;
use crate::project::{HEAD, Project};

const MAX_HEAD: usize = 64 << 10;

#[derive(PartialEq, Eq)]
pub(crate) enum HeadFile {
    /// The ledger is a copy that came without a head, so the head's checks are skipped.
    NotGiven,
    Missing,
    TooLarge,
    Text(Vec<u8>),
}

impl HeadFile {
    pub(super) fn of_bytes(bytes: &[u8]) -> Self {
        if bytes.len() > MAX_HEAD { Self::TooLarge } else { Self::Text(bytes.to_vec()) }
    }

    pub(crate) fn of_project(project: &Project) -> Result<Self> {
        let Some((file, path)) = project.open_confined(HEAD)? else {
            return Ok(Self::Missing);
        };
        Ok(read_at_most(&file, &path, MAX_HEAD)?.map_or(Self::TooLarge, Self::Text))
    }

    /// A head that the user keeps, and that a Windows shell may have saved as UTF-16.
    pub(super) fn of_user(path: &Path, origin: Origin) -> Result<Self> {
        let Some(bytes) = read_at_most(&origin.open(path)?, path, MAX_HEAD)? else {
            return Ok(Self::TooLarge);
        };
        Ok(Self::Text(match decode(&bytes) {
            Decoded { text, encoding, bad_line: None } if encoding != UTF_8 => text.into_bytes(),
            // UTF-8 is judged as the runner's own head is, BOM and all.
            _ => bytes,
        }))
    }

    /// [`Self::of_user`] for a file that may be missing.
    pub(super) fn if_there(path: &Path) -> Result<Self> {
        match Self::of_user(path, Origin::Found) {
            Err(error) if error.kind() == crate::error::ErrorKind::NotFound => Ok(Self::Missing),
            head => head,
        }
    }

    pub(crate) fn text(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Returns whether there was one.
    pub(super) fn drop_bom(&mut self) -> bool {
        match self {
            Self::Text(text) if text.starts_with(UTF8_BOM) => {
                text.drain(..UTF8_BOM.len());
                true
            }
            _ => false,
        }
    }
}

/// `NAME.head`, if it exists, for `NAME.jsonl`, `NAME.jsonl.gz` or `NAME.jsonl.zst`.
pub(crate) fn head_beside(copy: &Path) -> Option<PathBuf> {
    let has_extension = |path: &Path, wanted| {
        path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted))
    };
    let is_archive = has_extension(copy, "gz") || has_extension(copy, "zst");
    let plain = if is_archive { copy.with_extension("") } else { copy.to_owned() };
    let head = plain.with_extension("head");
    (has_extension(&plain, "jsonl") && head.symlink_metadata().is_ok()).then_some(head)
}
