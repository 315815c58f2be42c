//! `watch`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;

use super::choice::TeamsOption;
use super::console::{Console, Outcome, stdout};
use super::destination::check_place;
use super::input::InputOptions;
use super::metrics::{self, LabelOption, MetricsFile};
use super::signals;
use super::watch_teams::TeamWatch;
use crate::base::time::Age;
use crate::error::{Error, Result};
use crate::ledger::chain::Insistence;
use crate::project::OutputFile;
use crate::render;
use crate::target::Overrides;
use crate::teams::TeamWatchOptions;
use crate::watch::{Alert, AlertKind, WatchOptions, Watcher};

/// How long a head may stay undecided before a watch ends all the same.
const SETTLING: Duration = Duration::from_secs(2);

/// Follow a ledger or your teams, and print a line for each alert
#[derive(Args)]
#[command(after_help = "\
It always alerts on a finding, a rewritten ledger, an incident, an unconfined or unfinished run, and a
grant that the runner will not honour. Ctrl-C ends it with exit 0.

With --team or --all it raises what `status` would, runs the `notify` command for each alert, and
goes on where it stopped.

Examples:
  ledgerscan watch --all
  ledgerscan watch --stuck 20m --silent 2h --max-refusals 20 --max-repeats 30")]
pub(super) struct Watch {
    #[command(flatten)]
    teams: TeamsOption,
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
        let Self { stuck, silent, max_refusals, max_repeats, .. } = *self;
        WatchOptions {
            stuck,
            silent,
            max_refusals,
            max_repeats,
            keeps_figures: self.metrics.is_some(),
        }
    }

    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let name = if self.teams.names_teams() { "watch".to_owned() } else { self.teams.name() };
        let label = self.label.or_name_of(name, self.input.ledger.as_deref());
        let watch = || {
            if self.teams.names_teams() {
                self.watch_teams(console)
            } else {
                self.watch(&label, console)
            }
        };
        match &self.metrics {
            Some(file) => metrics::with_failure_recorded(Some(file), &label, console, watch),
            None if self.label.label.is_some() => Err(Error::usage("--label is for --metrics")),
            None => watch(),
        }
    }

    fn watch_teams(&self, console: &Console) -> Result<Outcome> {
        self.input.refuse_files_of_one_ledger("a watch of configured teams")?;
        if self.label.label.is_some() {
            return Err(Error::usage("--label is for one project; a team's label is its name"));
        }
        let options = TeamWatchOptions {
            teams: self.teams.names.clone(),
            watch: self.options(),
            overrides: Overrides {
                memory_map: false,
                ..self.input.overrides(true, Insistence::OnRunnersKey)?
            },
        };
        TeamWatch { options, exit_on_alert: self.exit_on_alert, metrics: self.metrics.as_deref() }
            .run(console)
    }

    fn watch(&self, label: &str, console: &Console) -> Result<Outcome> {
        signals::exit_quietly_when_asked()?;
        let chosen = self.teams.choose_one(&self.input, console)?;
        let ledger = self.input.quiet_ledger(&chosen)?;
        let mut options = self.options();
        options.silent = options.silent.or(chosen.settings.silent);
        let mut metrics = None;
        if let Some(path) = &self.metrics {
            check_place(path, &[&ledger], &[], console)?;
            metrics = Some(MetricsFile::new(path, console));
        }
        let (mut watcher, mut output) =
            (Watcher::allowing(ledger, options, &chosen.settings.allow), stdout()?);
        let progress = |watcher: &Watcher| (watcher.rows(), watcher.findings_total());
        loop {
            let progress_before = progress(&watcher);
            let mut alerts = watcher.poll()?;
            let is_last = self.exit_on_alert && alerts.iter().any(is_trouble);
            if is_last {
                settle(&mut watcher, &mut alerts)?;
                keep_the_gravest(&mut alerts);
            }
            console.note_each("warning: ", &watcher.take_warnings());
            if let Some(metrics) = &mut metrics {
                metrics.is_stale |= progress(&watcher) != progress_before;
                let text = || Some(render::prometheus(&watcher.report()?, label));
                metrics.refresh(!alerts.is_empty(), console, text)?;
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
        if !console.print_alert(alert, output)? {
            return Ok(false);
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
