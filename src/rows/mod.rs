//! Jobs that stream rows out in line order, instead of summing them up.

mod command;
mod dispatch;
mod excerpt;
mod export;
pub(crate) mod grep;
mod log;
mod masking;
mod narrate;
mod path_pattern;
mod selector;
mod show;
mod visit;

pub(crate) use dispatch::dispatch_named;
pub(crate) use export::{Columns, RecordWriter};
pub use export::{ExportFormat, export};
pub(crate) use log::log;
pub(crate) use path_pattern::PathPattern;
pub(crate) use selector::LogOptions;
pub(crate) use show::show;
pub use visit::{Fold, Row, fold_rows};
