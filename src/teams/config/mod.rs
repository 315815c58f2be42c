//! The configuration, which is a stored format: finding it, reading it and editing it.

mod edit;
mod file;
mod location;
pub(super) mod names;
mod parse;
mod schema;

#[cfg(feature = "internals")]
pub(crate) use edit::ConfigText;
pub(super) use edit::Editor;
pub use file::ConfigFile;
pub(super) use location::{absolute, home};
pub use parse::Config;
