//! Checks a chain as a whole: against its heads, its checkpoints, its seals and its accepted findings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::archived::ArchivedChain;
use super::checked::{ArchiveReach, Checked, KeyUse, SignatureOutcome, Signatures};
use super::{
    AcceptedFinding, AcceptedFindings, Chain, Checkpoint, Ending, Head, Hold, KeySearch, Keys,
};
use crate::error::Error;
use crate::ledger::finding::{FindingKind, LedgerDefect};
use crate::ledger::input::{HeadFile, Snapshot};
use crate::ledger::lines::{LineRange, Numbering};
use crate::ledger::sha256::Digest;
use crate::ledger::tree::TreeHead;
use crate::next_step::{Inputs, TeamInputs};

/// What a ledger is held to, besides its own links and head.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expectations {
    pub(crate) keys: Keys,
    /// If there is one, each scan takes its keys from this instead.
    pub(crate) key_search: Option<KeySearch>,
    pub(crate) checkpoints: Vec<Checkpoint>,
    pub(crate) seals: Vec<SealedTree>,
    pub(crate) accepted: AcceptedFindings,
    /// The file that holds the accepted findings, or is to hold them, if that is known.
    pub(crate) accepted_file: Option<PathBuf>,
    /// Whether the project was seen before, so that its absence is a finding.
    pub(crate) project_was_known: bool,
    /// Lines whose hashes the verdict gives. Unlike a checkpoint's, they are no ground for a finding.
    pub(crate) bookmarks: Vec<u64>,
    pub(crate) team: Option<TeamOrigin>,
}

/// What a seal says of a history.
#[derive(Clone, Debug)]
pub(crate) struct SealedTree {
    /// What a finding calls the seal.
    pub(crate) name: String,
    pub(crate) head: TreeHead,
}

/// The configured team that a ledger belongs to.
#[derive(Clone, Debug)]
pub(crate) struct TeamOrigin {
    pub(crate) inputs: TeamInputs,
    /// Where the team keeps its accepted findings. The file need not exist.
    pub(crate) accepted_file: PathBuf,
}

impl Expectations {
    /// Whether the accepted findings are those in a team's store.
    pub(crate) fn has_accepted_of_team(&self) -> bool {
        self.team
            .as_ref()
            .is_some_and(|team| self.accepted_file.as_ref() == Some(&team.accepted_file))
    }

    /// The lines whose hashes the checkpoints pin.
    pub(crate) fn checkpoint_lines(&self) -> impl Iterator<Item = u64> {
        self.checkpoints.iter().flat_map(Checkpoint::lines)
    }
}

/// All that a verdict is drawn from.
#[derive(Clone, Copy)]
pub(crate) struct Inspection<'a> {
    pub(crate) chain: &'a Chain,
    pub(crate) snapshot: &'a Snapshot,
    /// The snapshot's head, if it could be parsed.
    pub(crate) head: Option<&'a Head>,
    pub(crate) expected: &'a Expectations,
    pub(crate) inputs: &'a Inputs,
}

