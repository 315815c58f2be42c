//! Findings that an operator has explained, and that no longer count.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Pin;
use crate::base::fs::{JsonFile, MAX_DOCUMENT, Origin};
use crate::base::text::pretty_json;
use crate::base::time::Day;
use crate::error::{Error, Result};
use crate::ledger::finding::{Finding, FindingKind};
use crate::ledger::sha256::Digest;

const VERSION: u32 = 1;

/// A stored list of accepted findings. It serialises as the stored format.
///
/// Each entry pins its line and the line before by their hashes, so it covers exactly the damage
/// that was looked at. Keep the file where the runner cannot write.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AcceptedFindings {
    version: u32,
    /// In line order.
    entries: Vec<Acceptance>,
}

/// One entry of [`AcceptedFindings`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Acceptance {
    pub(crate) line: u64,
    pub(crate) kind: FindingKind,
    pub(crate) reason: String,
    pub(crate) date: Day,
    pub(crate) hash: Digest,
    pub(crate) previous_hash: Option<Digest>,
}

/// A finding that an entry of [`AcceptedFindings`] matches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct AcceptedFinding {
    /// What was found.
    #[serde(flatten)]
    pub(crate) finding: Finding,
    /// The operator's explanation.
    pub(crate) reason: String,
    pub(crate) date: Day,
}

impl Default for AcceptedFindings {
    fn default() -> Self {
        Self { version: VERSION, entries: Vec::new() }
    }
}

impl Acceptance {
    pub(crate) fn pin(&self) -> Pin {
        Pin { line: self.line, hash: self.hash, previous_hash: self.previous_hash }
    }

    /// Whether it accepts a missing or bad signature, so that anyone could have written the row.
    pub(crate) fn is_about_signature(&self) -> bool {
        matches!(self.kind, FindingKind::UnsignedRow | FindingKind::BadSignature)
    }

    /// Why the entry is invalid, if it is.
    fn objection(&self) -> Option<&'static str> {
        let is_about_row = self.is_about_signature()
            || matches!(self.kind, FindingKind::UnreadableRow | FindingKind::BrokenLink);
        if !is_about_row {
            Some("only a finding about a row can be accepted")
        } else if self.line == 0 {
            Some("lines count from 1")
        } else if self.previous_hash.is_some() != (self.line > 1) {
            Some("every line but the first needs a previous_hash")
        } else if self.reason.trim().is_empty() {
            Some("its reason is empty")
        } else {
            None
        }
    }
}

impl AcceptedFindings {
    /// Reads a stored list.
    ///
    /// It fails if the file cannot be read, is not such a list, or is of a later version.
    pub(crate) fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::of_file(&JsonFile::read(path.as_ref(), Origin::Named)?)
    }

    pub(crate) fn of_file(file: &JsonFile) -> Result<Self> {
        let invalid = |problem: &str| Error::invalid(file.path(), problem);
        let mut accepted: Self = file.parse_stored("a file of accepted findings", VERSION)?;
        for (index, entry) in accepted.entries.iter().enumerate() {
            if let Some(objection) = entry.objection() {
                return Err(invalid(&format!("entries[{index}]: {objection}; correct the file")));
            }
        }
        accepted.entries.sort_by_key(|entry| entry.line);
        Ok(accepted)
    }

    /// What the file at `path` is to hold. It must not grow past what can be read again.
    pub(crate) fn to_text(&self, path: &Path) -> Result<String> {
        let text = pretty_json(self);
        if text.len() > MAX_DOCUMENT {
            return Err(Error::invalid(
                path,
                "it would pass the limit of 64 MiB; accept fewer findings",
            ));
        }
        Ok(text)
    }

    pub(crate) fn entries(&self) -> &[Acceptance] {
        &self.entries
    }

    pub(crate) fn add(&mut self, entries: impl IntoIterator<Item = Acceptance>) {
        self.entries.extend(entries);
        self.entries.sort_by_key(|entry| entry.line);
    }

    pub(crate) fn retain(&mut self, keep: impl FnMut(&Acceptance) -> bool) {
        self.entries.retain(keep);
    }

    /// The entries' pins, in line order. Entries for the same line share one.
    pub(super) fn pins(&self) -> Vec<Pin> {
        let mut pins: Vec<_> = self.entries.iter().map(Acceptance::pin).collect();
        pins.dedup();
        pins
    }

    /// The entries on lines `first` to `last`.
    pub(crate) fn on_lines(&self, first: u64, last: u64) -> &[Acceptance] {
        let start = self.entries.partition_point(|entry| entry.line < first);
        let end = self.entries.partition_point(|entry| entry.line <= last);
        &self.entries[start..end]
    }

    /// Whether a missing or bad signature was accepted on this line. Such a row supports no
    /// citation.
    #[inline]
    pub(crate) fn is_unauthenticated(&self, line: u64) -> bool {
        self.on_lines(line, line).iter().any(Acceptance::is_about_signature)
    }
}
