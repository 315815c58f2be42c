//! Which ledger to read, and how.

use std::fmt;
use std::io::Read;
use std::num::NonZeroUsize;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::backend::Backend;
use super::chain::{AcceptedFindings, Checkpoint, Expectations, Keys};
use super::input::archive::{ArchiveFolder, ChosenArchive};
use super::input::{Access, ChosenHead, Input, Location, head_beside};
use crate::base::cache::CacheLimits;
use crate::base::sync::{pool_for, thread_limit};
use crate::error::{Error, Remedy, Result};
use crate::next_step::{Inputs, NextStep};
use crate::project::{DISPATCHES, HEAD, LEDGER, Project};

/// Large enough that handing it out costs little, small enough to stay in a core's cache. A chunk ends
/// up to a line sooner, and BLAKE3 is a fifth slower just under a power of two than just over it.
const CHUNK_BYTES: usize = 257 << 10;

/// How far a scan has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Bytes of ledger text checked so far.
    pub bytes: u64,
    /// The text's length, unless it comes from a pipe or a compressed copy.
    pub total_bytes: Option<u64>,
}

/// A ledger to scan. Nothing is opened until a job such as [`crate::verify`] runs on it, and each
/// job takes a fresh snapshot.
#[derive(Clone)]
pub struct Ledger {
    pub(crate) input: Input,
    pub(crate) expected: Expectations,
    pub(crate) memory_map: bool,
    /// Whether a saved state is only written, and not resumed from.
    pub(crate) ignores_state: bool,
    pub(crate) threads: Option<NonZeroUsize>,
    pub(crate) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) chunk_bytes: usize,
    pub(crate) cache_limits: CacheLimits,
    pub(crate) backend: Option<Backend>,
}

impl Ledger {
    /// The project's own ledger and head, read with one thread for each core.
    pub fn of(project: &Project) -> Self {
        Self {
            input: Input {
                project: project.clone(),
                location: Location::Project,
                head: None,
                is_awaited: false,
                archive: None,
                access: Access::Shared,
            },
            expected: Expectations::default(),
            memory_map: false,
            ignores_state: false,
            threads: None,
            progress: None,
            chunk_bytes: CHUNK_BYTES,
            cache_limits: CacheLimits::USUAL,
            backend: None,
        }
    }

    /// A ledger that is already in memory, plain or compressed. It has no register and no brief.
    ///
    /// ```
    /// let ledger = ledgerscan::Ledger::from_bytes(b"{\"mac\": \"\", \"prev\": \"\"}\n".to_vec());
    /// assert_eq!(ledgerscan::verify(&ledger, &Default::default())?.rows, 1);
    /// # Ok::<(), ledgerscan::Error>(())
    /// ```
    pub fn from_bytes(bytes: impl Into<Arc<[u8]>>) -> Self {
        Self::of(&Project::without_files()).at(Location::Memory(bytes.into()))
    }

    /// A ledger that `reader` gives, plain or compressed. Only one job can run on it.
    pub fn from_reader(reader: impl Read + Send + 'static) -> Self {
        let reader = Arc::new(Mutex::new(Some(Box::new(reader) as _)));
        Self::of(&Project::without_files()).at(Location::Reader(reader))
    }

    fn at(mut self, location: Location) -> Self {
        self.input.location = location;
        self
    }

    /// Reads a copy instead: a file or pipe that is plain, gzip, zstd or UTF-16 with a BOM.
    /// The register and the brief still come from the project.
    #[must_use]
    pub fn copy(self, path: impl Into<PathBuf>) -> Self {
        self.at(Location::Copy(path.into()))
    }

    /// Reads a copy from standard input instead.
    #[must_use]
    pub(crate) fn stdin(self) -> Self {
        self.at(Location::Stdin)
    }

    /// Checks against this head. A copy's default is `NAME.head` beside `NAME.jsonl`, if it exists.
    #[must_use]
    pub fn head(mut self, path: impl Into<PathBuf>) -> Self {
        self.input.head = Some(ChosenHead::File(path.into()));
        self
    }

