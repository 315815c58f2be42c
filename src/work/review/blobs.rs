//! Hashes what git has stored as the runner hashes a file.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use sha2::{Digest as _, Sha256};

use super::branch::{ChangedFile, Version};
use super::judge::Stored;
use crate::audit::Content;
use crate::base::fs::{Beneath, open_beneath, read_at_most};
use crate::error::Result;
use crate::ledger::sha256::Digest;
use crate::work::git::Repository;

/// The runner writes no larger file, so only a smaller one is looked at more closely.
const MAX_WRITTEN: u64 = 16 << 20;
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub(super) struct Blobs(HashMap<String, Stored>);

impl Blobs {
    /// Reads every version of these files, with one process.
    pub(super) fn read(repository: &Repository, files: &[ChangedFile]) -> Result<Self> {
        let mut objects = BTreeSet::new();
        for file in files {
            let between = file.commits.iter().map(|(_, version)| version);
            objects.extend(between.chain([&file.before, &file.after]).filter_map(Version::blob));
        }
        let input = objects.iter().map(|object| format!("{object}\n")).collect::<String>();
        repository
            .run(&["cat-file", "--batch=%(objectsize)", "--buffer"], input.as_bytes(), |output| {
                objects
                    .iter()
                    .map(|object| Ok(((*object).to_owned(), read_blob(output)?)))
                    .collect()
            })
            .map(Self)
    }

    /// `None` for a link or a submodule.
    pub(super) fn of(&self, version: &Version) -> Option<Stored> {
        if version.exists() {
            self.0.get(version.blob()?).copied()
        } else {
            Some(Stored::plain(Content::Absent))
        }
    }
}

/// Reads a line with a size, so many bytes, and a line end.
fn read_blob(output: &mut dyn BufRead) -> io::Result<Stored> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let lacking =
        || io::Error::other("it lacks the content of some files; clone it without --filter");
    let size: u64 = header.trim_end().parse().map_err(|_| lacking())?;
    let mut blob = Read::take(&mut *output, size);
    let stored = if size > MAX_WRITTEN {
        Stored::plain(Content::Hash(Digest::of_file(&mut blob)?))
    } else {
        let mut bytes = Vec::with_capacity(size as usize);
        blob.read_to_end(&mut bytes)?;
        Stored {
            content: Content::Hash(Digest::of(&bytes)),
            with_crlf: with_crlf(&bytes),
            is_lfs_pointer: bytes.starts_with(LFS_POINTER),
        }
    };
    output.read_exact(&mut [0]).map(|()| stored)
}

fn with_crlf(bytes: &[u8]) -> Option<Content> {
    memchr::memchr(b'\n', bytes)?;
    let (mut hasher, mut start) = (Sha256::new(), 0);
    for end in memchr::memchr_iter(b'\n', bytes) {
        hasher.update(&bytes[start..end]);
        hasher.update(b"\r");
        start = end;
    }
    hasher.update(&bytes[start..]);
    Some(Content::Hash(Digest(hasher.finalize().into())))
}

/// What the file at `path` holds, if git made `stored` of it by changing its CRLFs to LFs. Where only some of
/// its lines ended so, nothing but that file can tell which.
pub(super) fn unconverted(root: &File, path: &[u8], stored: Content) -> Option<Content> {
    let path = Path::new(OsStr::from_bytes(path));
    let Beneath::File(file) = open_beneath(root, path).ok()? else { return None };
    let bytes = read_at_most(&file, path, MAX_WRITTEN as usize).ok()??;
    memchr::memchr(b'\r', &bytes)?;
    let (mut hasher, mut start) = (Sha256::new(), 0);
    for end in memchr::memmem::find_iter(&bytes, b"\r\n") {
        hasher.update(&bytes[start..end]);
        start = end + 1;
    }
    hasher.update(&bytes[start..]);
    let converted = Content::Hash(Digest(hasher.finalize().into()));
    (converted == stored).then(|| Content::Hash(Digest::of(&bytes)))
}
