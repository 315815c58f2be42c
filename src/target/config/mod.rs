//! The configuration, which is a stored format: finding it, reading it and editing it.

mod edit;
mod file;
mod location;
pub(crate) mod names;
mod parse;
mod schema;

#[cfg(feature = "internals")]
pub(crate) use edit::ConfigText;
pub(crate) use edit::Editor;
pub use file::ConfigFile;
pub(crate) use location::{absolute, usual_store};
pub use parse::Config;
