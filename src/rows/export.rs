//! A flat record for each row, for databases and spreadsheets.

use std::io::Write;
use std::sync::LazyLock;

use super::masking::RowMasks;
#[cfg(feature = "parquet")]
use super::parquet::{RowGroupWriter, Shredder};
use super::record::{COLUMNS, Record, Value, command_line, record};
use crate::base::text::{owned_text, push_csv_text};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::filter::Filter;
use crate::ledger::json::string;
use crate::ledger::pass::{Line, Pass, picking};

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
/// the verdict is known. Credentials are masked, unless this runs in [`crate::render::unmasked`].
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
    let mut writer = RecordWriter::new(format, false, output)?;
    let verdict = writer.add(ledger, filter, None)?;
    writer.finish().map(|()| verdict)
}

/// An export that takes any number of ledgers.
pub(crate) struct RecordWriter<'a> {
    syntax: Syntax<'a>,
    /// After a write has failed, the output lacks a part of its middle.
    write_failure: Option<Error>,
}

enum Syntax<'a> {
    Csv(&'a mut (dyn Write + Send)),
    Jsonl(&'a mut (dyn Write + Send)),
    #[cfg(feature = "parquet")]
    Parquet(Box<RowGroupWriter<&'a mut (dyn Write + Send)>>),
}

impl<'a> RecordWriter<'a> {
    /// If it `has_teams`, each ledger must be added with a team's name.
    pub(crate) fn new(
        format: ExportFormat,
        has_teams: bool,
        output: &'a mut (dyn Write + Send),
    ) -> Result<Self> {
        let syntax = match format {
            ExportFormat::Csv => {
                // DuckDB and others guess the quote character from the first lines, so the last name
                // in the header is quoted to show it.
                let ([names @ .., last], team) = (COLUMNS, if has_teams { "team," } else { "" });
                writeln!(output, "{team}{},\"{last}\"", names.join(",")).map_err(Error::output)?;
                Syntax::Csv(output)
            }
            ExportFormat::Jsonl => Syntax::Jsonl(output),
            #[cfg(feature = "parquet")]
            ExportFormat::Parquet => {
                Syntax::Parquet(Box::new(RowGroupWriter::new(output, has_teams)?))
            }
        };
        Ok(Self { syntax, write_failure: None })
    }

    /// Checks a ledger, and writes its records. After an error
    /// further ledgers can still be added, unless it was the writing that failed.
    pub(crate) fn add(
        &mut self,
        ledger: &Ledger,
        filter: &Filter,
        team: Option<&str>,
    ) -> Result<Verdict> {
        let filter = filter.compile()?;
        self.write_failure.clone().map_or(Ok(()), Err)?;
        let mut noted = |written: Result<()>| {
            written.inspect_err(|error| self.write_failure = Some(error.clone()))
        };
        let pass = Pass::open(ledger)?;
        let (masks, keeps) = (RowMasks::of_one_pass(&pass), |line: &Line| filter.keeps(line));
        let mut write_text = |pass: Pass,
                              output: &mut (dyn Write + Send),
                              start: &[u8],
                              write_record: fn(Record, &mut Vec<u8>)| {
            let write = |records: &mut Vec<u8>, line: &Line| {
                records.reserve(if records.is_empty() { ledger.chunk_bytes * 3 / 2 } else { 0 });
                records.extend_from_slice(start);
                write_record(record(line), records);
            };
            pass.stream(
                || masks.around(keeps, picking(write)),
                |text| noted(output.write_all(&text).map_err(Error::output)),
            )
        };
        let verdict = match &mut self.syntax {
            Syntax::Csv(output) => {
                let mut start = Vec::new();
                if let Some(team) = team {
                    push_csv_text(&mut start, team);
                    start.push(b',');
                }
                write_text(pass, output, &start, write_csv)
            }
            Syntax::Jsonl(output) => write_text(pass, output, &jsonl_start(team), write_jsonl),
            #[cfg(feature = "parquet")]
            Syntax::Parquet(writer) => {
                writer.use_threads(ledger.thread_limit());
                pass.stream(
                    || masks.around(keeps, Shredder::new(team)),
                    |batch| noted(writer.add(batch)),
                )
            }
        };
        masks.finish();
        let mut verdict = verdict?;
        verdict.warnings.extend(filter.suggestions());
        Ok(verdict)
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.write_failure.map_or(Ok(()), Err)?;
        match self.syntax {
            Syntax::Csv(_) | Syntax::Jsonl(_) => Ok(()),
            #[cfg(feature = "parquet")]
            Syntax::Parquet(writer) => writer.finish(),
        }
    }
}

fn jsonl_start(team: Option<&str>) -> Vec<u8> {
    let mut start = b"{".to_vec();
    if let Some(team) = team {
        start.extend_from_slice(b"\"team\":");
        string::push_quoted(&mut start, team);
        start.push(b',');
    }
    start
}

fn write_jsonl(record: Record, out: &mut Vec<u8>) {
    // A copy of a fixed length needs no call. What is too much is cut off again.
    static MEMBERS: LazyLock<[[u8; 32]; COLUMNS.len()]> = LazyLock::new(|| {
        COLUMNS.map(|column| {
            *format!("{:32}", format!("\"{column}\":null,"))
                .as_bytes()
                .first_chunk()
                .expect("a short name")
        })
    });
    for ((column, member), value) in COLUMNS.iter().zip(&*MEMBERS).zip(record) {
        let value_start = out.len() + column.len() + "\"\":".len();
        out.extend_from_slice(member);
        out.truncate(value_start + if value.is_none() { "null,".len() } else { 0 });
        if let Some(value) = value {
            write_json(value, out);
            out.push(b',');
        }
    }
    out.pop();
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
                let mut json = Vec::with_capacity(128);
                write_json(list, &mut json);
                owned_text(json)
            }
            Some(bare) => {
                write_json(bare, out);
                continue;
            }
        };
        push_csv_text(out, &text);
    }
    out.push(b'\n');
}

fn write_json(value: Value, out: &mut Vec<u8>) {
    let number = |number: u64, out: &mut Vec<u8>| {
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes())
    };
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
