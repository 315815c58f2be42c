//! Watches the configured teams, and goes on where the last watch or notifying status stopped.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::alerts::{Courier, Notifier};
use super::followed::{Followed, Outcome};
use super::scan::ScanOptions;
use super::status::fleet_of;
use super::weeks::Weeks;
use crate::base::fs::FileVersion;
use crate::base::overlap::Overlapping;
use crate::base::time::Time;
use crate::error::Result;
use crate::fleet::{Fleet, Scanned};
use crate::ledger::chain::KeySearch;
use crate::target::config::{Config, ConfigFile};
use crate::target::{KeyChoice, Overrides};
use crate::watch::{Alert, WatchOptions};

/// How long a team's scan waits for the one before it, which may be waiting for a lock.
const PATIENCE: Duration = Duration::from_millis(100);
/// The most scans at once. Each has a few files open, and macOS allows a process only 256.
const MAX_SCANS: usize = 32;

/// What a [`TeamWatcher`] follows, and how.
#[derive(Clone, Debug, Default)]
pub(crate) struct TeamWatchOptions {
    /// The names of the teams. By default all, those that are added later too.
    pub(crate) teams: Vec<String>,
    /// The further alerts. Its `silent` takes the place of each team's own.
    pub(crate) watch: WatchOptions,
    pub(crate) overrides: Overrides,
}

/// Raises the alerts of `status` as the ledgers grow, and runs the `notify` command for each if one is
/// configured. A team is scanned only when one of its files has changed, so an idle one costs little.
pub(crate) struct TeamWatcher {
    file: ConfigFile,
    /// The file as it was before it was last read.
    version: FileVersion,
    config: Config,
    options: TeamWatchOptions,
    teams: BTreeMap<String, Followed>,
    scans: Overlapping<Outcome>,
    courier: Courier,
    warnings: Vec<String>,
    /// The warnings about teams that have been given since the configuration was last read.
    given: HashSet<String>,
}

impl TeamWatcher {
    /// Reads the configuration. No ledger is read until the first [`Self::poll`].
    ///
    /// It fails if the configuration cannot be read, has no team, or lacks one that is named.
    pub(crate) fn new(file: ConfigFile, options: TeamWatchOptions) -> Result<Self> {
        let version = FileVersion::of(file.path());
        let config = file.read()?;
        let chosen = config.chosen(&options.teams)?.into_iter();
        let teams =
            chosen.map(|team| (team.name.clone(), Followed::new(team, options.watch))).collect();
        let (courier, warnings, given) =
            (Courier::new(Notifier::of(&config)), Vec::new(), HashSet::new());
        let scans = Overlapping::new(PATIENCE, MAX_SCANS);
        Ok(Self { file, version, config, options, teams, scans, courier, warnings, given })
    }

    /// Takes up a changed configuration, and scans the teams that call for it. Returns whether any
    /// scan has ended. One that takes long goes on, and a later poll takes it in.
    ///
    /// `announce` gets each alert, a team's `started` first, and returns whether anybody took it. An
    /// alert that reaches neither it nor the `notify` command is raised again by the next watch.
    /// The poll ends early once `keep_going` returns false.
    pub(crate) fn poll(
        &mut self,
        announce: &mut dyn FnMut(&Alert) -> bool,
        keep_going: &dyn Fn() -> bool,
    ) -> Result<bool> {
        if FileVersion::of(self.file.path()) != self.version {
            self.reload();
        }
        let TeamWatchOptions { watch, overrides, .. } = &self.options;
        let scan_options = ScanOptions {
            keeps_details: watch.keeps_figures,
            overrides: overrides.clone(),
            silent: watch.silent,
            ..ScanOptions::default()
        };
        let (now, mut has_scanned) = (Time::now(), self.take_in_scans(announce));
        let due = self.teams.iter().filter(|(_, followed)| followed.is_due(now));
        for name in Vec::from_iter(due.map(|(name, _)| name.clone())) {
            if let Some(followed) =
                self.teams.get_mut(&name).filter(|_| keep_going() && !self.scans.is_full())
            {
                self.scans.start(followed.next_scan(scan_options.clone()))?;
                has_scanned |= self.take_in_scans(announce);
            }
        }
        Ok(has_scanned)
    }

