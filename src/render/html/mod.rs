//! Reports as one HTML file, which needs no network and works without scripts.

mod charts;
mod fleet;
mod needs;
mod page;
mod parts;
mod report;
mod sections;

pub use fleet::fleet_html;
pub use report::html;
