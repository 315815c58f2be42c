//! The reasons not to archive, other than a finding.

use std::path::{Component, Path};

use crate::base::time::{Time, TimeRange};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::lines::Numbering;
use crate::ledger::pass::Line;
use crate::next_step::flag::RESET_GRANT_COUNTS;
use crate::project::{Project, has_live_runner, refuse_runner_folder, resolve};

/// No grant that was loaded this long ago can still be active.
const GRANT_DAYS: i64 = 30;

pub(super) fn refuse_places(ledger: &Ledger, folder: &Path) -> Result<()> {
    if !ledger.is_own() || ledger.input.head.is_some() {
        return Err(Error::usage(
            "only a project's own ledger and head can be archived, and no copy",
        ));
    }
    let (resolved, shown) = (resolve(folder), folder.display());
    if resolved.components().any(|step| step == Component::ParentDir) {
        return Err(Error::usage(format!(
            "{shown} has `..` after a folder that does not exist; name the archive without it"
        )));
    }
    if ledger.project().has_files() && resolved.starts_with(ledger.project().root()) {
        return Err(Error::usage(format!(
            "{shown} is inside the project, where an agent's command could change it; choose a \
             folder outside"
        )));
    }
    refuse_runner_folder(None, folder)
}

pub(super) fn refuse_live_runner(project: &Project) -> Result<()> {
    if project.has_files() && has_live_runner(project.root()) {
        return Err(Error::usage(format!(
            "the runner of {} is alive; stop it, wait 15 s, and run this again",
            project.root().display()
        )));
    }
    Ok(())
}

/// What archiving needs to know of the live ledger's rows.
#[derive(Default)]
pub(super) struct LiveRows {
    pub(super) times: TimeRange,
    last_loading: Option<GrantLoading>,
}

/// A row in which the runner lists its grants.
#[derive(Clone, Copy)]
struct GrantLoading {
    line: u64,
    time: Option<Time>,
    has_active: bool,
}

impl LiveRows {
    pub(super) fn refuse_active_grant(&self, numbering: Numbering) -> Result<()> {
        let is_recent = |time| Time::now().seconds_since(time) < GRANT_DAYS * 86_400;
        match self.last_loading {
            Some(GrantLoading { line, time, has_active: true }) if time.is_none_or(is_recent) => {
                Err(Error::usage(format!(
                    "{} lists an active grant. The runner counts a grant's writes from the ledger, \
                     so a new ledger would renew its allowance; archive once the grant has ended, or \
                     pass {RESET_GRANT_COUNTS}",
                    numbering.line(line)
                )))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn add_row(&mut self, line: &Line) {
        line.time.into_iter().for_each(|time| self.times.add(time));
        if let Some(has_active) = line.row.lists_active_grant() {
            self.last_loading =
                Some(GrantLoading { line: line.number, time: line.time, has_active });
        }
    }

    pub(super) fn extend(&mut self, later: Self) {
        self.times.merge(later.times);
        self.last_loading = later.last_loading.or(self.last_loading);
    }
}
