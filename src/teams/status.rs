//! Whether any team needs its operator.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use serde::Serialize;

use super::alerts::{Notifier, Outbox, SendFailure};
use super::scan::{ScanOptions, TeamScan, scan};
use super::stored::Shown;
use super::weeks::Weeks;
use crate::base::sync::lock;
use crate::error::{Error, Result};
use crate::fleet::{Fleet, Scanned, scan_all};
use crate::ledger::filter::Filter;
use crate::report::Counting;
use crate::target::Overrides;
use crate::target::config::Config;
use crate::target::store::TeamFolder;
use crate::target::team::{ConfiguredTeam, GroupBy};

/// What [`status`] looks at, and does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StatusOptions {
    /// The names of the teams. By default, all.
    pub teams: Vec<String>,
    /// Ignores the saved states, and parses every row.
    pub full: bool,
    /// Runs the configuration's `notify` command for each new alert. To wait for it, this installs a
    /// handler of `SIGCHLD`, which calls any earlier one.
    pub notify: bool,
    /// As for [`crate::fleet::FleetOptions::totals_only`]. A team's own report covers its whole ledger.
    pub(crate) totals_only: bool,
    /// For all teams together. By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// As for [`crate::Ledger::memory_map`].
    pub(crate) memory_map: bool,
}

/// The outcome of [`status`]. It serialises as `status --json`.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Status {
    /// Each team with its checks. The figures are those of the last seven days, and `previous` those
    /// of the seven before.
    #[serde(flatten)]
    pub fleet: Fleet,
    /// How many alerts the `notify` command took.
    pub(crate) alerts_sent: u64,
    /// Why alerts could not be sent, or that could not be recorded. They come again next time.
    pub(crate) alert_errors: Vec<Error>,
    /// What [`Self::mark_shown`] has to write.
    #[serde(skip)]
    to_mark: Vec<(TeamFolder, Shown)>,
}

/// Checks each team, and renews the checkpoints of those without a finding.
///
/// One team's error never stops the others: it becomes that team's status.
///
/// # Errors
///
/// If there is no team, a name is wrong, or alerts are to be sent and no `notify` is configured.
pub fn status(config: &Config, options: &StatusOptions) -> Result<Status> {
    let (teams, weeks) = (config.chosen(&options.teams)?, Weeks::until_now());
    let notifier = options.notify.then(|| Notifier::required(config)).transpose()?;
    let (to_mark, outboxes) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));

    let overrides = Overrides { memory_map: options.memory_map, ..Overrides::none() };
    let scan_team = |team: &&ConfiguredTeam, threads| {
        let scan_options = ScanOptions {
            reads_all: options.full,
            keeps_details: !options.totals_only,
            overrides: Overrides { threads: Some(threads), ..overrides.clone() },
            ..ScanOptions::default()
        };
        if options.notify {
            let outbox = Outbox::new(team);
            let scanned = scan_and_queue(team, &scan_options, weeks, &outbox);
            lock(&outboxes).push(outbox);
            return scanned.entry;
        }
        let TeamScan { entry, observation, shown: before, .. } = scan(team, &scan_options, weeks);
        let shown =
            observation.map(|seen| seen.as_shown()).filter(|shown| Some(shown) != before.as_ref());
        lock(&to_mark).extend(shown.map(|shown| (team.folder.clone(), shown)));
        entry
    };
    let scanned = scan_all(&teams, |team| team.history_bytes(), options.threads, &scan_team);

    let mut status = Status {
        fleet: fleet_of(scanned, &teams, weeks),
        alerts_sent: 0,
        alert_errors: Vec::new(),
        to_mark: std::mem::take(&mut lock(&to_mark)),
    };
    if let Some(notifier) = notifier {
        status.send(std::mem::take(&mut lock(&outboxes)), &notifier);
    }
    Ok(status)
}

fn scan_and_queue(
    team: &ConfiguredTeam,
    options: &ScanOptions,
    weeks: Weeks,
    outbox: &Outbox,
) -> TeamScan {
    outbox.update(|log| {
        let bookmarks = Vec::from_iter(log.through.map(|sent| sent.line));
        let scanned = scan(team, &ScanOptions { bookmarks, ..options.clone() }, weeks);
        let alerts = log.take_in(&team.name, scanned.observation.as_ref(), &scanned.failures, true);
        log.queue(alerts);
        scanned
    })
}

pub(super) fn fleet_of(scanned: Scanned, teams: &[&ConfiguredTeam], weeks: Weeks) -> Fleet {
    let filter = Filter { until: None, ..weeks.last() };
    let mut fleet = scanned.into_fleet(&Counting { filter, ..Counting::default() }, Vec::new());
    let mut groupings = teams.iter().map(|team| team.settings.group_by);
    let first = groupings.next().unwrap_or_default();
    fleet.group_by =
        if groupings.all(|other: GroupBy| other == first) { first.name() } else { "mixed" };
    fleet
}

impl Status {
    /// A team whose alert fails keeps its later ones, so that they stay in order. A command that
    /// hangs would hang for each team, so then all wait for next time.
    fn send(&mut self, mut outboxes: Vec<Outbox>, notifier: &Notifier) {
        outboxes.sort_by(|left, right| left.team.cmp(&right.team));
        let mut has_hung = false;
        for outbox in outboxes {
            if !has_hung {
                let delivery = outbox.deliver(notifier, &|| true);
                self.alerts_sent += delivery.sent;
                if let Some(SendFailure { error, timed_out }) = delivery.failure {
                    self.alert_errors.push(error);
                    has_hung = timed_out;
                }
            }
            self.alert_errors.extend(outbox.take_error());
        }
        self.fleet.ok &= self.alert_errors.is_empty();
    }

    /// Records that a person has been shown this, so that [`super::acknowledge`] covers it and nothing
    /// later. After a run that sent alerts it records nothing.
    ///
    /// It fails if that fails for some team. The others are still recorded.
    pub(crate) fn mark_shown(&self) -> Result<()> {
        let mut outcome = Ok(());
        for (folder, shown) in &self.to_mark {
            outcome = outcome.and(folder.draft(shown).and_then(|draft| draft.replace_cache()));
        }
        outcome
    }
}
