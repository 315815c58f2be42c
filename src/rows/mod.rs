//! Jobs that stream rows out in line order, instead of summing them up.

mod dispatch;
mod export;
pub(crate) mod grep;
mod log;
mod narrate;
#[cfg(feature = "parquet")]
mod parquet;
mod path_pattern;
mod record;
mod selector;
mod show;
mod visit;

pub(crate) use export::RecordWriter;
pub use export::{ExportFormat, export};
pub use log::{Logged, log};
pub(crate) use path_pattern::PathPattern;
pub use selector::LogOptions;
pub use show::{ShowFormat, show};
pub use visit::{Fold, Row, fold_rows};
