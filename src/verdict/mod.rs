//! What a scan concludes about a ledger, and how that is put into words.

mod explain;
mod finding;
mod log;

use std::path::PathBuf;

use serde::Serialize;

pub(crate) use finding::Problem;
pub use finding::{Cause, Finding, FindingKind};
pub(crate) use log::{FindingLog, FindingRange};

use crate::error::{Error, Result};
use crate::time::Time;

/// The `schema_version` of the JSON that scanning commands print.
pub(crate) const SCHEMA_VERSION: u32 = 1;

/// The outcome of checking a ledger's chain and head. Every job that reads rows returns one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    pub(crate) schema_version: u32,
    /// The ledger's absolute path. `None` if there is none, or it came from standard input.
    #[serde(serialize_with = "crate::text::serialize_optional_path")]
    pub ledger: Option<PathBuf>,
    /// The number of lines, readable or not.
    pub rows: u64,
    /// The number of lines that are not one JSON object.
    pub unreadable_rows: u64,
    /// The last line's SHA-256 in hex.
    pub last_hash: Option<String>,
    /// False if there was no head to check against, or no ledger.
    pub head_checked: bool,
    /// True only if a key was used, and every row and the head carry its signature.
    pub signatures_verified: bool,
    /// Where the key came from, if one was used.
    pub key_source: Option<String>,
    /// The first 1,000 findings about rows, in line order, and then all the others.
    pub findings: Vec<Finding>,
    /// The number of findings, listed or not.
    pub findings_total: u64,
    /// A sentence for each listed finding.
    pub chain_problems: Vec<String>,
    /// What is worth knowing, and is no finding.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) diagnosis: Diagnosis,
}

/// What reports for people say beyond the JSON.
#[derive(Clone, Debug, Default)]
pub(crate) struct Diagnosis {
    pub(crate) has_ledger: bool,
    /// Like findings on neighbouring lines, collapsed and capped.
    pub(crate) ranges: Vec<FindingRange>,
    pub(crate) not_in_doubt: Vec<Stretch>,
    /// Rows and heads whose signature was checked and failed, or that have none to check.
    pub(crate) signature_failures: u64,
    pub(crate) checkpoints_held: usize,
}

/// Consecutive lines, with the times of the first and the last.
#[derive(Clone, Debug)]
pub(crate) struct Stretch {
    pub(crate) first_line: u64,
    pub(crate) last_line: u64,
    pub(crate) times: Option<(Time, Time)>,
}

impl Verdict {
    /// Whether there is no finding. Unless [`Self::signatures_verified`], that is no proof against
    /// forgery.
    pub fn is_consistent(&self) -> bool {
        self.findings_total == 0
    }

    /// For jobs that make no sense without a ledger. A ledger that went missing is a finding
    /// instead.
    pub(crate) fn require_ledger(&self, root: &std::path::Path) -> Result<()> {
        if self.diagnosis.has_ledger || !self.is_consistent() {
            return Ok(());
        }
        Err(Error::not_found(format!(
            "there is no ledger at {}; name the team's root with --project, or a copy with --ledger",
            root.join(crate::files::LEDGER).display()
        )))
    }
}
