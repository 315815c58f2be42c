//! One segment of an archive: its entry, its head, and the text in its file.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::ArchiveFolder;
use super::index::IndexEntry;
use crate::base::fs::{FileVersion, Origin};
use crate::base::text::UTF8_BOM;
use crate::error::{Error, Result};
use crate::ledger::chain::Head;
use crate::ledger::input::decode;
use crate::ledger::input::frames::Frames;
use crate::ledger::input::head_file::HeadFile;
use crate::ledger::input::text::{FileText, Text};
use crate::ledger::sha256::Digest;

pub(crate) struct Segment {
    pub(crate) entry: IndexEntry,
    pub(crate) path: PathBuf,
    pub(crate) head: HeadFile,
    /// The offset in the history at which its text starts.
    pub(crate) start: u64,
    /// How many lines of the history come before it.
    pub(crate) lines_before: u64,
    pub(crate) version: FileVersion,
}

/// What a chain learned of a segment depends on this, besides the bytes of its text.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SegmentStamp {
    count: u64,
    bytes: u64,
    last: Digest,
    /// How much of the text could be unpacked.
    unpacked_bytes: Option<u64>,
    /// As [`Unpacked::is_whole`].
    pub(crate) is_file_whole: bool,
    pub(crate) is_dropped: bool,
}

/// As much of a segment's text as could be unpacked.
pub(crate) struct Unpacked {
    pub(crate) text: Text,
    /// Whether the file is sound as a whole, and has as much text as its entry says. A frame may
    /// still turn out to be damaged, and its lines are then missing from the count.
    pub(crate) is_whole: bool,
}

impl Segment {
    /// Looks at the file without opening it, and reads the head.
    pub(super) fn find(
        folder: &ArchiveFolder,
        entry: IndexEntry,
        start: u64,
        lines_before: u64,
    ) -> Result<Self> {
        let path = folder.segment(entry.number);
        let version = match path.metadata() {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                return Err(Error::io("open", &path, cause));
            }
            metadata => FileVersion::of_metadata(metadata),
        };
        let mut head = HeadFile::if_there(&folder.head(entry.number))?;
        head.drop_bom();
        Ok(Self { entry, path, head, start, lines_before, version })
    }

    /// The offset after its text.
    pub(crate) fn seam(&self) -> u64 {
        self.start + self.entry.bytes
    }

    pub(crate) fn last_line(&self) -> u64 {
        self.lines_before + self.entry.count
    }

    pub(crate) fn is_missing(&self) -> bool {
        self.version == FileVersion::Missing
    }

    /// Whether its loss has been settled. If its file comes back, it is read again.
    pub(crate) fn is_dropped(&self) -> bool {
        self.is_missing() && self.entry.dropped_at.is_some()
    }

    /// Whether `head` has the segment's count and last hash.
    pub(crate) fn has_head(&self, head: &HeadFile) -> bool {
        head.text().and_then(Head::parse).is_some_and(|head| {
            head.count == Some(self.entry.count) && head.last == Some(self.entry.last.to_string())
        })
    }

    /// Whether the file has the size that it was written with.
    pub(crate) fn is_as_written(&self) -> bool {
        matches!(self.version, FileVersion::Regular { length, .. } if length == self.entry.packed_bytes)
    }

    pub(crate) fn stamp(&self, unpacked: &Unpacked) -> SegmentStamp {
        let IndexEntry { count, bytes, last, .. } = self.entry;
        SegmentStamp {
            count,
            bytes,
            last,
            unpacked_bytes: unpacked.text.length(),
            is_file_whole: unpacked.is_whole,
            is_dropped: self.is_dropped(),
        }
    }

    /// A file that is not as it was written may have been packed anew by `zstd`, so it is unpacked
    /// into a temporary file as far as it goes.
    pub(crate) fn unpack(&self) -> Result<Unpacked> {
        if self.is_missing() {
            return Ok(Unpacked {
                text: Text::Memory { bytes: [].into(), start: 0 },
                is_whole: false,
            });
        }
        let mut has_lost_its_table = false;
        if self.is_as_written() {
            let frames = Frames::open(Origin::Found.open(&self.path)?, Some(self.entry.bytes));
            match frames.map_err(|cause| Error::io("read", &self.path, cause))? {
                Some(frames) if frames.length() == self.entry.bytes => {
                    return Ok(Unpacked { text: Text::Frames(frames), is_whole: true });
                }
                _ => has_lost_its_table = true,
            }
        }
        let mut unpacked = self.spool()?;
        unpacked.is_whole &= !has_lost_its_table;
        Ok(unpacked)
    }

    /// Unpacks it into a temporary file.
    pub(crate) fn spool(&self) -> Result<Unpacked> {
        spool(Origin::Found.open(&self.path)?, self.entry.bytes)
            .map_err(|cause| Error::io("make a temporary copy of", &self.path, cause))
    }
}

/// Unpacks up to `length` bytes of text. If the text has another length, it is cut after a line.
fn spool(packed: File, length: u64) -> io::Result<Unpacked> {
    let (mut reader, mut file) = (decode::zstd_reader(Box::new(packed))?, tempfile::tempfile()?);
    let (mut buffer, mut written) = (vec![0; 256 << 10], 0);
    let ends_well = loop {
        match reader.read(&mut buffer) {
            Ok(0) => break true,
            Ok(read) if written <= length + UTF8_BOM.len() as u64 => {
                file.write_all(&buffer[..read])?;
                written += read as u64;
            }
            Err(cause) if cause.raw_os_error().is_some() => return Err(cause),
            _ => break false,
        }
    };
    let mut text = Text::File(FileText::after_any_bom(file, written)?);
    let is_whole = ends_well && text.length() == Some(length);
    if !is_whole {
        text.cut_to_whole_lines(length)?;
    }
    Ok(Unpacked { text, is_whole })
}

/// The length of a segment's text and the hash of its last line, if its file tells them.
pub(crate) fn end_of_unlisted(path: &Path) -> Option<(u64, Digest)> {
    let text = Text::Frames(Frames::open(Origin::Found.open(path).ok()?, None).ok()??);
    let length = text.length()?;
    Some((length, text.hash_of_last_line(length).ok()??))
}
