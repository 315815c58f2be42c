//! Findings in an operator's words: what happened, what to do, and what still stands.

use super::defect_log::DefectRange;
use super::{AcceptedFinding, Stretch, Verdict};
use crate::base::text::{clipped, counted, line_range, thousands};
use crate::ledger::finding::{FindingKind, LedgerDefect, RowDefect};

const COMPARE_WITH_BACKUP: &str =
    "Compare these lines with a backup, and do not cite them until they are explained.";
const CHECK_THE_KEY: &str =
    "Check that this is the runner's key. If it is, treat what fails as forged.";
const CHANGED_KEY: &str = "The bad signatures are one unbroken stretch, so a changed key is a likely \
    cause. If the key was changed, give each with --key-file, oldest first. If not, treat them as forged.";

/// A run of like findings, explained.
pub(crate) struct Explained {
    pub(crate) sentence: String,
    /// What to do next. Left out where an earlier finding has the same.
    pub(crate) advice: Option<String>,
}

impl DefectRange {
    /// What happened, and where.
    pub(crate) fn sentence(&self) -> String {
        let Self { defect, first, last } = *self;
        let what = match defect {
            RowDefect::BrokenLink if last == 1 => {
                "the first row has a prev, so earlier rows were removed or this one was changed"
            }
            RowDefect::BrokenLink if first == last => &format!(
                "prev is not the hash of line {}, so one of the two was changed, or rows between \
                 them were removed",
                first - 1
            ),
            _ => defect.description(),
        };
        format!("{}: {}: {what}", line_range(first, last), defect.kind().in_words())
    }

    /// Advice for the kind of defect. The way to accept it follows.
    fn advice(&self, key_may_have_changed: bool) -> &'static str {
        match self.defect {
            RowDefect::Torn | RowDefect::Fused | RowDefect::NulBytes => {
                "Copy .agentteams/ somewhere safe, and check that a crash or a full disk explains it."
            }
            RowDefect::LoneCarriageReturns => {
                "Convert the line ends of a copy to LF, and check that with --ledger."
            }
            RowDefect::ConflictMarker => {
                "Two chains cannot be merged. Restore one side's ledger and head whole."
            }
            RowDefect::Blank => {
                "An editor probably added it. Remove it from a copy, and check that with --ledger."
            }
            RowDefect::Fork => {
                "Make sure that only one runner serves this project, and compare these lines \
                 with a backup."
            }
            RowDefect::BadSignature if key_may_have_changed => CHANGED_KEY,
            RowDefect::BadSignature => CHECK_THE_KEY,
            _ => COMPARE_WITH_BACKUP,
        }
    }

    fn way_to_accept(&self) -> String {
        let lines = if self.first == self.last {
            self.first.to_string()
        } else {
            format!("{}-{}", self.first, self.last)
        };
        let key = if self.defect == RowDefect::BadSignature { " --key-file KEY" } else { "" };
        format!(
            "Once it is explained, run `ledgerscan accept {lines}{key} --reason TEXT --output FILE`, \
             and pass --accepted FILE from then on."
        )
    }
}

impl FindingKind {
    /// `broken link` for `broken_link`.
    pub(crate) fn in_words(self) -> String {
        let name = serde_json::to_value(self).expect("a kind is a string in JSON");
        name.as_str().unwrap_or_default().replace('_', " ")
    }
}

impl RowDefect {
    fn description(self) -> &'static str {
        match self {
            Self::TooLong => "too long, beyond the limit of 64 MiB",
            Self::Blank => "a blank line",
            Self::NulBytes => "NUL bytes, which a crash leaves where data never reached the disk",
            Self::InvalidUtf8 => {
                "invalid UTF-8, from a damaged byte or an editor that saved another encoding"
            }
            Self::TooDeep => "too deep, nested beyond the limit of 128",
            Self::LoneCarriageReturns => {
                "not JSON: its rows end in a lone CR (carriage return) instead of LF"
            }
            Self::Fused => {
                "two rows are fused on one line, because the runner appended after a row that had \
                 no line end"
            }
            Self::Torn => {
                "a torn row that stops short, as after a crash or a full disk during a write"
            }
            Self::ConflictMarker => "not JSON but a merge-conflict marker",
            Self::NotJson => "not JSON, or not one object",
            Self::Unsigned => "it has no mac, and the runner signs every row that it writes",
            Self::BrokenLink => {
                "no prev is the hash of the line before, so rows were changed or reordered"
            }
            Self::Fork => {
                "a fork. It has the same prev as the row before it, so two writers appended at once \
                 or a row was duplicated"
            }
            Self::BadSignature => "the row was changed, or signed with another key",
        }
    }
}

