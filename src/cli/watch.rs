//! `watch`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use ledgerscan::render::{self, ToText};
use ledgerscan::watch::{Alert, AlertKind, WatchOptions, Watcher};
use ledgerscan::{Age, OutputFile, Project, Result};

use super::console::{Console, Outcome, stdout, usage, write_failure};
use super::input::InputOptions;
use super::metrics::{self, LabelOption};
use super::options::ProjectOption;
use super::signals;

/// How often the metrics are written while rows arrive.
const METRICS_WHEN_BUSY: Duration = Duration::from_secs(1);
/// How often they are written without new rows, since the head may still have changed.
const METRICS_WHEN_IDLE: Duration = Duration::from_secs(15);
/// How long a head may stay undecided before a watch ends all the same.
const SETTLING: Duration = Duration::from_secs(2);

/// Follow a ledger, and print a line for each alert
#[derive(Args)]
#[command(after_help = "\
It always alerts on a finding, a rewritten ledger, an incident, an unconfined run and a grant
that the runner will not honour. Ctrl-C ends it with exit 0.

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
    /// End at the first alert: exit 1 if the ledger has a finding or was rewritten, and else 3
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
            let mut alerts = watcher.poll()?;
            let is_last = self.exit_on_alert && alerts.iter().any(is_trouble);
            if is_last {
                settle(&mut watcher, &mut alerts)?;
                keep_the_gravest(&mut alerts);
            }
            console.note_each("warning: ", &watcher.take_warnings());
            if let Some(metrics) = &mut metrics {
                metrics.refresh(&watcher, !alerts.is_empty(), console)?;
            }
            let is_heard = print(&alerts, &mut output, console)?;
            // With --exit-on-alert the exit code is the message, so that needs no listener.
            if is_last || !(is_heard || self.exit_on_alert) {
                return Ok(outcome(&watcher, &alerts));
            }
            std::thread::sleep(Watcher::INTERVAL);
        }
    }
}

fn is_trouble(alert: &Alert) -> bool {
    alert.alert != AlertKind::Started
}

/// Polls on until it is known whether the ledger has a finding, since that decides the exit code.
fn settle(watcher: &mut Watcher, alerts: &mut Vec<Alert>) -> Result<()> {
    let started = Instant::now();
    while watcher.findings_total().is_none() && started.elapsed() < SETTLING {
        std::thread::sleep(Watcher::INTERVAL);
        alerts.extend(watcher.poll()?);
    }
    Ok(())
}

/// Keeps `started`, and the first finding or rewrite, or else the first other alert.
fn keep_the_gravest(alerts: &mut Vec<Alert>) {
    alerts.sort_by_key(|alert| match alert.alert {
        AlertKind::Started => 0,
        AlertKind::Finding | AlertKind::Rewritten => 1,
        _ => 2,
    });
    alerts.truncate(alerts.partition_point(|alert| !is_trouble(alert)) + 1);
}

/// Returns false if nobody is listening any more.
fn print(alerts: &[Alert], output: &mut OutputFile, console: &Console) -> Result<bool> {
    for alert in alerts {
        let line =
            if console.json { render::json_line(alert) } else { alert.to_text(&console.style()) };
        match output.write_all(line.as_bytes()) {
            Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => return Ok(false),
            written => written.map_err(write_failure)?,
        }
    }
    Ok(true)
}

/// The exit code of a watch whose last poll raised `alerts`.
fn outcome(watcher: &Watcher, alerts: &[Alert]) -> Outcome {
    let is_finding =
        |alert: &Alert| matches!(alert.alert, AlertKind::Finding | AlertKind::Rewritten);
    if watcher.findings_total().is_some_and(|total| total > 0) || alerts.iter().any(is_finding) {
        Outcome::Finding
    } else if alerts.iter().any(is_trouble) {
        Outcome::GateFailed
    } else {
        Outcome::Done
    }
}

struct MetricsFile<'a> {
    project: &'a Project,
    path: &'a Path,
    label: &'a str,
    /// When it was last written, and for what.
    last: Option<(Instant, Progress)>,
}

/// The metrics are soon written again when this changes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Progress {
    rows: u64,
    findings: Option<u64>,
}

impl MetricsFile<'_> {
    /// Writes the metrics if they are due. A failure of the first write is an error. A later one is
    /// only a warning, because a disk that fills up must not end the alerts.
    fn refresh(&mut self, watcher: &Watcher, has_alerts: bool, console: &Console) -> Result<()> {
        let progress = Progress { rows: watcher.rows(), findings: watcher.findings_total() };
        let is_due = |(when, then): (Instant, Progress)| {
            when.elapsed() >= if then == progress { METRICS_WHEN_IDLE } else { METRICS_WHEN_BUSY }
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
        match (written, self.last.replace((Instant::now(), progress))) {
            (Err(error), Some(_)) => console.note_each("warning: ", &[error.to_string()]),
            (written, _) => written?,
        }
        Ok(())
    }
}
