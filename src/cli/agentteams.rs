//! The two flags that agentteams has for the same jobs.

use std::path::PathBuf;

use clap::Args;

use super::console::{Console, Outcome, with_progress_bar};
use super::input::InputOptions;
use super::verify::Verification;
use crate::error::{Error, Remedy, Result};
use crate::ledger::chain::{Insistence, Verdict};
use crate::project::Project;
use crate::report::{self, ReportOptions};
use crate::target::{KeyChoice, Overrides, Subject, Target};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "As in agentteams")]
pub(super) struct Flags {
    /// The same as `report`
    #[arg(long, group = "job")]
    mcp_need_report: bool,
    /// The register for --mcp-need-report
    #[arg(long, value_name = "FILE", requires = "mcp_need_report")]
    mcp_need_register: Option<PathBuf>,
    /// `verify --require-key`, with agentteams' output
    #[arg(long, group = "job")]
    verify_proposal_ledger: bool,
    /// The team's root folder, for these two
    // Its own id keeps it apart from the sub-commands' global option of that name.
    #[arg(id = "root", long = "project", short = 'p', value_name = "DIR")]
    project: Option<PathBuf>,
    /// Accepted and ignored
    #[arg(long, value_name = "FILE")]
    description: Option<PathBuf>,
    /// Accepted and ignored
    #[arg(long, value_name = "SECONDS")]
    wait_timeout: Option<f64>,
    #[command(flatten)]
    input: InputOptions,
}

impl Flags {
    pub(super) fn names_a_job(&self) -> bool {
        self.mcp_need_report || self.verify_proposal_ledger
    }

    pub(super) fn run(mut self, console: &Console) -> Result<Outcome> {
        // agentteams knows no configuration, and looks in no folder above. Only a team's archive
        // applies, without which its history would seem to be lost.
        let project =
            Subject::found(Project::open(self.project.unwrap_or_else(|| ".".into()))?, None);
        if self.input.archive.is_none() && !self.input.is_copy() {
            self.input.archive = archive_of_team(&project, console)?;
        }
        if self.verify_proposal_ledger {
            return verify(&project, &self.input, console);
        }
        let mut overrides = self.input.overrides(false, Insistence::None)?;
        if self.input.keys.key_file.is_empty() && !self.input.keys.require_key {
            overrides.keys = KeyChoice::default();
        }
        let ledger = Target::new(&project, &overrides)?.whole()?.ledger;
        let options =
            ReportOptions { register: self.mcp_need_register, ..ReportOptions::default() };
        let report = report::build(&with_progress_bar(ledger), &options)?;
        console.present(&report)?;
        Ok(Outcome::of(&report.verdict))
    }
}

/// A configuration that cannot be read does not stop these two jobs.
fn archive_of_team(project: &Subject, console: &Console) -> Result<Option<PathBuf>> {
    let warn = |error: &Error| {
        console.note_each("warning: ", &[format!("No team's archive was looked for: {error}.")]);
    };
    let config = console.config.read_if_any().inspect_err(warn).ok().flatten();
    let Some(team) = config.as_ref().and_then(|config| config.team_of(&project.project)) else {
        return Ok(None);
    };
    team.folder.require_not_lost()?;
    Ok(Some(team.archive_folder()).filter(|folder| folder.exists()))
}

fn keyed_verdict(project: &Subject, input: &InputOptions) -> Result<Verdict> {
    let (overrides, keyless) = (input.overrides(false, Insistence::None)?, KeyChoice::default());
    let ledger =
        Target::new(project, &Overrides { keys: keyless, ..overrides.clone() })?.whole()?.ledger;
    if ledger.was_never_started()? {
        // A report is the one job for which having no ledger is no error.
        return Ok(report::build(&ledger, &ReportOptions::default())?.verdict);
    }
    let ledger = ledger.keys(match overrides.keys {
        KeyChoice::Given(keys) => *keys,
        KeyChoice::Usual(search) => search.ring.runners_key()?,
    });
    ledger.require_key()?;
    crate::ledger::verify::verify(&with_progress_bar(ledger), &Default::default())
}

fn verify(project: &Subject, input: &InputOptions, console: &Console) -> Result<Outcome> {
    let verdict = match keyed_verdict(project, input) {
        Err(error) if matches!(error.remedy(), Some(Remedy::SupplyKey | Remedy::LeaveSandbox)) => {
            console.fail(&error);
            return Ok(Outcome::Finding);
        }
        verdict => verdict?,
    };
    if !verdict.accepted.is_empty() {
        console.note(&format!("{} accepted finding(s) not counted\n", verdict.accepted.len()));
    }

    if verdict.has_ledger() && !verdict.checked.head {
        console.note("warning: no head was checked, so rows lost from the end would not show\n");
    }
    console.note_each("warning: ", &verdict.warnings);
    console.note_each("", &verdict.problems());
    match verdict.findings_total() {
        _ if console.json => console.present(&Verification::of(&verdict))?,
        0 => console.print("Proposal ledger: OK\n")?,
        problems => console.print(&format!("Proposal ledger: {problems} problem(s)\n"))?,
    }
    Ok(Outcome::of(&verdict))
}
