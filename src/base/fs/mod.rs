//! Opening, locking, mapping and writing files safely.

mod beneath;
mod dir_entry;
mod draft;
mod lock;
#[allow(unsafe_code)]
mod mapping;
#[allow(unsafe_code)]
mod platform;
mod small;
mod stored_path;
mod stream;
mod version;

pub(crate) use beneath::{Beneath, open_beneath};
pub(crate) use dir_entry::{DirEntry, create_private_folder, give_to_owner_of};
pub(crate) use draft::{Draft, remove_stale_drafts};
pub(crate) use lock::{LOCK_TIMEOUT, Lock};
pub(crate) use mapping::{Mapping, lose_map_at};
pub(crate) use platform::{stream_named_by, sync, widen_pipe};
pub(crate) use small::{JsonFile, MAX_DOCUMENT, Origin, read_at_most, read_document};
pub(crate) use stored_path::StoredPath;
pub(crate) use stream::Blocking;
pub(crate) use version::FileVersion;
