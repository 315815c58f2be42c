//! What knows nothing of ledgers.

pub(crate) mod arena;
pub(crate) mod byte_map;
pub(crate) mod cache;
#[allow(unsafe_code)]
pub(crate) mod cpu;
pub(crate) mod fingerprint;
pub(crate) mod fs;
pub(crate) mod overlap;
pub(crate) mod secret;
pub(crate) mod short_key;
pub(crate) mod shortlist;
pub(crate) mod sync;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod zone;