    /// Checks against a head that is already in memory.
    #[must_use]
    pub fn head_bytes(mut self, bytes: impl Into<Arc<[u8]>>) -> Self {
        self.input.head = Some(ChosenHead::Memory(bytes.into()));
        self
    }

    /// Reads the segments that [`crate::archive`] has put in `folder`, and then this ledger, as one
    /// history. Its lines are numbered straight through. The folder must exist.
    ///
    /// A project's own ledger has the folder that it was last archived to even without this call.
    #[must_use]
    pub fn archive(mut self, folder: impl Into<PathBuf>) -> Self {
        self.input.archive =
            Some(ChosenArchive { folder: ArchiveFolder::new(folder), is_named: true });
        self
    }

    /// [`Self::archive`] for a folder that is made only when it is first needed.
    pub(crate) fn archive_if_any(mut self, folder: PathBuf) -> Self {
        self.input.archive =
            Some(ChosenArchive { folder: ArchiveFolder::new(folder), is_named: false });
        self
    }

    /// Checks the signatures too, in the same pass as any job.
    #[must_use]
    pub fn keys(mut self, keys: Keys) -> Self {
        (self.expected.keys, self.expected.key_search) = (keys, None);
        self
    }

    /// Lets these findings pass, for as long as their lines stay as they are.
    #[must_use]
    pub(crate) fn accepted(mut self, accepted: AcceptedFindings) -> Self {
        self.expected.accepted = accepted;
        self.expected.accepted_file = None;
        self
    }

    /// Lets the findings pass that [`crate::accept`] has recorded in `file`, for as long as their lines
    /// stay as they are. A [`crate::watch::Watcher`] takes up changes of that file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is something else.
    pub fn accepted_from(mut self, file: impl Into<PathBuf>) -> Result<Self> {
        let file = file.into();
        self.expected.accepted = AcceptedFindings::read(&file)?;
        self.expected.accepted_file = Some(file);
        Ok(self)
    }

    /// Requires the ledger to still match a checkpoint. It may be called for several.
    #[must_use]
    pub fn against(mut self, checkpoint: Checkpoint) -> Self {
        self.expected.checkpoints.push(checkpoint);
        self
    }

