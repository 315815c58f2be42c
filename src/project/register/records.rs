//! Splits CSV text into records and cells, and keeps where each lies.
//!
//! The `csv` crate gives neither a cell's place, which rewriting needs to leave the other bytes
//! alone, nor a word about a quote that was never closed.

use std::ops::Range;

/// As many as a spreadsheet has.
pub(super) const MAX_COLUMNS: usize = 16_384;

#[derive(Clone, Debug)]
pub(super) struct CsvRecord {
    /// The line on which it starts, from 1.
    pub(super) line: u64,
    /// Where each cell lies in the text, with its quotes and the spaces around them. There is at
    /// least one, and any after the first `MAX_COLUMNS + 1` are left out.
    pub(super) cells: Vec<Range<usize>>,
    /// A quote that is never closed is read as an ordinary character, so that it cannot swallow the
    /// later rows.
    pub(super) has_unclosed_quote: bool,
}

impl CsvRecord {
    /// Where it ends in the text, before its line end.
    pub(super) fn end(&self) -> usize {
        self.cells.last().map_or(0, |cell| cell.end)
    }

    pub(super) fn values<'a>(&'a self, text: &'a str) -> impl Iterator<Item = String> + 'a {
        self.cells.iter().map(|cell| value_of(&text[cell.clone()]))
    }
}

/// A cell without its quotes, trimmed.
fn value_of(cell: &str) -> String {
    let cell = cell.trim_start_matches(' ');
    match closing_quote(cell.as_bytes()) {
        Some(close) => {
            (cell[1..close].replace("\"\"", "\"") + &cell[close + 1..]).trim().to_owned()
        }
        None => cell.trim().to_owned(),
    }
}

/// The quote that closes the one that `text` starts with.
fn closing_quote(text: &[u8]) -> Option<usize> {
    if !text.starts_with(b"\"") {
        return None;
    }
    let mut at = 1;
    loop {
        at += memchr::memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

fn count_line_ends(text: &[u8]) -> u64 {
    let ends_line = |at: &usize| text[*at] == b'\n' || text.get(at + 1) != Some(&b'\n');
    memchr::memchr2_iter(b'\r', b'\n', text).filter(ends_line).count() as u64
}

pub(super) struct Records<'a> {
    text: &'a [u8],
    separator: u8,
    at: usize,
    line: u64,
}

impl<'a> Records<'a> {
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        Self { text: text.as_bytes(), separator, at: 0, line: 1 }
    }

    fn plain_end(&self, from: usize) -> usize {
        let rest = &self.text[from..];
        from + memchr::memchr3(self.separator, b'\r', b'\n', rest).unwrap_or(rest.len())
    }

    /// Where the next cell ends, or `None` if it opens a quote that is not closed.
    fn cell_end(&self) -> Option<usize> {
        let open = self.at + self.text[self.at..].iter().take_while(|byte| **byte == b' ').count();
        if self.text.get(open) != Some(&b'"') {
            return Some(self.plain_end(open));
        }
        let close = open + closing_quote(&self.text[open..])?;
        let end = self.plain_end(close + 1);
        // If the next quote is on a later line and text follows it, it opens a cell of that line.
        // Our own quote is then unclosed.
        let spans_lines = count_line_ends(&self.text[open..close]) > 0;
        let text_follows = !self.text[close + 1..end].trim_ascii().is_empty();
        if spans_lines && text_follows { None } else { Some(end) }
    }
}

impl Iterator for Records<'_> {
    type Item = CsvRecord;

    fn next(&mut self) -> Option<CsvRecord> {
        let blank =
            self.text[self.at..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        self.line += count_line_ends(&self.text[self.at..self.at + blank]);
        self.at += blank;
        if self.at == self.text.len() {
            return None;
        }
        let start = self.at;
        let mut record =
            CsvRecord { line: self.line, cells: Vec::new(), has_unclosed_quote: false };
        loop {
            let end = self.cell_end();
            record.has_unclosed_quote |= end.is_none();
            let end = end.unwrap_or_else(|| self.plain_end(self.at));
            if record.cells.len() <= MAX_COLUMNS {
                record.cells.push(self.at..end);
            }
            self.at = end;
            if self.text.get(end) != Some(&self.separator) {
                self.line += count_line_ends(&self.text[start..end]);
                return Some(record);
            }
            self.at += 1;
        }
    }
}
