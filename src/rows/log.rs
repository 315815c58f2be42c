//! The rows that match some filters, as a timeline.
//!
//! Whether a start is shown depends on later rows. So a first pass checks the chain, pairs the
//! starts, finds the credentials and notes which chunks have a match. A second reads only those again,
//! or an excerpt of them.

use std::collections::VecDeque;
use std::io::Write;
use std::ops::Range;

use super::dispatch::DispatchLines;
use super::excerpt::{Copying, Excerpt};
use super::masking::RowMasks;
use super::narrate::narrate;
use super::selector::{LogOptions, Selector};
use super::show::write_jsonl;
use crate::base::text::printable;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Position, Verdict};
use crate::ledger::conduct::{Fate, LastLines, StartPairer, Starts};
use crate::ledger::lines::LineSet;
use crate::ledger::pass::{self, Batcher, Line, Pass, picking};
use crate::ledger::row::Action;
use crate::ledger::secrets::read_and_learn_secrets;

/// The outcome of [`log`].
#[derive(Clone, Debug)]
pub(crate) struct Logged {
    /// The verdict on the whole chain, whatever the filters.
    pub(crate) verdict: Verdict,
    /// How many rows were written.
    pub(crate) shown: u64,
    /// Whether the dispatch that was asked for is in this ledger.
    pub(crate) has_dispatch: bool,
}

/// Checks a ledger, and writes the readable rows that match, one line each and in order.
///
/// A start is shown only if no run closes it. A pipe or a compressed copy is first copied to a temporary
/// file, since it is read twice.
///
/// It fails if the path is no glob and matches no row, there is neither a ledger nor a finding, or
/// reading or writing fails.
pub(crate) fn log(
    ledger: &Ledger,
    options: &LogOptions,
    is_jsonl: bool,
    output: &mut (dyn Write + Send),
) -> Result<Logged> {
    let mut selector = Selector::new(options, ledger.project())?;
    let mut pass = Pass::open(ledger)?;
    pass.spool()?;
    let dispatch =
        options.dispatch.as_ref().map(|id| DispatchLines::find(&mut pass, id)).transpose()?;
    let has_dispatch = matches!(dispatch, Some(Some(_)));
    selector.dispatch = dispatch.map(Option::unwrap_or_default);
    let copying = Copying::new(ledger, options.last.is_none());
    let (survey, excerpt) = Survey::take(&mut pass, &selector, &copying)?;
    survey.verdict.require_ledger(ledger.project().root())?;
    if let Some(error) = selector.path.as_ref().and_then(|path| path.glob_error.clone())
        && survey.chunks.is_empty()
        && survey.verdict.is_consistent()
    {
        return Err(error);
    }

    let (masks, team) =
        (RowMasks::of_second_pass(&pass, survey.suspects.clone()), options.team.as_deref());
    let (heading, numbering) =
        (team.map(|team| printable(team) + "  ").unwrap_or_default(), survey.verdict.numbering());
    let print = |Entries { text, ends }: &mut Entries, line: &Line| {
        text.reserve(if text.is_empty() { ledger.chunk_bytes * 9 / 8 } else { 0 });
        if is_jsonl {
            write_jsonl(line, team, text);
        } else {
            text.extend_from_slice(heading.as_bytes());
            narrate(line, survey.fate_of(line), numbering, text);
        }
        ends.push(text.len());
    };
    let new_printer = || {
        let (selector, survey, mut scratch) = (&selector, &survey, Vec::new());
        let is_shown = move |line: &Line| {
            selector.matches(line, &mut scratch)
                && (line.row.action() != Action::RunStart
                    || selector.shows_closed_starts
                    || survey.fate_of(line) != Fate::Closed)
        };
        masks.around(is_shown, picking(print))
    };
    let (mut latest, mut shown) = (VecDeque::new(), 0);
    let mut sink = |Entries { text, ends }, _| {
        let Some(last) = options.last.map(|last| last as usize) else {
            shown += ends.len() as u64;
            return output.write_all(&text).map_err(Error::output);
        };
        let starts = std::iter::once(&0).chain(&ends);
        let entries = starts.zip(&ends).skip(ends.len().saturating_sub(last));
        latest.extend(entries.map(|(start, end)| text[*start..*end].to_vec()));
        latest.drain(..latest.len().saturating_sub(last));
        Ok(())
    };
    let spans = survey.spans_to_read(excerpt.end, options.last);
    excerpt.read(ledger, new_printer, &mut sink)?;
    for span in spans {
        pass.reread(&span, new_printer, &mut sink)?;
    }
    for entry in &latest {
        output.write_all(entry).map_err(Error::output)?;
    }
    Ok(Logged { verdict: survey.verdict, shown: shown + latest.len() as u64, has_dispatch })
}

