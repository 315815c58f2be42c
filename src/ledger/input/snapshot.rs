//! A ledger's length and its head, taken at one moment between two of the runner's appends.

use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::decode::{self, Packing, Reader};
use super::text::{FileText, Text};
use super::{ChosenHead, Input, Location};
use crate::base::fs::{Blocking, LOCK_TIMEOUT, Lock, Origin, read_at_most};
use crate::base::sync::lock;
use crate::base::text::{UTF8_BOM, utf16_to_utf8};
use crate::error::{Error, ErrorKind, Result};
use crate::project::{DISPATCHES, HEAD, LEDGER, Project};

const MAX_HEAD: usize = 64 << 10;

pub(crate) enum HeadFile {
    /// The ledger is a copy that came without a head, so the head's checks are skipped.
    NotGiven,
    Missing,
    TooLarge,
    Text(Vec<u8>),
}

pub(crate) struct Snapshot {
    /// `None` if the project has no ledger.
    pub(crate) text: Option<Text>,
    /// The ledger's absolute path. `None` if its text does not come from a file.
    pub(crate) path: Option<PathBuf>,
    pub(crate) head: HeadFile,
    /// Whether a project without a ledger shows that its runner has worked.
    pub(crate) has_dispatches: bool,
    pub(crate) warnings: Vec<String>,
}

impl Snapshot {
    pub(crate) fn take(input: &Input) -> Result<Self> {
        let mut snapshot = Self {
            text: None,
            path: None,
            head: HeadFile::NotGiven,
            has_dispatches: false,
            warnings: Vec::new(),
        };
        match &input.location {
            Location::Project => snapshot.open_project(input)?,
            Location::Copy(path) => {
                let absolute =
                    std::path::absolute(path).map_err(|cause| Error::io("open", path, cause))?;
                match Origin::Named.open(path) {
                    Err(error) if input.is_awaited && error.kind() == ErrorKind::NotFound => {
                        snapshot.head = HeadFile::Missing;
                    }
                    file => snapshot.open_file(input, file?, absolute)?,
                }
            }
            // A suggested command repeats `--ledger -`, and may be pasted without its pipe.
            Location::Stdin if io::stdin().is_terminal() => {
                let problem = "standard input is a terminal; pipe the ledger in, or name its file";
                return Err(Error::usage(problem));
            }
            Location::Stdin => snapshot.open_pipe(input, Box::new(Blocking(io::stdin())))?,
            Location::Memory(bytes) => snapshot.open_memory(input, bytes)?,
            Location::Reader(reader) => {
                let used_up = || Error::usage("this ledger's reader was used up by an earlier job");
                snapshot.open_pipe(input, lock(reader).take().ok_or_else(used_up)?)?;
            }
        }
        Ok(snapshot)
    }

