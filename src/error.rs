//! The one error type. A damaged ledger is not an error: it is a [`crate::Finding`].

use std::fmt;
use std::io;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

/// The result of a job that may not be possible.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option or an answer is missing or wrong.
    Usage,
    /// Reading or writing failed.
    Io,
    /// A file, folder, row or id does not exist.
    NotFound,
    /// A path is a link, leaves the project, or must not be written.
    Refused,
    /// A file's content cannot be used.
    Invalid,
}

/// What the caller can change to get past an error. A command words it as one of its options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    /// Choose another project, or a copy of a ledger.
    ChooseLedger,
    /// Say where the team's brief is.
    NameBrief,
    /// Supply a signing key.
    SupplyKey,
    /// The same, or say that a seal may cover rows that nobody has checked.
    SupplyKeyToSeal,

    /// Run outside an agent's sandbox, which hides the ledger.
    LeaveSandbox,
}

/// A job that could not be done, with a message that says why.
///
/// The message may quote untrusted text. Pass it through [`crate::render::printable`] before
/// it reaches a terminal.
#[derive(Clone, Debug, Serialize)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    #[serde(skip)]
    path: Option<PathBuf>,
    #[serde(skip)]
    remedy: Option<Remedy>,
    // It is never changed, so a panic cannot leave it half updated.
    #[serde(skip)]
    source: Option<Arc<AssertUnwindSafe<io::Error>>>,
}

impl Error {
    /// An error of the given kind.
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), path: None, remedy: None, source: None }
    }

    /// The kind, for programs.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file or folder that the error is about, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// What the caller can change, if the message does not say it.
    pub(crate) fn remedy(&self) -> Option<Remedy> {
        self.remedy
    }

    /// Whether another process held a lock for too long.
    pub(crate) fn is_timeout(&self) -> bool {
        self.source.as_ref().is_some_and(|cause| cause.kind() == io::ErrorKind::TimedOut)
    }

    pub(crate) fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    fn at(self, path: &Path) -> Self {
        Self { path: Some(path.to_owned()), ..self }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub(crate) fn invalid(path: &Path, problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, format!("{}: {problem}", path.display())).at(path)
    }

    pub(crate) fn refused(path: &Path, reason: &str) -> Self {
        let message = format!("refused {}: {reason}", path.display());
        Self::new(ErrorKind::Refused, message).at(path)
    }

    /// `verb` completes "cannot … PATH".
    pub(crate) fn io(verb: &str, path: &Path, cause: impl Into<io::Error>) -> Self {
        let cause = cause.into();
        let (kind, advice) = match cause.kind() {
            io::ErrorKind::NotFound => (ErrorKind::NotFound, "; check the path"),
            io::ErrorKind::PermissionDenied => (ErrorKind::Io, "; check its owner and mode"),
            io::ErrorKind::IsADirectory => (ErrorKind::Io, "; name a file"),
            io::ErrorKind::StorageFull => (ErrorKind::Io, "; free some space and try again"),
            io::ErrorKind::ResourceBusy => (
                ErrorKind::Io,
                "; a file that is mounted on its own cannot be replaced, so mount its folder instead",
            ),
            _ => (ErrorKind::Io, ""),
        };
        let message = format!("cannot {verb} {}: {cause}{advice}", path.display());
        Self {
            source: Some(Arc::new(AssertUnwindSafe(cause))),
            ..Self::new(kind, message).at(path)
        }
    }

    pub(crate) fn output(cause: io::Error) -> Self {
        // A writer that knows its file has already named it.
        match cause.downcast::<Self>() {
            Ok(error) => error,
            Err(cause) => Self { path: None, ..Self::io("write", Path::new("the output"), cause) },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.source.as_deref()?.0)
    }
}
