//! What changed in a ledger's history, and on which day.

use std::path::Path;

use serde::Serialize;

use super::changes::{ChangeList, Sensitivity};
use super::figures::Period;
use super::{Counting, Report, Settings};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;

/// The outcome of [`find_changes`]. It serialises as `changes --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ChangeHistory {
    /// Whether there is no finding, nor a regression if that was to fail.
    pub ok: bool,
    /// The chain's verdict, which comes before any change.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The name of the grouping.
    pub group_by: &'static str,
    /// When the counted rows happened.
    pub period: Period,
    /// The changes, each with its onset.
    #[serde(flatten)]
    pub found: ChangeList,
}

/// What [`find_changes`] looks for.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ChangeOptions {
    /// How sure and how large a change must be.
    pub sensitivity: Sensitivity,
    /// Whether a worse change that is not undone makes the outcome not `ok`.
    pub fail_on_regression: bool,
}

/// Checks a ledger, and in the same pass finds and dates the changes in its commands' and gates'
/// durations and failures, its loops and its refusals.
///
/// `state` is a file that saves where the scan ended, as for [`super::ReportOptions::state`].
///
/// # Errors
///
/// If an option is out of range, there is neither a ledger nor a finding, or a file cannot be read.
pub fn find_changes(
    ledger: &Ledger,
    counting: &Counting,
    options: &ChangeOptions,
    state: Option<&Path>,
) -> Result<ChangeHistory> {
    let settings = Settings::new(counting, Some(options.sensitivity))?;
    let Report { mut verdict, group_by, period, changes, .. } =
        Report::without_register(ledger, &settings, state)?;
    verdict.require_ledger(ledger.project().root())?;
    let found = changes.unwrap_or_default();
    verdict.warnings.extend(found.warning());
    let ok = verdict.is_consistent() && !(options.fail_on_regression && found.has_regression());
    Ok(ChangeHistory { ok, verdict, group_by, period, found })
}
