//! The formats of results.

use super::console::Console;
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Text,
    Json,
    Markdown,
    Csv,
    Html,
    Prometheus,
}

impl Format {
    /// In the order of the variants. Every result for people has the first three.
    pub(super) const NAMES: [(Self, &str); 6] = [
        (Self::Text, "text"),
        (Self::Json, "json"),
        (Self::Markdown, "markdown"),
        (Self::Csv, "csv"),
        (Self::Html, "html"),
        (Self::Prometheus, "prometheus"),
    ];

    pub(super) fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// Whether a fleet needs each project's own report for it.
    pub(super) fn needs_details(self) -> bool {
        matches!(self, Self::Html | Self::Prometheus)
    }
}

/// The format that `--format` and `--json` ask for together. `json` is the one that `--json` means.
pub(super) fn chosen_format<F: Copy + PartialEq>(
    format: Option<F>,
    console: &Console,
    json: F,
    default: F,
) -> Result<F> {
    match format {
        Some(format) if console.json && format != json => {
            Err(Error::usage("--json and --format disagree; give one of them"))
        }
        _ if console.json => Ok(json),
        _ => Ok(format.unwrap_or(default)),
    }
}
