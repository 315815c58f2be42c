//! `compare` and `changes`.

use std::num::NonZeroU64;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::choice::ProjectOption;
use super::chosen::Chosen;
use super::console::{Console, Outcome, with_progress_bar};
use super::destination::{Destination, OutputOption};
use super::options::{CountingOptions, SensitivityOptions, StateOption, chosen_format};
use super::values::{Words, at_least_one, percentage, words};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Keys;
use crate::project::Project;
use crate::render::{ToMarkdown, ToText};
use crate::report::{self, ChangeGate, CompareLimits, SplitPoint};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

/// What the two commands share.
#[derive(Args)]
pub(super) struct Shared {
    #[command(flatten)]
    project: ProjectOption,
    /// Exit 3 if anything got worse, and has not got better again
    #[arg(long)]
    fail_on_regression: bool,
    /// Exit 3 if most of the time is in commands that could not be tested
    #[arg(long)]
    fail_on_untested: bool,
    /// Do not exit 3 for the commands that start with these words; may be repeated
    #[arg(long, value_name = "WORDS", value_parser = words)]
    ignore: Vec<Words>,
    /// Do not exit 3 if most commands changed together, as on shared CI machines
    #[arg(long, hide_short_help = true)]
    ignore_team: bool,
    /// The output's format [default: text]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    sensitivity: SensitivityOptions,
    #[command(flatten)]
    counting: CountingOptions,
}

impl Shared {
    pub(super) fn has_json_format(&self) -> bool {
        self.format == Some(Format::Json)
    }

    fn gate(&self, chosen: &Chosen) -> ChangeGate {
        let Self { fail_on_regression, fail_on_untested, ignore_team, .. } = *self;
        let mut ignore: Vec<_> = self.ignore.iter().map(|words| words.0.clone()).collect();
        if ignore.is_empty() {
            ignore = chosen.settings().ignore_changes;
        }
        ChangeGate { fail_on_regression, fail_on_untested, ignore, ignore_team }
    }

    fn format(&self, console: &Console) -> Result<Format> {
        chosen_format(self.format, console, Format::Json, Format::Text)
    }

    fn destination(
        &self,
        project: &Project,
        inputs: &[PathBuf],
        console: &Console,
    ) -> Result<Destination> {
        self.output.open(project, inputs, self.format(console)?, console)
    }

    fn write(
        &self,
        result: &(impl Serialize + ToText + ToMarkdown),
        destination: Destination,
        console: &Console,
    ) -> Result<()> {
        let text = match self.format(console)? {
            Format::Text => result.to_text(&destination.style(console)),
            Format::Json => console.to_json(result),
            Format::Markdown => result.to_markdown(),
        };
        destination.finish_with(&text)
    }
}

/// Find what got worse or better since a point, or beside another ledger
#[derive(Args)]
#[command(after_help = "\
Examples:
  ledgerscan compare --baseline ../main --only-new --fail-on-regression --format markdown
  ledgerscan compare --at 2026-10-12")]
pub(super) struct Compare {
    /// Where "after" begins: a time, as for --since, or line:N
    #[arg(
        long,
        value_name = "POINT",
        required_unless_present = "baseline",
        conflicts_with = "baseline"
    )]
    at: Option<SplitPoint>,
    /// Take "before" from this project folder, or this copy of a ledger
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Judge only the rows that the baseline lacks, for a ledger that continues it
    #[arg(long, requires = "baseline", conflicts_with = "at")]
    only_new: bool,
    /// The baseline's accepted findings
    #[arg(
        long,
        value_name = "FILE",
        requires = "baseline",
        conflicts_with = "at",
        hide_short_help = true
    )]
    baseline_accepted: Option<PathBuf>,
    /// Exit 3 if a median rose by more than this many percent, even by chance
    #[arg(long, value_name = "PCT", value_parser = percentage, hide_short_help = true)]
    max_slowdown: Option<f64>,
    /// How many timed runs a command needs on each side for --max-slowdown
    #[arg(long, value_name = "N", default_value = "5", value_parser = at_least_one::<NonZeroU64>, hide_short_help = true)]
    min_runs: NonZeroU64,
    #[command(flatten)]
    pub(super) shared: Shared,
}

