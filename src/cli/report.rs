//! `report`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::choice::ProjectOption;
use super::console::{Console, Outcome, usage};
use super::destination::{BomOption, OutputOption};
use super::metrics::{self, LabelOption};
use super::options::{CountingOptions, SensitivityOptions, StateOption, chosen_format};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::scan::Analysis;
use crate::need;
use crate::need::Advising;
use crate::render::{self, ProjectPage, ToMarkdown, ToText};
use crate::report::Settings;
use crate::report::{self, ReportOptions};
use crate::target::Subject;
use crate::teams;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    Markdown,
    Csv,
    Html,
    Prometheus,
}

impl Format {
    /// Whether a fleet needs each project's own report for it.
    pub(super) fn needs_details(self) -> bool {
        matches!(self, Self::Html | Self::Prometheus)
    }
}

/// Check the ledger, and show per agent what was repeated, what it cost and what failed
#[derive(Args)]
#[command(after_help = "\
Examples:
  ledgerscan report --project my-team
  ledgerscan report --since 7d --group-by shape --changes
  ledgerscan report --format html --output report.html")]
pub(super) struct Report {
    #[command(flatten)]
    project: ProjectOption,
    /// The output's format [default: text]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    bom: BomOption,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    label: LabelOption,
    /// The need register, inside the project [default: mcp-needs.csv in a references folder]
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    register: Option<PathBuf>,
    /// Also say what got worse or better, and since when. The HTML page always does
    #[arg(long)]
    changes: bool,
    #[command(flatten)]
    state: StateOption,
    #[command(flatten)]
    counting: CountingOptions,
    #[command(flatten)]
    sensitivity: SensitivityOptions,
}

impl Report {
    pub(super) fn has_json_format(&self) -> bool {
        self.format == Some(Format::Json)
    }

    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let format = chosen_format(self.format, console, Format::Json, Format::Text)?;
        if format == Format::Prometheus {
            metrics::warn_of_a_window(&self.counting.filter.filter(), console);
            let report = || self.report(format, console);
            return metrics::with_failure_recorded(
                self.output.file(),
                &self.label(),
                console,
                report,
            );
        }
        if self.label.label.is_some() {
            return Err(usage("--label is for --format prometheus"));
        }
        self.report(format, console)
    }

    fn label(&self) -> String {
        self.label.or_name_of(self.project.name(), self.counting.input.ledger.as_deref())
    }

    fn report(&self, format: Format, console: &Console) -> Result<Outcome> {
        let chosen = self.project.choose(&self.counting.input, console)?;
        let mut ledger = self.counting.input.ledger(&chosen)?;
        if format == Format::Prometheus {
            // If a mapped ledger shrinks, the process ends at once and cannot write the failure.
            ledger = ledger.memory_map(false);
        }
        let mut inputs = self.counting.brief();
        inputs.extend(self.register.iter().chain(&self.state.state).cloned());
        let mut destination = self.output.open(&[&ledger], &inputs, format, console)?;
        self.bom.add_to(&mut destination, format == Format::Csv)?;
        let options = ReportOptions {
            counting: self.counting.counting(&chosen),
            register: self.register.clone(),
            ignore_changes: chosen.settings.ignore_changes.clone(),
            state: self.state.path(console).map(Path::to_owned),
            changes: (self.changes || format == Format::Html)
                .then(|| self.sensitivity.sensitivity(chosen.settings.min_change)),
        };
        let page = if format == Format::Html {
            self.page(&chosen, &ledger, &options)?
        } else {
            ProjectPage { report: report::build(&ledger, &options)?, advice: None, checks: None }
        };
        let report = &page.report;
        drop(ledger);

        if format == Format::Csv {
            console.note_verdict(&report.verdict);
            console.note_each("note: ", render::csv_note(report).as_slice());
        } else {
            destination.note_verdict(console, &report.verdict);
        }
        if format == Format::Prometheus && !destination.is_named() {
            console
                .note_each("warning: ", &Vec::from_iter(report.verdict.urgent_warnings().cloned()));
        }
        let style = destination.style(console);
        destination.finish_with(&match format {
            Format::Text => report.to_text(&style),
            Format::Json => console.to_json(report),
            Format::Markdown => report.to_markdown(),
            Format::Csv => render::csv(report, console.redacts),
            Format::Html => render::html(&page),
            Format::Prometheus => render::prometheus(report, &self.label()),
        })?;
        Ok(Outcome::of(&report.verdict))
    }

    /// All that a page shows, from one scan. A brief that cannot be read costs it only the advice.
    fn page(
        &self,
        chosen: &Subject,
        ledger: &Ledger,
        options: &ReportOptions,
    ) -> Result<ProjectPage> {
        let admission = need::read_admission(&self.counting.team(&chosen.project));
        let settings = Settings::new(&options.counting, None)?;
        let advising = |admission| Advising { rules: settings.rules(), admission };
        let habits = Analysis::if_any(admission.as_ref().map(Option::as_ref).ok().map(advising));
        let (report, checks) = match &chosen.team {
            Some(team) => teams::report_with_checks(team, ledger, options, &[&habits])
                .map(|(report, checks)| (report, Some(checks)))?,
            None => {
                let scan = |settings: &_| {
                    report::measure_and_warn(ledger, settings, options.state.as_deref(), &[&habits])
                };
                (report::build_with(ledger, options, scan)?, None)
            }
        };
        let advice = admission.is_ok().then(|| habits.finish().commands(&settings.grouping));
        Ok(ProjectPage { report, advice, checks })
    }
}
