//! What a scan concludes about a ledger.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::doubt::Doubt;
use super::{
    AcceptedFinding, Bookmark, Checked, Checkpoint, Defect, Defects, Ending, Inspection,
    SignatureOutcome, TimedLines, Topic,
};
use crate::base::time::{Age, Time};
use crate::error::{Error, Remedy, Result};
use crate::ledger::finding::Finding;
use crate::ledger::lines::Numbering;
use crate::ledger::sha256::Digest;
use crate::next_step::Inputs;
use crate::project::LEDGER;

/// The `schema_version` of the JSON that scanning commands print.
pub(crate) const SCHEMA_VERSION: u32 = 1;

/// The outcome of checking a ledger's chain and head. Every job that reads rows returns one.
/// It serialises as the keys that the JSON of all scanning commands shares.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// The ledger's absolute path. `None` if there is none, or it came from standard input.
    pub ledger: Option<PathBuf>,
    /// The number of lines, readable or not.
    pub rows: u64,
    /// How many of those come before the live ledger, in the segments of its archive.
    pub archived_rows: u64,
    /// The number of lines that are not one JSON object.
    pub unreadable_rows: u64,
    /// The last line's SHA-256 in hex.
    pub last_hash: Option<String>,
    /// True only if a key was used, and every row and the head carry its signature.
    pub signatures_verified: bool,
    /// What is worth knowing, and is no finding.
    pub warnings: Vec<String>,
    /// The findings that an operator has accepted. They are not among the defects.
    pub(crate) accepted: Vec<AcceptedFinding>,
    /// The lines from the first that a finding puts in doubt to the last. Figures count them.
    pub(crate) in_doubt: Option<TimedLines>,
    /// The lines before and after those. Empty if there is no finding.
    pub(crate) not_in_doubt: Vec<TimedLines>,
    pub(crate) defects: Defects,
    pub(crate) checked: Checked,
    /// How the ledger was chosen, for the commands that are suggested.
    pub(crate) inputs: Inputs,
    /// The time of the last row, or of the one before it, whatever the filter.
    pub(crate) last_time: Option<Time>,
    /// The time of the last row that is not dated in the future, whatever the filter.
    pub(crate) last_sign_of_life: Option<Time>,
    /// The first line's hash, which copies of one ledger share.
    pub(crate) first_hash: Option<Digest>,
    /// Those that the ledger asked for, and those of its last two lines.
    bookmarks: BTreeMap<u64, Digest>,
    /// Whether the last line has no LF, so that it may yet change.
    pub(crate) ends_mid_line: bool,
    /// Whether it leaves out a defect at the end, which a writer may be about to mend.
    pub(crate) is_provisional: bool,
    pub(crate) rows_not_reread: u64,
    /// What could not be checked although it was asked for. Without a finding, it is the job's error.
    pub(crate) open_question: Option<Error>,
    /// Why a gate that passes would have checked nothing, if that is so.
    pub(crate) vacuity: Option<Error>,
    /// Whether the whole history has a run. A gate with a filter finds that out.
    pub(crate) has_run: Option<bool>,
    /// The topic of each of the scan's own warnings. A job may add others after those.
    warning_topics: Vec<Topic>,
}

/// How much a verdict vouches for. It is the first of these that fits, and decides every colour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Damaged,
    NoLedger,
    /// There is no finding, but something was accepted or left unchecked.
    Qualified,
    IntactWithWarnings,
    Intact,
}

impl Verdict {
    /// The verdict on all that `inspection` finds.
    pub(crate) fn of(inspection: &Inspection) -> Self {
        let of_ledger = inspection.ledger_defects().into_iter().map(Defect::Ledger);
        Self::with_defects(inspection, Defects::new(&inspection.chain.log, of_ledger))
    }

