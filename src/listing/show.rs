//! Prints chosen rows whole.

use std::io::Write;

use crate::error::{Error, Result};
use crate::filter::LineRange;
use crate::input::Ledger;
use crate::json::{Json, string};
use crate::scan::{Aggregator, Line, Scan};
use crate::text::{clipped, shell_join};
use crate::verdict::Verdict;

/// How [`show`] prints a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShowFormat {
    /// A field a line, escaped and cut at 200 characters.
    Text,
    /// `{"line", "row"}` on one line. An unreadable line has a null `row`, and its `text`.
    Jsonl,
}

struct Printer<'a> {
    wanted: &'a [LineRange],
    format: ShowFormat,
    printed: Vec<u8>,
}

/// Checks a ledger without a key, and writes the chosen lines, in line order and once each.
///
/// A line past the end is an error, which is known only after the others were written.
pub fn show(
    ledger: &Ledger,
    lines: &[LineRange],
    format: ShowFormat,
    output: &mut (dyn Write + Send),
) -> Result<Verdict> {
    let scan = Scan {
        output: Some(output),
        ..Scan::default()
    };
    let verdict = scan
        .run(ledger, || Printer {
            wanted: lines,
            format,
            printed: Vec::new(),
        })?
        .verdict;
    verdict.require_ledger(ledger.project().root())?;
    match lines.iter().map(|range| range.last).max() {
        Some(line) if line > verdict.rows && verdict.diagnosis.has_ledger => {
            Err(Error::not_found(format!(
                "line {line} is past the end of the ledger; choose lines up to {}",
                verdict.rows
            )))
        }
        _ => Ok(verdict),
    }
}

impl Printer<'_> {
    fn wants(&self, line: u64) -> bool {
        self.wanted.iter().any(|range| range.contains(line))
    }

    fn print(&mut self, text: &str) {
        self.printed.extend_from_slice(text.as_bytes());
    }
}

impl Aggregator for Printer<'_> {
    fn visit(&mut self, line: &Line) {
        if !self.wants(line.number) {
            return;
        }
        if self.format == ShowFormat::Jsonl {
            self.print(&format!("{{\"line\": {}, \"row\": ", line.number));
            line.row.json().push_strict(&mut self.printed);
            return self.print("}\n");
        }
        self.print(&format!("line {}\n", line.number));
        for (key, value) in line.row.json().members() {
            let shown = match line.row.argv() {
                Some(argv) if key.0 == b"\"argv\"" => {
                    shell_join(argv.iter().map(Json::text)).into()
                }
                _ => value.text(),
            };
            let field = format!("  {:<17}  {}", clipped(&key.text()), clipped(&shown));
            self.print(field.trim_end());
            self.print("\n");
        }
    }

    fn visit_unreadable(&mut self, number: u64, text: &[u8]) {
        if !self.wants(number) {
            return;
        }
        let text = String::from_utf8_lossy(text);
        if self.format == ShowFormat::Jsonl {
            self.print(&format!("{{\"line\": {number}, \"row\": null, \"text\": "));
            string::push_quoted(&mut self.printed, &text);
            self.print("}\n");
        } else {
            self.print(&format!(
                "line {number} (unreadable)\n  {}\n",
                clipped(&text)
            ));
        }
    }

    fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.printed)
    }

    fn merge(&mut self, _: Self) {}
}
