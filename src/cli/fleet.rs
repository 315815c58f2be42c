//! `fleet`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ledgerscan::fleet::{self, FleetOptions, ProjectStatus};
use ledgerscan::render::{self, ToMarkdown, ToText};
use ledgerscan::report::{Counting, Grouping};
use ledgerscan::{Age, Project, Result, Time};

use super::console::{Console, Outcome};
use super::destination::{BomOption, OutputOption};
use super::input::{KeyOptions, ReadingOptions};
use super::metrics;
use super::options::{SensitivityOptions, SizeOptions, chosen_format};
use super::report::Format;

#[derive(Clone, Copy, ValueEnum)]
enum GroupBy {
    Prefix,
    Shape,
}

/// Check every project under some folders, and report on all of them
#[derive(Args)]
#[command(after_help = "\
The exit code is 1 if any project has a finding, else 2 for an error, else 3 for a silent one.

Examples:
  ledgerscan fleet ~/teams --since 7d --silent 3d --checkpoints ~/checkpoints
  ledgerscan fleet ~/teams --state ~/states --format prometheus --output fleet.prom")]
pub(super) struct Fleet {
    /// The folders to search, which may be projects themselves
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Pass over folders with this relative path or name; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Call a project silent if its last row is this old, such as 3d
    #[arg(long, value_name = "AGE")]
    silent: Option<Age>,
    /// Keep a checkpoint for each project here: it is checked, and renewed if all is well
    #[arg(long, value_name = "DIR")]
    checkpoints: Option<PathBuf>,
    /// Keep a saved state for each project here, and next time read only what is new
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// Also say what got worse or better in each project. The HTML page always does
    #[arg(long)]
    changes: bool,
    /// The output's format [default: text]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    bom: BomOption,
    #[command(flatten)]
    output: OutputOption,
    /// Count rows from this time on: RFC 3339, a date, a UTC date and time, or an age such as 7d
    #[arg(long, value_name = "T", help_heading = "Filters")]
    since: Option<Time>,
    /// Count rows before this time
    #[arg(long, value_name = "T", help_heading = "Filters")]
    until: Option<Time>,
    /// Count this agent's rows; may be repeated
    #[arg(long = "agent", value_name = "NAME", help_heading = "Filters")]
    agents: Vec<String>,
    /// Group runs by their first words, or by their shape
    #[arg(long, value_name = "HOW", default_value = "prefix", help_heading = "Grouping")]
    group_by: GroupBy,
    #[command(flatten)]
    sizes: SizeOptions,
    #[command(flatten)]
    sensitivity: SensitivityOptions,
    #[command(flatten)]
    reading: ReadingOptions,
    #[command(flatten)]
    keys: KeyOptions,
    /// The folder that holds each project's accepted findings, as NAME.json with NAME percent-encoded
    #[arg(long, value_name = "DIR")]
    accepted: Option<PathBuf>,
}

impl Fleet {
    pub(super) fn has_json_format(&self) -> bool {
        self.format == Some(Format::Json)
    }

    fn counting(&self) -> Counting {
        let mut counting = self.sizes.counting();
        counting.filter.since = self.since;
        counting.filter.until = self.until;
        counting.filter.agents = self.agents.clone();
        counting.grouping = match self.group_by {
            GroupBy::Prefix => Grouping::Prefix,
            GroupBy::Shape => Grouping::Shape,
        };
        counting
    }

    fn options(&self, format: Format) -> Result<FleetOptions> {
        let mut options = FleetOptions::default();
        options.changes =
            (self.changes || format == Format::Html).then(|| self.sensitivity.sensitivity());
        options.exclude = self.exclude.clone();
        options.silent = self.silent;
        options.checkpoints = self.checkpoints.clone();
        options.states = self.state.clone();
        options.accepted = self.accepted.clone();
        options.keys = self.keys.find(false)?;
        options.totals_only = !matches!(format, Format::Html | Format::Prometheus);
        options.threads = self.reading.threads;
        // If a mapped ledger shrinks, the process ends at once and cannot write any metrics.
        options.memory_map = !self.reading.no_mmap && format != Format::Prometheus;
        Ok(options)
    }

    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let format = chosen_format(self.format, console, Format::Json, Format::Text)?;
        if format != Format::Prometheus {
            return self.report(format, console);
        }
        metrics::warn_of_a_window(&self.counting().filter, console);
        let (label, report) =
            (metrics::folder_name(&self.folders[0]), || self.report(format, console));
        metrics::with_failure_recorded(self.output.file(), &label, console, report)
    }

    fn report(&self, format: Format, console: &Console) -> Result<Outcome> {
        let options = self.options(format)?;
        // The projects are not known yet, so their own files are protected after the scan.
        let mut destination =
            self.output.open(&Project::open("/")?, options.keys.files(), format, console)?;
        self.bom.add_to(&mut destination, format == Format::Csv)?;
        let fleet = fleet::survey(&self.folders, &self.counting(), &options)?;
        if let Some(output) = self.output.file() {
            fleet.check_output(output)?;
        }

        if destination.is_named() || matches!(format, Format::Csv | Format::Prometheus) {
            console.note_each("", &render::fleet_notes(&fleet));
        }
        let text = match format {
            Format::Text => fleet.to_text(&destination.style(console)),
            Format::Json => console.to_json(&fleet),
            Format::Markdown => fleet.to_markdown(),
            Format::Csv => render::fleet_csv(&fleet),
            Format::Html => render::fleet_html(&fleet),
            Format::Prometheus => render::fleet_prometheus(&fleet),
        };
        destination.finish_with(&text)?;
        let outcomes = [
            (ProjectStatus::Finding, Outcome::Finding),
            (ProjectStatus::Error, Outcome::NotDone),
            (ProjectStatus::Silent, Outcome::GateFailed),
        ];
        let worst = outcomes
            .into_iter()
            .find(|(status, _)| fleet.projects.iter().any(|project| project.status == *status));
        Ok(worst.map_or(Outcome::Done, |(_, outcome)| outcome))
    }
}