    /// The verdict for a caller that has its own list of defects. No other place fills the fields.
    pub(crate) fn with_defects(inspection: &Inspection, defects: Defects) -> Self {
        let (chain, checked) = (inspection.chain, inspection.checked());
        let doubt = Doubt::new(inspection, &defects);
        let signatures = checked.signatures.as_ref();
        let (warning_topics, warnings) = inspection.warnings().into_iter().unzip();
        Self {
            ledger: inspection.snapshot.path.clone(),
            rows: chain.rows(),
            archived_rows: inspection.numbering().archived_lines,
            unreadable_rows: chain.counts.unreadable,
            last_hash: chain.hash_of(chain.rows()).map(|hash| hash.to_string()),
            signatures_verified: signatures
                .is_some_and(|signatures| signatures.outcome == SignatureOutcome::Verified),
            accepted: inspection.accepted_findings(),
            in_doubt: doubt.doubted,
            not_in_doubt: doubt.sound,
            warnings,
            defects,
            checked,
            inputs: inspection.inputs.clone(),
            last_time: chain.last_time(),
            last_sign_of_life: chain.last_sign_of_life,
            first_hash: chain.hash_of(1),
            bookmarks: inspection.bookmarks(),
            ends_mid_line: chain.ending != Ending::LineEnd,
            is_provisional: false,
            rows_not_reread: 0,
            has_run: None,
            vacuity: inspection.vacuity(),
            open_question: inspection.open_question(),
            warning_topics,
        }
    }

    /// Whether there is no finding, apart from accepted ones. Unless [`Self::signatures_verified`],
    /// that is no proof against forgery. It is also true of a project that has no ledger yet, so
    /// see [`Self::has_ledger`].
    pub fn is_consistent(&self) -> bool {
        self.findings_total() == 0
    }

    /// The first 1,000 findings about rows, in line order, and then all the others. Accepted ones are
    /// left out.
    pub fn findings(&self) -> Vec<Finding> {
        self.defects.one_by_one().iter().map(Defect::finding).collect()
    }

    /// The number of findings, listed or not.
    pub fn findings_total(&self) -> u64 {
        self.defects.total()
    }

    /// A sentence for each listed finding.
    pub(crate) fn problems(&self) -> Vec<String> {
        self.defects.one_by_one().iter().map(|defect| defect.sentence(self.numbering())).collect()
    }

    /// Where the keys came from, if any were used.
    pub(crate) fn key_source(&self) -> Option<&str> {
        Some(&self.checked.signatures.as_ref()?.source)
    }

    /// The rows that a saved state stood in for. They were hashed, and not parsed.
    pub fn rows_not_reread(&self) -> u64 {
        self.rows_not_reread
    }

    /// Whether there was a ledger to check, live or archived.
    pub fn has_ledger(&self) -> bool {
        self.checked.has_ledger
    }

    /// The checkpoint of a ledger that has no finding.
    pub fn checkpoint(&self) -> Option<Checkpoint> {
        let is_settled = self.open_question.is_none() && !self.is_provisional;
        if !self.is_consistent() || !self.has_ledger() || !is_settled {
            return None;
        }
        Some(Checkpoint {
            count: self.rows,
            last: self.last_hash.clone(),
            pins: self.checked.pins.clone(),
            name: "the checkpoint".to_owned(),
            is_old_head: false,
        })
    }

    pub(crate) fn numbering(&self) -> Numbering {
        Numbering { archived_lines: self.archived_rows }
    }

    /// Whether no row shows life within `age` before `now`.
    pub(crate) fn is_silent_for(&self, age: Age, now: Time) -> bool {
        self.last_sign_of_life.is_none_or(|last| age.has_passed(last, now))
    }

    /// The bookmark of one of the last two lines, or of a line that the ledger asked for.
    pub(crate) fn bookmark(&self, line: u64) -> Option<Bookmark> {
        Some(Bookmark { line, hash: *self.bookmarks.get(&line)? })
    }

    /// Whether the line of a bookmark that the ledger asked for is as it was.
    pub(crate) fn holds(&self, bookmark: Bookmark) -> bool {
        self.bookmark(bookmark.line) == Some(bookmark)
    }