impl Compare {
    fn baseline(&self, chosen: &Chosen, keys: Keys) -> Result<Option<Ledger>> {
        let Some(path) = &self.baseline else { return Ok(None) };
        let reading = &self.shared.counting.input.reading;
        let ledger = match path {
            _ if path.as_os_str() == "-" => reading.ledger(&chosen.project).stdin(),
            _ if path.is_dir() => reading.ledger(&Project::open(path)?),
            _ => reading.ledger(&chosen.project).copy(path),
        };
        let ledger = ledger.keys(keys);
        match &self.baseline_accepted {
            Some(file) => ledger.accepted_from(file).map(Some),
            None => Ok(Some(ledger)),
        }
    }

    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let (shared, counting) = (&self.shared, &self.shared.counting);
        let chosen = shared.project.choose(&counting.input, console)?;
        // A key may come through a pipe, so it is read only once for both sides.
        let keys = counting.input.keys.of(&chosen, false)?;
        let ledger = with_progress_bar(counting.input.keyless_ledger(&chosen)?.keys(keys.clone()));
        let are_of_team = counting.input.keys.team_with_keys(&chosen).is_some();
        let baseline = self.baseline(&chosen, if are_of_team { Keys::default() } else { keys })?;
        let mut inputs = counting.files(&ledger);
        inputs.extend(baseline.iter().flat_map(Ledger::files));
        let destination = shared.destination(&chosen.project, &inputs, console)?;

        let limits = CompareLimits {
            max_slowdown: self.max_slowdown,
            min_runs: self.min_runs.get(),
            sensitivity: shared.sensitivity.sensitivity(chosen.settings().min_change),
        };
        let (counting, at) = (counting.counting(&chosen), self.at.unwrap_or(SplitPoint::Baseline));
        let mut comparison = match &baseline {
            Some(baseline) => {
                report::compare_ledgers(&ledger, baseline, &counting, &limits, self.only_new)?
            }
            None => report::compare_at(&ledger, at, &counting, &limits)?,
        };
        drop(ledger);
        let gate = shared.gate(&chosen);
        if (gate.is_set() || self.max_slowdown.is_some()) && comparison.is_consistent() {
            comparison.verdict.require_subject()?;
        }
        comparison.hold_to(&gate);
        for verdict in comparison.baseline.iter().chain([&comparison.verdict]) {
            destination.note_verdict(console, verdict);
        }
        shared.write(&comparison, destination, console)?;
        Ok(if comparison.is_consistent() {
            Outcome::of_gate(&comparison.verdict, comparison.ok)
        } else {
            Outcome::Finding
        })
    }
}

/// Find what got worse or better, and when, without being told where to look
#[derive(Args)]
#[command(after_help = "\
Examples:
  ledgerscan changes
  ledgerscan changes --since 4w --group-by shape --fail-on-regression")]
pub(super) struct Changes {
    #[command(flatten)]
    state: StateOption,
    #[command(flatten)]
    pub(super) shared: Shared,
}

impl Changes {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let (shared, counting) = (&self.shared, &self.shared.counting);
        let chosen = shared.project.choose(&counting.input, console)?;
        let ledger = counting.input.ledger(&chosen)?;
        let mut inputs = counting.files(&ledger);
        inputs.extend(self.state.state.clone());
        let destination = shared.destination(&chosen.project, &inputs, console)?;
        let sensitivity = shared.sensitivity.sensitivity(chosen.settings().min_change);
        let (counting, state) = (counting.counting(&chosen), self.state.path(console));
        let mut history = report::find_changes(&ledger, &counting, &sensitivity, state)?;
        drop(ledger);
        let gate = shared.gate(&chosen);
        if gate.is_set() {
            history.verdict.require_subject()?;
        }
        history.hold_to(&gate);
        destination.note_verdict(console, &history.verdict);
        shared.write(&history, destination, console)?;
        Ok(Outcome::of_gate(&history.verdict, history.ok))
    }
}
