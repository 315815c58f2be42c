//! Which ledger to read, and how.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use crate::error::Result;
use crate::files::{DISPATCHES, HEAD, LEDGER, Project};
use crate::simd::Backend;

/// Large enough that handing it out costs little, small enough to stay in a core's cache.
const CHUNK_BYTES: usize = 256 << 10;

/// How far a scan has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Bytes of ledger text checked so far.
    pub bytes: u64,
    /// The text's length, unless it comes from a pipe or an archive.
    pub total_bytes: Option<u64>,
}

#[derive(Clone, Debug)]
pub(super) enum Location {
    Project,
    Copy(PathBuf),
    Stdin,
}

/// A ledger to scan. Nothing is opened until a job such as [`crate::verify`] runs on it, and each
/// job takes a fresh snapshot.
#[derive(Clone)]
pub struct Ledger {
    project: Project,
    pub(super) location: Location,
    pub(super) head: Option<PathBuf>,
    pub(super) memory_map: bool,
    pub(crate) threads: Option<NonZeroUsize>,
    pub(crate) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) chunk_bytes: usize,
    pub(crate) backend: Option<Backend>,
}

impl Ledger {
    /// The project's own ledger and head, read with one thread for each core.
    pub fn of(project: &Project) -> Self {
        Self {
            project: project.clone(),
            location: Location::Project,
            head: None,
            memory_map: false,
            threads: None,
            progress: None,
            chunk_bytes: CHUNK_BYTES,
            backend: None,
        }
    }

    /// Reads a copy instead: a file or pipe that is plain, gzip, zstd or UTF-16 with a BOM.
    /// The register and the brief still come from the project.
    #[must_use]
    pub fn copy(self, path: impl Into<PathBuf>) -> Self {
        Self {
            location: Location::Copy(path.into()),
            ..self
        }
    }

    /// Reads a copy from standard input instead.
    #[must_use]
    pub fn stdin(self) -> Self {
        Self {
            location: Location::Stdin,
            ..self
        }
    }

    /// Checks against this head. A copy's default is `NAME.head` beside `NAME.jsonl`, if it exists.
    #[must_use]
    pub fn head(self, path: impl Into<PathBuf>) -> Self {
        Self {
            head: Some(path.into()),
            ..self
        }
    }

    /// Uses at most this many threads. No result depends on it.
    #[must_use]
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self {
            threads: Some(threads),
            ..self
        }
    }

    /// Maps a plain file into memory instead of reading it, which is faster.
    ///
    /// It is off by default because the process gets `SIGBUS` if the file shrinks during the
    /// scan, and a library must not install a signal handler.
    #[must_use]
    pub fn memory_map(self, memory_map: bool) -> Self {
        Self { memory_map, ..self }
    }

    /// Calls `observer` from the scanning threads, a few thousand times a second.
    #[must_use]
    pub fn on_progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self {
            progress: Some(Arc::new(observer)),
            ..self
        }
    }

    /// The project that the register and the brief come from.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Whether this is the ledger of a project whose runner has left no ledger, head or dispatch.
    pub fn was_never_started(&self) -> Result<bool> {
        for path in [LEDGER, HEAD, DISPATCHES] {
            if self
                .project
                .confine(path)?
                .is_some_and(|place| place.is_taken())
            {
                return Ok(false);
            }
        }
        Ok(matches!(self.location, Location::Project) && self.head.is_none())
    }

    /// Whether a second job would see the rows again.
    pub(crate) fn can_be_reread(&self) -> bool {
        match &self.location {
            Location::Project => true,
            Location::Copy(path) => path.is_file(),
            Location::Stdin => false,
        }
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Ledger");
        fields
            .field("project", &self.project)
            .field("location", &self.location);
        fields.finish_non_exhaustive()
    }
}
