//! `report`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::choice::{Choice, TeamsOption};
use super::console::{Console, Outcome};
use super::destination::BomOption;
use super::format::Format;
use super::metrics::{self, LabelOption};
use super::options::{GroupedRows, RepeatsOption, SensitivityOptions, StateOption};
use super::presenting::{PresentOptions, offering};
use super::several::present_each;
use crate::audit::Brief;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::scan::{Analyses, Analysis};
use crate::need::Advising;
use crate::render::{self, ProjectPage};
use crate::report::{self, ReportOptions, Settings};
use crate::target::Subject;
use crate::teams;
use crate::work::tasks::{Tracker, Tracking, Wanted};

/// Check the ledger, and show per agent what was repeated, what it cost and what failed
#[derive(Args)]
#[command(after_help = "\
Examples:
  ledgerscan report --project my-team
  ledgerscan report --since 7d --group-by shape --changes
  ledgerscan report --format html --output report.html")]
#[command(mut_arg("format", offering(Format::ALL)))]
pub(super) struct Report {
    #[command(flatten)]
    teams: TeamsOption,
    #[command(flatten)]
    presenting: PresentOptions,
    #[command(flatten)]
    bom: BomOption,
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
    rows: GroupedRows,
    #[command(flatten)]
    repeats: RepeatsOption,
    #[command(flatten)]
    sensitivity: SensitivityOptions,
}

impl Report {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let format = self.presenting.format(console)?;
        let is_for_one =
            !Format::OF_ANY_RESULT.contains(&format) || self.register.is_some() || self.bom.bom;
        if is_for_one && self.teams.names_several() {
            return Err(Error::usage(
                "several teams have a report as text, JSON or Markdown, each with its own register; \
                 for one table or page of them all, run `ledgerscan fleet`",
            ));
        }
        if format == Format::Prometheus {
            metrics::warn_of_a_window(&self.rows.filter.filter(), console);
            let report = || self.report(format, console);
            return metrics::with_failure_recorded(
                self.presenting.file(),
                &self.label(),
                console,
                report,
            );
        }
        if self.label.label.is_some() {
            return Err(Error::usage("--label is for --format prometheus"));
        }
        self.report(format, console)
    }

    fn label(&self) -> String {
        self.label.or_name_of(self.teams.name(), self.rows.input.ledger.as_deref())
    }

    fn options(
        &self,
        chosen: &Subject,
        format: Format,
        console: &Console,
    ) -> Result<ReportOptions> {
        Ok(ReportOptions {
            counting: self.repeats.counting(&self.rows, chosen),
            register: self.register.clone(),
            ignore_changes: chosen.settings.ignore_changes.clone(),
            state: self.state.path(console)?.map(Path::to_owned),
            changes: (self.changes || format == Format::Html)
                .then(|| self.sensitivity.sensitivity(chosen.settings.min_change)),
        })
    }

    fn report(&self, format: Format, console: &Console) -> Result<Outcome> {
        let inputs = self.rows.files_and(self.register.iter().chain(&self.state.state));
        let chosen = match self.state.choose(&self.teams, &self.rows.input, console)? {
            Choice::One(chosen) => chosen,
            several => {
                return present_each(
                    several,
                    &self.presenting,
                    &inputs,
                    console,
                    |chosen, output| {
                        let options = self.options(chosen, format, console)?;
                        let report = report::build(&self.rows.input.ledger(chosen)?, &options)?;
                        let outcome = output.judge(console, &report.verdict, true);
                        Ok((report, outcome))
                    },
                );
            }
        };
        let ledger = self.rows.input.ledger(&chosen)?;
        let mut destination = self.presenting.open(&[&ledger], &inputs, console)?;
        self.bom.add_to(&mut destination, format == Format::Csv)?;
        let options = self.options(&chosen, format, console)?;
        let page = if format == Format::Html {
            self.page(&chosen, &ledger, &options)?
        } else {
            ProjectPage {
                report: report::build(&ledger, &options)?,
                advice: None,
                flagged: None,
                inbox: None,
            }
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
        let outcome = Outcome::of(&report.verdict);
        let text = match format {
            Format::Csv => render::csv(report),
            Format::Html => render::html(&page),
            Format::Prometheus => render::prometheus(report, &self.label()),
            _ => return self.presenting.write(report, destination, console).map(|()| outcome),
        };
        destination.finish_with(&text).map(|()| outcome)
    }

    /// All that a page shows, from one scan. A brief that cannot be read costs it only the advice.
    fn page(
        &self,
        chosen: &Subject,
        ledger: &Ledger,
        options: &ReportOptions,
    ) -> Result<ProjectPage> {
        let brief = Brief::of(&self.rows.team(&chosen.project));
        let settings = Settings::new(&options.counting, None)?;
        let advising = |brief| Advising { rules: settings.rules(), brief };
        let habits = Analysis::if_any(brief.as_ref().map(Option::as_ref).ok().map(advising));
        let wanted = Wanted::Flagged;
        let readable = brief.as_ref().ok().and_then(Option::as_ref);
        let tasks = Analysis::of(Tracking { filter: &settings.filter, brief: readable, wanted });
        let others: &Analyses = &[&habits, &tasks];
        let (report, inbox) = match &chosen.team {
            Some(team) => teams::report_with_inbox(team, ledger, options, &tasks, others)
                .map(|(report, inbox)| (report, Some(inbox)))?,
            None => {
                let scan = |settings: &_| {
                    report::measure_and_warn(ledger, settings, options.state.as_deref(), others)
                };
                (report::build_with(ledger, options, scan)?, None)
            }
        };
        let advice = brief
            .as_ref()
            .map(|brief| habits.finish().commands(&settings.grouping, brief.as_ref()))
            .map_err(Error::clone);
        let tracker = Some(tasks.finish()).filter(|tracker| tracker.has_dispatch);
        let flagged = tracker.map(Tracker::into_tasks);
        Ok(ProjectPage { report, advice: Some(advice), flagged, inbox })
    }
}
