//! Tells from a ledger's last row whether a command is running, and then keeps out of its project.

use std::path::Path;

use super::Ledger;
use super::chain::{Chain, Position};
use super::pass::{Pass, picking};
use super::row::Action;
use crate::error::{Error, Result};
use crate::project::{Project, root_with_live_runner};

/// Whether the last line is the start of a run. Nothing is verified.
fn ends_with_a_start(ledger: &Ledger) -> Result<bool> {
    let mut pass = Pass::open(ledger)?;
    let mut before_it = Position::default();
    before_it.offset = pass.start_of_last_line()?;
    let mut has_start = false;
    let new_job = || picking(|found, line| *found |= line.row.action() == Action::RunStart);
    pass.read_to_end(&mut Chain::starting_at(before_it), new_job, |found: bool| {
        has_start |= found
    })?;
    Ok(has_start)
}

/// Fails if `path` lies in a project whose runner is in the middle of a command. A ledger that cannot
/// be read, as in the orchestrator's sandbox, does not show whether it is.
pub(crate) fn refuse_writing_during_a_command(path: &Path) -> Result<()> {
    let Some(root) = root_with_live_runner(path) else { return Ok(()) };
    if !ends_with_a_start(&Ledger::of(&Project::open(&root)?)).unwrap_or(false) {
        return Ok(());
    }
    Err(Error::usage(format!(
        "{} was not written: the runner of {} is in the middle of a command, and would sign the \
         change as that command's incident; write outside the project, or wait until it has ended",
        path.display(),
        root.display()
    )))
}
