//! Opening, locking and writing files safely.

mod draft;
mod lock;
mod output;
mod place;
mod project;
mod small;

pub(crate) use draft::Draft;
pub(crate) use lock::{Lock, PATIENCE};
pub use output::OutputFile;
pub(crate) use output::refuse_runner_folder;
pub(crate) use place::Place;
pub use project::Project;
pub(crate) use project::{DISPATCHES, HEAD, LEDGER};
pub(crate) use small::{JsonFile, MAX_DOCUMENT, Origin, read_at_most, read_document};