    /// The files that a job reads for the rows, the head, the keys, the accepted findings and
    /// any seals. They need not exist.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let mut files = self.expected.keys.files().to_vec();
        files.extend(self.expected.accepted_file.clone());
        files.extend(self.expected.key_search.iter().flat_map(|search| search.ring.files()));
        files.extend(self.expected.seals.iter().map(|seal| PathBuf::from(&seal.name)));
        files.extend(self.archive_folder().iter().flat_map(ArchiveFolder::files));
        if let Some(ChosenHead::File(head)) = &self.input.head {
            files.push(head.clone());
        }
        match &self.input.location {
            Location::Project => {
                files.extend([LEDGER, HEAD].map(|name| self.project().root().join(name)))
            }
            Location::Copy(copy) => {
                files.extend(head_beside(copy).into_iter().chain([copy.clone()]))
            }
            Location::Stdin => files.push("/dev/stdin".into()),
            Location::Memory(_) | Location::Reader(_) => {}
        }
        files
    }

    /// If it cannot be found, that is the error of a scan.
    fn archive_folder(&self) -> Option<ArchiveFolder> {
        Some(self.input.find_archive().ok()??.folder)
    }

    /// The permissions that all its files have, which no new file with its content may go beyond.
    pub(crate) fn mode(&self) -> u32 {
        let text = match &self.input.location {
            Location::Project => {
                self.project().has_files().then(|| self.project().root().join(LEDGER))
            }
            Location::Copy(copy) => Some(copy.clone()),
            Location::Stdin => Some("/dev/stdin".into()),
            Location::Memory(_) | Location::Reader(_) => None,
        };
        let index = self.archive_folder().map(|folder| folder.index());
        let files = text.into_iter().chain(index).filter_map(|path| path.metadata().ok());
        files.fold(0o666, |mode, file| mode & file.permissions().mode())
    }

    /// Uses at most this many threads. No result depends on it.
    #[must_use]
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Maps a plain file into memory instead of reading it, which is faster.
    ///
    /// It is off by default because the process gets `SIGBUS` if the file shrinks during the
    /// scan, as it does when it is archived, and a library must not install a signal handler.
    #[must_use]
    pub fn memory_map(self, memory_map: bool) -> Self {
        Self { memory_map, ..self }
    }

    /// Calls `observer` from the scanning threads, a few thousand times a second.
    #[must_use]
    pub fn on_progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(observer)), ..self }
    }

    /// The project that the register and the brief come from.
    pub(crate) fn project(&self) -> &Project {
        &self.input.project
    }

    /// Whether this is the ledger of a project whose runner has left no ledger, head or dispatch,
    /// and that has no segment in its archive.
    ///
    /// It fails if the runner's folder cannot be opened, is hidden, or leads out of the project.
    pub(crate) fn was_never_started(&self) -> Result<bool> {
        if self.is_own() {
            self.input.require_visible_ledger()?;
        }
        for path in [LEDGER, HEAD, DISPATCHES] {
            if self.project().confine(path)?.is_some_and(|entry| entry.is_taken()) {
                return Ok(false);
            }
        }
        Ok(self.is_own() && self.input.head.is_none() && self.input.newest_segment()?.is_none())
    }

    /// Fails unless it has a key.
    ///
    /// If the project has a runner, which then holds the key, the message says what can be run
    /// instead.
    pub(crate) fn require_key(&self) -> Result<()> {
        let Err(error) = self.expected.keys.clone().required() else { return Ok(()) };
        if !self.project().has_runner() {
            return Err(error);
        }
        let [keyless, own] = [NextStep::VerifyWithoutKey, NextStep::VerifyWithAgentteams]
            .map(|step| step.typed(&self.inputs()));
        let message = format!(
            "{error}. The runner holds the key, and ledgerscan cannot ask it: run `{keyless}` for \
             all but the signatures, or `{own}`, which asks the runner"
        );
        Err(Error::not_found(message).with_remedy(Remedy::SupplyKey))
    }

    /// What a suggested command must repeat to read the same ledger in the same way.
    pub(crate) fn inputs(&self) -> Inputs {
        let ledger = match &self.input.location {
            Location::Copy(path) => Some(path.clone()),
            Location::Stdin => Some("-".into()),
            Location::Project | Location::Memory(_) | Location::Reader(_) => None,
        };
        let head = match &self.input.head {
            Some(ChosenHead::File(path)) => Some(path.clone()),
            Some(ChosenHead::Memory(_)) | None => None,
        };
        let expected = &self.expected;
        let accepted = expected.accepted_file.clone().filter(|_| !expected.has_accepted_of_team());
        let team = expected.team.as_ref().map(|team| team.inputs.clone());
        // A team brings its own archive.
        let archive =
            self.input.archive.as_ref().filter(|archive| archive.is_named || team.is_none());
        Inputs {
            ledger,
            head,
            archive: archive.map(|archive| archive.folder.path().to_owned()),
            accepted,
            keys: expected.keys.inputs(),
            team,
            ..self.project().inputs(None)
        }
    }

    /// Whether this is the project's own ledger, and no copy.
    pub(crate) fn is_own(&self) -> bool {
        matches!(self.input.location, Location::Project)
    }

    pub(crate) fn report_progress(&self, bytes: u64, total_bytes: Option<u64>) {
        if let Some(observer) = &self.progress {
            observer(Progress { bytes, total_bytes });
        }
    }

    /// A pool for work that could keep so many threads busy. `None` if the calling thread should do
    /// it alone.
    pub(crate) fn pool(&self, useful_threads: usize) -> Option<rayon::ThreadPool> {
        // Counting the cores reads several files, which a small job should not wait for.
        if useful_threads > 1 { pool_for(useful_threads.min(self.thread_limit())) } else { None }
    }

    /// How many threads a job may use.
    pub(crate) fn thread_limit(&self) -> usize {
        thread_limit(self.threads).get()
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Ledger");
        fields.field("project", self.project()).field("files", &self.files());
        fields.finish_non_exhaustive()
    }
}
