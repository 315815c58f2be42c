//! Measures an agent's runs of one command, and stores the measurement as a citation.

use serde::Serialize;

use super::cases::{Register, with_evidence};
use super::evidence::{self, Citation, Evidence, HASH_DIGITS};
use crate::base::text::{clipped, masked_command};
use crate::error::{Error, Remedy, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{AcceptedFindings, Chain, Verdict};
use crate::ledger::filter::{Filter, RowFilter};
use crate::ledger::json::string;
use crate::ledger::lines::LineRange;
use crate::ledger::pass::{Aggregator, Line, Pass, Visitor};
use crate::ledger::row::Field;
use crate::ledger::sha256::Digest;
use crate::next_step::NextStep;
use crate::project::register::{Column, Edit, RegisterRow};

/// The outcome of [`Register::cite`]. It serialises as `need cite --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cited {
    /// The ledger's verdict. With a finding, nothing was changed.
    pub chain: Verdict,
    /// What was measured. `None` if the ledger has a finding.
    pub(crate) citation: Option<Citation>,
    /// The row as it now reads.
    pub(crate) row: RegisterRow,
    /// About the register and the measurement.
    pub(crate) warnings: Vec<String>,
}

/// The runs that are to be cited. The agent and the words are in canonical form.
struct Sought<'a> {
    accepted: &'a AcceptedFindings,
    agent: Vec<u8>,
    raw_words: Vec<u8>,
    word_count: usize,
    window: RowFilter,
}

/// Finds one agent's runs of one command in a window.
struct RunFinder<'a> {
    sought: &'a Sought<'a>,
    inside: Option<Runs>,
    /// The last such run that is too early for the window, and the first that is too late. If the
    /// ledger's times are out of order, they may lie between the runs that are inside it.
    last_before: Option<u64>,
    first_after: Option<u64>,
}

#[derive(Clone, Copy)]
struct Runs {
    lines: LineRange,
    last_hash: Digest,
    count: u64,
    total_ms: u128,
}

impl Runs {
    fn merged(self, other: Option<Self>) -> Self {
        let Some(other) = other else { return self };
        let latest = if self.lines.last > other.lines.last { self } else { other };
        Self {
            lines: LineRange {
                first: self.lines.first.min(other.lines.first),
                last: latest.lines.last,
            },
            last_hash: latest.last_hash,
            count: self.count + other.count,
            total_ms: self.total_ms + other.total_ms,
        }
    }
}

impl Visitor for RunFinder<'_> {
    fn visit(&mut self, line: &Line) {
        let sought = self.sought;
        let is_command =
            line.row.run().is_some_and(|argv| argv.first(sought.word_count) == sought.raw_words);
        if !is_command
            || line.row.agent() != sought.agent
            || sought.accepted.is_unauthenticated(line.number)
        {
            return;
        }
        let number = line.number;
        if sought.window.keeps(line) {
            let total_ms = line.row.amount(Field::DurationMs).unwrap_or(0).into();
            let run = Runs {
                lines: LineRange { first: number, last: number },
                last_hash: *line.hash,
                count: 1,
                total_ms,
            };
            self.inside = Some(run.merged(self.inside));
        } else if sought.window.is_before(line) {
            self.last_before = Some(number);
        } else {
            self.first_after.get_or_insert(number);
        }
    }
}

impl Aggregator for RunFinder<'_> {
    fn merge(&mut self, other: Self) {
        if let Some(theirs) = other.inside {
            self.inside = Some(theirs.merged(self.inside));
        }
        self.last_before = self.last_before.max(other.last_before);
        self.first_after = self.first_after.into_iter().chain(other.first_after).min();
    }
}

struct Found {
    verdict: Verdict,
    runs: Option<Runs>,
    /// Whether runs outside the window may lie between those inside it.
    may_be_interleaved: bool,
}

