//! Opening, locking and writing files safely.

mod lock;
mod place;
mod project;
mod small;
mod write;

pub(crate) use lock::{Lock, PATIENCE};
pub(crate) use place::Place;
pub use project::Project;
pub(crate) use project::{DISPATCHES, HEAD, LEDGER};
pub(crate) use small::{JsonFile, MAX_DOCUMENT, Origin, read_at_most, read_document};
pub use write::OutputFile;
pub(crate) use write::{Draft, refuse_runner_folder};
