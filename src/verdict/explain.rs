//! Findings in an operator's words: what happened, what to do, and what still stands.

use super::{FindingRange, Problem, Stretch, Verdict};
use crate::row::Damage;
use crate::text::{counted, line_range, thousands};

const COMPARE_WITH_BACKUP: &str =
    "Compare these lines with a backup, and do not cite them until they are explained.";
const AFTER_A_CRASH: &str = "Stop the runner, and copy .agentteams/ somewhere safe. Unless the \
    damage is only at the end, restore a backup, or archive the ledger with its \
    head and start a new one.";

impl FindingRange {
    /// What happened, and where.
    pub(crate) fn sentence(&self) -> String {
        let Some(lines) = &self.lines else {
            return self.problem.description();
        };
        let (first, last) = (*lines.start(), *lines.end());
        let description = match self.problem {
            Problem::BrokenLink if last == 1 => {
                "broken link: the first row has a prev, so earlier rows were removed or this \
                 one was changed"
                    .to_owned()
            }
            Problem::BrokenLink if first == last => format!(
                "broken link: prev is not the hash of line {}, so one of the two was \
                 changed, or rows between them were removed",
                first - 1
            ),
            _ => self.problem.description(),
        };
        format!("{}: {description}", line_range(first, last))
    }
}

impl Problem {
    fn description(&self) -> String {
        let text = match self {
            Self::Unreadable(damage) => &format!("unreadable row: {}", describe_damage(*damage)),
            Self::Unsigned => {
                "unsigned row: it has no mac, and the runner signs every row that it writes"
            }
            Self::BrokenLink => {
                "broken links: no prev is the hash of the line before, so rows were \
                                 changed or reordered"
            }
            Self::Fork => {
                "broken link, a fork: it has the same prev as the row before it, so two \
                           writers appended at once or a row was duplicated"
            }
            Self::BadSignature => "bad signature: the row was changed, or signed with another key",
            Self::LedgerMissing => {
                "ledger missing: there is a head, so the ledger was deleted or moved"
            }
            Self::LedgerRemoved => {
                "ledger removed: dispatches.jsonl shows that the runner has worked, \
                                    but the ledger and its head are gone"
            }
            Self::HeadMissing => "head missing: without it, rows lost from the end cannot be seen",
            Self::HeadUnreadable => "head unreadable: it is not a JSON object",
            Self::HeadTooLarge => "head unreadable: it is larger than the limit of 64 KiB",
            Self::Truncated { counted, rows } => {
                &format!("{}, so the ledger was truncated", mismatch(*counted, *rows))
            }
            Self::LinesLost { counted, rows } => &format!(
                "{}. They end alike, so it was not truncated there: earlier rows were \
                 removed or fused",
                mismatch(*counted, *rows)
            ),
            Self::DebrisAfterHead { counted, rows } => &format!(
                "{}. The head is behind: it matches line {counted}, and nothing after that \
                 is a row",
                mismatch(*counted, *rows)
            ),
            Self::HeadBehind { counted, rows } => &format!(
                "{}. The head is behind: it matches line {counted}, as after a crash between the \
                 runner's two writes",
                mismatch(*counted, *rows)
            ),
            Self::HeadCount {
                counted: Some(counted),
                rows,
            } => &format!("{}, so lines were added", mismatch(*counted, *rows)),
            Self::HeadCount { counted: None, .. } => "the head has no count that is a whole number",
            Self::HeadLast { explained: true } => {
                "the head's hash is therefore not the last line's"
            }
            Self::HeadLast { explained: false } => {
                "the head's hash is not the last line's, so the end \
                                                    of the ledger or the head was changed"
            }
            Self::HeadSignature => {
                "bad head signature: the head was changed, is unsigned, or was signed \
                                    with another key"
            }
            Self::Checkpoint { name, count, rows } if count > rows => &format!(
                "checkpoint mismatch: {name} pins line {count}, and the ledger ends at line {rows}"
            ),
            Self::Checkpoint { name, count, .. } => &format!(
                "checkpoint mismatch: line {count} is not the line that {name} pins, so \
                 history was rewritten"
            ),
        };
        text.to_owned()
    }