fn find_runs(pass: &mut Pass, agent: &str, words: &[String], window: &Filter) -> Result<Found> {
    let ledger = pass.ledger;
    let sought = Sought {
        accepted: &ledger.expected.accepted,
        agent: string::encode(agent),
        raw_words: string::encode_words(words),
        word_count: words.len(),
        window: window.compile()?,
    };
    let new_finder =
        || RunFinder { sought: &sought, inside: None, last_before: None, first_after: None };
    let mut chain = Chain::default();
    let RunFinder { inside, last_before, first_after, .. } = pass.fold(&mut chain, new_finder)?;
    let verdict = pass.verdict(&chain);
    verdict.require_ledger(ledger.project().root())?;
    let may_be_interleaved = inside.is_some_and(|runs| {
        last_before > Some(runs.lines.first)
            || first_after.is_some_and(|line| line < runs.lines.last)
    });
    Ok(Found { verdict, runs: inside, may_be_interleaved })
}

impl Register {
    /// Measures the runs of the row's agent whose command starts with `words`, adds the citation
    /// to the row, and labels it verified.
    ///
    /// # Errors
    ///
    /// If there is no such row, no run passes `window`, or a file cannot be read or saved.
    pub fn cite(
        &self,
        ledger: &Ledger,
        id: &str,
        words: &[String],
        window: &Filter,
    ) -> Result<Cited> {
        if words.is_empty() {
            return Err(Error::usage("no command to cite; put its first words after --"));
        }
        // Taking the lock now shows a register that cannot be changed before a long scan, not after
        // it.
        let (row, register_warnings) = {
            let file = self.read_locked()?;
            (file.sheet.rows[self.find_row(&file, id)?].clone(), file.warnings)
        };
        let mut warnings = Vec::new();
        let found = measure(ledger, row.agent(), words, window, &mut warnings)?;
        if !found.verdict.is_consistent() {
            return Ok(Cited {
                chain: found.verdict,
                citation: None,
                row,
                warnings: register_warnings,
            });
        }
        let runs = found.runs.ok_or_else(|| {
            let (agent, command) = (clipped(row.agent()), clipped(&masked_command(words)));
            let within =
                window.description().map(|window| format!(" ({window})")).unwrap_or_default();
            let report = NextStep::Report.typed(&found.verdict.inputs);
            Error::not_found(format!(
                "{agent} has no run that starts with `{command}`{within}; see `{report}` for its \
                 commands"
            ))
        })?;
        let citation = Citation {
            first_line: runs.lines.first,
            last_line: runs.lines.last,
            hash: runs.last_hash.to_string()[..HASH_DIGITS].to_owned(),
            words: words.to_vec(),
            count: runs.count,
            total_ms: runs.total_ms,
        };
        let (file, index) = self.read_after_scan(&row, &[Column::Agent])?;
        let row = &file.sheet.rows[index];
        let mut cells = vec![(Column::Verified, "yes".to_owned())];
        if !evidence::parse(row.cell(Column::Evidence))
            .contains(&Evidence::Pinned(citation.clone()))
        {
            cells.push((Column::Evidence, with_evidence(row, &citation.to_string(), file.path())?));
        }
        let change = self.save(file, Edit { row: Some(index), cells })?;
        warnings.extend(change.warnings);
        Ok(Cited { chain: found.verdict, citation: Some(citation), row: change.row, warnings })
    }
}

/// Finds the runs to cite. A citation names lines and not times, so it must count every such run
/// between its first and last line. If the times are out of order, that takes a second pass.
fn measure(
    ledger: &Ledger,
    agent: &str,
    words: &[String],
    window: &Filter,
    warnings: &mut Vec<String>,
) -> Result<Found> {
    let mut pass = Pass::open(ledger)?;
    let found = find_runs(&mut pass, agent, words, window)?;
    let Some(in_window) = found.runs else { return Ok(found) };
    if !found.may_be_interleaved || !found.verdict.is_consistent() {
        return Ok(found);
    }
    if pass.is_stream() {
        let message = "the ledger's times are not in order, and a pipe or a compressed copy cannot be read twice";
        return Err(Error::usage(message).with_remedy(Remedy::ChooseLines));
    }
    let found = find_runs(
        &mut pass,
        agent,
        words,
        &Filter { lines: Some(in_window.lines), ..Filter::default() },
    )?;
    if found.runs.is_some_and(|runs| runs.count > in_window.count) {
        warnings.push(format!(
            "The times in {} are not in order, so the citation also counts \
            runs outside the window.",
            in_window.lines
        ));
    }
    Ok(found)
}
