//! `watch --team` and `watch --all`.

use std::path::Path;

use super::console::{Console, Outcome, stdout};
use super::destination::check_place;
use super::metrics::MetricsFile;
use super::signals::Requests;
use crate::error::Result;
use crate::fleet::{Fleet, ProjectStatus};
use crate::render;
use crate::teams::{TeamWatchOptions, TeamWatcher};
use crate::watch::{Alert, AlertKind, Watcher};

pub(super) struct TeamWatch<'a> {
    pub(super) options: TeamWatchOptions,
    pub(super) exit_on_alert: bool,
    pub(super) metrics: Option<&'a Path>,
}

impl TeamWatch<'_> {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let requests = Requests::listen()?;
        let mut watcher = TeamWatcher::new(console.config.file()?, self.options.clone())?;
        let outcome = self.follow(&mut watcher, &requests, console);
        console.note_each("warning: ", &watcher.finish(requests.is_to_stop()));
        outcome
    }

    fn follow(
        &self,
        watcher: &mut TeamWatcher,
        requests: &Requests,
        console: &Console,
    ) -> Result<Outcome> {
        let mut metrics = None;
        if let Some(path) = self.metrics {
            check_place(path, &[], &[], console)?;
            metrics = Some(MetricsFile::new(path, console));
        }
        let mut output = stdout()?;
        loop {
            if requests.take_reload() {
                watcher.reload();
            }
            let (mut gravest, mut is_heard) = (Outcome::Done, Ok(true));
            let mut announce = |alert: &Alert| {
                gravest = gravest.or_graver(outcome_of(alert));
                if matches!(is_heard, Ok(true)) {
                    is_heard = console.print_alert(alert, &mut output);
                }
                matches!(is_heard, Ok(true))
            };
            let has_scanned = watcher.poll(&mut announce, &|| !requests.is_to_stop())?;
            console.note_each("warning: ", &watcher.take_warnings());
            if requests.is_to_stop() {
                return Ok(Outcome::Done);
            }
            if let Some(metrics) = &mut metrics {
                metrics.is_stale |= has_scanned;
                let text = || Some(render::fleet_prometheus(&watcher.fleet()));
                metrics.refresh(gravest != Outcome::Done, console, text)?;
            }
            // With --exit-on-alert the exit code is the message, so that needs no listener.
            let is_heard = is_heard?;
            let is_last = if self.exit_on_alert { gravest != Outcome::Done } else { !is_heard };
            if is_last {
                return Ok(if has_finding(&watcher.fleet()) { Outcome::Finding } else { gravest });
            }
            watcher.rest(Watcher::INTERVAL);
        }
    }
}

fn outcome_of(alert: &Alert) -> Outcome {
    match alert.alert {
        AlertKind::Started => Outcome::Done,
        AlertKind::Rewritten => Outcome::Finding,
        _ => Outcome::GateFailed,
    }
}

fn has_finding(fleet: &Fleet) -> bool {
    fleet.projects.iter().any(|project| project.status == ProjectStatus::Finding)
}
