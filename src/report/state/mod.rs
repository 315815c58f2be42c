//! Saved state, so that a report costs what is new in a ledger and not what is there.
//!
//! The state holds the chain and the tally of all rows, whatever the filter. A filter by agent then
//! only drops the other agents. For a window, the stretches that it touches are read again.

mod file;
mod saved;

use std::ops::Range;
use std::path::Path;

use file::StateFile;
#[cfg(feature = "internals")]
pub(crate) use file::{decode, encode};
use saved::State;

use super::measured::Measured;
use super::options::Settings;
use super::tally::{Counter, Merge, Tally};
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Ending, Position};
use crate::ledger::lines::LineRange;
use crate::ledger::pass::{self, Pass};

/// Older rows are read again this often, since an edit in place shows in no other way.
pub(crate) const FULL_SCAN_SECONDS: i64 = 24 * 3600;

const REPLACED: &str = "The ledger no longer holds the last line that the saved state counted, so it was \
    replaced or rewritten. It was scanned in full; check it against a checkpoint.";
const EDITED: &str = "Lines that the saved state counted have been rewritten since, so the ledger was \
    scanned in full.";

pub(super) fn resume(ledger: &Ledger, settings: &Settings, path: &Path) -> Result<Measured> {
    let mut pass = Pass::open(ledger)?;
    if pass.is_stream() {
        return Err(Error::usage(
            "a pipe, an archive or UTF-16 cannot be resumed; use a plain file, or no state",
        ));
    }
    let file = StateFile::new(ledger, settings, path)?;
    let (now, needs_history) = (Time::now(), settings.rules().keeps_history);
    let mut warnings = Vec::new();
    let mut saved = file.load()?;
    if let Some(state) = &saved
        && !pass.still_has(&state.chain.position)?
    {
        warnings.push(REPLACED.to_owned());
        saved = None;
    }
    // Once a state has the history it keeps it, so that jobs with and without it can share one.
    let fresh =
        State::new(now, needs_history || saved.as_ref().is_some_and(|state| state.has_history));
    let is_usable = |state: &State| {
        (0..=FULL_SCAN_SECONDS).contains(&now.seconds_since(state.last_full_scan))
            && state.has_history >= needs_history
    };
    for state in saved.filter(is_usable).into_iter().chain([fresh]) {
        if let Some(mut measured) = go_on(&mut pass, state, settings, &file)? {
            measured.verdict.warnings.extend(warnings);
            return Ok(measured);
        }
        warnings.push(EDITED.to_owned());
    }
    Err(pass.changed_meanwhile())
}

/// `None` if lines that had to be read again are not as the state has them.
fn go_on(
    pass: &mut Pass,
    mut state: State,
    settings: &Settings,
    file: &StateFile,
) -> Result<Option<Measured>> {
    let (resumed, filter) = (state.chain.position, &settings.options.filter);
    let mut warnings = Vec::new();
    let end_of_whole_lines = pass.end_of_whole_lines()?;
    state.advance(pass, end_of_whole_lines, &settings.grouping)?;
    let is_news = state.chain.position != resumed || resumed.rows == 0;
    if is_news
        && state.chain.ending == Ending::LineEnd
        && let Err(error) = file.save(&mut state)
    {
        warnings.push(format!("The state was not saved, so the next scan starts over: {error}."));
    }
    // A last line without its LF counts in this result, and is read again next time.
    if state.chain.ending == Ending::LineEnd {
        state.advance(pass, u64::MAX, &settings.grouping)?;
    }

    // The last line of the state has just been confirmed. An older one is checked against itself.
    let mut old_anchors = pass.anchor_lines();
    old_anchors.retain(|line| (1..resumed.rows).contains(line));
    let is_needed = |span: &Range<Position>, times| {
        let lines = LineRange { first: span.start.rows + 1, last: span.end.rows };
        (filter.is_window() && filter.touches(lines, times))
            || old_anchors.iter().any(|line| lines.contains(*line))
    };
    let spans = pass::joined(
        state.stretches().filter(|(span, times)| is_needed(span, *times)).map(|(span, _)| span),
    );
    let (mut in_window, mut rows_not_reread) = (Tally::default(), resumed.rows);
    for span in spans {
        let Some((chain, counter)) =
            pass.reread(&span, || (Counter::new(settings.rules()), ()), |(), _| Ok(()))?
        else {
            return Ok(None);
        };
        old_anchors.iter().for_each(|line| state.chain.adopt_mark(*line, &chain));
        in_window.merge(counter.tally);
        rows_not_reread -= span.end.rows.min(resumed.rows).saturating_sub(span.start.rows);
    }

    let mut verdict = pass.verdict(&state.chain);
    verdict.rows_not_reread = rows_not_reread;
    verdict.diagnosis.last_full_scan = Some(state.last_full_scan);
    verdict.warnings.extend(warnings.into_iter().chain(verdict.not_reread_note()));
    if filter.is_window() {
        return Ok(Some(Measured {
            verdict,
            tally: in_window,
            open_starts: Some(state.open_starts),
        }));
    }
    state.tally.agents.retain(|agent| settings.filter.keeps_agent(agent));
    Ok(Some(Measured { verdict, tally: state.tally, open_starts: None }))
}