    /// Takes in the scans that have ended, and waits a little for the latest. Returns whether there were any.
    fn take_in_scans(&mut self, announce: &mut dyn FnMut(&Alert) -> bool) -> bool {
        let mut has_scanned = false;
        while let Some(outcome) =
            self.scans.wait(self.scans.held_until().unwrap_or_else(Instant::now))
        {
            // Its team may have left the configuration meanwhile.
            let Some(followed) =
                self.teams.values_mut().find(|own| Arc::ptr_eq(&own.outbox, &outcome.outbox))
            else {
                continue;
            };
            let is_queued = self.courier.notifier.is_some();
            followed.take_in(outcome, is_queued, announce);
            if is_queued {
                self.courier.collect(&followed.outbox);
            }
            let warning = followed.outbox.take_error().map(|error| error.to_string());
            self.warnings.extend(warning.filter(|warning| self.given.insert(warning.clone())));
            has_scanned = true;
        }
        has_scanned
    }

    /// Sends alerts for so long, which is the pause between two polls.
    pub(crate) fn rest(&mut self, pause: Duration) {
        self.courier.work_until(Instant::now() + pause);
    }

    /// Reads the configuration again, and has every team scanned at the next poll. If it cannot be
    /// read, the last one stays in use, with a warning.
    pub(crate) fn reload(&mut self) {
        self.version = FileVersion::of(self.file.path());
        self.given.clear();
        if let KeyChoice::Usual(search) = &mut self.options.overrides.keys {
            *search = KeySearch::new(search.insistence);
        }
        match self.file.read() {
            Ok(config) => self.config = config,
            Err(error) => {
                self.warnings.push(format!("The configuration stays as it was: {error}."))
            }
        }
        self.courier.notifier = Notifier::of(&self.config).map(Arc::new);
        let mut before = std::mem::take(&mut self.teams);
        let names = &self.options.teams;
        for team in &self.config.teams {
            if !names.is_empty() && !names.iter().any(|name| name.eq_ignore_ascii_case(&team.name))
            {
                continue;
            }
            let is_same = |known: &Followed| {
                (&known.team.path, known.team.folder.path()) == (&team.path, team.folder.path())
            };
            let mut followed = before
                .remove(&team.name)
                .filter(is_same)
                .unwrap_or_else(|| Followed::new(team, self.options.watch));
            followed.reconfigure(team);
            self.teams.insert(team.name.clone(), followed);
        }
        for name in before.keys() {
            self.warnings.push(format!(
                "The team {name} has left the configuration, and is no longer watched."
            ));
        }
    }

    /// What has gone wrong since the last call, and did not stop the watch.
    pub(crate) fn take_warnings(&mut self) -> Vec<String> {
        self.warnings.extend(self.courier.errors.drain(..).map(|error| error.to_string()));
        std::mem::take(&mut self.warnings)
    }

    /// The teams as their last scans found them, without the commands of all together.
    pub(crate) fn fleet(&self) -> Fleet {
        let projects = self.teams.values().filter_map(|followed| followed.project.clone());
        let teams: Vec<_> = self.teams.values().map(|followed| &followed.team).collect();
        fleet_of(Scanned::of(projects.collect()), &teams, Weeks::until_now(), &self.config)
    }

    /// Ends the watch once each waiting alert has been tried, or if `at_once`, after those that are
    /// being sent. The others wait in the store. Returns the last warnings.
    pub(crate) fn finish(mut self, at_once: bool) -> Vec<String> {
        self.courier.finish(!at_once);
        self.take_warnings()
    }
}
