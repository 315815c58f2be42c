//! Holds one file on disk to its last write.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use rustix::fs::{AtFlags, Dir, statat};
use serde::{Deserialize, Serialize};

use super::figures::FileStatus;
use crate::base::fs::{Beneath, open_beneath};
use crate::ledger::json::string;
use crate::ledger::row::{Extra, Field, Row};
use crate::ledger::sha256::Digest;

/// What a file holds.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Content {
    Absent,
    Hash(Digest),
}

impl Content {
    fn hashed(hex: &[u8]) -> Option<Self> {
        Digest::from_hex(hex).map(Self::Hash)
    }

    fn of_base(base: &[u8]) -> Option<Self> {
        if base == b"absent" { Some(Self::Absent) } else { Self::hashed(base) }
    }
}

/// What a write found, and what it left. `None` where its row does not say.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Transition {
    pub(crate) before: Option<Content>,
    pub(crate) after: Option<Content>,
    /// The size of what it left.
    bytes: Option<u64>,
}

impl Transition {
    /// `None` unless the row is a write.
    pub(crate) fn of(row: &Row) -> Option<Self> {
        let write = row.file_write()?;
        Some(Self {
            before: row.extra_str(Extra::Base).and_then(Content::of_base),
            after: if write.is_deletion {
                Some(Content::Absent)
            } else {
                write.new.and_then(Content::hashed)
            },
            bytes: row.amount(Field::Bytes),
        })
    }
}

/// No larger file is hashed. The runner writes 256 KiB at most, and a sparse file can be of any size.
const MAX_HASHED: u64 = 1 << 30;
/// No row has the size of what a write found. A file that cannot be what it left is held to that only up
/// to this size.
const MAX_REVERTED: u64 = 16 << 20;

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
        Beneath::File(file) => {
            let size = file.metadata().map_err(unreadable)?.len();
            let may_be_same =
                written != Content::Absent && last.bytes.is_none_or(|own| own == size);
            let may_be_reverted =
                matches!(last.before, Some(Content::Hash(_))) && size <= MAX_REVERTED;
            if !may_be_same && !may_be_reverted {
                return Ok(FileStatus::Changed);
            }
            if size > MAX_HASHED {
                return Err("it is larger than the limit of 1 GiB".to_owned());
            }
            Content::Hash(Digest::of_file(file).map_err(unreadable)?)
        }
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

/// Whether two paths that differ only in letter case name one file here. They are in canonical form.
pub(super) fn are_one_file(root: &File, paths: [&[u8]; 2]) -> bool {
    let identity = |file: &File| file.metadata().map(|status| (status.dev(), status.ino())).ok();
    match paths.map(|path| open_beneath(root, &file_name(path))) {
        [Ok(Beneath::File(one)), Ok(Beneath::File(other))] => identity(&one) == identity(&other),
        [Ok(Beneath::Nothing), Ok(Beneath::Nothing)] => ignores_case(root),
        _ => false,
    }
}

/// Whether some entry of the folder is also found under its name in capitals.
fn ignores_case(folder: &File) -> bool {
    let inode =
        |name: &[u8]| statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).ok().map(|own| own.st_ino);
    Dir::read_from(folder).into_iter().flatten().flatten().any(|entry| {
        let name = entry.file_name().to_bytes();
        let capitals = name.to_ascii_uppercase();
        capitals != name && inode(&capitals).is_some_and(|other| Some(other) == inode(name))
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
