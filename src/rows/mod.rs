//! Jobs that stream rows out in line order, instead of summing them up.

mod export;
mod show;
mod visit;

pub use export::{ExportFormat, export};
pub use show::{ShowFormat, show};

pub use visit::{Fold, Row, fold};
