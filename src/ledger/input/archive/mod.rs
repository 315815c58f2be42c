//! An archive as a scan finds it: the segments that come before the live ledger in a history.
//!
//! A history has one run of offsets. Each segment takes up the length of its text and one more
//! offset, its seam, so a position before the seam differs from the one after it. A position that
//! was taken in a live ledger stays right when that ledger becomes a segment.

mod folder;
mod index;
mod note;
mod segment;

use std::path::{Path, PathBuf};

pub(crate) use folder::ArchiveFolder;
pub(crate) use index::{ArchiveIndex, IndexEntry};
pub(crate) use note::{ArchiveNote, NOTE};
pub(crate) use segment::{Segment, SegmentStamp, Unpacked, end_of_unlisted};

use super::text::Text;
use crate::base::fs::{Origin, read_document};
use crate::error::{Error, Result};
use crate::ledger::lines::Numbering;

/// Where the archive of a ledger is.
#[derive(Clone)]
pub(crate) struct ChosenArchive {
    pub(crate) folder: ArchiveFolder,
    /// Whether the user named it, so that it has to exist. A team has none until it first archives.
    pub(crate) is_named: bool,
}

pub(crate) struct Archive {
    pub(crate) folder: ArchiveFolder,
    /// Those that the index lists, in its order. One that the live ledger stands in for is left out.
    pub(crate) segments: Vec<Segment>,
    /// The numbers of the segments that have a file and no entry.
    pub(crate) unlisted: Vec<u64>,
    /// The number of the segment that the live ledger stands in for, after an interrupted archiving.
    pub(crate) stood_in_for: Option<u64>,
    /// The rows that 0.3.0 saved beside a segment, and that the history lacks. Each file comes with
    /// that segment's number.
    pub(crate) late_files: Vec<(u64, PathBuf)>,
}

impl Archive {
    /// `None` if there is no such folder, and none was named.
    pub(super) fn read(chosen: &ChosenArchive) -> Result<Option<Self>> {
        let folder = &chosen.folder;
        // A link that leads nowhere, as to a disk that is not mounted, is an archive that is missed.
        let is_absent = |cause: std::io::Error| cause.kind() == std::io::ErrorKind::NotFound;
        if !chosen.is_named && folder.path().symlink_metadata().is_err_and(is_absent) {
            return Ok(None);
        }
        let listing =
            folder.list().map_err(|cause| Error::io("open the archive", folder.path(), cause))?;
        let (mut segments, mut unlisted, mut start) = (Vec::new(), listing.numbers, 0);
        let mut lines_before = 0;
        for entry in ArchiveIndex::read(folder)?.segments {
            unlisted.remove(&entry.number);
            let segment = Segment::find(folder, entry, start, lines_before)?;
            (start, lines_before) = (segment.seam() + 1, segment.last_line());
            segments.push(segment);
        }
        Ok(Some(Self {
            folder: folder.clone(),
            segments,
            unlisted: unlisted.into_iter().collect(),
            stood_in_for: None,
            late_files: listing.late_files,
        }))
    }

    /// Sets it before the `live` ledger, which errors call `name`.
    pub(super) fn join(&mut self, live: Option<&Text>, name: &Path) -> Result<()> {
        if let Some(live) = live {
            self.yield_to(live).map_err(|cause| Error::io("read", name, cause))?;
        }
        for (number, path) in std::mem::take(&mut self.late_files) {
            let rows = read_document(&Origin::Found.open(&path)?, &path)?;
            let segment = self.segments.iter().find(|segment| segment.entry.number == number);
            let unpacked = segment.map(Segment::unpack).transpose()?;
            let stand_in = live.filter(|_| self.stood_in_for == Some(number));
            // A part that cannot be read is a finding of its own.
            let has_them = |text: &Text| text.contains(&rows).unwrap_or(false);
            if !unpacked.as_ref().map(|own| &own.text).or(stand_in).is_some_and(has_them) {
                self.late_files.push((number, path));
            }
        }
        Ok(())
    }

    /// Leaves out the newest segment if the `live` ledger starts with its rows.
    ///
    /// The hash of that segment's last line is enough to tell. It holds the lines before it, unless
    /// the scan then finds the chain broken.
    fn yield_to(&mut self, live: &Text) -> std::io::Result<()> {
        if let Some(newest) = self.segments.last().filter(|newest| !newest.is_dropped())
            && live.hash_of_last_line(newest.entry.bytes)? == Some(newest.entry.last)
        {
            self.stood_in_for = self.segments.pop().map(|segment| segment.entry.number);
        } else if let Some(&number) = self.unlisted.first()
            && number == self.next_number()
            && let Some((length, last)) = end_of_unlisted(&self.folder.segment(number))
            && live.hash_of_last_line(length)? == Some(last)
        {
            self.stood_in_for = Some(self.unlisted.remove(0));
        }
        Ok(())
    }

    /// The number that the live ledger gets as a segment.
    fn next_number(&self) -> u64 {
        self.segments.len() as u64 + 1
    }

    /// The offset at which the live ledger starts.
    pub(crate) fn end(&self) -> u64 {
        self.segments.last().map_or(0, |newest| newest.seam() + 1)
    }

    pub(crate) fn numbering(&self) -> Numbering {
        Numbering { archived_lines: self.segments.last().map_or(0, Segment::last_line) }
    }
}
