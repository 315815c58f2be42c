//! The things that can be wrong with a ledger.

use serde::Serialize;

use crate::row::Damage;

/// One thing that is wrong with a ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Which check failed.
    pub kind: FindingKind,
    /// The line, from 1, for a finding about a row.
    pub line: Option<u64>,
    /// The likely cause, if one can be told.
    pub cause: Option<Cause>,
}

/// Which check failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// The line is not one JSON object in UTF-8.
    UnreadableRow,
    /// The row has no `mac`.
    UnsignedRow,
    /// The row's `prev` is not the hash of the line before.
    BrokenLink,
    /// The row's `mac` is not the key's signature.
    BadSignature,
    /// There is a head and no ledger.
    LedgerMissing,
    /// There is neither, although the runner has dispatched agents.
    LedgerRemoved,
    /// There is a ledger and no head.
    HeadMissing,
    /// The head is not a JSON object.
    HeadUnreadable,
    /// The head's `count` is not the number of lines.
    HeadCount,
    /// The head's `last` is not the last line's hash.
    HeadLast,
    /// The head's `mac` is not the key's signature.
    HeadSignature,
    /// The line that a checkpoint pins is gone or different.
    CheckpointMismatch,
}

/// The likely cause of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The line is longer than 64 MiB.
    TooLong,
    /// The line is empty or white space.
    BlankLine,
    /// The line has NUL bytes, as a crash leaves them.
    NulBytes,
    /// The line is not UTF-8.
    InvalidUtf8,
    /// The line nests more than 128 deep.
    TooDeep,
    /// A whole row follows a whole or partial one on the line.
    Fused,
    /// The row stops short.
    Torn,
    /// The line is something else.
    NotJson,
    /// The row has the same `prev` as the row before it.
    Fork,
    /// The head counts more lines than there are.
    Truncated,
    /// The head matches an earlier line.
    HeadBehind,
}

/// A finding without its line, and with the detail that its explanation needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    Unreadable(Damage),
    Unsigned,
    BrokenLink,
    Fork,
    BadSignature,
    LedgerMissing,
    LedgerRemoved,
    HeadMissing,
    HeadUnreadable,
    HeadTooLarge,
    Truncated {
        counted: u64,
        rows: u64,
    },
    /// The head counts more lines, and yet has the last one's hash.
    LinesLost {
        counted: u64,
        rows: u64,
    },
    /// The head is behind, and all lines after its own are unreadable.
    DebrisAfterHead {
        counted: u64,
        rows: u64,
    },
    HeadBehind {
        counted: u64,
        rows: u64,
    },
    HeadCount {
        counted: Option<u64>,
        rows: u64,
    },
    /// `explained` if the head's count already accounts for it.
    HeadLast {
        explained: bool,
    },
    HeadSignature,
    Checkpoint {
        name: String,
        count: u64,
        rows: u64,
    },
}

impl Problem {
    pub(super) fn finding(&self, line: Option<u64>) -> Finding {
        use FindingKind as Kind;
        let (kind, cause) = match self {
            Self::Unreadable(damage) => (Kind::UnreadableRow, Some(cause_of(*damage))),
            Self::Unsigned => (Kind::UnsignedRow, None),
            Self::BrokenLink => (Kind::BrokenLink, None),
            Self::Fork => (Kind::BrokenLink, Some(Cause::Fork)),
            Self::BadSignature => (Kind::BadSignature, None),
            Self::LedgerMissing => (Kind::LedgerMissing, None),
            Self::LedgerRemoved => (Kind::LedgerRemoved, None),
            Self::HeadMissing => (Kind::HeadMissing, None),
            Self::HeadUnreadable | Self::HeadTooLarge => (Kind::HeadUnreadable, None),
            Self::Truncated { .. } | Self::LinesLost { .. } => {
                (Kind::HeadCount, Some(Cause::Truncated))
            }
            Self::HeadBehind { .. } | Self::DebrisAfterHead { .. } => {
                (Kind::HeadCount, Some(Cause::HeadBehind))
            }
            Self::HeadCount { .. } => (Kind::HeadCount, None),
            Self::HeadLast { .. } => (Kind::HeadLast, None),
            Self::HeadSignature => (Kind::HeadSignature, None),
            Self::Checkpoint { .. } => (Kind::CheckpointMismatch, None),
        };
        Finding { kind, line, cause }
    }
}

fn cause_of(damage: Damage) -> Cause {
    match damage {
        Damage::TooLong => Cause::TooLong,
        Damage::Blank => Cause::BlankLine,
        Damage::NulBytes => Cause::NulBytes,
        Damage::InvalidUtf8 => Cause::InvalidUtf8,
        Damage::TooDeep => Cause::TooDeep,
        Damage::Fused => Cause::Fused,
        Damage::Torn => Cause::Torn,
        Damage::LoneCarriageReturns | Damage::ConflictMarker | Damage::NotJson => Cause::NotJson,
    }
}
