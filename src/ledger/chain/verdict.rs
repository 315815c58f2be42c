//! What a scan concludes about a ledger.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::defect_log::DefectRange;
use super::{AcceptedFinding, Checkpoint, Pin};
use crate::base::time::Time;
use crate::error::{Error, Remedy, Result};
use crate::ledger::finding::{Finding, LedgerDefect};
use crate::ledger::lines::LineRange;
use crate::project::LEDGER;

/// The `schema_version` of the JSON that scanning commands print.
pub(crate) const SCHEMA_VERSION: u32 = 1;

/// The outcome of checking a ledger's chain and head. Every job that reads rows returns one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    pub(crate) schema_version: u32,
    /// The ledger's absolute path. `None` if there is none, or it came from standard input.
    #[serde(serialize_with = "crate::base::text::serialize_optional_path")]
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
    /// The findings that an operator has accepted. They are in neither of the two above.
    pub accepted: Vec<AcceptedFinding>,
    /// The lines from the first that a finding puts in doubt to the last. Figures count them.
    pub in_doubt: Option<Stretch>,
    /// The lines before and after those. Empty if there is no finding.
    pub not_in_doubt: Vec<Stretch>,
    /// The rows that a saved state stood in for, and that were therefore not checked again.
    pub rows_not_reread: u64,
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
    pub(crate) row_defects: Vec<DefectRange>,
    pub(crate) ledger_defects: Vec<LedgerDefect>,
    /// Rows and heads whose signature was checked and failed, or that have none to check.
    pub(crate) signature_failures: u64,
    /// With several keys, the source of each and the lines that it signed.
    pub(crate) signed_lines: Vec<(String, Option<LineRange>)>,
    /// Whether the bad signatures look like a change of key.
    pub(crate) key_may_have_changed: bool,
    pub(crate) checkpoints_held: usize,
    /// The cuts of the accepted findings that still hold.
    pub(crate) pins: Vec<Pin>,
    /// The time of the last row, or of the one before it, whatever the filter.
    pub(crate) last_time: Option<Time>,
    /// When the rows that were not read again were last all checked.
    pub(crate) last_full_scan: Option<Time>,
}

/// Consecutive lines, with the times of the first and the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stretch {
    /// The first line, from 1.
    pub first_line: u64,
    /// The last line.
    pub last_line: u64,
    /// The first line's time, if it is known.
    pub first_time: Option<Time>,
    /// The last line's time, if it is known.
    pub last_time: Option<Time>,
}

impl Verdict {
    /// Whether there is no finding, apart from accepted ones. Unless [`Self::signatures_verified`],
    /// that is no proof against forgery.
    pub fn is_consistent(&self) -> bool {
        self.findings_total == 0
    }

    /// The checkpoint of a ledger that has no finding.
    pub fn checkpoint(&self) -> Option<Checkpoint> {
        (self.is_consistent() && self.diagnosis.has_ledger).then(|| Checkpoint {
            count: self.rows,
            last: self.last_hash.clone(),
            pins: self.diagnosis.pins.clone(),
            name: "the checkpoint".to_owned(),
        })
    }

    /// Adds that a fleet no longer finds the project.
    pub(crate) fn note_project_gone(&mut self) {
        let defect = LedgerDefect::ProjectGone;
        self.findings.insert(0, defect.finding());
        self.chain_problems.insert(0, defect.sentence());
        self.diagnosis.ledger_defects.insert(0, defect);
        self.findings_total += 1;
    }

    /// For jobs that make no sense without a ledger. A ledger that went missing is a finding
    /// instead.
    pub(crate) fn require_ledger(&self, root: &Path) -> Result<()> {
        if self.diagnosis.has_ledger || !self.is_consistent() {
            return Ok(());
        }
        let message = format!("there is no ledger at {}", root.join(LEDGER).display());
        Err(Error::not_found(message).with_remedy(Remedy::ChooseLedger))
    }
}
