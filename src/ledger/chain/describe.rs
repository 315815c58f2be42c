//! Says in one sentence what each defect is. What to do about it is `render`'s to say.

use super::{Defect, DefectRange};
use crate::base::text::{counted, json_name, thousands};
use crate::ledger::finding::{FindingKind, LedgerDefect, RowDefect, SegmentDefect};
use crate::ledger::lines::Numbering;

impl Defect {
    /// What happened and where, without a full stop.
    pub(crate) fn sentence(&self, numbering: Numbering) -> String {
        match self {
            Self::Rows(range) => range.sentence(numbering),
            Self::Ledger(defect) => defect.sentence(numbering),
        }
    }
}

impl DefectRange {
    fn sentence(&self, numbering: Numbering) -> String {
        let Self { defect, first, last } = *self;
        let what = match defect {
            RowDefect::BrokenLink if first == last && last == numbering.archived_lines + 1 => {
                "the first row has a prev, so earlier rows were removed or this one was changed"
            }
            RowDefect::BrokenLink if first == last => &format!(
                "prev is not the hash of line {}, so one of the two was changed, or rows between \
                 them were removed",
                first - 1
            ),
            _ => defect.description(),
        };
        format!("{}: {}: {what}", numbering.lines(first, last), defect.kind().in_words())
    }
}

impl FindingKind {
    /// `broken link` for `broken_link`.
    pub(crate) fn in_words(self) -> String {
        json_name(self).replace('_', " ")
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
            Self::Replayed => {
                "a replay. The same row already follows an earlier accepted line, so the rows from \
                 here on may be copies"
            }
            Self::BadSignature => "the row was changed, or signed with another key",
            Self::KeyOutOfTurn => "it is signed with one of the keys, but not the one in use there",
        }
    }
}

impl LedgerDefect {
    fn sentence(&self, numbering: Numbering) -> String {
        let mismatch = |head_count: &u64, rows: &u64| {
            let live = if numbering.archived_lines > 0 { "live " } else { "" };
            format!(
                "the head counts {} and the {live}ledger has {}",
                counted(*head_count, "row"),
                thousands(*rows)
            )
        };
        let line_of_head = |counted: &u64| numbering.line(numbering.archived_lines + counted);
        let text = match self {
            Self::LedgerRemoved if numbering.archived_lines > 0 => {
                "ledger removed: the last archiving left an empty ledger, and now there is none"
            }
            Self::LedgerMissing => {
                "ledger missing: there is a head, so the ledger was deleted or moved"
            }
            Self::LedgerRemoved => {
                "ledger removed: dispatches.jsonl shows that the runner has worked, but the ledger \
                 and its head are gone"
            }
            Self::ProjectGone => "ledger removed: the project is gone, or its .agentteams is",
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
                "{}. The head is behind: it matches {}, and nothing after that is a row",
                mismatch(counted, rows),
                line_of_head(counted)
            ),
            Self::HeadBehind { counted, rows } => &format!(
                "{}. The head is behind: it matches {}, as after a crash between the \
                 runner's two writes",
                mismatch(counted, rows),
                line_of_head(counted)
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
            Self::HeadOfOlderKey { source } => {
                &format!("the head is signed with an older key, the one from {source}")
            }
            Self::Segment { file, lines, defect, .. } => {
                let lines = lines.map(|lines| format!(" ({lines})")).unwrap_or_default();
                &format!("archive mismatch: {file}{lines} {}", defect.predicate())
            }
            Self::SegmentHeadSignature { head, .. } => &format!(
                "bad head signature: {head} is not signed with the key of its segment's last row"
            ),
            Self::LateRows { file } => &format!(
                "archive mismatch: {file} has rows that were written during an archiving, and that \
                 are in no figure"
            ),
            Self::PinsMissing { name, line } => {
                &format!("checkpoint mismatch: {name} covers line {line}, whose segment is gone")
            }
            Self::RepeatsSegment { segment, .. } => &format!(
                "archive mismatch: the live ledger starts with the same line as {segment}, so an \
                 old ledger was put back and its rows count twice"
            ),
            Self::Checkpoint { name, line, rows } if line > rows => &format!(
                "checkpoint mismatch: {name} pins line {line}, and the ledger ends at {}",
                numbering.line(*rows)
            ),
            Self::Checkpoint { name, line, .. } => &format!(
                "checkpoint mismatch: {} is not the line that {name} pins, so history was rewritten",
                numbering.line(*line)
            ),
            Self::BreakSinceCheckpoint { name, line } => &format!(
                "checkpoint mismatch: the chain breaks at {}, and did not when {name} was \
                 taken, so history up to that line was rewritten",
                numbering.line(*line)
            ),
            Self::Seal { name, count, rows } if count > rows => &format!(
                "checkpoint mismatch: {name} seals {}, and the ledger ends at {}",
                counted(*count, "line"),
                numbering.line(*rows)
            ),
            Self::Seal { name, count, .. } => &format!(
                "checkpoint mismatch: {name} seals {} that are not the ledger's first, so history \
                 was rewritten",
                counted(*count, "line")
            ),
            Self::Rewritten { lines } => &format!(
                "the ledger was rewritten while it was watched, somewhere in its first {}",
                counted(*lines, "line")
            ),
            Self::Acceptance { line, rows } if line > rows => &format!(
                "checkpoint mismatch: a finding was accepted on line {line}, and the ledger ends at {}",
                numbering.line(*rows)
            ),
            Self::Acceptance { line, .. } => &format!(
                "checkpoint mismatch: {} or the line before it has changed since its finding \
                 was accepted, so history was rewritten",
                numbering.line(*line)
            ),
        };
        text.to_owned()
    }
}

impl SegmentDefect {
    /// Completes a sentence that starts with the segment's file.
    fn predicate(&self) -> String {
        let text = match self {
            Self::Missing => "is missing, so its rows are in no figure",
            Self::Changed => "is damaged, or is not the segment that the index lists",
            Self::OutOfOrder => "is out of order in the index, or an entry before it was removed",
            Self::Unlisted => "or its head is there and the index lacks it, so it was not read",
            Self::WrongHead => "has no head, or one with another count or last hash",
            Self::SameStart { earlier } => &format!("starts with the same line as {earlier}"),
        };
        text.to_owned()
    }
}
