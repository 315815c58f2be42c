//! A ledger's text, wherever it is kept. Offsets count from after any BOM.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use memchr::memrchr;
use sha2::{Digest as _, Sha256};

use super::decode::Reader;
use super::frames::Frames;
use crate::base::fs::{FileVersion, Mapping};
use crate::base::text::UTF8_BOM;
use crate::ledger::sha256::Digest;

const SHRANK: &str = "it shrank during the scan; find out what truncated it, then run again";
const CHANGED: &str =
    "it was changed in place during the scan; find out what wrote to it, then run again";

/// So much of a ledger's end holds a row's hashes and its time, which no other ledger has there.
const TAIL_BYTES: u64 = 1024;
const LONGEST_FIRST_LINE: u64 = 256 << 10;

pub(crate) enum Text {
    File(FileText),
    Memory {
        bytes: Arc<[u8]>,
        start: usize,
    },
    /// A segment of an archive.
    Frames(Frames),
    /// A pipe or a compressed copy, which can be read once.
    Stream(Reader),
}

/// The part of a plain file that a snapshot covers.
pub(crate) struct FileText {
    pub(super) file: File,
    pub(super) start: u64,
    pub(super) length: u64,
    /// Its last bytes at the snapshot, if another process can change the file.
    tail: Vec<u8>,
}

