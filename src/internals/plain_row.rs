//! The plain twin of one row: all that a job can ask of it, taken from a JSON tree.

use super::plain_figures::{field, gates, mistyped_values};
use super::plain_json::{Object, Value, parse_object};
use super::plain_verifier::{signed_text, text_of};
use crate::ledger::json::Json;
use crate::ledger::row::{Action, Confinement, Extra, Field, Row, WriteAction};

const FIELDS: [(&str, Field); 16] = [
    ("action", Field::Action),
    ("agent", Field::Agent),
    ("argv", Field::Argv),
    ("bytes", Field::Bytes),
    ("duration_ms", Field::DurationMs),
    ("exit", Field::Exit),
    ("gates", Field::Gates),
    ("mac", Field::Mac),
    ("path", Field::Path),
    ("prev", Field::Prev),
    ("purpose", Field::Purpose),
    ("rationale", Field::Rationale),
    ("reason", Field::Reason),
    ("survivors_killed", Field::SurvivorsKilled),
    ("time", Field::Time),
    ("undeclared_writes", Field::UndeclaredWrites),
];

const EXTRAS: [(&str, Extra); 8] = [
    ("base", Extra::Base),
    ("confined", Extra::Confined),
    ("grant", Extra::Grant),
    ("id", Extra::Id),
    ("kind", Extra::Kind),
    ("new", Extra::New),
    ("problems", Extra::Problems),
    ("sid", Extra::Sid),
];

/// A row's parts, each in canonical form.
#[derive(Debug, PartialEq)]
pub(super) struct PlainRow {
    canonical: String,
    signed: String,
    /// In the order of [`FIELDS`].
    fields: [Option<String>; FIELDS.len()],
    extras: [Option<String>; EXTRAS.len()],
    /// If it says how it was confined, whether it was not.
    is_unconfined: Option<bool>,
    /// Its name, or `-refused` for any refusal, or nothing for one that no figure depends on.
    action: &'static str,
    words: Option<Vec<String>>,
    gates: Vec<PlainGate>,
    mistyped: usize,
}

#[derive(Debug, PartialEq)]
struct PlainGate {
    name: Option<String>,
    duration_ms: Option<u64>,
    exit: Option<String>,
}

impl PlainRow {
    /// `None` for a line that is unreadable.
    pub(super) fn of(line: &[u8]) -> Option<Self> {
        let row = parse_object(line)?;
        let dumped = |object: &Object, name| field(object, name).map(Value::dumps);
        let gate = |gate: &Object| PlainGate {
            name: dumped(gate, "gate"),
            duration_ms: field(gate, "duration_ms").and_then(Value::as_amount),
            exit: dumped(gate, "exit"),
        };
        let words = field(&row, "argv").and_then(Value::as_list);
        Some(Self {
            canonical: Value::Object(row.clone()).dumps(),
            signed: signed_text(&row),
            fields: FIELDS.map(|(name, _)| dumped(&row, name)),
            extras: EXTRAS.map(|(name, _)| dumped(&row, name)),
            is_unconfined: text_of(&row, "confined")
                .map(|how| how.starts_with("unconfined-opt-out")),
            action: known_action(&text_of(&row, "action").unwrap_or_default()),
            words: words.map(|words| words.iter().map(Value::dumps).collect()),
            gates: gates(&row).map(gate).collect(),
            mistyped: mistyped_values(&row),
        })
    }

    /// The same parts, as the fast path has read them.
    fn as_read(row: &Row) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let json = |value: Json| text(value.0);
        let gates = row.gates().map(|gate| PlainGate {
            name: Some(format!("\"{}\"", text(gate.name))),
            duration_ms: gate.duration_ms,
            exit: gate.exit.map(json),
        });
        Self {
            canonical: json(row.json()),
            signed: text(&row.signed_parts().concat()),
            fields: FIELDS.map(|(_, field)| row.get(field).map(json)),
            extras: EXTRAS.map(|(_, extra)| row.extra(extra).map(json)),
            is_unconfined: Some(row.confinement())
                .filter(|how| *how != Confinement::Unknown)
                .map(Confinement::is_lacking),
            action: match row.action() {
                Action::RunStart => "run-request-start",
                Action::Run => "run-request",
                Action::RunTimeout => "run-request-timeout",
                Action::ApplyProposal => "apply-proposal",
                Action::Write(write) => WriteAction::NAMES[write as usize],
                Action::Refused => "-refused",
                Action::Dispatch => "issue-dispatch",
                Action::Other => "",
            },
            words: row.argv().map(|words| words.iter().map(json).collect()),
            gates: gates.collect(),
            mistyped: row.mistyped() as usize,
        }
    }
}

fn known_action(name: &str) -> &'static str {
    let others = [
        "run-request-start",
        "run-request",
        "run-request-timeout",
        "apply-proposal",
        "issue-dispatch",
    ];
    let otherwise = if name.ends_with("-refused") { "-refused" } else { "" };
    others.into_iter().chain(WriteAction::NAMES).find(|known| *known == name).unwrap_or(otherwise)
}

/// The fast path has read `line` as its twin has. `None` stands for unreadable.
pub(super) fn assert_row(read: Option<&Row>, plain: Option<&PlainRow>, line: &[u8]) {
    assert_eq!(read.map(PlainRow::as_read).as_ref(), plain, "{}", line.escape_ascii());
}
