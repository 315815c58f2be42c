//! `watch`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use ledgerscan::render::{self, ToText};
use ledgerscan::watch::{AlertKind, WatchOptions, Watcher};
use ledgerscan::{Age, Project, Result};

use super::console::{Console, Outcome, stdout, usage, write_failure};
use super::input::InputOptions;
use super::metrics::{self, LabelOption};
use super::options::ProjectOption;
use super::signals;

/// How often the metrics are written while rows arrive.
const METRICS_WHEN_BUSY: Duration = Duration::from_secs(1);
/// How often they are written without new rows, since the head may still have changed.
const METRICS_WHEN_IDLE: Duration = Duration::from_secs(15);

/// Follow a ledger, and print a line for each alert
#[derive(Args)]
#[command(after_help = "\
It always alerts on a finding, a rewritten ledger and an incident. Ctrl-C ends it with exit 0.

Example:
  ledgerscan watch --stuck 20m --silent 2h --max-refusals 20 --max-repeats 30")]
pub(super) struct Watch {
    #[command(flatten)]
    project: ProjectOption,
    /// Alert if a start has been open this long, and its agent has done nothing since
    #[arg(long, value_name = "AGE")]
    stuck: Option<Age>,
    /// Alert if there is no row for this long
    #[arg(long, value_name = "AGE")]
    silent: Option<Age>,
    /// Alert if one agent is refused more often than this within a minute
    #[arg(long, value_name = "N")]
    max_refusals: Option<u64>,
    /// Alert if one agent runs the same command more often than this within a minute
    #[arg(long, value_name = "N")]
    max_repeats: Option<u64>,
    /// End at the first alert: exit 1 for a finding or a rewrite, and else 3
    #[arg(long)]
    exit_on_alert: bool,
    /// Keep this file of Prometheus metrics current
    #[arg(long, value_name = "FILE")]
    metrics: Option<PathBuf>,
    #[command(flatten)]
    label: LabelOption,
    #[command(flatten)]
    input: InputOptions,
}

impl Watch {
    fn options(&self) -> WatchOptions {
        let mut options = WatchOptions::default();
        options.stuck = self.stuck;
        options.silent = self.silent;
        options.max_refusals = self.max_refusals;
        options.max_repeats = self.max_repeats;
        options.keeps_figures = self.metrics.is_some();
        options
    }

    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        signals::exit_quietly_when_asked();
        let label = self.label.or_name_of(&self.project.project, self.input.ledger.as_deref());
        let watch = || self.watch(&label, console);
        match &self.metrics {
            Some(file) => metrics::with_failure_recorded(Some(file), &label, console, watch),
            None if self.label.label.is_some() => Err(usage("--label is for --metrics")),
            None => watch(),
        }
    }

    fn watch(&self, label: &str, console: &Console) -> Result<Outcome> {
        let project = self.project.open()?;
        let ledger = self.input.quiet_ledger(&project)?;
        let mut metrics = None;
        if let Some(path) = &self.metrics {
            project.check_output(path, &ledger.files())?;
            console.warn_of_writing(path);
            metrics = Some(MetricsFile { project: &project, path, label, last: None });
        }
        let (mut watcher, mut output) = (Watcher::new(ledger, self.options()), stdout()?);
        loop {
            let alerts = watcher.poll()?;
            if let Some(metrics) = &mut metrics {
                metrics.refresh(&watcher, !alerts.is_empty(), console)?;
            }
            for alert in alerts {
                let line = if console.json {
                    render::json_line(&alert)
                } else {
                    alert.to_text(&console.style())
                };
                match output.write_all(line.as_bytes()) {
                    // Nobody is listening any more.
                    Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => {
                        return Ok(Outcome::Done);
                    }
                    written => written.map_err(write_failure)?,
                }
                match alert.alert {
                    AlertKind::Started => {}
                    AlertKind::Finding | AlertKind::Rewritten if self.exit_on_alert => {
                        return Ok(Outcome::Finding);
                    }
                    _ if self.exit_on_alert => return Ok(Outcome::GateFailed),
                    _ => {}
                }
            }
            std::thread::sleep(Watcher::INTERVAL);
        }
    }
}

struct MetricsFile<'a> {
    project: &'a Project,
    path: &'a Path,
    label: &'a str,
    /// When it was last written, and with how many rows.
    last: Option<(Instant, u64)>,
}

impl MetricsFile<'_> {
    /// Writes the metrics if they are due. A failure of the first write is an error. A later one is
    /// only a warning, because a disk that fills up must not end the alerts.
    fn refresh(&mut self, watcher: &Watcher, has_alerts: bool, console: &Console) -> Result<()> {
        let is_due = |(when, rows): (Instant, u64)| {
            when.elapsed()
                >= if rows == watcher.rows() { METRICS_WHEN_IDLE } else { METRICS_WHEN_BUSY }
        };
        if !has_alerts && !self.last.is_none_or(is_due) {
            return Ok(());
        }
        let Some(report) = watcher.report() else { return Ok(()) };
        let written = metrics::write(
            self.project,
            self.path,
            &render::prometheus_labelled(&report, self.label),
        );
        match (written, self.last.replace((Instant::now(), watcher.rows()))) {
            (Err(error), Some(_)) => console.note_each("warning: ", &[error.to_string()]),
            (written, _) => written?,
        }
        Ok(())
    }
}