/// One chunk's rows as they are printed, and where each ends.
#[derive(Default)]
struct Entries {
    text: Vec<u8>,
    ends: Vec<usize>,
}

/// One chunk's rows that match.
#[derive(Clone, Copy, Default)]
struct Matches {
    /// The rows that are shown whatever the later rows are.
    certain: u64,
    /// Whether it has a start that is shown if it is open.
    has_start: bool,
}

fn match_counter(
    selector: &Selector,
    copying: &Copying,
) -> impl Batcher<Batch = (Matches, Excerpt)> {
    let mut scratch = Vec::new();
    picking(move |(matches, rows): &mut (Matches, Excerpt), line| {
        if selector.matches(line, &mut scratch) {
            let is_start_in_question =
                line.row.action() == Action::RunStart && !selector.shows_closed_starts;
            matches.has_start |= is_start_in_question;
            matches.certain += u64::from(!is_start_in_question);
            copying.add_row(rows, line);
        }
    })
}

/// What the first pass learns.
struct Survey {
    verdict: Verdict,
    /// The open starts, in line order.
    fates: Vec<(u64, Fate)>,
    /// The chunks that may have a row to show.
    chunks: Vec<(Range<Position>, Matches)>,
    /// The lines that may have a credential.
    suspects: LineSet,
}

impl Survey {
    fn take(pass: &mut Pass, selector: &Selector, copying: &Copying) -> Result<(Self, Excerpt)> {
        let (mut open, mut last_lines) = (Starts::default(), LastLines::default());
        let (mut chunks, mut excerpt) = (Vec::new(), Excerpt::default());
        let new_pairer = || (picking(LastLines::add_row), StartPairer::default());
        let new_job =
            || (selector.may_match_start().then(new_pairer), match_counter(selector, copying));
        let (chain, suspects) =
            read_and_learn_secrets(pass, new_job, |(starts, (matches, rows)), span| {
                if let Some((lines, unpaired)) = starts {
                    last_lines.extend(lines);
                    open.extend(unpaired);
                }
                copying.add_chunk(&mut excerpt, rows, span.end);
                if matches.certain > 0 || matches.has_start {
                    chunks.push((span, matches));
                }
            })?;
        let mut fates: Vec<_> =
            open.open().map(|start| (start.line, last_lines.fate_of_open(start))).collect();
        fates.sort_unstable_by_key(|(line, _)| *line);
        let mut verdict = pass.verdict(&chain);
        verdict.warnings.extend(selector.suggestions());
        Ok((Self { verdict, fates, chunks, suspects }, excerpt))
    }

    fn fate_of(&self, line: &Line) -> Fate {
        match self.fates_from(line.number) {
            [(next, open), ..] if *next == line.number => *open,
            _ => Fate::Closed,
        }
    }

    /// The open starts from `line` on.
    fn fates_from(&self, line: u64) -> &[(u64, Fate)] {
        &self.fates[self.fates.partition_point(|(start, _)| *start < line)..]
    }

    /// The parts of the ledger from the offset `start` on that have a row to show.
    /// With `last`, earlier parts are left out
    /// once the later ones are certain to have that many rows.
    fn spans_to_read(&self, start: u64, last: Option<u64>) -> Vec<Range<Position>> {
        let (mut spans, mut certain) = (Vec::new(), 0);
        for (span, matches) in
            self.chunks.iter().rev().take_while(|(span, _)| span.start.offset >= start)
        {
            if last.is_some_and(|last| certain >= last) {
                break;
            }
            certain += matches.certain;
            let has_open_start = self
                .fates_from(span.start.rows + 1)
                .first()
                .is_some_and(|(line, _)| *line <= span.end.rows);
            if matches.certain > 0 || has_open_start {
                spans.push(span.clone());
            }
        }
        pass::joined(spans.into_iter().rev())
    }
}