    /// The error for a failure to read the text.
    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        Error::io("read", self.name(), cause)
    }

    /// What errors call the text.
    pub(crate) fn name(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new("the input"))
    }

    fn open_project(&mut self, input: &Input) -> Result<()> {
        let mut opened = input.project.open_confined(LEDGER);
        let is_refused = opened.as_ref().is_err_and(|error| error.kind() == ErrorKind::Refused);
        if !matches!(opened, Ok(Some(_))) && !is_refused && !input.is_awaited {
            input.project.require_visible_ledger()?;
        }
        if matches!(opened, Ok(None)) {
            self.read_head(input)?;
            let dispatches = input.project.confine(DISPATCHES)?;
            self.has_dispatches = dispatches.is_some_and(|entry| entry.is_taken());
            // Looking again covers a runner that wrote its first row and head in between.
            opened = input.project.open_confined(LEDGER);
        }
        match opened? {
            Some((file, path)) => self.open_file(input, file, path),
            None => Ok(()),
        }
    }

    fn open_file(&mut self, input: &Input, file: File, path: PathBuf) -> Result<()> {
        let cannot_read = |cause| Error::io("read", &path, cause);
        self.path = Some(path.clone());
        if !file.metadata().map_err(cannot_read)?.is_file() {
            return self.open_pipe(input, Box::new(file));
        }

        let lock = Lock::shared(&file, LOCK_TIMEOUT);
        if let Err(cause) = &lock {
            self.warnings.push(format!(
                "The ledger was read without its lock ({cause}). If the runner was \
                 appending, a finding at the end may be a false alarm: run again."
            ));
        }
        // The runner replaces the head by a rename, so it is opened only now.
        self.read_head(input)?;
        let length = file.metadata().map_err(cannot_read)?.len();
        drop(lock);

        let mut first_bytes = vec![0; length.min(decode::SNIFF_BYTES as u64) as usize];
        file.read_exact_at(&mut first_bytes, 0).map_err(cannot_read)?;
        match (Packing::of(&first_bytes), &input.location) {
            // The runner's own file is never transcoded: what it appends there is UTF-8.
            (Packing::Plain, _) | (Packing::Utf16 | Packing::Utf32, Location::Project) => {
                let start = self.bom_length(&first_bytes, "ledger") as u64;
                self.text = Some(Text::File(FileText { file, start, length: length - start }));
                Ok(())
            }
            (Packing::Gzip | Packing::Zstd, Location::Project) => Err(Error::invalid(
                &path,
                "it is a gzip or zstd archive, which the runner cannot append to; \
                 unpack it, or read it as a copy",
            )),
            _ => self.open_stream(Box::new(file.take(length))),
        }
    }

    fn open_memory(&mut self, input: &Input, bytes: &Arc<[u8]>) -> Result<()> {
        if Packing::of(bytes) != Packing::Plain {
            return self.open_pipe(input, Box::new(Cursor::new(bytes.clone())));
        }
        self.read_head(input)?;
        let start = self.bom_length(bytes, "ledger");
        self.text = Some(Text::Memory { bytes: bytes.clone(), start });
        Ok(())
    }

    fn open_pipe(&mut self, input: &Input, reader: Reader) -> Result<()> {
        self.read_head(input)?;
        self.open_stream(reader)
    }

    fn open_stream(&mut self, reader: Reader) -> Result<()> {
        let unpacked = decode::unpack(reader).and_then(decode::peek);
        let (first_bytes, mut reader) = unpacked.map_err(|cause| self.failure(cause))?;
        let bom = &mut [0; UTF8_BOM.len()][..self.bom_length(&first_bytes, "ledger")];
        reader.read_exact(bom).map_err(|cause| self.failure(cause))?;
        self.text = Some(Text::Stream(reader));
        Ok(())
    }

    fn read_head(&mut self, input: &Input) -> Result<()> {
        let mut head = match (&input.head, &input.location) {
            (Some(ChosenHead::File(path)), _) => read_users_head(path, Origin::Named)?,
            (Some(ChosenHead::Memory(bytes)), _) if bytes.len() > MAX_HEAD => HeadFile::TooLarge,
            (Some(ChosenHead::Memory(bytes)), _) => HeadFile::Text(bytes.to_vec()),
            (None, Location::Project) => read_project_head(&input.project)?,
            (None, Location::Copy(copy)) => match head_beside(copy) {
                Some(path) => read_users_head(&path, Origin::Found)?,
                None => HeadFile::NotGiven,
            },
            (None, _) => HeadFile::NotGiven,
        };
        if let HeadFile::Text(text) = &mut head {
            text.drain(..self.bom_length(text, "head"));
        }
        self.head = head;
        Ok(())
    }

    /// The length of the BOM that `start` begins with, or 0. A BOM gets a warning about `file`.
    fn bom_length(&mut self, start: &[u8], file: &str) -> usize {
        if !start.starts_with(UTF8_BOM) {
            return 0;
        }
        self.warnings.push(format!(
            "The {file} starts with a UTF-8 BOM. It was ignored here, but agentteams rejects it: \
             save the file without one."
        ));
        UTF8_BOM.len()
    }
}

fn read_project_head(project: &Project) -> Result<HeadFile> {
    let Some((file, path)) = project.open_confined(HEAD)? else {
        return Ok(HeadFile::Missing);
    };
    Ok(read_at_most(&file, &path, MAX_HEAD)?.map_or(HeadFile::TooLarge, HeadFile::Text))
}

/// A head that the user keeps, and that a Windows shell may have saved as UTF-16.
fn read_users_head(path: &Path, origin: Origin) -> Result<HeadFile> {
    let bytes = read_at_most(&origin.open(path)?, path, MAX_HEAD)?;
    Ok(bytes.map(utf16_to_utf8).map_or(HeadFile::TooLarge, HeadFile::Text))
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