impl LedgerDefect {
    pub(crate) fn sentence(&self) -> String {
        let mismatch = |head_count: &u64, rows: &u64| {
            format!(
                "the head counts {} and the ledger has {}",
                counted(*head_count, "row"),
                thousands(*rows)
            )
        };
        let text = match self {
            Self::LedgerMissing => {
                "ledger missing: there is a head, so the ledger was deleted or moved"
            }
            Self::LedgerRemoved => {
                "ledger removed: dispatches.jsonl shows that the runner has worked, but the ledger \
                 and its head are gone"
            }
            Self::ProjectGone => {
                "ledger removed: the project has a checkpoint, but it is gone, or its .agentteams is"
            }
            Self::HeadMissing => "head missing: without it, rows lost from the end cannot be seen",
            Self::HeadUnreadable => "head unreadable: it is not a JSON object",
            Self::HeadTooLarge => "head unreadable: it is larger than the limit of 64 KiB",
            Self::Truncated { counted, rows } => {
                &format!("{}, so the ledger was truncated", mismatch(counted, rows))
            }
            Self::LinesLost { counted, rows } => &format!(
                "{}. They end alike, so it was not truncated there: earlier rows were removed or fused",
                mismatch(counted, rows)
            ),
            Self::DebrisAfterHead { counted, rows } => &format!(
                "{}. The head is behind: it matches line {counted}, and nothing after that is a row",
                mismatch(counted, rows)
            ),
            Self::HeadBehind { counted, rows } => &format!(
                "{}. The head is behind: it matches line {counted}, as after a crash between the \
                 runner's two writes",
                mismatch(counted, rows)
            ),
            Self::HeadCount { counted: Some(counted), rows } => {
                &format!("{}, so lines were added", mismatch(counted, rows))
            }
            Self::HeadCount { counted: None, .. } => "the head has no count that is a whole number",
            Self::HeadLast { explained: true } => {
                "the head's hash is therefore not the last line's"
            }
            Self::HeadLast { explained: false } => {
                "the head's hash is not the last line's, so the end of the ledger or the head was changed"
            }
            Self::HeadSignature => {
                "bad head signature: the head was changed, is unsigned, or was signed with another key"
            }
            Self::Checkpoint { name, line, rows } if line > rows => &format!(
                "checkpoint mismatch: {name} pins line {line}, and the ledger ends at line {rows}"
            ),
            Self::Checkpoint { name, line, .. } => &format!(
                "checkpoint mismatch: line {line} is not the line that {name} pins, so history was \
                 rewritten"
            ),
            Self::Acceptance { line, rows } if line > rows => &format!(
                "checkpoint mismatch: a finding was accepted on line {line}, and the ledger ends at \
                 line {rows}"
            ),
            Self::Acceptance { line, .. } => &format!(
                "checkpoint mismatch: line {line} or the line before it has changed since its finding \
                 was accepted, so history was rewritten"
            ),
        };
        text.to_owned()
    }

