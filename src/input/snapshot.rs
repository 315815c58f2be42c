//! A ledger's length and its head, taken at one moment between two of the runner's appends.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::decode::{self, Packing, Reader};
use super::ledger::{Ledger, Location};
use super::mapping::Mapping;
use crate::error::{Error, Result};
use crate::files::{DISPATCHES, HEAD, LEDGER, Lock, Origin, PATIENCE, read_at_most};
use crate::text::{Encoding, UTF8_BOM};

pub(crate) const MAX_HEAD: usize = 64 << 10;
const SHRANK: &str = "it shrank during the scan; find out what truncated it, then run again";

pub(crate) enum HeadFile {
    /// A copy came without one.
    NotGiven,
    Missing,
    TooLarge,
    Text(Vec<u8>),
}

/// The ledger's text, without a BOM.
pub(crate) enum Body {
    Mapped { mapping: Mapping, start: usize },
    Stream(Reader),
}

/// Where the text comes from.
pub(crate) struct Source {
    /// Absolute. `None` for standard input.
    pub(crate) path: Option<PathBuf>,
    /// The length of the text, if that is known before reading it.
    pub(crate) text_length: Option<u64>,
    /// A regular file, and its length in the snapshot.
    file: Option<(File, u64)>,
}

pub(crate) struct Snapshot {
    /// `None` if the project has no ledger.
    pub(crate) ledger: Option<(Source, Body)>,
    pub(crate) head: HeadFile,
    /// Whether a project without a ledger shows that its runner has worked.
    pub(crate) has_dispatches: bool,
    pub(crate) warnings: Vec<String>,
}

impl Snapshot {
    pub(crate) fn take(ledger: &Ledger) -> Result<Self> {
        let mut snapshot = Self {
            ledger: None,
            head: HeadFile::NotGiven,
            has_dispatches: false,
            warnings: Vec::new(),
        };
        match &ledger.location {
            Location::Project => snapshot.open_project(ledger)?,
            Location::Copy(path) => {
                let absolute =
                    std::path::absolute(path).map_err(|cause| Error::io("open", path, cause))?;
                snapshot.open_file(ledger, Origin::Named.open(path)?, absolute)?;
            }
            Location::Stdin => {
                snapshot.read_head(ledger)?;
                let source = Source {
                    path: None,
                    text_length: None,
                    file: None,
                };
                snapshot.open_stream(source, Box::new(io::stdin()), true)?;
            }
        }
        Ok(snapshot)
    }

    fn open_project(&mut self, ledger: &Ledger) -> Result<()> {
        let mut opened = ledger.project().open_confined(LEDGER)?;
        if opened.is_none() {
            self.read_head(ledger)?;
            let dispatches = ledger.project().confine(DISPATCHES)?;
            self.has_dispatches = dispatches.is_some_and(|place| place.is_taken());
            // Looking again covers a runner that wrote its first row and head in between.
            opened = ledger.project().open_confined(LEDGER)?;
        }
        opened.map_or(Ok(()), |(file, path)| self.open_file(ledger, file, path))
    }

    fn open_file(&mut self, ledger: &Ledger, file: File, path: PathBuf) -> Result<()> {
        let cannot_read = |cause| Error::io("read", &path, cause);
        let is_copy = !matches!(ledger.location, Location::Project);
        let mut source = Source {
            path: Some(path.clone()),
            text_length: None,
            file: None,
        };
        if !file.metadata().map_err(cannot_read)?.is_file() {
            self.read_head(ledger)?;
            return self.open_stream(source, Box::new(file), is_copy);
        }

        let lock = Lock::shared(&file, PATIENCE);
        if let Err(cause) = &lock {
            self.warnings.push(format!(
                "The ledger was read without its lock ({cause}). If the runner was \
                 appending, a finding at the end may be a false alarm: run again."
            ));
        }
        // The runner replaces the head by a rename, so it is opened only now.
        self.read_head(ledger)?;
        let length = file.metadata().map_err(cannot_read)?.len();
        drop(lock);

        let mut start = vec![0; length.min(decode::SNIFF_BYTES as u64) as usize];
        file.read_exact_at(&mut start, 0).map_err(cannot_read)?;
        let is_plain = !is_copy || Packing::of(&start) == Packing::Plain;
        source.text_length = is_plain.then_some(length);
        source.file = Some((file.try_clone().map_err(cannot_read)?, length));
        // A file system that cannot map is read instead.
        if is_plain
            && ledger.memory_map
            && let Ok(mapping) = Mapping::new(&file, length)
        {
            let start = self.bom_length(&start, "ledger");
            self.ledger = Some((source, Body::Mapped { mapping, start }));
            return Ok(());
        }
        self.open_stream(source, Box::new(Exactly(file.take(length))), !is_plain)
    }

