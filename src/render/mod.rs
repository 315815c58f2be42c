//! Results as text, JSON, Markdown, CSV and HTML. Untrusted text stays text in each.
//!
//! ```
//! use ledgerscan::render::{self, Style, ToText};
//! use ledgerscan::{Ledger, Project, report};
//! # let folder = tempfile::tempdir()?;
//! # ledgerscan::write_sample(&folder, 100, 1)?;
//!
//! let report = report::build(&Ledger::of(&Project::open(&folder)?), &Default::default())?;
//! assert!(report.to_text(&Style::default()).starts_with("chain/head: consistent"));
//! assert!(render::html(&report).starts_with("<!DOCTYPE html>"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod csv;
mod grid;
mod html;
mod markdown;
mod sections;
mod terminal;

pub use self::csv::{csv, csv_note};
pub use html::html;
pub use markdown::markdown;
pub use terminal::{Style, ToText};

pub use crate::base::text::printable;

/// A result as indented JSON that is safe to print, with a line end.
///
/// # Panics
///
/// If `value` cannot be JSON. Every type of this crate can.
pub fn json(value: &impl serde::Serialize) -> String {
    crate::base::text::pretty_json(value)
}