    fn advice(&self, key_may_have_changed: bool) -> Option<&'static str> {
        Some(match self {
            Self::HeadLast { explained: true } => return None,
            Self::HeadCount { .. } | Self::HeadLast { .. } => COMPARE_WITH_BACKUP,
            Self::HeadSignature if key_may_have_changed => CHANGED_KEY,
            Self::HeadSignature => CHECK_THE_KEY,
            Self::ProjectGone => "Restore the project. If it was retired, delete its checkpoint.",
            Self::LedgerMissing | Self::LedgerRemoved => {
                "Restore the ledger and its head from a backup before the runner appends again."
            }
            Self::HeadMissing | Self::HeadUnreadable | Self::HeadTooLarge => {
                "Restore the head from a backup, or check the end against a checkpoint, with \
                 --against. The runner's next append writes a new head."
            }
            Self::DebrisAfterHead { .. } => {
                "With the runner stopped and a copy saved, remove the lines after that one. Or let \
                 the runner append, which renews the head, and accept the damaged line."
            }
            Self::Truncated { .. } | Self::LinesLost { .. } => {
                "Save a copy of the head now, before the runner appends again: that replaces \
                 it and hides the loss. Then restore the missing rows from a backup."
            }
            Self::HeadBehind { .. } => {
                "Verify with the key to see whether the runner signed the later rows. Its next \
                 append brings the head up to date."
            }
            Self::Checkpoint { .. } => {
                "Check that the checkpoint is this project's. If it is, restore the ledger from a \
                 backup, and cite nothing from this one."
            }
            Self::Acceptance { .. } => {
                "Check that the accepted findings are this project's. If they are, restore the \
                 ledger from a backup, and cite nothing from this one."
            }
        })
    }
}

impl Stretch {
    fn describe(&self) -> String {
        let lines = line_range(self.first_line, self.last_line);
        match self.first_time.zip(self.last_time) {
            Some((first, last)) => format!("{lines} ({first} to {last})"),
            None => lines,
        }
    }
}

impl Verdict {
    /// The first line of every report for people. Scripts match its start.
    pub(crate) fn headline(&self) -> String {
        let rows = counted(self.rows, "row");
        let accepted = (!self.accepted.is_empty())
            .then(|| counted(self.accepted.len() as u64, "accepted finding"));
        if !self.is_consistent() {
            let besides =
                accepted.map(|accepted| format!(" besides {accepted}")).unwrap_or_default();
            return format!(
                "chain/head: NOT CONSISTENT ({}{besides}, {rows})",
                counted(self.findings_total, "finding")
            );
        }
        let apart = accepted.map(|accepted| format!(" apart from {accepted}")).unwrap_or_default();
        match (self.diagnosis.has_ledger, self.head_checked) {
            (false, _) => "chain/head: consistent (there is no ledger yet)".to_owned(),
            (true, true) => format!("chain/head: consistent{apart} ({rows})"),
            (true, false) => format!("chain/head: consistent{apart} ({rows}; head not checked)"),
        }
    }

    /// How much a saved state stood in for, if it did.
    pub(crate) fn not_reread_note(&self) -> Option<String> {
        let checked = self.diagnosis.last_full_scan.filter(|_| self.rows_not_reread > 0)?;
        Some(format!(
            "Saved state: {} not read again. All were last checked at {} UTC.",
            counted(self.rows_not_reread, "row"),
            checked.for_people()
        ))
    }

    /// The warnings that [`Self::coverage`] does not already give.
    pub(crate) fn other_warnings(&self) -> Vec<String> {
        let note = self.not_reread_note();
        self.warnings.iter().filter(|warning| Some(*warning) != note.as_ref()).cloned().collect()
    }

