//! Prints chosen rows whole.

use std::io::Write;

use super::record::command_line;
use crate::base::text::{clipped, counted, owned_text};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Defect, Verdict};
use crate::ledger::json::string;
use crate::ledger::lines::{LineRange, LineSet};
use crate::ledger::pass::{self, Batcher, Line, Visitor};
use crate::next_step::NextStep;

/// How [`show`] and [`super::log`] print a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShowFormat {
    /// For people. Each field is escaped, and cut at 200 characters.
    Text,
    /// `{"line", "row"}` on one line. An unreadable line has a null `row`, and its `text`.
    Jsonl,
}

struct Printer<'a> {
    wanted: &'a LineSet,
    format: ShowFormat,
    printed: Vec<u8>,
}

/// Checks a ledger, and writes the chosen lines, in line order and once each.
///
/// # Errors
///
/// If reading or writing fails, or a line is past the end. That is known only after the others were
/// written.
pub fn show(
    ledger: &Ledger,
    lines: &[LineRange],
    format: ShowFormat,
    output: &mut (dyn Write + Send),
) -> Result<Verdict> {
    let wanted = LineSet::new(lines.iter().copied());
    let new_printer = || Printer { wanted: &wanted, format, printed: Vec::new() };
    let verdict =
        pass::stream(ledger, new_printer, |text| output.write_all(&text).map_err(Error::output))?;
    match lines.iter().map(|range| if range.is_open() { range.first } else { range.last }).max() {
        Some(line) if line > verdict.rows && verdict.has_ledger() => {
            Err(past_the_end(line, &verdict))
        }
        _ => Ok(verdict),
    }
}

/// The line may have been lost, so the error gives the findings that the verdict would have given.
fn past_the_end(line: u64, verdict: &Verdict) -> Error {
    let start = format!("line {line} is past the end of the ledger");
    if verdict.is_consistent() {
        return Error::not_found(format!("{start}; choose lines up to {}", verdict.rows));
    }
    let problems: Vec<_> =
        verdict.defects.most_telling(3).into_iter().map(Defect::sentence).collect();
    Error::not_found(format!(
        "{start}, which is NOT CONSISTENT ({}): {}. `{}` says what to do",
        counted(verdict.findings_total, "finding"),
        problems.join("; "),
        NextStep::VerifyWithoutKey.typed(&verdict.inputs)
    ))
}

pub(super) fn write_jsonl(line: &Line, out: &mut Vec<u8>) {
    write!(out, "{{\"line\": {}, \"row\": ", line.number).expect("a Vec accepts any bytes");
    line.row.json().push_strict(out);
    out.extend_from_slice(b"}\n");
}

impl Printer<'_> {
    fn print(&mut self, text: &str) {
        self.printed.extend_from_slice(text.as_bytes());
    }
}

impl Visitor for Printer<'_> {
    fn visit(&mut self, line: &Line) {
        if !self.wanted.contains(line.number) {
            return;
        }
        if self.format == ShowFormat::Jsonl {
            return write_jsonl(line, &mut self.printed);
        }
        self.print(&format!("line {}\n", line.number));
        for (key, value) in line.row.json().members() {
            let shown = match line.row.argv() {
                Some(argv) if key.0 == b"\"argv\"" => command_line(argv),
                _ => value.text(),
            };
            let field = format!("  {:<17}  {}", clipped(&key.text()), clipped(&shown));
            self.print(field.trim_end());
            self.print("\n");
        }
    }

    fn visit_unreadable(&mut self, number: u64, text: &[u8]) {
        if !self.wanted.contains(number) {
            return;
        }
        let text = owned_text(text.to_vec());
        if self.format == ShowFormat::Jsonl {
            self.print(&format!("{{\"line\": {number}, \"row\": null, \"text\": "));
            string::push_quoted(&mut self.printed, &text);
            self.print("}\n");
        } else {
            self.print(&format!("line {number} (unreadable)\n  {}\n", clipped(&text)));
        }
    }
}

impl Batcher for Printer<'_> {
    type Batch = Vec<u8>;

    fn take_batch(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.printed)
    }
}