    fn open_stream(&mut self, source: Source, reader: Reader, may_be_packed: bool) -> Result<()> {
        let cannot_read = |cause| source.failure(cause);
        let reader = if may_be_packed {
            decode::unpack(reader).map_err(cannot_read)?
        } else {
            reader
        };
        let (start, mut reader) = decode::peek(reader).map_err(cannot_read)?;
        let bom = &mut [0; UTF8_BOM.len()][..self.bom_length(&start, "ledger")];
        reader.read_exact(bom).map_err(cannot_read)?;
        self.ledger = Some((source, Body::Stream(reader)));
        Ok(())
    }

    fn read_head(&mut self, ledger: &Ledger) -> Result<()> {
        let mut head = match (&ledger.head, &ledger.location) {
            (Some(path), _) => read_own_head(path, Origin::Named)?,
            (None, Location::Stdin) => HeadFile::NotGiven,
            (None, Location::Copy(copy)) => match head_beside(copy) {
                Some(path) => read_own_head(&path, Origin::Found)?,
                None => HeadFile::NotGiven,
            },
            (None, Location::Project) => read_project_head(ledger)?,
        };
        if let HeadFile::Text(text) = &mut head {
            text.drain(..self.bom_length(text, "head"));
        }
        self.head = head;
        Ok(())
    }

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

fn read_project_head(ledger: &Ledger) -> Result<HeadFile> {
    let Some((file, path)) = ledger.project().open_confined(HEAD)? else {
        return Ok(HeadFile::Missing);
    };
    Ok(read_at_most(&file, &path, MAX_HEAD)?.map_or(HeadFile::TooLarge, HeadFile::Text))
}

/// A head or checkpoint that the user keeps, and that a Windows shell may have saved as UTF-16.
pub(crate) fn read_own_head(path: &Path, origin: Origin) -> Result<HeadFile> {
    let Some(bytes) = read_at_most(&origin.open(path)?, path, MAX_HEAD)? else {
        return Ok(HeadFile::TooLarge);
    };
    if matches!(Packing::of(&bytes), Packing::Utf16(_))
        && let (text, None) = Encoding::unicode(&bytes).decode(&bytes)
    {
        return Ok(HeadFile::Text(text.into_bytes()));
    }
    Ok(HeadFile::Text(bytes))
}

/// `NAME.head`, if it exists, for `NAME.jsonl`, `NAME.jsonl.gz` or `NAME.jsonl.zst`.
fn head_beside(copy: &Path) -> Option<PathBuf> {
    let has_extension = |path: &Path, wanted| {
        path.extension()
            .is_some_and(|own| own.eq_ignore_ascii_case(wanted))
    };
    let is_archive = has_extension(copy, "gz") || has_extension(copy, "zst");
    let plain = if is_archive {
        copy.with_extension("")
    } else {
        copy.to_owned()
    };
    let head = plain.with_extension("head");
    (has_extension(&plain, "jsonl") && head.symlink_metadata().is_ok()).then_some(head)
}

impl Source {
    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        Error::io(
            "read",
            self.path.as_deref().unwrap_or(Path::new("standard input")),
            cause,
        )
    }

    /// A map shows the lost end of its last page as zeros, without any signal.
    pub(crate) fn check_not_shrunk(&self) -> Result<()> {
        match &self.file {
            Some((file, length)) if file.metadata().is_ok_and(|now| now.len() < *length) => {
                Err(self.failure(io::Error::other(SHRANK)))
            }
            _ => Ok(()),
        }
    }
}

/// Reads the snapshot's bytes, and fails if the file no longer has them all.
struct Exactly(io::Take<File>);

impl Read for Exactly {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => Err(io::Error::other(SHRANK)),
            read => Ok(read),
        }
    }
}
