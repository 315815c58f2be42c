//! The ledger that is watched, as its paths lead to it now.

use std::path::PathBuf;

use crate::base::fs::FileVersion;
use crate::error::{ErrorKind, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::AcceptedFindings;
use crate::project::{LEDGER, Project};

pub(super) struct Source {
    pub(super) ledger: Ledger,
    /// The project's absolute path with its links, if its own ledger is watched.
    project_path: Option<PathBuf>,
    /// The file of accepted findings as it was last seen.
    accepted_version: Option<FileVersion>,
    pub(super) warnings: Vec<String>,
}

impl Source {
    pub(super) fn new(ledger: Ledger) -> Self {
        // A map would raise a signal if the ledger were truncated, which is one of the things to
        // tell.
        let mut ledger = ledger.memory_map(false);
        ledger.input.is_awaited = true;
        let project_path = std::path::absolute(ledger.project().path_as_named()).ok();
        let project_path = project_path.filter(|_| ledger.is_own());
        Self { ledger, project_path, accepted_version: None, warnings: Vec::new() }
    }

    /// Those whose change calls for a scan.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        let mut files = self.ledger.files();
        files.extend(self.project_path.iter().map(|project| project.join(LEDGER)));
        files
    }

    /// Follows the project's path again. If that leads nowhere, the ledger has vanished.
    pub(super) fn find_project(&mut self) -> Result<()> {
        let Some(path) = &self.project_path else { return Ok(()) };
        self.ledger.input.project = match Project::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Project::without_files(),
            project => project?,
        };
        Ok(())
    }

    /// Reads the accepted findings again if their file has changed.
    pub(super) fn take_up_accepted(&mut self) {
        let expected = &mut self.ledger.expected;
        let Some(file) = &expected.accepted_file else { return };
        let version = FileVersion::of(file);
        // A pipe can be read only once, and a team has no file until it accepts a finding.
        let is_awaited = version == FileVersion::Missing && expected.has_accepted_of_team();
        if version == FileVersion::Special || is_awaited || Some(version) == self.accepted_version {
            return;
        }
        self.accepted_version = Some(version);
        match AcceptedFindings::read(file) {
            Ok(accepted) => expected.accepted = accepted,
            Err(error) => {
                self.warnings.push(format!("The accepted findings stay as they were: {error}."));
            }
        }
    }
}