    /// What to do next.
    pub(crate) fn advice(&self) -> Option<&'static str> {
        Some(match self {
            Self::Unreadable(Damage::Torn | Damage::Fused | Damage::NulBytes) => AFTER_A_CRASH,
            Self::Unreadable(Damage::LoneCarriageReturns) => {
                "Convert the line ends of a copy to LF, and check that with --ledger."
            }
            Self::Unreadable(Damage::ConflictMarker) => {
                "Two chains cannot be merged. Restore one side's ledger and head whole."
            }
            Self::Unreadable(Damage::Blank) => {
                "An editor probably added it. Remove it from a copy, and check that with --ledger."
            }
            Self::Unreadable(_) | Self::Unsigned | Self::BrokenLink | Self::HeadCount { .. } => {
                COMPARE_WITH_BACKUP
            }
            Self::HeadLast { explained } => return (!explained).then_some(COMPARE_WITH_BACKUP),
            Self::Fork => {
                "Make sure that only one runner serves this project, and compare these lines \
                 with a backup."
            }
            Self::BadSignature | Self::HeadSignature => {
                "Check that this is the runner's key. If it is, treat what fails as forged."
            }
            Self::LedgerMissing | Self::LedgerRemoved => {
                "Restore the ledger and its head from a backup before the runner appends again."
            }
            Self::HeadMissing | Self::HeadUnreadable | Self::HeadTooLarge => {
                "Restore the head from a backup, or check the end against a checkpoint, with \
                 --against."
            }
            Self::DebrisAfterHead { .. } => {
                "With the runner stopped and a copy saved, remove the lines after that one."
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
        })
    }
}

fn mismatch(head_count: u64, rows: u64) -> String {
    format!(
        "the head counts {} and the ledger has {}",
        counted(head_count, "row"),
        thousands(rows)
    )
}

fn describe_damage(damage: Damage) -> &'static str {
    match damage {
        Damage::TooLong => "too long, beyond the limit of 64 MiB",
        Damage::Blank => "a blank line",
        Damage::NulBytes => "NUL bytes, which a crash leaves where data never reached the disk",
        Damage::InvalidUtf8 => {
            "invalid UTF-8, from a damaged byte or an editor that saved another encoding"
        }
        Damage::TooDeep => "too deep, nested beyond the limit of 128",
        Damage::LoneCarriageReturns => {
            "not JSON: its rows end in a lone CR (carriage return) instead of LF"
        }
        Damage::Fused => {
            "two rows are fused on one line, because the runner appended after a row \
             that had no line end"
        }
        Damage::Torn => {
            "a torn row that stops short, as after a crash or a full disk during a write"
        }
        Damage::ConflictMarker => "not JSON but a merge-conflict marker",
        Damage::NotJson => "not JSON, or not one object",
    }
}

impl Stretch {
    fn describe(&self) -> String {
        let lines = line_range(self.first_line, self.last_line);
        match self.times {
            Some((first, last)) => format!("{lines} ({first} to {last})"),
            None => lines,
        }
    }
}

impl Verdict {
    /// The first line of every report for people. Scripts match its start.
    pub(crate) fn headline(&self) -> String {
        let rows = counted(self.rows, "row");
        if !self.is_consistent() {
            format!(
                "chain/head: NOT CONSISTENT ({}, {rows})",
                counted(self.findings_total, "finding")
            )
        } else if !self.diagnosis.has_ledger {
            "chain/head: consistent (there is no ledger yet)".to_owned()
        } else if self.head_checked {
            format!("chain/head: consistent ({rows})")
        } else {
            format!("chain/head: consistent ({rows}; head not checked)")
        }
    }

    /// What was checked besides the chain, and what was not.
    pub(crate) fn coverage(&self) -> Vec<String> {
        let mut notes = vec![
            match (&self.key_source, self.diagnosis.signature_failures) {
                (None, _) => {
                    "signatures: not checked, so forgery is not ruled out (verify with the key)"
                        .to_owned()
                }
                (Some(source), _) if self.signatures_verified => {
                    format!("signatures: verified, with the key from {source}")
                }
                (Some(source), 0) => format!(
                    "signatures: the rows' hold and the head's was not checked, with the key \
                     from {source}"
                ),
                (Some(source), _) => {
                    format!("signatures: NOT VERIFIED, with the key from {source}")
                }
            },
        ];
        if self.diagnosis.has_ledger && !self.head_checked {
            notes.push(
                "head: not checked, so rows lost from the end would not show; name one with --head"
                    .to_owned(),
            );
        }
        if self.diagnosis.checkpoints_held > 0 {
            notes.push(format!(
                "checkpoints: {} matched",
                self.diagnosis.checkpoints_held
            ));
        }
        notes
    }

    /// How many findings the ranges leave out, as a sentence.
    pub(crate) fn findings_left_out(&self) -> Option<String> {
        let shown: u64 = self.diagnosis.ranges.iter().map(FindingRange::count).sum();
        let left_out = self.findings_total - shown;
        (left_out > 0).then(|| {
            format!(
                "{} not shown; --json lists the first 1,000",
                counted(left_out, "more finding")
            )
        })
    }

    /// The lines that no finding touches, if there is a finding.
    pub(crate) fn not_in_doubt(&self) -> Option<String> {
        if self.is_consistent() || self.rows == 0 {
            return None;
        }
        let stretches: Vec<_> = self
            .diagnosis
            .not_in_doubt
            .iter()
            .map(Stretch::describe)
            .collect();
        Some(match stretches.as_slice() {
            [] => "Not in doubt: nothing at the start or at the end of the ledger.".to_owned(),
            _ => format!("Not in doubt: {}.", stretches.join(" and ")),
        })
    }
}
