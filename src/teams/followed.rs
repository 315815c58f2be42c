//! One team of a watch: when it has to be scanned again, and what that raises.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::alerts::Outbox;
use super::observation::Observation;
use super::scan::{ScanOptions, TeamScan, scan};
use super::weeks::Weeks;
use crate::base::fs::FileVersion;
use crate::base::time::Time;
use crate::fleet::FleetProject;
use crate::ledger::chain::{Bookmark, Defect};
use crate::ledger::finding::FindingKind;
use crate::ledger::input::archive::ArchiveFolder;
use crate::project::{HEAD, LEDGER};
use crate::target::store;
use crate::target::team::ConfiguredTeam;
use crate::watch::{Alert, AlertKind, Settling, WatchOptions, Watcher, started_alert};

/// A team whose files stay as they are is still scanned this often. The last seven days move on, and
/// an open start grows old.
const IDLE_PAUSE: Duration = Duration::from_secs(600);
/// After a scan it rests twenty times as long as that took, and at most this long. An error is given
/// the same time to pass, since a ledger that is being replaced cannot be read for a moment.
const LONGEST_REST: Duration = Duration::from_secs(1);
/// A team that has an error is scanned this often.
const ERROR_PAUSE: Duration = Duration::from_secs(10);

pub(super) struct Followed {
    pub(super) team: ConfiguredTeam,
    pub(super) outbox: Arc<Outbox>,
    /// Its entry at the last scan. `None` before the first.
    pub(super) project: Option<FleetProject>,
    /// The files whose change calls for a scan, each as it was before the last.
    files: Vec<(PathBuf, FileVersion)>,
    /// It is scanned at this time at the latest, and not before `rests_until`.
    due: Instant,
    rests_until: Instant,
    /// The last line that the last scan judged.
    end: Option<Bookmark>,
    was_silent: bool,
    had_failure: bool,
    settling: Settling,
    /// It raises the alerts about stuck runs, refusals and loops, if any of those is asked for.
    rates: Option<Watcher>,
}

/// Gets each alert as it is raised, and returns whether anybody took it.
pub(super) type Announce<'a> = &'a mut dyn FnMut(&Alert) -> bool;

impl Followed {
    pub(super) fn new(team: &ConfiguredTeam) -> Self {
        let mut followed = Self {
            team: team.clone(),
            outbox: Arc::new(Outbox::new(team)),
            project: None,
            files: Vec::new(),
            due: Instant::now(),
            rests_until: Instant::now(),
            end: None,
            was_silent: false,
            had_failure: false,
            settling: Settling::default(),
            rates: None,
        };
        followed.reconfigure(team);
        followed
    }

    /// Takes the team's settings, and has it scanned at the next poll. Its project is the same.
    pub(super) fn reconfigure(&mut self, team: &ConfiguredTeam) {
        let files = [LEDGER, HEAD]
            .map(|name| team.path.join(name))
            .into_iter()
            .chain([team.folder.file(store::ACCEPTED)]);
        let files = files
            .chain(ArchiveFolder::new(team.archive_folder()).files())
            .chain(team.settings.keys.clone());
        self.files = files.map(|path| (path, FileVersion::Missing)).collect();
        (self.team, self.due) = (team.clone(), Instant::now());
    }

    /// Scans the team if that is called for, and returns whether it did. Unless the alerts are also
    /// to be `queued`, one that nobody takes is not recorded, and so comes again.
    pub(super) fn poll(
        &mut self,
        options: &ScanOptions,
        rates: WatchOptions,
        queued: bool,
        announce: Announce,
    ) -> bool {
        let started = Instant::now();
        if started < self.rests_until {
            return false;
        }
        let needs_scan = started >= self.due
            || self.has_fallen_silent(options)
            || self.files.iter().any(|(path, version)| FileVersion::of(path) != *version);
        let rate_alerts = self.poll_rates(rates, needs_scan);
        if !needs_scan && rate_alerts.is_empty() {
            return false;
        }

        for (path, version) in &mut self.files {
            *version = FileVersion::of(path);
        }
        let outbox = Arc::clone(&self.outbox);
        outbox.update(|log| {
            let bookmarks = [log.through, self.end]
                .into_iter()
                .flatten()
                .map(|bookmark| bookmark.line)
                .collect();
            let options = ScanOptions { bookmarks, ..options.clone() };
            let mut scanned = scan(&self.team, &options, Weeks::until_now());
            if self.project.is_none() {
                announce(&self.of_team(started_of(&scanned)));
            }
            let rewrite = scanned.observation.as_ref().and_then(|seen| self.detect_rewrite(seen));
            let is_conclusive = self.hold_back_what_may_pass(&mut scanned);

            let before = log.clone();
            let mut alerts = Vec::from_iter(rewrite);
            alerts.extend(log.take_in(
                &self.team.name,
                scanned.observation.as_ref(),
                &scanned.failures,
                is_conclusive,
            ));
            alerts.extend(rate_alerts);
            let was_heard = alerts.iter().all(announce);
            if queued {
                log.queue(alerts);
            } else if !was_heard {
                *log = before;
            }
            self.was_silent = scanned.observation.is_none_or(|seen| seen.silence().is_some());
            // Until a defect at the end has lasted, the last entry is the better answer.
            if is_conclusive || self.project.is_none() {
                self.project = Some(scanned.entry.project);
            }
        });
        self.rests_until = Instant::now() + LONGEST_REST.min(20 * started.elapsed());
        true
    }

