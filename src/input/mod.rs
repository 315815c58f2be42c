//! From a choice of ledger to chunks of whole lines.

mod chunks;
mod decode;
mod ledger;
#[allow(unsafe_code)]
mod mapping;
mod snapshot;

pub(crate) use chunks::{Chunk, Chunks, Content, GIVE_UP_LENGTH};
pub use ledger::{Ledger, Progress};
pub(crate) use mapping::Mapping;
pub(crate) use snapshot::{Body, HeadFile, MAX_HEAD, Snapshot, Source, read_own_head};
