//! Holds one file on disk to its last write.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::figures::FileStatus;
use crate::base::fs::{Beneath, open_beneath};
use crate::ledger::json::string;
use crate::ledger::sha256::Digest;

/// What a file holds.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Content {
    Absent,
    Hash(Digest),
}

impl Content {
    pub(super) fn hashed(hex: &[u8]) -> Option<Self> {
        Digest::from_hex(hex).map(Self::Hash)
    }

    pub(super) fn of_base(base: &[u8]) -> Option<Self> {
        if base == b"absent" { Some(Self::Absent) } else { Self::hashed(base) }
    }
}

/// What a write found, and what it left. `None` where its row does not say.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Transition {
    pub(super) before: Option<Content>,
    pub(super) after: Option<Content>,
}

pub(super) struct Judgement {
    pub(super) status: FileStatus,
    pub(super) why: Option<String>,
}

/// `path` is in canonical form. Without a `root`, there is no project to look in.
pub(super) fn judge(root: Option<&File>, path: &[u8], last: &Transition) -> Judgement {
    match status(root, path, last) {
        Ok(status) => Judgement { status, why: None },
        Err(why) => Judgement { status: FileStatus::Unchecked, why: Some(why) },
    }
}

/// The error says why the file cannot be judged.
fn status(root: Option<&File>, path: &[u8], last: &Transition) -> Result<FileStatus, String> {
    let root = root.ok_or("the ledger is a copy, and no project was named")?;
    let written = last.after.ok_or("the row of its last write has no hash")?;
    let unreadable = |cause: io::Error| format!("it cannot be read: {cause}");
    let found = match open_beneath(root, &file_name(path)).map_err(unreadable)? {
        Beneath::File(file) => Content::Hash(Digest::of_file(file).map_err(unreadable)?),
        Beneath::Nothing => Content::Absent,
        Beneath::Outside => return Err("its path leads outside the project".to_owned()),
        Beneath::Link => return Err("it is a symbolic link, or lies behind one".to_owned()),
        Beneath::Other => return Err("it is no regular file".to_owned()),
    };
    Ok(if found == written {
        FileStatus::Same
    } else if found == Content::Absent {
        FileStatus::Missing
    } else if Some(found) == last.before {
        FileStatus::Reverted
    } else {
        FileStatus::Changed
    })
}

/// Python spells each byte of a name that is not UTF-8 as a lone surrogate from U+DC80 on.
fn file_name(path: &[u8]) -> PathBuf {
    let mut bytes = Vec::new();
    for code_point in string::code_points(path) {
        match char::from_u32(code_point) {
            Some(character) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            None if (0xdc80..=0xdcff).contains(&code_point) => bytes.push(code_point as u8),
            // No file has such a name, and a NUL makes the system say so.
            None => bytes.push(0),
        }
    }
    OsString::from_vec(bytes).into()
}
