//! Reads a register as spreadsheets and people save it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::encoding::Encoding;
use super::records::{CsvRecord, MAX_COLUMNS, Records};
use super::row::{Column, RegisterRow, Status, UNNAMED};
use crate::base::text::{Decoded, clipped, cut, single_spaced, unguard_formula};
use crate::error::{Error, Result};
use crate::next_step::Inputs;

/// How many records may stand above the header.
const MAX_TITLE_RECORDS: usize = 1000;
/// The limit on the file's size does not bound the memory, since an empty cell takes one byte in
/// the file and tens in memory.
const MAX_CELLS: usize = 10_000_000;
const MAX_ROWS: usize = 1_000_000;

/// A register's text, and what was read from it.
pub(crate) struct Sheet {
    pub(super) text: String,
    pub(super) encoding: Encoding,
    pub(super) separator: u8,
    pub(super) header: Option<CsvRecord>,
    pub(super) columns: Arc<[String]>,
    /// Where each of `rows` lies.
    pub(super) records: Vec<CsvRecord>,
    pub(crate) rows: Vec<RegisterRow>,
    /// Each warning names the line that it is about.
    pub(crate) warnings: Vec<String>,
    /// The first problem that left some text unread. A register that has one is never rewritten.
    pub(crate) damage: Option<String>,
}

impl Sheet {
    /// Reads a register. It fails only past a limit, or if its encoding cannot be told. Any other problem
    /// becomes a warning. `inputs` are for a suggested command.
    pub(crate) fn parse(bytes: &[u8], path: &Path, inputs: &Inputs) -> Result<Self> {
        let (encoding, Decoded { text, bad_line, encoding: charset }) =
            Encoding::read(bytes, path, inputs)?;
        let (separator, header) = find_header(&text);
        let mut sheet = Self {
            columns: header.as_ref().map(|header| column_keys(header, &text)).unwrap_or_default(),
            text: String::new(),
            encoding,
            separator,
            header,
            records: Vec::new(),
            rows: Vec::new(),
            warnings: Vec::new(),
            damage: None,
        };
        if let Some(line) = bad_line {
            sheet.damaged(line as u64, &format!("is not valid {}; retype it", charset.name()));
        }

        sheet.read_records(&text).map_err(|limit| Error::invalid(path, limit))?;
        sheet.text = text;
        Ok(sheet)
    }

    fn warn(&mut self, line: u64, problem: &str) {
        self.warnings.push(format!("Register line {line} {problem}."));
    }

    fn damaged(&mut self, line: u64, problem: &str) {
        self.warn(line, problem);
        self.damage.get_or_insert_with(|| format!("line {line} {problem}"));
    }

    fn read_records(&mut self, text: &str) -> Result<(), String> {
        let mut cells = 0;
        for record in Records::new(text, self.separator) {
            let line = record.line;
            // A short row counts as wide as the header, because it is padded when it is printed.
            cells += record.cells.len().max(self.columns.len());
            if record.cells.len() > MAX_COLUMNS || cells > MAX_CELLS || self.rows.len() == MAX_ROWS
            {
                return Err(format!(
                    "line {line} passes the limit of 16,384 columns, a million rows or ten \
                     million cells; is it the right file?"
                ));
            }
            let values: Vec<String> = record.values(text).collect();
            let filled = values.iter().filter(|value| !value.is_empty()).count();
            match self.header.as_ref().map(|header| header.line) {
                _ if filled == 0 => {}
                None => {
                    let names = Column::NAMES.join(",");
                    self.damaged(
                        line,
                        &format!(
                            "is no header, nor does one follow, so no row \
                        was read; put {names} above it"
                        ),
                    );
                    break;
                }
                Some(header) if line < header && filled > 2 => {
                    self.warn(
                        line,
                        "is above the header and was taken for a title; move it down \
                        if it is a row",
                    );
                }
                Some(header) if line < header => {}
                Some(header) if line == header => self.check_header(&record, &values),
                Some(_) => {
                    self.check_for_swallowed_rows(&record, text);
                    self.add_row(record, values);
                }
            }
        }
        Ok(())
    }

    fn check_header(&mut self, header: &CsvRecord, names: &[String]) {
        self.check_quotes(header);
        let columns = Arc::clone(&self.columns);
        for (name, key) in names.iter().zip(columns.iter()) {
            if !name.is_empty() && name.to_lowercase() != *key {
                self.warn(
                    header.line,
                    &format!("names the column {:?} twice; the first is used", clipped(name)),
                );
            }
        }
    }

