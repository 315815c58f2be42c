//! A ledger's text, wherever it is kept. Offsets count from after any BOM.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::Arc;
use std::time::SystemTime;

use memchr::memrchr;

use super::decode::Reader;

pub(super) const SHRANK: &str =
    "it shrank during the scan; find out what truncated it, then run again";

pub(crate) enum Text {
    File(FileText),
    Memory {
        bytes: Arc<[u8]>,
        start: usize,
    },
    /// A pipe or an archive, which can be read once.
    Stream(Reader),
}

/// The part of a plain file that a snapshot covers.
pub(crate) struct FileText {
    pub(super) file: File,
    pub(super) start: u64,
    pub(super) length: u64,
}

/// It changes when a file is replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FileIdentity {
    device: u64,
    inode: u64,
    /// A new file often gets the inode of one that has just been removed.
    created: Option<SystemTime>,
}

impl Text {
    /// The text's length in bytes. That of a stream is unknown.
    pub(crate) fn length(&self) -> Option<u64> {
        match self {
            Self::File(text) => Some(text.length),
            Self::Memory { bytes, start } => Some((bytes.len() - start) as u64),
            Self::Stream(_) => None,
        }
    }

    pub(crate) fn identity(&self) -> Option<FileIdentity> {
        let Self::File(text) = self else { return None };
        let file = text.file.metadata().ok()?;
        Some(FileIdentity { device: file.dev(), inode: file.ino(), created: file.created().ok() })
    }

    /// Copies a stream into a temporary file without a name, so that it can be read again.
    pub(crate) fn spool(&mut self) -> io::Result<()> {
        if let Self::Stream(reader) = self {
            let mut file = tempfile::tempfile()?;
            let length = io::copy(reader, &mut file)?;
            *self = Self::File(FileText { file, start: 0, length });
        }
        Ok(())
    }

    /// Fills `buffer` from `offset` on. A stream cannot.
    pub(crate) fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        match self {
            Self::File(text) => text.read_at(buffer, offset),
            Self::Memory { bytes, start } => {
                bytes.get(start + offset as usize..).unwrap_or_default().read_exact(buffer)
            }
            Self::Stream(_) => Err(io::ErrorKind::NotSeekable.into()),
        }
    }

    /// The offset after the last LF before `end`, or 0 if there is none.
    pub(crate) fn line_start_before(&self, mut end: u64) -> io::Result<u64> {
        let mut window = [0; 4096];
        while end > 0 {
            let start = end.saturating_sub(window.len() as u64);
            let window = &mut window[..(end - start) as usize];
            self.read_at(window, start)?;
            if let Some(found) = memrchr(b'\n', window) {
                return Ok(start + found as u64 + 1);
            }
            end = start;
        }
        Ok(0)
    }

    /// Fails if the file is shorter than it was. A map raises no signal for that if the loss lies
    /// within its last page, and shows zeros instead.
    pub(crate) fn check_not_shrunk(&self) -> io::Result<()> {
        match self {
            Self::File(text) if text.file.metadata()?.len() < text.start + text.length => {
                Err(io::Error::other(SHRANK))
            }
            _ => Ok(()),
        }
    }
}

impl FileText {
    pub(super) fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.file.read_exact_at(buffer, self.start + offset).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other(SHRANK),
            _ => cause,
        })
    }
}
