//! A ledger's length, its head and its archive, taken at one moment between two of the runner's
//! appends.

use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive::{Archive, Segment};
use super::decode::{self, Packing, Reader};
use super::head_file::{HeadFile, head_beside};
use super::text::{FileText, Text};
use super::{Access, ChosenHead, Input, Location};
use crate::base::fs::{Blocking, FileVersion, LOCK_TIMEOUT, Lock, Origin, widen_pipe};
use crate::base::sync::lock;
use crate::base::text::UTF8_BOM;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::lines::Numbering;
use crate::project::{DISPATCHES, LEDGER};

pub(crate) struct Snapshot {
    input: Input,
    /// The live ledger's. `None` if the project has none, or has no row since it was archived.
    pub(crate) text: Option<Text>,
    /// The ledger's absolute path. `None` if its text does not come from a file.
    pub(crate) path: Option<PathBuf>,
    pub(crate) head: HeadFile,
    pub(crate) archive: Option<Archive>,
    /// Whether a project without a ledger shows that it should have one.
    pub(crate) misses_ledger: bool,
    pub(crate) warnings: Vec<String>,
}

impl Snapshot {
    pub(crate) fn take(input: &Input) -> Result<Self> {
        let mut snapshot = Self::open(input)?;
        if snapshot.archive.is_none() {
            return Ok(snapshot);
        }
        snapshot.spool()?;
        let joined = snapshot.join_archive();
        if snapshot.has_changed() {
            // It may have been archived since its lock was given back.
            snapshot = Self::open(input)?;
            return snapshot.join_archive().map(|()| snapshot);
        }
        joined.map(|()| snapshot)
    }

    /// Works out where the archive ends and the live ledger begins.
    fn join_archive(&mut self) -> Result<()> {
        let Some(archive) = &mut self.archive else { return Ok(()) };
        archive.join(self.text.as_ref(), Self::name_of(&self.path))?;
        let Some(newest) = archive.segments.last() else { return Ok(()) };
        // An archiving that has no key removes the head, and one that is cut short may leave the old.
        let is_empty = self.text.as_ref().is_none_or(|text| text.length() == Some(0));
        if is_empty && (self.head == HeadFile::Missing || newest.has_head(&self.head)) {
            let has_file = self.text.take().is_some() || self.input.access == Access::AsIfEmptied;
            let is_own = matches!(self.input.location, Location::Project);
            self.misses_ledger = is_own && !has_file && !newest.entry.ledger_removed;
            self.head = HeadFile::Missing;
        }
        Ok(())
    }

    fn has_changed(&self) -> bool {
        matches!(&self.text, Some(Text::File(text)) if text.check_unchanged().is_err())
    }

    /// If the live ledger has been archived since the snapshot, its text is from now on taken from
    /// the new segment. Returns whether that is so. What was read just before may then be wrong.
    pub(crate) fn follow_archiving(&mut self) -> Result<bool> {
        if !self.has_changed() {
            return Ok(false);
        }
        let (archive, known) = (self.input.read_archive()?, self.segments().len());
        let segment = archive.as_ref().and_then(|archive| archive.segments.get(known));
        match (&mut self.text, segment.map(Segment::spool).transpose()?.map(|own| own.text)) {
            (Some(Text::File(text)), Some(Text::File(copy))) => Ok(text.move_to(copy)),
            _ => Ok(false),
        }
    }

    /// Makes a stream readable more than once, by copying it to a temporary file.
    pub(crate) fn spool(&mut self) -> Result<()> {
        let Some(text) = &mut self.text else { return Ok(()) };
        text.spool().map_err(|cause| Error::io("make a temporary copy of", self.name(), cause))
    }

