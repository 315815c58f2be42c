//! Opening, locking, mapping and writing files safely.

mod dir_entry;
mod draft;
mod lock;
#[allow(unsafe_code)]
mod mapping;
mod small;

pub(crate) use dir_entry::DirEntry;
pub(crate) use draft::Draft;
pub(crate) use lock::{LOCK_TIMEOUT, Lock};
pub(crate) use mapping::Mapping;
pub(crate) use small::{JsonFile, MAX_DOCUMENT, Origin, read_at_most, read_document};
