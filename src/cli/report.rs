//! `report`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ledgerscan::render::{self, Style, ToText};
use ledgerscan::{Result, report};

use super::console::{Console, Outcome};
use super::destination::{Destination, refuse_inputs};
use super::options::{CountingOptions, ProjectOption};
use super::usage;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Csv,
    Html,
}

/// Check the ledger, and show per agent what was repeated, what it cost and what failed
#[derive(Args)]
#[command(after_help = "\
Examples:
  ledgerscan report --project my-team
  ledgerscan report --since 7d --group-by shape
  ledgerscan report --format html --output report.html")]
pub(super) struct Report {
    #[command(flatten)]
    project: ProjectOption,
    /// The output's format [default: text]
    #[arg(long)]
    format: Option<Format>,
    /// Replace this file atomically, instead of printing
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The need register, inside the project [default: mcp-needs.csv in a references folder]
    #[arg(long, value_name = "FILE")]
    register: Option<PathBuf>,
    #[command(flatten)]
    counting: CountingOptions,
}

impl Report {
    pub(super) fn has_json_format(&self) -> bool {
        self.format == Some(Format::Json)
    }

    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let format = match (self.format, console.json) {
            (None | Some(Format::Json), true) => Format::Json,
            (Some(_), true) => return Err(usage("--json and --format disagree; give one of them")),
            (format, false) => format.unwrap_or(Format::Text),
        };
        let project = self.project.open()?;
        let inputs = self.counting.input.named_files().chain(self.counting.brief.as_deref());
        let destination = Destination::open(&project, self.output.as_deref(), inputs)?;
        let mut options = self.counting.report_options(&project);
        options.register = self.register;
        let report = report::build(&self.counting.input.ledger(&project), &options)?;
        if let Some(output) = &self.output {
            refuse_inputs(output, report.register.as_deref())?;
        }

        if format == Format::Csv || destination.is_file() {
            console.note_verdict(&report.verdict);
        }
        let style = if destination.is_file() { Style::default() } else { console.style() };
        destination.finish_with(&match format {
            Format::Text => report.to_text(&style),
            Format::Json => render::json(&report),
            Format::Markdown => render::markdown(&report),
            Format::Csv => render::csv(&report),
            Format::Html => render::html(&report),
        })?;
        Ok(Outcome::of(&report.verdict))
    }
}
