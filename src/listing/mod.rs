//! Jobs that stream rows out in line order, instead of summing them up.

mod export;
mod show;

pub use export::{ExportFormat, export};
pub use show::{ShowFormat, show};
