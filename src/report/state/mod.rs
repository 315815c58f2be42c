//! Saved state, so that a report costs what is new in a ledger and not what is there.
//!
//! The state holds the chain and the tally of all rows, whatever the filter. A filter by agent then
//! only drops the other agents. For a window, the stretches that it touches are read again.

mod file;
mod saved;

use std::path::Path;

use file::StateFile;
#[cfg(feature = "internals")]
pub(crate) use file::{decode, encode};
use saved::State;

use super::measured::Measured;
use super::options::Settings;
use super::record::{Recorder, TimeSeries};
use super::tally::{Counter, Merge, Tally};
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Chain, Ending, Inspection, Resumed, Verdict};
use crate::ledger::follower::{Continuity, Extent};
use crate::ledger::lines::LineRange;
use crate::ledger::pass::{self, Pass};

const REPLACED: &str = "The ledger no longer holds the last line that the saved state counted, so \
    it was replaced or rewritten. It was scanned in full; check it against a checkpoint.";
const EDITED: &str = "Lines that the saved state counted have been rewritten since, so the ledger \
    was scanned in full.";

const MAX_FINDINGS_REREAD: usize = 20;

/// Stores a state for the next scan.
type Save<'a> = &'a mut dyn FnMut(&mut State) -> Result<()>;

/// Scans with the state in the file at `path`, and leaves the new state there.
pub(super) fn scan_with_file(
    ledger: &Ledger,
    settings: &Settings,
    path: &Path,
) -> Result<Measured> {
    let mut pass = Pass::open(ledger)?;
    if pass.is_stream() {
        return Err(Error::usage(
            "a pipe, a compressed copy or UTF-16 cannot be resumed; use a plain file, or no state",
        ));
    }
    let file = StateFile::new(ledger, settings, path)?;
    // A state has no tree, so only a full scan can check a seal.
    let saved = file.load()?.filter(|_| !settings.reads_all && ledger.expected.seals.is_empty());
    scan(&mut pass, settings, saved, &mut |state| file.save(state))
}

/// Goes on from the `saved` state if it fits the ledger, and else scans in full.
pub(crate) fn scan(
    pass: &mut Pass,
    settings: &Settings,
    saved: Option<State>,
    save: Save,
) -> Result<Measured> {
    let now = Time::now();
    let mut keeps_record = settings.changes.is_some();
    let mut warning = None;
    if let Some(state) = saved {
        let continuity = state.follower.continuity(pass, now)?;
        if continuity == Continuity::LastLineGone {
            warning = Some(REPLACED);
        } else {
            // A state that has a record keeps it, so that jobs with and without one can share it.
            keeps_record |= state.record.is_some();
        }
        if continuity == Continuity::Unbroken
            && state.serves(settings, &pass.ledger.expected.bookmarks)
        {
            match resume_from(state, pass, settings, save)? {
                Some(measured) => return Ok(measured),
                None => warning = Some(EDITED),
            }
        }
    }
    let empty = State::new(now, keeps_record, settings.journal.clone());
    let measured = resume_from(empty, pass, settings, save)?;
    let mut measured = measured.ok_or_else(|| pass.changed_meanwhile())?;
    measured.verdict.warnings.extend(warning.map(String::from));
    Ok(measured)
}