    pub(crate) fn standing(&self) -> Standing {
        if !self.is_consistent() {
            Standing::Damaged
        } else if !self.checked.has_ledger {
            Standing::NoLedger
        } else if !self.accepted.is_empty() || !self.checked.gaps().is_empty() {
            Standing::Qualified
        } else if !self.warnings_without(&[Topic::OwnWrites]).is_empty() {
            Standing::IntactWithWarnings
        } else {
            Standing::Intact
        }
    }

    pub(crate) fn add_warning(&mut self, topic: Topic, warning: String) {
        self.warning_topics.resize(self.warnings.len(), Topic::ThisLedger);
        self.warning_topics.push(topic);
        self.warnings.push(warning);
    }

    pub(crate) fn warnings_about(&self, topics: &[Topic]) -> impl Iterator<Item = &String> {
        let with_topics = self.warnings.iter().zip(&self.warning_topics);
        with_topics.filter(|(_, topic)| topics.contains(topic)).map(|(warning, _)| warning)
    }

    /// The warnings that are about none of these topics.
    pub(crate) fn warnings_without(&self, topics: &[Topic]) -> Vec<String> {
        let mut kept = Vec::new();
        for (index, warning) in self.warnings.iter().enumerate() {
            if self.warning_topics.get(index).is_none_or(|topic| !topics.contains(topic)) {
                kept.push(warning.clone());
            }
        }
        kept
    }

    /// Fails if a gate would pass only because it was given nothing to check. A finding comes first.
    pub(crate) fn require_subject(&self) -> Result<()> {
        self.vacuity.clone().filter(|_| self.is_consistent()).map_or(Ok(()), Err)
    }

    /// Fails if there is no finding only because something could not be checked.
    pub(crate) fn require_answer(&self) -> Result<()> {
        self.open_question.clone().filter(|_| self.is_consistent()).map_or(Ok(()), Err)
    }

    /// The warnings that must reach a person even if the output has no room for any.
    pub(crate) fn urgent_warnings(&self) -> impl Iterator<Item = &String> {
        self.warnings_about(&[Topic::SavedState, Topic::KeySearch])
    }

    /// Fails if the project never had a ledger, for jobs that make no sense without one. A ledger
    /// that went missing is a finding instead. It also [requires an answer](Self::require_answer).
    pub(crate) fn require_ledger(&self, root: &Path) -> Result<()> {
        if self.standing() != Standing::NoLedger {
            return self.require_answer();
        }
        let message = format!("there is no ledger at {}", root.join(LEDGER).display());
        Err(Error::not_found(message).with_remedy(Remedy::ChooseLedger))
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut keys = serializer.serialize_struct("Verdict", 18)?;
        keys.serialize_field("schema_version", &SCHEMA_VERSION)?;
        keys.serialize_field("ledger", &self.ledger.as_deref().map(Path::to_string_lossy))?;
        keys.serialize_field("rows", &self.rows)?;
        keys.serialize_field("archived_rows", &self.archived_rows)?;
        keys.serialize_field("dropped_rows", &self.checked.dropped_rows())?;
        keys.serialize_field("unreadable_rows", &self.unreadable_rows)?;
        keys.serialize_field("last_hash", &self.last_hash)?;
        keys.serialize_field("head_checked", &self.checked.head)?;
        keys.serialize_field("signatures_verified", &self.signatures_verified)?;
        keys.serialize_field("key_source", &self.key_source())?;
        keys.serialize_field("findings", &self.findings())?;
        keys.serialize_field("findings_total", &self.findings_total())?;
        keys.serialize_field("accepted", &self.accepted)?;
        keys.serialize_field("in_doubt", &self.in_doubt)?;
        keys.serialize_field("not_in_doubt", &self.not_in_doubt)?;
        keys.serialize_field("rows_not_reread", &self.rows_not_reread())?;
        keys.serialize_field("chain_problems", &self.problems())?;
        keys.serialize_field("warnings", &self.warnings)?;
        keys.end()
    }
}