    fn of_team(&self, alert: Alert) -> Alert {
        Alert { team: Some(self.team.name.clone()), ..alert }
    }

    fn has_fallen_silent(&self, options: &ScanOptions) -> bool {
        let verdict = self.project.as_ref().and_then(|project| project.verdict.as_ref());
        let limit = options.silent.or(self.team.settings.silent).filter(|_| !self.was_silent);
        verdict.zip(limit).is_some_and(|(verdict, age)| verdict.is_silent_for(age, Time::now()))
    }

    fn detect_rewrite(&mut self, seen: &Observation) -> Option<Alert> {
        let lost =
            std::mem::replace(&mut self.end, seen.end()).filter(|end| !seen.verdict.holds(*end))?;
        let message = format!(
            "the ledger shrank, vanished or was replaced: it no longer has line {}",
            lost.line
        );
        Some(self.of_team(Alert {
            line: Some(lost.line),
            ..Alert::new(AlertKind::Rewritten, message, seen.now)
        }))
    }

    /// Takes out of a scan the errors and defects that may pass in a moment, and sets the time of the
    /// next. Returns whether there were none.
    fn hold_back_what_may_pass(&mut self, scanned: &mut TeamScan) -> bool {
        let has_failure = !scanned.failures.is_empty();
        let is_first_failure =
            !std::mem::replace(&mut self.had_failure, has_failure) && has_failure;
        if is_first_failure {
            scanned.failures.clear();
        }
        let mut is_settling = false;
        if let Some(seen) = &mut scanned.observation {
            let (rows, is_mid_line) = (seen.verdict.rows, seen.verdict.ends_mid_line);
            let is_at_the_end = |defect: &mut Defect| match defect {
                Defect::Rows(range) => is_mid_line && range.first == rows,
                Defect::Ledger(defect) => defect.finding().kind != FindingKind::CheckpointMismatch,
            };
            let at_the_end: Vec<_> = seen.defects.extract_if(.., is_at_the_end).collect();
            let lasting = self.settling.lasting(at_the_end.iter().cloned(), is_mid_line, seen.now);
            is_settling = lasting.len() < at_the_end.len();
            seen.defects.extend(lasting);
        }
        self.due = Instant::now()
            + match (is_settling, is_first_failure, has_failure) {
                (true, ..) => Duration::ZERO,
                (_, true, _) => LONGEST_REST,
                (.., true) => ERROR_PAUSE,
                _ => IDLE_PAUSE,
            };
        !is_settling && !is_first_failure
    }

    /// The scan reports whatever keeps this watcher from reading, so its errors are dropped.
    fn poll_rates(&mut self, options: WatchOptions, has_changed: bool) -> Vec<Alert> {
        let is_wanted =
            options.stuck.is_some() || options.max_refusals.or(options.max_repeats).is_some();
        if is_wanted && has_changed && self.rates.is_none() {
            let ledger = self.team.bare_ledger().ok().filter(|ledger| ledger.project().has_files());
            self.rates = ledger.map(|ledger| Watcher::new(ledger, options));
        }
        let is_needed = |watcher: &&mut Watcher| has_changed || watcher.has_stuck_run(Time::now());
        let alerts = self.rates.as_mut().filter(is_needed).and_then(|watcher| watcher.poll().ok());
        let is_about_rates = |alert: &Alert| {
            matches!(alert.alert, AlertKind::Stuck | AlertKind::Refusals | AlertKind::Loop)
        };
        alerts
            .into_iter()
            .flatten()
            .filter(is_about_rates)
            .map(|alert| self.of_team(alert))
            .collect()
    }
}

fn started_of(scanned: &TeamScan) -> Alert {
    let Some(seen) = &scanned.observation else {
        return Alert::new(
            AlertKind::Started,
            "waiting until the ledger can be read".to_owned(),
            Time::now(),
        );
    };
    let mut alert = started_alert(&seen.verdict, seen.now);
    if seen.verdict.key_source().is_none() {
        alert.message += "; signatures are not checked";
    }
    alert
}