impl Inspection<'_> {
    /// Whether there is a live ledger, or a segment.
    pub(super) fn has_ledger(&self) -> bool {
        self.has_live_ledger() || !self.snapshot.segments().is_empty()
    }

    pub(super) fn has_live_ledger(&self) -> bool {
        self.snapshot.text.is_some()
    }

    pub(super) fn numbering(&self) -> Numbering {
        Numbering { archived_lines: self.chain.seams.archived_lines() }
    }

    fn archived(&self) -> Option<ArchivedChain<'_>> {
        let archive = self.snapshot.archive.as_ref()?;
        Some(ArchivedChain { archive, chain: self.chain, keys: &self.expected.keys })
    }

    /// The lines of each segment whose file is gone, dropped or not.
    fn missing(&self) -> impl Iterator<Item = LineRange> {
        let segments = self.snapshot.segments().iter().zip(self.chain.seams.all());
        segments.filter(|(segment, _)| segment.is_missing()).map(|(_, seam)| seam.lines)
    }

    /// Whether the end of the history is compared with a head. Each segment has its own.
    fn is_end_checked(&self) -> bool {
        if self.has_live_ledger() { self.can_check_head() } else { self.has_ledger() }
    }

    fn can_check_head(&self) -> bool {
        self.has_live_ledger()
            && self.chain.ending != Ending::GivenUp
            && !matches!(self.snapshot.head, HeadFile::NotGiven)
    }

    /// Whether there is a key, and the head is not signed with one that is valid for it.
    fn lacks_head_signature(&self) -> bool {
        let keys = &self.expected.keys;
        let is_signed = |head| keys.verify_head(head, self.numbering().archived_lines);
        !keys.in_order.is_empty() && !self.head.is_some_and(is_signed)
    }

    /// What is wrong with the ledger as a whole, in the order in which findings are listed.
    pub(crate) fn ledger_defects(&self) -> Vec<LedgerDefect> {
        let rows = self.chain.rows();
        let mut defects = match (&self.snapshot.head, self.head) {
            _ if !self.has_live_ledger() => Vec::from_iter(self.why_ledger_is_missed()),
            _ if !self.can_check_head() => Vec::new(),
            (HeadFile::Missing, _) => vec![LedgerDefect::HeadMissing],
            (HeadFile::TooLarge, _) => vec![LedgerDefect::HeadTooLarge],
            (_, None) => vec![LedgerDefect::HeadUnreadable],
            (_, Some(head)) => self.head_defects(head),
        };
        defects.extend(self.archived().iter().flat_map(ArchivedChain::defects));
        for (checkpoint, hold) in self.holds() {
            let name = checkpoint.name.clone();
            match hold {
                Hold::Whole | Hold::From(_) => {}
                Hold::LineDiffers(line) if self.missing().any(|own| own.contains(line)) => {
                    defects.push(LedgerDefect::PinsMissing { name, line })
                }
                Hold::LineDiffers(line) => {
                    defects.push(LedgerDefect::Checkpoint { name, line, rows })
                }
                Hold::NewBreak(line) => {
                    defects.push(LedgerDefect::BreakSinceCheckpoint { name, line })
                }
            }
        }
        for SealedTree { name, head } in &self.expected.seals {
            if let Some(lines) = self.missing().find(|lines| lines.first <= head.count) {
                defects.push(LedgerDefect::PinsMissing { name: name.clone(), line: lines.first });
            } else if !self.chain.tree.holds(*head) {
                defects.push(LedgerDefect::Seal { name: name.clone(), count: head.count, rows });
            }
        }
        for pin in self.expected.accepted.pins() {
            if !self.chain.holds(&pin) {
                defects.push(LedgerDefect::Acceptance { line: pin.line, rows });
            }
        }
        defects
    }

    /// `None` if nothing suggests that there ever was a ledger, or has been one since the last segment.
    fn why_ledger_is_missed(&self) -> Option<LedgerDefect> {
        if self.expected.project_was_known {
            Some(LedgerDefect::ProjectGone)
        } else if !matches!(self.snapshot.head, HeadFile::Missing) {
            Some(LedgerDefect::LedgerMissing)
        } else if self.snapshot.misses_ledger {
            Some(LedgerDefect::LedgerRemoved)
        } else {
            None
        }
    }

    fn head_defects(&self, head: &Head) -> Vec<LedgerDefect> {
        use LedgerDefect::{DebrisAfterHead, HeadBehind, HeadCount, LinesLost, Truncated};
        let (chain, last) = (self.chain, head.last.as_deref());
        // A head counts the lines of its own ledger, and so does all of this function.
        let archived = self.numbering().archived_lines;
        let rows = chain.rows() - archived;
        let has_last_at = |line| line > 0 && chain.has_hash(archived + line, last);
        let ends_alike = has_last_at(rows);
        let matches_line =
            |line| has_last_at(line) || (line == 0 && last.is_none_or(str::is_empty));
        let count_defect = match head.count {
            Some(counted) if counted == rows => None,
            Some(counted) if counted > rows && ends_alike => Some(LinesLost { counted, rows }),
            Some(counted) if counted > rows => Some(Truncated { counted, rows }),
            Some(counted) if matches_line(counted) => {
                if chain.log.is_only_unreadable(archived + counted + 1, archived + rows) {
                    Some(DebrisAfterHead { counted, rows })
                } else {
                    Some(HeadBehind { counted, rows })
                }
            }
            counted => Some(HeadCount { counted, rows }),
        };
        let explained = !matches!(count_defect, None | Some(HeadCount { .. }));
        let mut defects = Vec::from_iter(count_defect);
        if rows > 0 && !ends_alike {
            defects.push(LedgerDefect::HeadLast { explained });
        }
        if self.lacks_head_signature() {
            let mut keys = self.expected.keys.in_order.iter();
            defects.push(match keys.find(|key| head.is_signed_with(&key.hmac)) {
                Some(key) => LedgerDefect::HeadOfOlderKey { source: key.source.clone() },
                None => LedgerDefect::HeadSignature,
            });
        }
        defects
    }

    /// Each checkpoint, and how the ledger stands to it.
    pub(super) fn holds(&self) -> impl Iterator<Item = (&Checkpoint, Hold)> {
        let checkpoints = self.expected.checkpoints.iter();
        checkpoints.map(|checkpoint| (checkpoint, checkpoint.verify(self.chain)))
    }

    /// The counts of the seals that the history matches.
    pub(super) fn counts_of_held_seals(&self) -> impl Iterator<Item = u64> {
        let heads = self.expected.seals.iter().map(|seal| seal.head);
        heads.filter(|head| self.chain.tree.holds(*head)).map(|head| head.count)
    }

    /// The findings that an intact entry accepts, each with that entry's reason.
    pub(super) fn accepted_findings(&self) -> Vec<AcceptedFinding> {
        let mut findings = Vec::new();
        for &(line, defect) in &self.chain.accepted {
            let mut entries = self.expected.accepted.on_lines(line, line).iter();
            if let Some(entry) = entries.find(|entry| self.chain.accepts(entry, defect)) {
                let (reason, date) = (entry.reason.clone(), entry.date);
                findings.push(AcceptedFinding { finding: defect.finding(line), reason, date });
            }
        }
        findings
    }

    /// Why a question that the ledger was asked has no answer, if one has none.
    pub(super) fn open_question(&self) -> Option<Error> {
        let of_old_head = self.holds().find_map(|(checkpoint, hold)| {
            let Hold::From(line @ 2..) = hold else { return None };
            let problem = format!(
                "it is an old head, and the chain is cut at line {line}, so it cannot vouch for \
                 the lines before that; use a checkpoint, which pins each cut"
            );
            Some(Error::invalid(checkpoint.name.as_ref(), problem))
        });
        self.expected.keys.fault.clone().or(of_old_head)
    }

    /// An error if the ledger is a copy that has no line, unless its head shows that it was archived.
    pub(super) fn vacuity(&self) -> Option<Error> {
        let is_empty =
            self.has_live_ledger() && self.chain.rows() == self.numbering().archived_lines;
        let was_archived = !self.snapshot.segments().is_empty() && self.head.is_some();
        let problem = "it is empty, as a failed copy or download leaves it, so nothing was checked";
        (is_empty && !was_archived && self.inputs.ledger.is_some())
            .then(|| Error::invalid(self.snapshot.name(), problem))
    }

    /// The hashes of the bookmarked lines that exist, and of the last two.
    pub(super) fn bookmarks(&self) -> BTreeMap<u64, Digest> {
        let rows = self.chain.rows();
        let lines = self.expected.bookmarks.iter().copied().chain([rows.saturating_sub(1), rows]);
        lines.filter_map(|line| Some((line, self.chain.hash_of(line)?))).collect()
    }

    pub(super) fn checked(&self) -> Checked {
        let mut pins = self.expected.accepted.pins();
        pins.retain(|pin| self.chain.holds(pin));
        let seams = self.chain.seams.all();
        pins.extend(seams.iter().filter_map(|seam| self.chain.pin_at(seam.lines.last)));
        pins.sort_by_key(|pin| pin.line);
        pins.dedup();
        let archive = self.snapshot.archive.as_ref().map(|archive| ArchiveReach {
            segments: archive.segments.len() as u64,
            dropped_rows: self.chain.seams.dropped().map(LineRange::count).sum(),
        });
        Checked {
            has_ledger: self.has_ledger(),
            archive,
            head: self.is_end_checked(),
            signatures: self.signatures(),
            checkpoints_held: self.holds().filter(|(_, hold)| hold.is_match()).count(),
            seals_held: self.counts_of_held_seals().count(),
            pins,
            segment_ends: seams.iter().map(|seam| seam.lines.last).collect(),
        }
    }

    fn signatures(&self) -> Option<Signatures> {
        let source = self.expected.keys.source()?;
        let mut keys = Vec::new();
        for (index, key) in (0..=u8::MAX).zip(&self.expected.keys.in_order) {
            let lines = self.chain.counts.signed_lines.get(&index).copied();
            keys.push(KeyUse { source: key.source.clone(), lines });
        }
        let are_changes_known = !self.expected.keys.changes.is_empty();
        Some(Signatures { source, outcome: self.signature_outcome(), keys, are_changes_known })
    }

    fn signature_outcome(&self) -> SignatureOutcome {
        let counts = &self.chain.counts;
        // An accepted torn line is no row, so it needs no signature. An accepted row does.
        let accepted_kinds = self.chain.accepted.iter().map(|(_, defect)| defect.kind());
        let excused = accepted_kinds.filter(|kind| *kind == FindingKind::UnreadableRow).count();
        let rows_verify = counts.unreadable == excused as u64
            && counts.unsigned == 0
            && counts.bad_signatures == 0;
        let head_fails = !self.has_ledger()
            || (self.can_check_head() && self.lacks_head_signature())
            || self.archived().is_some_and(|archived| !archived.is_all_signed());

        if counts.looks_like_a_key_change() {
            SignatureOutcome::FailedAsIfKeyChanged
        } else if !rows_verify || head_fails {
            SignatureOutcome::Failed
        } else if self.chain.seams.dropped().next().is_some() {
            SignatureOutcome::VerifiedUnlessDropped
        } else if self.is_end_checked() {
            SignatureOutcome::Verified
        } else {
            SignatureOutcome::OnlyRowsVerified
        }
    }
}
