//! Runs the jobs.

use std::path::Path;
use std::sync::Mutex;

use super::agents::Naming;
use super::analysis::{Analyses, Analysis, Pickers, deliver};
use super::file::StateFile;
use super::following::Following;
use super::state::resume;
use crate::base::sync::lock;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Chain, Verdict};
use crate::ledger::filter::RowFilter;
use crate::ledger::pass::Pass;

/// Where a scan keeps how far it came.
#[derive(Clone, Copy)]
pub(crate) enum Kept<'a> {
    InFile(&'a Path),
    InMemory(&'a Mutex<Following>),
}

/// Checks a ledger, and in the same pass shows its rows to all `analyses`.
///
/// Each job applies its own filter. A gate passes the user's as `filter`, and the verdict then notes
/// if that cannot match. The outcome is the same without a `state`.
pub(crate) fn scan(
    ledger: &Ledger,
    filter: Option<&RowFilter>,
    state: Option<Kept>,
    analyses: &Analyses,
) -> Result<Verdict> {
    // With a state the names are always kept, so that a later filter costs no full scan.
    let wants_names = state.is_some() || filter.is_some_and(RowFilter::is_active);
    let names = Analysis::if_any(wants_names.then_some(Naming));
    let mut analyses = analyses.to_vec();
    analyses.push(&names);
    let mut pass = Pass::open(ledger)?;
    let mut verdict = match state {
        None => {
            let mut chain = Chain::default();
            pass.read_to_end(&mut chain, || Pickers::of(&analyses), deliver)?;
            pass.verdict(&chain)
        }
        Some(Kept::InMemory(following)) => lock(following).scan(&mut pass, &analyses)?,
        Some(_) if pass.is_stream() => {
            return Err(Error::usage(
                "a pipe, a compressed copy or UTF-16 cannot be resumed; use a plain file, or no state",
            ));
        }
        Some(Kept::InFile(path)) => {
            let file = StateFile::new(&pass, path)?;
            // A state has no tree, so only a full scan can check a seal.
            let saved =
                file.load()?.filter(|_| !ledger.ignores_state && ledger.expected.seals.is_empty());
            resume(&mut pass, saved, &analyses, &mut |payload| file.save(payload))?
        }
    };
    if let Some(filter) = filter.filter(|filter| filter.is_active()) {
        let names = names.finish();
        let objection = filter.objection(names.iter().map(|(name, _)| name), verdict.rows);
        verdict.has_run = Some(names.values().contains(&true));
        verdict.vacuity = verdict.vacuity.or(objection);
    }
    Ok(verdict)
}
