//! Opens a ledger wherever it is kept, and cuts its text into chunks of whole lines.

mod chunks;
mod decode;
mod snapshot;
mod text;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub(crate) use chunks::{Chunk, Chunks, Content, GIVE_UP_LENGTH};
use decode::Reader;
pub(crate) use snapshot::{HeadFile, Snapshot, head_beside};
pub(crate) use text::{FileIdentity, Text};

use crate::project::Project;

/// Where a ledger's text comes from.
#[derive(Clone)]
pub(crate) enum Location {
    Project,
    Copy(PathBuf),
    Stdin,
    Memory(Arc<[u8]>),
    /// The first job takes the reader.
    Reader(Arc<Mutex<Option<Reader>>>),
}

/// A head that the caller chose.
#[derive(Clone)]
pub(crate) enum ChosenHead {
    File(PathBuf),
    Memory(Arc<[u8]>),
}

/// Which files to read.
#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) project: Project,
    pub(crate) location: Location,
    pub(crate) head: Option<ChosenHead>,
    /// Whether a ledger that cannot be found is one that may yet come, and so no error.
    pub(crate) is_awaited: bool,
}
