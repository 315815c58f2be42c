//! A flat record for each row, for databases and spreadsheets.

use std::io::Write;

use super::record::{COLUMNS, Record, Selection, Value, command_line};
use crate::base::text::{csv_text, owned_text};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::filter::Filter;
use crate::ledger::json::string;
use crate::ledger::pass::{self, Batcher, Line, Visitor};

/// The syntax of exported records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// With a header. An absent value is an empty cell, and a list is JSON text.
    Csv,
    /// An object a line. An absent value is null.
    Jsonl,
    /// Typed columns in zstd pages: a UTC timestamp, 64-bit integers and real lists.
    #[cfg(feature = "parquet")]
    Parquet,
}

/// Checks a ledger, and writes a record for each readable row that passes `filter`.
///
/// The fields are `line`, `time`, `agent`, `action`, `command`, `exit`, `duration_ms`, `failed`,
/// `bytes`, `path`, `reason`, `argv`, `undeclared_writes`, `survivors_killed`, `purpose`,
/// `gates`, `base`, `new`, `sid`, `grant`, `confined` and `dispatch`. Records are written before
/// the verdict is known.
///
/// # Errors
///
/// If there is neither a ledger nor a finding, or reading or writing fails.
pub fn export(
    ledger: &Ledger,
    filter: &Filter,
    format: ExportFormat,
    output: &mut (dyn Write + Send),
) -> Result<Verdict> {
    write_records(ledger, Selection { filter: &filter.compile()?, redacts: false }, format, output)
}

/// [`export`], with `[masked]` for all that looks like a credential.
///
/// # Errors
///
/// As for [`export`].
pub fn export_redacted(
    ledger: &Ledger,
    filter: &Filter,
    format: ExportFormat,
    output: &mut (dyn Write + Send),
) -> Result<Verdict> {
    write_records(ledger, Selection { filter: &filter.compile()?, redacts: true }, format, output)
}

fn write_records(
    ledger: &Ledger,
    selection: Selection,
    format: ExportFormat,
    output: &mut (dyn Write + Send),
) -> Result<Verdict> {
    let write_record = match format {
        ExportFormat::Csv => {
            // DuckDB and others guess the quote character from the first lines, so the last name in
            // the header is quoted to show it.
            let [names @ .., last] = COLUMNS;
            writeln!(output, "{},\"{last}\"", names.join(",")).map_err(Error::output)?;
            write_csv
        }
        ExportFormat::Jsonl => write_jsonl,
        #[cfg(feature = "parquet")]
        ExportFormat::Parquet => return super::parquet::export(ledger, selection, output),
    };
    let new_exporter = || Exporter { selection, write_record, records: Vec::new() };
    pass::stream(ledger, new_exporter, |text| output.write_all(&text).map_err(Error::output))
}

struct Exporter<'a> {
    selection: Selection<'a>,
    write_record: fn(Record, &mut Vec<u8>),
    records: Vec<u8>,
}

impl Visitor for Exporter<'_> {
    fn visit(&mut self, line: &Line) {
        self.selection.with_record(line, |record| (self.write_record)(record, &mut self.records));
    }
}

impl Batcher for Exporter<'_> {
    type Batch = Vec<u8>;

    fn take_batch(&mut self) -> Vec<u8> {
        let next = Vec::with_capacity(self.records.len());
        std::mem::replace(&mut self.records, next)
    }
}

fn write_jsonl(record: Record, out: &mut Vec<u8>) {
    for (index, (column, value)) in COLUMNS.iter().zip(record).enumerate() {
        out.extend_from_slice(if index == 0 { b"{\"" } else { b",\"" });
        out.extend_from_slice(column.as_bytes());
        out.extend_from_slice(b"\":");
        match value {
            Some(value) => write_json(value, out),
            None => out.extend_from_slice(b"null"),
        }
    }
    out.extend_from_slice(b"}\n");
}

fn write_csv(record: Record, out: &mut Vec<u8>) {
    for (index, value) in record.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        let text = match value {
            None => continue,
            Some(Value::Text(text) | Value::Time(text, _)) => string::decode(text),
            Some(Value::Command(argv)) => command_line(argv),
            Some(list @ (Value::Texts(_) | Value::Gates(_))) => {
                let mut json = Vec::new();
                write_json(list, &mut json);
                owned_text(json)
            }
            Some(bare) => {
                write_json(bare, out);
                continue;
            }
        };
        out.extend_from_slice(csv_text(&text).as_bytes());
    }
    out.push(b'\n');
}

fn write_json(value: Value, out: &mut Vec<u8>) {
    let number =
        |number: u64, out: &mut Vec<u8>| write!(out, "{number}").expect("a Vec accepts any bytes");
    match value {
        Value::Line(line) => number(line, out),
        Value::Text(text) | Value::Time(text, _) => string::push_strict(out, text),
        Value::Command(argv) => string::push_quoted(out, &command_line(argv)),
        Value::Integer(digits) => out.extend_from_slice(digits.0),
        Value::Bool(truth) => out.extend_from_slice(if truth { b"true" } else { b"false" }),
        Value::Texts(list) => write_list(list.items(), out, |item, out| match item.raw_str() {
            Some(text) => string::push_strict(out, text),
            None => string::push_quoted(out, &item.text()),
        }),
        Value::Gates(row) => write_list(row.gates(), out, |gate, out| {
            out.extend_from_slice(b"{\"gate\":");
            string::push_strict(out, gate.name);
            out.extend_from_slice(b",\"exit\":");
            out.extend_from_slice(gate.exit.map_or(b"null", |exit| exit.0));
            out.extend_from_slice(b",\"duration_ms\":");
            match gate.duration_ms {
                Some(duration_ms) => number(duration_ms, out),
                None => out.extend_from_slice(b"null"),
            }
            out.push(b'}');
        }),
    }
}

fn write_list<T>(
    items: impl Iterator<Item = T>,
    out: &mut Vec<u8>,
    write_item: impl Fn(T, &mut Vec<u8>),
) {
    out.push(b'[');
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write_item(item, out);
    }
    out.push(b']');
}