    /// What was checked besides the chain, what was not, and what was accepted.
    pub(crate) fn coverage(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.not_reread_note());
        notes.push(match (&self.key_source, self.diagnosis.signature_failures) {
            (None, _) => {
                "signatures: not checked, so forgery is not ruled out (verify with the key)"
                    .to_owned()
            }
            (Some(source), _) if self.signatures_verified => {
                format!("signatures: verified, with the key from {source}")
            }
            (Some(source), 0) => format!(
                "signatures: every row verifies with the key from {source}, but no head was checked"
            ),
            (Some(source), _) => format!("signatures: NOT VERIFIED, with the key from {source}"),
        });
        if self.diagnosis.signed_lines.len() > 1 {
            for (source, lines) in &self.diagnosis.signed_lines {
                let lines = lines.map_or("no line".to_owned(), |lines| lines.to_string());
                notes.push(format!("key: {source} signed {lines}"));
            }
        }
        if self.diagnosis.has_ledger && !self.head_checked {
            notes.push(
                "head: not checked, so rows lost from the end would not show; name one with --head"
                    .to_owned(),
            );
        }
        if self.diagnosis.checkpoints_held > 0 {
            notes.push(format!("checkpoints: {} matched", self.diagnosis.checkpoints_held));
        }
        notes.extend(self.accepted_notes());
        notes
    }

    pub(crate) fn accepted_notes(&self) -> Vec<String> {
        const SHOWN: usize = 20;
        let line_of = |accepted: &AcceptedFinding| accepted.finding.line.unwrap_or(0);
        let is_alike = |earlier: &AcceptedFinding, later: &AcceptedFinding| {
            line_of(later) <= line_of(earlier) + 1
                && (&earlier.reason, earlier.date) == (&later.reason, later.date)
        };
        let mut runs = self.accepted.chunk_by(is_alike);
        let describe = |run: &[AcceptedFinding]| {
            let mut kinds: Vec<_> =
                run.iter().map(|accepted| accepted.finding.kind.in_words()).collect();
            kinds.sort_unstable();
            kinds.dedup();
            let lines = line_range(line_of(&run[0]), line_of(&run[run.len() - 1]));
            format!(
                "accepted on {}: {lines}, {}: {}",
                run[0].date,
                kinds.join(" and "),
                clipped(&run[0].reason)
            )
        };
        let mut notes: Vec<_> = runs.by_ref().take(SHOWN).map(describe).collect();
        let left_out: usize = runs.map(<[_]>::len).sum();
        if left_out > 0 {
            notes.push(format!("accepted: {left_out} more not shown; --json lists them"));
        }
        notes
    }

    /// The findings, with like ones on neighbouring lines collapsed.
    pub(crate) fn explained_findings(&self) -> Vec<Explained> {
        let changed_key = self.diagnosis.key_may_have_changed;
        let mut given = Vec::new();
        let mut if_new = |advice: &'static str| {
            let is_new = !given.contains(&advice);
            given.push(advice);
            is_new.then_some(advice)
        };
        let mut explained = Vec::new();
        for range in &self.diagnosis.row_defects {
            let advice = if_new(range.advice(changed_key))
                .map(|advice| format!("{advice} {}", range.way_to_accept()));
            explained.push(Explained { sentence: range.sentence(), advice });
        }
        for defect in &self.diagnosis.ledger_defects {
            let advice = defect.advice(changed_key).and_then(&mut if_new).map(str::to_owned);
            explained.push(Explained { sentence: defect.sentence(), advice });
        }
        explained
    }

    /// How many findings [`Self::explained_findings`] leaves out, as a sentence.
    pub(crate) fn findings_left_out(&self) -> Option<String> {
        let on_rows: u64 =
            self.diagnosis.row_defects.iter().map(|range| range.last - range.first + 1).sum();
        let left_out = self.findings_total - on_rows - self.diagnosis.ledger_defects.len() as u64;
        (left_out > 0).then(|| {
            format!("{} not shown; --json lists the first 1,000", counted(left_out, "more finding"))
        })
    }

    /// Which lines the findings touch and which they do not, if there is a finding.
    pub(crate) fn doubt_notes(&self) -> Vec<String> {
        if self.is_consistent() || self.rows == 0 {
            return Vec::new();
        }
        let doubted = self.in_doubt.map(|lines| {
            format!(
                "In doubt: {}. Any figures count the readable rows among them.",
                lines.describe()
            )
        });
        let stretches: Vec<_> = self.not_in_doubt.iter().map(Stretch::describe).collect();
        let sound = match stretches.as_slice() {
            [] => "Not in doubt: nothing at the start or at the end of the ledger.".to_owned(),
            _ => format!("Not in doubt: {}.", stretches.join(" and ")),
        };
        doubted.into_iter().chain([sound]).collect()
    }
}
