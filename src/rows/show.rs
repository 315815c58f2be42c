//! Prints chosen rows whole.

use std::io::Write;
use std::ops::Range;

use super::masking::RowMasks;
use crate::base::text::{counted, cut, owned_text, shell_join};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Position, Verdict};
use crate::ledger::json::{Json, string};
use crate::ledger::lines::{LineRange, LineSet, Numbering};
use crate::ledger::pass::{Batcher, Line, Pass, Visitor, joined};
use crate::ledger::secrets::read_and_learn_secrets;
use crate::next_step::NextStep;

struct Printer<'a> {
    wanted: &'a LineSet,
    is_jsonl: bool,
    numbering: Numbering,
    printed: Vec<u8>,
}

/// Checks a ledger, and writes the chosen lines, in line order and once each.
///
/// With `is_jsonl` each is `{"line", "row"}` on one line, and an unreadable one has a null `row` and its
/// `text`. Otherwise it is text for people, with each field escaped and cut at 200 characters.
///
/// A first pass finds the credentials of the whole history, so a pipe is copied to a temporary file.
/// It fails if reading or writing fails, or a line is past the end. That is known only after the
/// others were written.
pub(crate) fn show(
    ledger: &Ledger,
    lines: &[LineRange],
    is_jsonl: bool,
    output: &mut (dyn Write + Send),
) -> Result<Verdict> {
    let wanted = LineSet::new(lines.iter().copied());
    let (mut pass, mut spans) = (Pass::open(ledger)?, Vec::new());
    pass.spool()?;
    let keep_if_wanted = |(), span: Range<Position>| {
        spans.extend(wanted.overlaps(span.start.rows + 1, span.end.rows).then_some(span));
    };
    let (chain, suspects) = read_and_learn_secrets(&mut pass, || (), keep_if_wanted)?;
    let verdict = pass.verdict(&chain);
    verdict.require_ledger(ledger.project().root())?;

    let (masks, numbering) = (RowMasks::of_second_pass(&pass, suspects), verdict.numbering());
    let new_printer = || {
        let printer = Printer { wanted: &wanted, is_jsonl, numbering, printed: Vec::new() };
        masks.around(|line| wanted.contains(line.number), printer)
    };
    for span in joined(spans) {
        pass.reread(&span, new_printer, |text, _| output.write_all(&text).map_err(Error::output))?;
    }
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
    let problems: Vec<_> = verdict
        .defects
        .most_telling(3)
        .into_iter()
        .map(|defect| defect.sentence(verdict.numbering()))
        .collect();
    Error::not_found(format!(
        "{start}, which is NOT CONSISTENT ({}): {}. `{}` says what to do",
        counted(verdict.findings_total(), "finding"),
        problems.join("; "),
        NextStep::VerifyWithoutKey.typed(&verdict.inputs)
    ))
}

pub(super) fn write_jsonl(line: &Line, team: Option<&str>, out: &mut Vec<u8>) {
    out.push(b'{');
    if let Some(team) = team {
        out.extend_from_slice(b"\"team\": ");
        string::push_quoted(out, team);
        out.extend_from_slice(b", ");
    }
    out.extend_from_slice(b"\"line\": ");
    out.extend_from_slice(itoa::Buffer::new().format(line.number).as_bytes());
    out.extend_from_slice(b", \"row\": ");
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
        if self.is_jsonl {
            return write_jsonl(line, None, &mut self.printed);
        }
        self.print(&format!("{}\n", self.numbering.line(line.number)));
        for (key, value) in line.row.json().members() {
            let is_command = key.0 == b"\"argv\"" && line.row.argv().is_some();
            let shown =
                if is_command { shell_join(value.items().map(Json::text)) } else { value.text() };
            let field = format!("  {:<17}  {}", cut(&key.text()), cut(&shown));
            self.print(field.trim_end());
            self.print("\n");
        }
    }

    fn visit_unreadable(&mut self, number: u64, text: &[u8]) {
        if !self.wanted.contains(number) {
            return;
        }
        let text = owned_text(text.to_vec());
        if self.is_jsonl {
            self.print(&format!("{{\"line\": {number}, \"row\": null, \"text\": "));
            string::push_quoted(&mut self.printed, &text);
            self.print("}\n");
        } else {
            self.print(&format!(
                "{} (unreadable)\n  {}\n",
                self.numbering.line(number),
                cut(&text)
            ));
        }
    }
}

impl Batcher for Printer<'_> {
    type Batch = Vec<u8>;

    fn take_batch(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.printed)
    }
}
