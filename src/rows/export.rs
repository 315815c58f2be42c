//! A flat record for each row, for databases and spreadsheets.

use std::io::Write;

use crate::base::text::{csv_text, shell_join};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::filter::{Filter, RowFilter};
use crate::ledger::json::{Json, string};
use crate::ledger::pass::{self, Batcher, Line, Visitor};
use crate::ledger::row::Field;

const COLUMNS: [&str; 11] = [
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
];

/// The syntax of exported records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// With a header. An absent value is an empty cell.
    Csv,
    /// An object a line. An absent value is null.
    Jsonl,
}

enum Cell<'a> {
    /// A number or a boolean, which both formats spell alike.
    Bare(&'a [u8]),
    Text(String),
}

struct Exporter<'a> {
    filter: &'a RowFilter,
    format: ExportFormat,
    records: Vec<u8>,
}

/// Checks a ledger without a key, and writes a record for each readable row that passes `filter`.
///
/// The fields are `line`, `time`, `agent`, `action`, `command`, `exit`, `duration_ms`, `failed`,
/// `bytes`, `path` and `reason`. Records are written before the verdict is known.
pub fn export(
    ledger: &Ledger,
    filter: &Filter,
    format: ExportFormat,
    output: &mut (dyn Write + Send),
) -> Result<Verdict> {
    let filter = filter.compile()?;
    if format == ExportFormat::Csv {
        writeln!(output, "{}", COLUMNS.join(",")).map_err(Error::output)?;
    }
    let new_exporter = || Exporter { filter: &filter, format, records: Vec::new() };
    pass::stream(ledger, new_exporter, |text| output.write_all(&text).map_err(Error::output))
}

impl Visitor for Exporter<'_> {
    fn visit(&mut self, line: &Line) {
        if !self.filter.keeps(line) {
            return;
        }
        let row = &line.row;
        let text = |field| row.raw_str(field).map(|text| Cell::Text(string::decode(text)));
        let number = |field| row.get(field).map(|number| Cell::Bare(number.0));
        let line_number = line.number.to_string();
        let failed: &[u8] = if row.failures().any() { b"true" } else { b"false" };
        self.write_record([
            Some(Cell::Bare(line_number.as_bytes())),
            text(Field::Time),
            Some(Cell::Text(string::decode(row.agent()))),
            text(Field::Action),
            row.argv().map(|argv| Cell::Text(shell_join(argv.iter().map(Json::text)))),
            number(Field::Exit),
            number(Field::DurationMs),
            row.run().map(|_| Cell::Bare(failed)),
            number(Field::Bytes),
            text(Field::Path),
            text(Field::Reason),
        ]);
    }
}

impl Batcher for Exporter<'_> {
    type Batch = Vec<u8>;

    fn take_batch(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.records)
    }
}

impl Exporter<'_> {
    fn write_record(&mut self, cells: [Option<Cell>; COLUMNS.len()]) {
        let out = &mut self.records;
        let is_json = self.format == ExportFormat::Jsonl;
        for (index, (column, cell)) in COLUMNS.iter().zip(cells).enumerate() {
            if index > 0 {
                out.push(b',');
            } else if is_json {
                out.push(b'{');
            }
            if is_json {
                string::push_quoted(out, column);
                out.push(b':');
            }
            match cell {
                Some(Cell::Bare(bytes)) => out.extend_from_slice(bytes),
                Some(Cell::Text(text)) if is_json => string::push_quoted(out, &text),
                Some(Cell::Text(text)) => out.extend_from_slice(csv_text(&text).as_bytes()),
                None if is_json => out.extend_from_slice(b"null"),
                None => {}
            }
        }
        out.extend_from_slice(if is_json { b"}\n" } else { b"\n" });
    }
}
