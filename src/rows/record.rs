//! The flat record that every export has for a row.

use smallvec::SmallVec;

use crate::base::text::{owned_text, shell_join};
use crate::base::time::Time;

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
pub(super) fn record<'a>(line: &'a Line<'a>) -> Record<'a> {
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

pub(super) fn command_line(argv: Words) -> String {
    // All words share one buffer.
    let (mut text, mut ends) =
        (Vec::with_capacity(argv.all().len()), SmallVec::<[usize; 16]>::new());
    for word in argv.iter() {
        string::push_decoded(&mut text, word.raw_str().unwrap_or(word.0));
        ends.push(text.len());
    }
    let (text, starts) = (owned_text(text), std::iter::once(&0).chain(&ends));
    // The ends are off only if the mapped bytes were changed meanwhile.
    shell_join(starts.zip(&ends).map(|(start, end)| text.get(*start..*end).unwrap_or_default()))
}