/// A text as several threads can share it.
pub(super) enum Source<'a> {
    Memory(&'a [u8]),
    Mapped { mapping: Mapping, text: &'a FileText },
    File(&'a FileText),
    Frames(&'a Frames),
    Stream,
}

impl<'a> Source<'a> {
    /// For a job on `range`, which lies in the text.
    pub(super) fn of(text: &'a Text, range: Range<u64>, maps: bool) -> Self {
        match text {
            Text::Memory { bytes, start } => Self::Memory(&bytes[*start..][..range.end as usize]),
            Text::Frames(frames) => Self::Frames(frames),
            Text::Stream(_) => Self::Stream,
            Text::File(text) => {
                match maps.then(|| Mapping::new(&text.file, range.start, text.start + range.end)) {
                    Some(Ok(mapping)) => Self::Mapped { mapping, text },
                    // The file is also read if its file system cannot map it.
                    _ => Self::File(text),
                }
            }
        }
    }

    /// Fails unless all that has been read so far was the snapshot's. A ledger that was emptied may
    /// have grown again, and a map shows zeros for what is lost.
    pub(super) fn check_unchanged(&self) -> io::Result<()> {
        match self {
            Self::Mapped { mapping, text } if mapping.is_lost() => {
                text.check_unchanged().and(Err(io::Error::other("its disk failed during the scan")))
            }
            Self::Mapped { text, .. } | Self::File(text) => text.check_unchanged(),
            Self::Memory(_) | Self::Frames(_) | Self::Stream => Ok(()),
        }
    }
}

impl Text {
    /// The text's length in bytes. That of a stream is unknown.
    pub(crate) fn length(&self) -> Option<u64> {
        match self {
            Self::File(text) => Some(text.length),
            Self::Memory { bytes, start } => Some((bytes.len() - start) as u64),
            Self::Frames(frames) => Some(frames.length()),
            Self::Stream(_) => None,
        }
    }

    /// That of its file, as it is now.
    pub(super) fn version(&self) -> FileVersion {
        let Self::File(text) = self else { return FileVersion::Special };
        FileVersion::of_metadata(text.file.metadata())
    }

    /// Copies a stream into a temporary file without a name, so that it can be read again.
    pub(crate) fn spool(&mut self) -> io::Result<()> {
        if let Self::Stream(reader) = self {
            let mut file = tempfile::tempfile()?;
            let length = io::copy(reader, &mut file)?;
            *self = Self::File(FileText { file, start: 0, length, tail: Vec::new() });
        }
        Ok(())
    }

    /// Its first line, if that is no longer than a runner writes. A stream is left as it was.
    pub(crate) fn first_line(&mut self) -> io::Result<Vec<u8>> {
        let mut start = vec![0; self.length().unwrap_or(0).min(LONGEST_FIRST_LINE) as usize];
        if let Self::Stream(reader) = self {
            reader.take(LONGEST_FIRST_LINE).read_to_end(&mut start)?;
            let rest = std::mem::replace(reader, Box::new(io::empty()));
            *reader = Box::new(io::Cursor::new(start.clone()).chain(rest));
        } else if let Err(cause) = self.read_at(&mut start, 0)
            && cause.kind() != io::ErrorKind::InvalidData
        {
            return Err(cause);
        }
        start.truncate(memchr::memchr(b'\n', &start).unwrap_or(start.len()));
        Ok(start)
    }

    /// Fills `buffer` from `offset` on. A stream cannot.
    pub(crate) fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        match self {
            Self::File(text) => text.read_at(buffer, offset),
            Self::Memory { bytes, start } => {
                bytes.get(start + offset as usize..).unwrap_or_default().read_exact(buffer)
            }
            Self::Frames(frames) => frames.read_at(buffer, offset),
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

    /// The hash of the last line of the text's first `length` bytes, which need not end in an LF.
    /// `None` if there is no such line.
    pub(crate) fn hash_of_last_line(&self, length: u64) -> io::Result<Option<Digest>> {
        if !(1..=self.length().unwrap_or(0)).contains(&length) {
            return Ok(None);
        }
        let start = self.line_start_before(length - 1)?;
        let ending = &mut [0; 2][..(length - start).min(2) as usize];
        self.read_at(ending, length - ending.len() as u64)?;
        let content_end = match ending {
            [b'\r', b'\n'] => length - 2,
            [.., b'\n'] => length - 1,
            _ => length,
        };
        let (mut hasher, mut buffer) = (Sha256::new(), [0; 4096]);
        for offset in (start..content_end).step_by(buffer.len()) {
            let piece = &mut buffer[..(content_end - offset).min(4096) as usize];
            self.read_at(piece, offset)?;
            hasher.update(piece);
        }
        Ok(Some(Digest(hasher.finalize().into())))
    }

    /// Shortens a file's text to the whole lines among its first `length` bytes.
    pub(super) fn cut_to_whole_lines(&mut self, length: u64) -> io::Result<()> {
        let end = self.line_start_before(self.length().unwrap_or(0).min(length))?;
        if let Self::File(text) = self {
            text.length = end;
        }
        Ok(())
    }

    /// Whether these bytes are anywhere in it.
    pub(super) fn contains(&self, bytes: &[u8]) -> io::Result<bool> {
        let (length, step) = (self.length().unwrap_or(0), bytes.len().max(4 << 20));
        for start in (0..length).step_by(step) {
            let mut window = vec![0; ((step + bytes.len()) as u64).min(length - start) as usize];
            self.read_at(&mut window, start)?;
            if memchr::memmem::find(&window, bytes).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl FileText {
    /// The text of a file of `size` bytes.
    pub(super) fn after_any_bom(file: File, size: u64) -> io::Result<Self> {
        let first_bytes = &mut [0; UTF8_BOM.len()][..size.min(UTF8_BOM.len() as u64) as usize];
        file.read_exact_at(first_bytes, 0)?;
        let start = if first_bytes == UTF8_BOM { UTF8_BOM.len() as u64 } else { 0 };
        Ok(Self { file, start, length: size - start, tail: Vec::new() })
    }

    /// The same for a file that may be emptied while it is read.
    pub(super) fn of_live_file(file: File, size: u64) -> io::Result<Self> {
        let text = Self::after_any_bom(file, size)?;
        Ok(Self { tail: text.read_tail(text.length.min(TAIL_BYTES) as usize)?, ..text })
    }

    fn read_tail(&self, length: usize) -> io::Result<Vec<u8>> {
        let mut tail = vec![0; length];
        self.read_at(&mut tail, self.length - length as u64).map(|()| tail)
    }

    pub(super) fn check_unchanged(&self) -> io::Result<()> {
        let is_same = self.read_tail(self.tail.len())? == self.tail;
        if is_same { Ok(()) } else { Err(io::Error::other(CHANGED)) }
    }

    /// Reads from `copy` from now on, if that starts with this text. Returns whether it does.
    pub(super) fn move_to(&mut self, copy: Self) -> bool {
        let copy = Self { length: self.length, tail: self.tail.clone(), ..copy };
        copy.check_unchanged().map(|()| *self = copy).is_ok()
    }

    pub(super) fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.file.read_exact_at(buffer, self.start + offset).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other(SHRANK),
            _ => cause,
        })
    }
}
