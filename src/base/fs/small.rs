//! Files that are read whole, up to a limit.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use serde::de::DeserializeOwned;

use super::dir_entry::require_regular;
use crate::base::secret::{is_random, masked};
use crate::base::text::decode;
use crate::error::{Error, Result};

/// The limit for a register, brief, build log, manifest or catalogue entry.
pub(crate) const MAX_DOCUMENT: usize = 64 << 20;

/// How a path came to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The user named it, so it may be a pipe.
    Named,
    /// A search found it, so it must be a regular file, which cannot hang the reader.
    Found,
}

impl Origin {
    pub(crate) fn open(self, path: &Path) -> Result<File> {
        if self == Self::Named {
            return File::open(path).map_err(|cause| Error::io("open", path, cause));
        }
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let handle = rustix::fs::open(path, flags, Mode::empty());
        require_regular(handle.map_err(|cause| Error::io("open", path, cause))?.into(), path)
    }

    /// [`Self::open`] for the file of a key. Someone may have given the key itself, so an error repeats
    /// only what is plainly a path.
    pub(crate) fn open_key(self, path: &Path) -> Result<File> {
        self.open(path).map_err(|error| {
            let has_folder = path.parent().is_some_and(Path::is_dir) || path.starts_with("~");
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let has_ending = path.extension().is_some_and(|ending| ending.len() <= 6);
            let is_path = (has_folder || has_ending) && !is_random(&name) && masked(&name) == name;
            if is_path || path.symlink_metadata().is_ok() {
                return error;
            }
            Error::not_found(
                "no file has the name that was given for a key. That is not repeated here, since \
                 it may be the key itself; give the path of its file",
            )
        })
    }
}

/// The file's bytes, or `None` if there are more than `limit`.
pub(crate) fn read_at_most(file: &File, path: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    let read = file.take(limit as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|cause| Error::io("read", path, cause))?;
    Ok((bytes.len() <= limit).then_some(bytes))
}

pub(crate) fn read_document(file: &File, path: &Path) -> Result<Vec<u8>> {
    let too_large =
        || Error::invalid(path, "larger than the limit of 64 MiB; is it the right file?");
    read_at_most(file, path, MAX_DOCUMENT)?.ok_or_else(too_large)
}

/// A JSON object from a file that people edit, to be read as one type or several.
#[derive(Clone, Debug)]
pub(crate) struct JsonFile {
    path: PathBuf,
    text: String,
}

impl JsonFile {
    /// Reads a file in UTF-8, or in UTF-16 with a BOM.
    pub(crate) fn read(path: &Path, origin: Origin) -> Result<Self> {
        Self::decode(path, &read_document(&origin.open(path)?, path)?)
    }

    /// [`Self::read`] for bytes that are already in memory.
    pub(crate) fn decode(path: &Path, bytes: &[u8]) -> Result<Self> {
        Ok(Self::new(path, decode(bytes).whole().map_err(|problem| Error::invalid(path, problem))?))
    }

    pub(crate) fn new(path: &Path, text: String) -> Self {
        Self { path: path.to_owned(), text }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Reads a stored format, unless the file has another `version`. `what` names its content.
    pub(crate) fn parse_stored<T: DeserializeOwned>(&self, what: &str, version: u32) -> Result<T> {
        #[derive(serde::Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }

        let problem = match self.parse::<Versioned>()?.version {
            Some(own) if (1..=version).contains(&own) => return self.parse(),
            Some(other) => format!("{what} of version {other} cannot be read; upgrade ledgerscan"),
            None => format!("not {what}: it has no \"version\""),
        };
        Err(Error::invalid(&self.path, problem))
    }

    /// An error names the file, the key, the line and the column.
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let invalid =
            |problem: String| Error::invalid(&self.path, format!("{problem}; correct the file"));
        // Serde would accept a list too, and fill the struct's fields from it in order.
        if !self.text.trim_start().starts_with('{') {
            let line = self.text.lines().take_while(|line| line.trim().is_empty()).count() + 1;
            return Err(invalid(format!("expected a JSON object at line {line}")));
        }
        let mut parser = serde_json::Deserializer::from_str(&self.text);
        let value = serde_path_to_error::deserialize(&mut parser).map_err(|cause| {
            let in_a_value = cause.inner().is_data() && cause.path().iter().len() > 0;
            invalid(if in_a_value { cause.to_string() } else { cause.inner().to_string() })
        })?;
        parser.end().map_err(|cause| invalid(cause.to_string()))?;
        Ok(value)
    }
}