/// `None` if lines that had to be read again are not as the state has them.
fn resume_from(
    mut state: State,
    pass: &mut Pass,
    settings: &Settings,
    save: Save,
) -> Result<Option<Measured>> {
    let saved = state.follower.chain.position;
    let saved_rows = saved.rows;
    state.read_new_rows(pass, Extent::WholeLines, &settings.grouping)?;
    let chain = &state.follower.chain;
    let mut save_failure = None;
    if (chain.position != saved || saved_rows == 0) && chain.ending == Ending::LineEnd {
        save_failure = save(&mut state).err();
    }
    // A last line without its LF counts in this result, and is read again next time.
    state.read_new_rows(pass, Extent::EndOfText, &settings.grouping)?;

    let Some(reread) = reread_stretches(&mut state, saved_rows, pass, settings)? else {
        return Ok(None);
    };
    let resumed = Some(Resumed {
        rows_not_reread: saved_rows - reread.saved_rows,
        last_full_scan: state.follower.last_full_scan,
    });
    let mut verdict = Verdict::of(&Inspection { resumed, ..pass.inspect(&state.follower.chain) });
    if let Some(error) = save_failure {
        let warning = format!("The state was not saved, so the next scan starts over: {error}.");
        verdict.warnings.push(warning);
    }
    let open_starts = settings.pairs_starts.then_some(state.open_starts);
    if settings.counting.filter.is_window() {
        let Reread { tally, previous, record, .. } = reread;
        return Ok(Some(Measured { verdict, tally, previous, open_starts, record, journal: None }));
    }
    state.tally.agents.retain(|agent, _| settings.filter.keeps_agent(agent));
    if let Some(record) = &mut state.record {
        record.agents.retain(|agent, _| settings.filter.keeps_agent(agent));
    }
    let State { tally, record, journal, .. } = state;
    Ok(Some(Measured { verdict, tally, previous: None, open_starts, record, journal }))
}

/// The lines that a team's first findings rest on. They are read again, so that damage which has been
/// mended does not go on raising an alarm until the next full scan.
fn lines_of_findings(chain: &Chain) -> impl Iterator<Item = u64> {
    let first_few = chain.log.ranges().iter().take(MAX_FINDINGS_REREAD);
    first_few.flat_map(|range| [range.first - 1, range.first])
}

/// What reading some of a state's stretches again gave.
#[derive(Default)]
struct Reread {
    /// The tally of their rows that pass the filter.
    tally: Tally,
    /// The same for the window before, if that is counted too.
    previous: Option<Tally>,
    /// The record of the rows that pass the filter, if changes are sought.
    record: Option<TimeSeries>,
    /// How many of their rows the state had counted before this scan.
    saved_rows: u64,
}

/// Reads the stretches that the window touches, and those with a line that the head or a checkpoint
/// pins. `None` if one of them has changed.
fn reread_stretches(
    state: &mut State,
    saved_rows: u64,
    pass: &mut Pass,
    settings: &Settings,
) -> Result<Option<Reread>> {
    // The state's last line has just been confirmed, and the lines after it have just been read.
    let mut pinned_lines = pass.anchor_lines();
    if settings.journal.is_some() {
        pinned_lines.extend(lines_of_findings(&state.follower.chain));
    }
    // A segment's last line stays as it is for as long as its file does.
    let seams = &state.follower.chain.seams;
    pinned_lines.retain(|line| (1..saved_rows).contains(line) && !seams.is_cut(*line));

    let windows = || std::iter::once(&settings.filter).chain(&settings.previous);
    let mut spans = Vec::new();
    for (span, times) in state.stretches() {
        let lines = LineRange { first: span.start.rows + 1, last: span.end.rows };
        let is_in_window = settings.counting.filter.is_window()
            && windows().any(|window| window.touches(lines, times));
        if is_in_window || pinned_lines.iter().any(|line| lines.contains(*line)) {
            spans.push(span);
        }
    }

    let mut reread = Reread {
        previous: settings.previous.as_ref().map(|_| Tally::default()),
        record: settings.changes.map(|_| TimeSeries::default()),
        ..Reread::default()
    };
    for span in pass::joined(spans) {
        let rules = settings.rules();
        let new_job = || {
            let counters = (Counter::new(rules), settings.previous_rules().map(Counter::new));
            (counters, settings.changes.map(|_| Recorder::new(rules)))
        };
        let sink = |events: Option<_>, _| {
            if let Some((record, events)) = reread.record.as_mut().zip(events) {
                record.extend(events);
            }
            Ok(())
        };
        let Some((chain, (counter, previous))) = pass.reread(&span, new_job, sink)? else {
            return Ok(None);
        };
        if !state.follower.chain.has_same_marks(&chain) {
            return Ok(None);
        }
        for line in &pinned_lines {
            state.follower.chain.adopt_mark(*line, &chain);
        }
        reread.tally.merge(counter.tally);
        if let Some((tally, counter)) = reread.previous.as_mut().zip(previous) {
            tally.merge(counter.tally);
        }
        reread.saved_rows += span.end.rows.min(saved_rows).saturating_sub(span.start.rows);
    }
    Ok(Some(reread))
}