    fn check_quotes(&mut self, record: &CsvRecord) {
        if record.has_unclosed_quote {
            self.damaged(record.line, "has an unclosed quote; close it");
        }
    }

    /// Two stray quotes turn all the rows between them into one cell. That shows in a record whose
    /// first line and some later line each look like a row.
    fn check_for_swallowed_rows(&mut self, record: &CsvRecord, text: &str) {
        let status = self.columns.iter().position(|name| name == Column::Status.name());
        let is_row = |line: &str| {
            let cells: Vec<_> = line.split(char::from(self.separator)).collect();
            let has_status = |index: usize| {
                cells
                    .iter()
                    .skip(index)
                    .any(|cell| cell.trim_matches([' ', '"']).parse::<Status>().is_ok())
            };
            cells.len() >= self.columns.len() || status.is_some_and(has_status)
        };
        let mut lines = text[record.cells[0].start..record.end()].split(['\r', '\n']);
        if self.columns.len() > 2 && lines.next().is_some_and(is_row) && lines.any(is_row) {
            let problem = "has a quoted cell that seems to have swallowed the rows after it; \
                remove or double the stray quotes, or else put that cell on one line";
            self.damaged(record.line, problem);
        }
    }

    fn add_row(&mut self, record: CsvRecord, mut values: Vec<String>) {
        let (line, cells, width) = (record.line, values.len(), self.columns.len());
        let has_surplus_text = values.drain(width.min(cells)..).any(|value| !value.is_empty());
        for (value, column) in values.iter_mut().zip(self.columns.iter()) {
            value.drain(..value.len() - unguard_formula(value).len());
            if column == Column::Status.name() || column == Column::Verified.name() {
                *value = value.to_lowercase();
            }
            // Spreadsheets write these for a ticked box and an empty one.
            match value.as_str() {
                "true" if column == Column::Verified.name() => *value = "yes".to_owned(),
                "false" if column == Column::Verified.name() => *value = "no".to_owned(),
                _ => {}
            }
        }
        let mut row =
            RegisterRow { line, columns: Arc::clone(&self.columns), values, agent: String::new() };
        row.agent = single_spaced(row.cell(Column::Agent));
        self.check_quotes(&record);
        if cells > width {
            let problem = format!(
                "has {cells} cells and the header {width}; put quotes around a cell that holds the separator"
            );
            if has_surplus_text || row.status().is_none() {
                self.damaged(line, &problem);
            } else {
                self.warn(line, &problem);
            }
        } else if let Err(unknown) = cut(row.cell(Column::Status)).parse::<Status>() {
            self.warn(line, &format!("does not count as open: {unknown}"));
        }
        let verified = row.cell(Column::Verified);
        if cells <= width && !matches!(verified, "yes" | "no" | "") {
            self.warn(
                line,
                &format!(
                    "does not count as verified: {:?} is neither yes nor no",
                    clipped(verified)
                ),
            );
        }
        self.rows.push(row);
        self.records.push(record);
    }
}

/// The separator and the first record under which the most standard column names appear. A name
/// that is repeated counts once, so that no row can outdo a header that has them all.
fn find_header(text: &str) -> (u8, Option<CsvRecord>) {
    let first_line = text.lines().next().unwrap_or_default().trim_start_matches('"');
    // Excel names the separator in a first line such as `sep=;`.
    let separators = match first_line.as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', declared @ (b'\t' | b'#'..=b'~'), ..] => {
            vec![*declared]
        }
        _ => vec![b',', b';', b'\t'],
    };
    let mut best = (separators[0], None);
    let mut best_score = 0;
    for separator in separators {
        for (index, record) in Records::new(text, separator).take(MAX_TITLE_RECORDS).enumerate() {
            let names: Vec<String> = record.values(text).collect();
            let is_named =
                |standard: &str| names.iter().any(|name| name.eq_ignore_ascii_case(standard));
            let score = Column::NAMES.iter().filter(|standard| is_named(standard)).count();
            if score > best_score && (score > 1 || index == 0) {
                (best, best_score) = ((separator, Some(record)), score);
            }
        }
    }
    best
}

/// The header's names in lower case. An empty or repeated one becomes `column_N`.
fn column_keys(header: &CsvRecord, text: &str) -> Arc<[String]> {
    let mut taken = HashSet::new();
    let key_of = |(index, name): (usize, String)| {
        let mut key = name.to_lowercase();
        let mut number = index;
        while key.is_empty() || !taken.insert(key.clone()) {
            number += 1;
            key = format!("{UNNAMED}{number}");
        }
        key
    };
    header.values(text).enumerate().map(key_of).collect()
}