    fn open(input: &Input) -> Result<Self> {
        let mut snapshot = Self {
            input: input.clone(),
            text: None,
            path: None,
            head: HeadFile::NotGiven,
            archive: None,
            misses_ledger: false,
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
                        snapshot.read_archive(input)?;
                    }
                    file => snapshot.open_file(input, file?, absolute)?,
                }
            }
            // A suggested command repeats `--ledger -`, and may be pasted without its pipe.
            Location::Stdin if io::stdin().is_terminal() => {
                let problem = "standard input is a terminal; pipe the ledger in, or name its file";
                return Err(Error::usage(problem));
            }
            Location::Stdin => {
                widen_pipe(io::stdin());
                snapshot.open_pipe(input, Box::new(Blocking(io::stdin())))?;
            }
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
        Self::name_of(&self.path)
    }

    pub(crate) fn name_of(path: &Option<PathBuf>) -> &Path {
        path.as_deref().unwrap_or(Path::new("the input"))
    }

    /// The segments that come before the live ledger.
    pub(crate) fn segments(&self) -> &[Segment] {
        self.archive.as_ref().map_or(&[], |archive| &archive.segments)
    }

    /// The version of the live ledger's file, and then that of each segment's.
    pub(crate) fn versions(&self) -> (FileVersion, Vec<FileVersion>) {
        let of_live = self.text.as_ref().map_or(FileVersion::Missing, Text::version);
        (of_live, self.segments().iter().map(|segment| segment.version).collect())
    }

    /// The offset in the history at which the live ledger starts.
    pub(crate) fn live_start(&self) -> u64 {
        self.archive.as_ref().map_or(0, Archive::end)
    }

    pub(crate) fn numbering(&self) -> Numbering {
        self.archive.as_ref().map(Archive::numbering).unwrap_or_default()
    }

    fn open_project(&mut self, input: &Input) -> Result<()> {
        if input.access == Access::AsIfEmptied {
            (self.head, self.path) = (HeadFile::Missing, Some(input.project.root().join(LEDGER)));
            return self.read_archive(input);
        }
        let open = || input.project.open_confined(LEDGER);
        let mut opened = open();
        let is_refused = opened.as_ref().is_err_and(|error| error.kind() == ErrorKind::Refused);
        if !matches!(opened, Ok(Some(_))) && !is_refused && !input.is_awaited {
            input.require_visible_ledger()?;
        }
        if matches!(opened, Ok(None)) {
            self.read_head_and_archive(input)?;
            self.misses_ledger =
                input.project.confine(DISPATCHES)?.is_some_and(|entry| entry.is_taken());
            // Looking again covers a runner that wrote its first row and head in between.
            opened = open();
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
            widen_pipe(&file);
            return self.open_pipe(input, Box::new(file));
        }

        let lock = (input.access == Access::Shared).then(|| Lock::shared(&file, LOCK_TIMEOUT));
        if let Some(Err(cause)) = &lock {
            self.warnings.push(format!(
                "The ledger was read without its lock ({cause}). If the runner was \
                 appending, a finding at the end may be a false alarm: run again."
            ));
        }
        // The runner replaces the head by a rename, so it is opened only now.
        self.read_head_and_archive(input)?;
        let length = file.metadata().map_err(cannot_read)?.len();
        let mut first_bytes = vec![0; length.min(decode::SNIFF_BYTES as u64) as usize];
        file.read_exact_at(&mut first_bytes, 0).map_err(cannot_read)?;
        let text = FileText::of_live_file(file, length).map_err(cannot_read)?;
        drop(lock);

        match (Packing::of(&first_bytes), &input.location) {
            // The runner's own file is never transcoded: what it appends there is UTF-8.
            (Packing::Plain, _)
            | (Packing::Utf16 | Packing::Utf32 | Packing::Other(_), Location::Project) => {
                self.bom_length(&first_bytes);
                self.text = Some(Text::File(text));
                Ok(())
            }
            (Packing::Gzip | Packing::Zstd, Location::Project) => Err(Error::invalid(
                &path,
                "it is a gzip or zstd archive, which the runner cannot append to; \
                 unpack it, or read it as a copy",
            )),
            _ => self.open_stream(Box::new(text.file.take(length))),
        }
    }

    fn open_memory(&mut self, input: &Input, bytes: &Arc<[u8]>) -> Result<()> {
        if Packing::of(bytes) != Packing::Plain {
            return self.open_pipe(input, Box::new(Cursor::new(bytes.clone())));
        }
        self.read_head_and_archive(input)?;
        let start = self.bom_length(bytes);
        self.text = Some(Text::Memory { bytes: bytes.clone(), start });
        Ok(())
    }

    fn open_pipe(&mut self, input: &Input, reader: Reader) -> Result<()> {
        self.read_head_and_archive(input)?;
        self.open_stream(reader)
    }

    fn open_stream(&mut self, reader: Reader) -> Result<()> {
        let unpacked = decode::unpack(reader).and_then(decode::peek);
        let (first_bytes, mut reader) = unpacked.map_err(|cause| self.failure(cause))?;
        let bom = &mut [0; UTF8_BOM.len()][..self.bom_length(&first_bytes)];
        reader.read_exact(bom).map_err(|cause| self.failure(cause))?;
        self.text = Some(Text::Stream(reader));
        Ok(())
    }

    fn read_head_and_archive(&mut self, input: &Input) -> Result<()> {
        self.head = match (&input.head, &input.location) {
            (Some(ChosenHead::File(path)), _) => HeadFile::of_user(path, Origin::Named)?,
            (Some(ChosenHead::Memory(bytes)), _) => HeadFile::of_bytes(bytes),
            (None, Location::Project) => HeadFile::of_project(&input.project)?,
            (None, Location::Copy(copy)) => match head_beside(copy) {
                Some(path) => HeadFile::of_user(&path, Origin::Found)?,
                None => HeadFile::NotGiven,
            },
            (None, _) => HeadFile::NotGiven,
        };
        if self.head.drop_bom() {
            self.warn_of_bom("head");
        }
        self.read_archive(input)
    }

    fn read_archive(&mut self, input: &Input) -> Result<()> {
        self.archive = input.read_archive()?;
        Ok(())
    }

    /// The length of the BOM that a ledger's `start` begins with, or 0. A BOM gets a warning.
    fn bom_length(&mut self, start: &[u8]) -> usize {
        if !start.starts_with(UTF8_BOM) {
            return 0;
        }
        self.warn_of_bom("ledger");
        UTF8_BOM.len()
    }

    fn warn_of_bom(&mut self, file: &str) {
        self.warnings.push(format!(
            "The {file} starts with a UTF-8 BOM. It was ignored here, but agentteams rejects it: \
             save the file without one."
        ));
    }
}
