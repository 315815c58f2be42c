//! `compare` and `check`.

use std::num::NonZeroU64;

use clap::Args;
use ledgerscan::Result;
use ledgerscan::report::{self, Budgets, CompareOptions, SplitPoint};

use super::console::{Console, Outcome};
use super::options::{CountingOptions, ProjectOption, at_least_one, percentage};

/// Set each command before a point beside the same command after it
#[derive(Args)]
#[command(after_help = "\
Examples:
  ledgerscan compare --at 2026-10-12
  ledgerscan compare --at line:5000 --max-slowdown 25")]
pub(super) struct Compare {
    #[command(flatten)]
    project: ProjectOption,
    /// Where "after" begins: a time, as for --since, or line:N
    #[arg(long, value_name = "POINT")]
    at: SplitPoint,
    /// Exit 3 if a median rose by more than this many percent
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    max_slowdown: Option<f64>,
    /// How many timed runs a command needs on each side for --max-slowdown
    #[arg(long, value_name = "N", default_value = "5", value_parser = at_least_one::<NonZeroU64>)]
    min_runs: NonZeroU64,
    #[command(flatten)]
    counting: CountingOptions,
}

impl Compare {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let project = self.project.open()?;
        let mut split = CompareOptions::at(self.at);
        split.max_slowdown = self.max_slowdown;
        split.min_runs = self.min_runs.get();
        let options = self.counting.report_options(&project);
        let comparison = report::compare(&self.counting.input.ledger(&project)?, &options, &split)?;
        console.present(&comparison)?;
        Ok(Outcome::of_gate(&comparison.verdict, comparison.ok))
    }
}

/// Hold the figures to budgets, and exit 3 with a line for each breach
#[derive(Args)]
#[command(after_help = "\
Example:
  ledgerscan check --since 7d --max-p95-ms 120000 --max-failure-rate 25 --max-incidents 0")]
pub(super) struct Check {
    #[command(flatten)]
    project: ProjectOption,
    /// The limit for each repeated command's median
    #[arg(long, value_name = "MS")]
    max_median_ms: Option<u64>,
    /// The limit for each repeated command's p95
    #[arg(long, value_name = "MS")]
    max_p95_ms: Option<u64>,
    /// The limit for each repeated command's failed runs, in percent
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    max_failure_rate: Option<f64>,
    /// The limit for all unfinished runs
    #[arg(long, value_name = "N")]
    max_unfinished: Option<u64>,
    /// The limit for all runs with undeclared writes or killed survivors
    #[arg(long, value_name = "N")]
    max_incidents: Option<u64>,
    /// The limit for all refusals
    #[arg(long, value_name = "N")]
    max_refused: Option<u64>,
    #[command(flatten)]
    counting: CountingOptions,
}

impl Check {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let project = self.project.open()?;
        let mut budgets = Budgets::default();
        budgets.max_median_ms = self.max_median_ms;
        budgets.max_p95_ms = self.max_p95_ms;
        budgets.max_failure_rate = self.max_failure_rate;
        budgets.max_unfinished = self.max_unfinished;
        budgets.max_incidents = self.max_incidents;
        budgets.max_refused = self.max_refused;
        let options = self.counting.report_options(&project);
        let check = report::check(&self.counting.input.ledger(&project)?, &options, &budgets)?;
        console.present(&check)?;
        Ok(Outcome::of_gate(&check.verdict, check.ok))
    }
}
