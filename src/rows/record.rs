//! The flat record that every export has for a row.

use std::borrow::Cow;

use crate::base::secret::{has_anchor, masked};
use crate::base::text::{masked_command, shell_join};
use crate::base::time::Time;
use crate::ledger::filter::RowFilter;
use crate::ledger::json::secrets::redacted;
use crate::ledger::json::{Json, string};
use crate::ledger::pass::Line;
use crate::ledger::row::{Extra, Field, Row, Words};

pub(super) const COLUMNS: [&str; 22] = [
    "line",
    "time",
    "agent",
    "action",
    "command",
    "exit",
    "duration_ms",
    "failed",
    "bytes",
    "path",
    "reason",
    "argv",
    "undeclared_writes",
    "survivors_killed",
    "purpose",
    "gates",
    "base",
    "new",
    "sid",
    "grant",
    "confined",
    "dispatch",
];

/// One column's value, borrowed from the row. Text is still in canonical form.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Line(u64),
    /// The time's text, and the instant if that text can be read.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    Time(&'a [u8], Option<Time>),
    Text(&'a [u8]),
    /// The words as a shell would take them.
    Command(Words<'a>),
    /// An integer's digits, however many there are.
    Integer(Json<'a>),
    Bool(bool),
    /// A list, whose items are given as text whatever they are.
    Texts(Json<'a>),
    Gates(&'a Row<'a>),
}

/// The values of [`COLUMNS`], `None` where they are absent.
#[inline]
fn record<'a>(line: &'a Line<'a>) -> Record<'a> {
    let row = &line.row;
    let text = |field| row.raw_str(field).map(Value::Text);
    let integer = |field| row.get(field).map(Value::Integer);
    let extra = |extra| row.extra_str(extra).map(Value::Text);
    [
        Some(Value::Line(line.number)),
        row.raw_str(Field::Time).map(|text| Value::Time(text, line.time)),
        Some(Value::Text(row.agent())),
        text(Field::Action),
        row.argv().map(Value::Command),
        integer(Field::Exit),
        integer(Field::DurationMs),
        row.run().map(|_| Value::Bool(row.failures().any())),
        integer(Field::Bytes),
        text(Field::Path),
        text(Field::Reason),
        row.get(Field::Argv).map(Value::Texts),
        row.get(Field::UndeclaredWrites).map(Value::Texts),
        row.get(Field::SurvivorsKilled).map(|_| Value::Bool(row.failures().survivors)),
        text(Field::Purpose).or_else(|| text(Field::Rationale)),
        row.get(Field::Gates).map(|_| Value::Gates(row)),
        extra(Extra::Base),
        extra(Extra::New),
        extra(Extra::Sid),
        extra(Extra::Grant),
        extra(Extra::Confined),
        row.dispatch_id().map(Value::Text),
    ]
}

pub(super) type Record<'a> = [Option<Value<'a>>; COLUMNS.len()];

/// Which rows are exported, and how.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    pub(super) filter: &'a RowFilter,
    pub(super) redacts: bool,
}

impl Selection<'_> {
    /// Gives `write` the row's record, if the row is exported.
    #[inline]
    pub(super) fn with_record(self, line: &Line, write: impl FnOnce(Record)) {
        if !self.filter.keeps(line) {
            return;
        }
        let mut record = record(line);
        if !self.redacts || !has_anchor(line.row.json().0) {
            return write(record);
        }
        let masked = record.map(|value| value.and_then(masked_form));
        for (value, masked) in record.iter_mut().zip(&masked) {
            match (*value, masked) {
                (Some(Value::Texts(_)), Some(list)) => *value = Some(Value::Texts(Json(list))),
                (Some(Value::Time(..)), Some(text)) => *value = Some(Value::Time(text, None)),
                (_, Some(text)) => *value = Some(Value::Text(text)),
                (_, None) => {}
            }
        }
        write(record);
    }
}

/// The canonical text of a value with its credentials masked, if that may differ.
fn masked_form(value: Value) -> Option<Vec<u8>> {
    match value {
        Value::Text(text) | Value::Time(text, _) => match masked(&string::decode(text)) {
            Cow::Owned(masked) => Some(string::encode(&masked)),
            Cow::Borrowed(_) => None,
        },
        Value::Command(argv) => Some(string::encode(&masked_command(&Json::words(argv.all())))),
        Value::Texts(list) => redacted(list),
        _ => None,
    }
}

pub(super) fn command_line(argv: Words) -> String {
    shell_join(argv.iter().map(Json::text))
}
