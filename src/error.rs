//! The one error type. A damaged ledger is not an error: it is a [`crate::Finding`].

use std::fmt;
use std::io;
use std::path::Path;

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

/// A job that could not be done, with a message that says what to do next.
///
/// The message may quote untrusted text. Pass it through [`crate::render::printable`] before
/// it reaches a terminal.
#[derive(Clone, Debug, Serialize)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    #[serde(skip)]
    is_missing_key: bool,
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            kind,
            message,
            is_missing_key: false,
        }
    }

    /// The kind, for programs.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether a signing key was required and none was found.
    pub fn is_missing_key(&self) -> bool {
        self.is_missing_key
    }

    pub(crate) fn missing_key(message: &str) -> Self {
        Self {
            is_missing_key: true,
            ..Self::not_found(message)
        }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub(crate) fn invalid(path: &Path, problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, format!("{}: {problem}", path.display()))
    }

    pub(crate) fn refused(path: &Path, reason: &str) -> Self {
        let message = format!("refused {}: {reason}", path.display());
        Self::new(ErrorKind::Refused, message)
    }

    /// `verb` completes "cannot … PATH".
    pub(crate) fn io(verb: &str, path: &Path, cause: impl Into<io::Error>) -> Self {
        let cause = cause.into();
        let (kind, advice) = match cause.kind() {
            io::ErrorKind::NotFound => (ErrorKind::NotFound, "; check the path"),
            io::ErrorKind::PermissionDenied => (ErrorKind::Io, "; check its owner and mode"),
            io::ErrorKind::IsADirectory => (ErrorKind::Io, "; name a file"),
            io::ErrorKind::StorageFull => (ErrorKind::Io, "; free some space and try again"),
            _ => (ErrorKind::Io, ""),
        };
        let message = format!("cannot {verb} {}: {cause}{advice}", path.display());
        Self::new(kind, message)
    }

    pub(crate) fn output(cause: io::Error) -> Self {
        Self::io("write", Path::new("the output"), cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
