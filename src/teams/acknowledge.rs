//! Records that a person has seen a team's conduct and changes.

use serde::Serialize;

use super::known_change::{self, KnownChange};
use super::scan::{ScanOptions, scan};
use super::stored::{Acknowledgement, Acknowledgements, Shown};
use super::weeks::Weeks;
use crate::base::text::kept_reason;
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::chain::{Bookmark, Verdict};
use crate::ledger::conduct::RowViolation;
use crate::next_step::flag::THROUGH;
use crate::next_step::{Inputs, NextStep};
use crate::target::Overrides;
use crate::target::team::ConfiguredTeam;

/// The outcome of [`acknowledge`]. It serialises as `ack --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Acknowledged {
    pub(crate) team: String,
    /// The line up to which conduct was acknowledged. `None` if there was nothing to record.
    pub(crate) line: Option<u64>,
    /// How many violations that covers anew.
    pub(crate) conduct: u64,
    /// How many changes were acknowledged.
    pub(crate) changes: u64,
    /// How many findings, violations and changes still need attention.
    pub(crate) remaining: u64,
    #[serde(skip)]
    pub(crate) inputs: Inputs,
}

/// Acknowledges what [`super::Status::mark_shown`] last recorded for the team: its conduct up to that
/// line, or else up to `through`, and the changes that were listed. It clears no finding.
///
/// It fails if `reason` is empty, nothing was ever shown, the ledger does not have that line as it
/// was, or a file cannot be read or written.
pub(crate) fn acknowledge(
    team: &ConfiguredTeam,
    reason: &str,
    through: Option<u64>,
) -> Result<Acknowledged> {
    let (now, inputs) = (Time::now(), team.inputs());
    let options = ScanOptions {
        bookmarks: Vec::from_iter(through),
        overrides: Overrides::none(),
        ..ScanOptions::default()
    };
    let scanned = scan(team, &options, Weeks::until_now());
    // The scan has read the team's `mask_from`.
    let reason = kept_reason(reason, "what you found when you looked")?;
    let Some(seen) = scanned.observation else {
        return Err(scanned
            .failures
            .into_iter()
            .last()
            .expect("a scan that saw nothing has failed")
            .error);
    };
    let (through, mut changes) =
        what_to_acknowledge(scanned.shown, through, &seen.verdict, &inputs)?;

    let _lock = team.folder.lock()?;
    let mut stored: Acknowledgements = team.folder.read()?;
    let holding = || stored.entries.iter().filter(|entry| seen.verdict.holds(entry.through));
    changes.retain(|change| !holding().any(|entry| entry.changes.contains(change)));
    let open = seen.open_violations().count();
    let is_covered = |one: &RowViolation| through.is_some_and(|through| one.line <= through.line);
    let conduct = seen.open_violations().take_while(is_covered).count();
    let open_changes = known_change::unknown(&seen.regressions, &changes).len();
    let mut outcome = Acknowledged {
        team: team.name.clone(),
        line: None,
        conduct: conduct as u64,
        changes: changes.len() as u64,
        remaining: seen.verdict.findings_total() + (open - conduct + open_changes) as u64,
        inputs,
    };
    if let Some(through) = through.filter(|_| conduct > 0 || !changes.is_empty()) {
        stored.entries.push(Acknowledgement { through, reason, date: now.day(), changes });
        team.folder.draft(&stored)?.replace()?;
        outcome.line = Some(through.line);
    }
    Ok(outcome)
}

fn what_to_acknowledge(
    shown: Option<Shown>,
    through: Option<u64>,
    verdict: &Verdict,
    inputs: &Inputs,
) -> Result<(Option<Bookmark>, Vec<KnownChange>)> {
    let status = NextStep::Status.typed(inputs);
    let holds = |shown: &Shown| shown.through.is_none_or(|line| verdict.holds(line));
    match (shown, through) {
        (shown, Some(line)) => {
            let no_such_line = || {
                Error::not_found(format!(
                    "{THROUGH} {line} is no line of the ledger, which has {}",
                    verdict.rows
                ))
            };
            let bookmark = verdict.bookmark(line).ok_or_else(no_such_line)?;
            Ok((Some(bookmark), shown.filter(holds).unwrap_or_default().changes))
        }
        (Some(shown), None) if holds(&shown) => Ok((shown.through, shown.changes)),
        (Some(_), None) => Err(Error::usage(format!(
            "the ledger was rewritten after it was last shown; look again with `{status}`"
        ))),
        (None, None) => Err(Error::usage(format!(
            "nothing of this team has been shown yet; look first with `{status}`"
        ))),
    }
}
