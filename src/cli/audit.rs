//! `files` and `audit`.

use std::path::{Path, PathBuf};

use clap::Args;
use ledgerscan::audit::{self, AuditOptions, FileOptions, ViolationKind};
use ledgerscan::{Project, Result};

use super::console::{Console, Outcome};
use super::input::InputOptions;
use super::options::{FilterOptions, GroupedRows, ProjectOption};

/// Set each file that the runner wrote beside what is on disk now
#[derive(Args)]
#[command(after_help = "\
The filters choose files that have a matching write. A file is always judged by its last write of all.

Examples:
  ledgerscan files --fail-on-change
  ledgerscan files src/settings.py 'config/**'")]
pub(super) struct Files {
    /// Only these files, each with its history. * does not cross /, and ** does
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// The team's root folder [default: . unless --ledger names a copy]
    #[arg(long, value_name = "DIR", display_order = 0)]
    project: Option<PathBuf>,
    /// Exit 3 unless every file is as the runner left it
    #[arg(long)]
    fail_on_change: bool,
    #[command(flatten)]
    filter: FilterOptions,
    #[command(flatten)]
    input: InputOptions,
}

impl Files {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let project = Project::open(self.project.as_deref().unwrap_or(Path::new(".")))?;
        let mut options = FileOptions::default();
        options.paths = self.paths;
        options.filter = self.filter.filter();
        options.is_without_project = self.project.is_none() && self.input.ledger.is_some();
        options.fail_on_change = self.fail_on_change;
        let check = audit::files(&self.input.ledger(&project)?, &options)?;
        console.present(&check)?;
        Ok(Outcome::of_gate(&check.verdict, check.ok))
    }
}

/// Hold the work to the brief, look for secrets, and exit 3 on a violation
#[derive(Args)]
#[command(after_help = "\
The kinds of violation are incident, unconfined, grant_problem, secret and not_staged, and with a
brief command_not_allowed, write_not_allowed, gate_skipped and direct_without_grant.

Examples:
  ledgerscan audit --since 7d --allow unconfined
  ledgerscan audit --brief proposed.json     what a narrower brief would have stopped")]
pub(super) struct Audit {
    #[command(flatten)]
    project: ProjectOption,
    /// Leave out this kind of violation; may be repeated
    #[arg(long = "allow", value_name = "KIND", value_delimiter = ',')]
    allowed: Vec<ViolationKind>,
    #[command(flatten)]
    rows: GroupedRows,
}

impl Audit {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let project = self.project.open()?;
        let mut options = AuditOptions::default();
        options.counting = self.rows.counting(&project);
        options.team = Some(self.rows.team(&project));
        options.allowed = self.allowed;
        let audit = audit::audit(&self.rows.input.ledger(&project)?, &options)?;
        console.present(&audit)?;
        Ok(Outcome::of_gate(&audit.verdict, audit.ok))
    }
}
