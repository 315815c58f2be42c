//! Scans one team with its state, renews its checkpoint, and makes its checks.

use std::num::NonZeroUsize;

use super::alerts::AlertLog;
use super::checks::{self, LAPSES};
use super::known_change;
use super::observation::{Failure, Observation};
use super::store;
use super::stored::{Acknowledgement, Acknowledgements, Resets, Shown};
use super::team::{ConfiguredTeam, GroupBy};
use crate::base::text::{clipped, counted};
use crate::base::time::{Age, Time};
use crate::error::{ErrorKind, Result};
use crate::fleet::{CheckpointStatus, Checks, Entry, ProjectStatus};
use crate::ledger::Ledger;
use crate::ledger::chain::{Bookmark, Checkpoint, Keys, Verdict};
use crate::ledger::filter::Filter;
use crate::ledger::pass::Pass;
use crate::project::resolve;
use crate::project::team::Team;
use crate::report::journal::JournalScope;
use crate::report::tally::Tally;
use crate::report::{
    self, Breach, Budgets, ChangeGate, Counting, Measured, Reach, Report, Settings,
};
use crate::watch::AlertKind;

const DAY_SECONDS: i64 = 86_400;
/// A reset is mentioned for so many days.
const RESET_DAYS: i64 = 30;

/// The last seven days, and the seven before them.
#[derive(Clone, Copy)]
pub(super) struct Weeks {
    pub(super) now: Time,
    last: Time,
    previous: Time,
}

impl Weeks {
    pub(super) fn before(now: Time) -> Self {
        let days_ago = |days: i64| now.plus_seconds(-days * DAY_SECONDS).unwrap_or(now);
        Self { now, last: days_ago(7), previous: days_ago(14) }
    }

    pub(super) fn counting(self) -> Counting {
        Counting {
            filter: Filter { since: Some(self.last), ..Filter::default() },
            ..Counting::default()
        }
    }
}

/// How a team is scanned.
#[derive(Clone, Default)]
pub(super) struct ScanOptions {
    pub(super) reads_all: bool,
    /// Whether the store is only read. The scan then goes without a state.
    pub(super) is_read_only: bool,
    /// Whether the team's entry keeps a report of its whole ledger.
    pub(super) keeps_details: bool,
    pub(super) threads: Option<NonZeroUsize>,
    pub(super) memory_map: bool,
    /// Each of these two takes the place of the team's own, if it is given.
    pub(super) keys: Option<Keys>,
    pub(super) silent: Option<Age>,
    /// Further lines whose hashes the verdict is to have.
    pub(super) bookmarks: Vec<u64>,
}

pub(super) struct TeamScan {
    pub(super) entry: Entry,
    /// `None` if the ledger could not be read.
    pub(super) observation: Option<Observation>,
    pub(super) failures: Vec<Failure>,
    /// What a person had been shown before this scan, if that is known.
    pub(super) shown: Option<Shown>,
}

/// An error spoils only the check that it belongs to. So a key that is missing or a disk that is
/// full does not hide an incident.
pub(super) fn scan(team: &ConfiguredTeam, options: &ScanOptions, weeks: Weeks) -> TeamScan {
    let (entry, failures) = (Entry::new(team.name.clone(), true), Vec::new());
    // The file is not made durable. If a crash damages it, there is only nothing to acknowledge.
    let shown = team.folder.read_if_there().unwrap_or_default();
    let mut scanner = Scanner { team, options, weeks, entry, failures, shown };
    let observed = scanner.observe();
    let observation = scanner.tolerate(AlertKind::Record, observed);

    let Scanner { mut entry, failures, shown, .. } = scanner;
    let checks = checks::make(team, &entry.project, observation.as_ref(), &failures);
    let error = failures.first().map(|failure| failure.error.clone());
    entry.conclude(error, options.silent.or(team.settings.silent), weeks.now);
    let project = &mut entry.project;
    project.status = status_with(project.status, project.verdict.as_ref(), &checks);
    project.checks = Some(checks);
    TeamScan { entry, observation, failures, shown }
}

/// A team's scan goes on after most errors, and a finding that it then makes is the graver.
fn status_with(
    of_project: ProjectStatus,
    verdict: Option<&Verdict>,
    checks: &Checks,
) -> ProjectStatus {
    match of_project {
        _ if verdict.is_some_and(|verdict| !verdict.is_consistent()) => ProjectStatus::Finding,
        ProjectStatus::Ok if checks.need_attention() => ProjectStatus::Attention,
        status => status,
    }
}

struct Scanner<'a> {
    team: &'a ConfiguredTeam,
    options: &'a ScanOptions,
    weeks: Weeks,
    entry: Entry,
    failures: Vec<Failure>,
    shown: Option<Shown>,
}

impl Scanner<'_> {
    fn tolerate<T>(&mut self, check: AlertKind, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failures.push(Failure { check, error })).ok()
    }

    fn observe(&mut self) -> Result<Observation> {
        let team = self.team;
        self.entry.project.checkpoint = Some(CheckpointStatus::Failed);
        // The lock is held from reading the checkpoint to renewing it. Otherwise a slower command
        // could put an older one back.
        let lock = (!self.options.is_read_only).then(|| team.folder.lock());
        let lock = lock.and_then(|lock| self.tolerate(AlertKind::Checkpoint, lock));
        let kept = self.tolerate(AlertKind::Checkpoint, team.kept_checkpoint()).flatten();
        let keys = self.options.keys.clone().map_or_else(|| team.keys(), Ok);
        let keys = self.tolerate(AlertKind::Signatures, keys).unwrap_or_default();
        let may_renew = self.failures.is_empty() && !self.options.is_read_only;
        let acknowledgements = team.folder.read::<Acknowledgements>();
        let acknowledgements =
            self.tolerate(AlertKind::Incident, acknowledgements).unwrap_or_default();

        let mut ledger =
            team.ledger_without_checkpoint()?.keys(keys).memory_map(self.options.memory_map);
        ledger.threads = self.options.threads;
        ledger.expected.checkpoints.extend(kept.clone());
        ledger.expected.bookmarks = self.bookmarks(&acknowledgements);
        let mut settings = self.settings(&ledger)?;
        let (mut measured, holding) = self.measure(&ledger, &mut settings, &acknowledgements)?;
        self.renew_checkpoint(&measured.verdict, kept, may_renew);
        drop(lock);

        let lapsed = (acknowledgements.entries.len() - holding.len()) as u64;
        self.add_warnings(&mut measured.verdict, lapsed, &settings);
        let described =
            self.entry.describe(&ledger, &mut measured, &settings, !self.options.keeps_details);
        self.tolerate(AlertKind::Record, described);
        let regressions = self.open_regressions(&holding);

        let journal = measured.journal.take().expect("the settings ask for a journal");
        let Weeks { now, last, previous } = self.weeks;
        let week = journal.recent.tally(|time| time >= last);
        let (reach, breaches) = self.hold_to_budgets(&ledger, &mut measured, &week, &settings)?;
        let week_before = journal.recent.tally(|time| (previous..last).contains(&time));
        self.entry.count(week, Some(week_before), &settings);

        let mut defects: Vec<_> =
            measured.verdict.defects.most_telling(usize::MAX).into_iter().cloned().collect();
        defects.retain(|defect| !defect.follows_from_another());
        Ok(Observation {
            verdict: measured.verdict,
            defects,
            lapses: journal.lapses,
            acknowledged_line: last_line_of(holding),
            regressions,
            reach,
            breaches,
            silent: self.options.silent.or(team.settings.silent),
            now,
        })
    }

    /// Every scan asks for all lines that the folder refers to, so that the state keeps their hashes
    /// for whichever command comes next.
    fn bookmarks(&self, acknowledgements: &Acknowledgements) -> Vec<u64> {
        let sent = self.team.folder.read::<AlertLog>().ok().and_then(|log| log.through);
        let shown = self.shown.as_ref().and_then(|shown| shown.through);
        let acknowledged = acknowledgements.entries.iter().map(|entry| entry.through);
        let lines = acknowledged.chain(sent).chain(shown).map(|bookmark: Bookmark| bookmark.line);
        lines.chain(self.options.bookmarks.iter().copied()).collect()
    }

    /// The settings for the whole ledger. If the team's grouping cannot be had, no change is sought.
    fn settings(&mut self, ledger: &Ledger) -> Result<Settings> {
        let own = &self.team.settings;
        let group_by = if ledger.project().has_files() { own.group_by } else { GroupBy::Prefix };
        let counting = Counting {
            grouping: group_by.grouping(Team::of(ledger.project())),
            ..Counting::default()
        };
        let settings = self
            .tolerate(AlertKind::Regressions, Settings::new(&counting, Some(own.sensitivity())));
        let mut settings =
            settings.map_or_else(|| Settings::new(&Counting::default(), None), Ok)?;
        settings.reads_all = self.options.reads_all;
        settings.pairs_starts = own.budgets.max_unfinished.is_some();
        Ok(settings)
    }

    /// Also returns the acknowledgements that hold.
    ///
    /// The journal leaves out the conduct that they cover. Whether they hold is known only after the
    /// scan, so one that does not costs a second scan.
    fn measure<'k>(
        &self,
        ledger: &Ledger,
        settings: &mut Settings,
        acknowledgements: &'k Acknowledgements,
    ) -> Result<(Measured, Vec<&'k Acknowledgement>)> {
        let allow = &self.team.settings.allow;
        let allowed =
            LAPSES.iter().filter(|(_, kind, _)| allow.contains(kind)).map(|(kind, ..)| *kind);
        let mut scope = JournalScope {
            since: self.weeks.previous,
            after_line: last_line_of(&acknowledgements.entries),
            allowed: allowed.collect(),
        };
        loop {
            settings.journal = Some(scope.clone());
            let measured = self.measure_with_state(ledger, settings)?;
            let holds = |entry: &&Acknowledgement| measured.verdict.holds(entry.through);
            let holding: Vec<_> = acknowledgements.entries.iter().filter(holds).collect();
            scope.after_line = last_line_of(holding.iter().copied());
            if measured.journal.as_ref().is_none_or(|journal| journal.scope.covers(&scope)) {
                return Ok((measured, holding));
            }
        }
    }

    fn measure_with_state(&self, ledger: &Ledger, settings: &Settings) -> Result<Measured> {
        if self.options.is_read_only {
            return report::state::scan(&mut Pass::open(ledger)?, settings, None, &mut |_| Ok(()));
        }
        let state = self.team.folder.file(store::STATE);
        match report::measure(ledger, settings, Some(&state)) {
            // In the store, even a file that no longer looks like a state can only have been one.
            Err(error)
                if error.kind() == ErrorKind::Invalid
                    && error.path() == Some(&resolve(&state))
                    && std::fs::remove_file(&state).is_ok() =>
            {
                report::measure(ledger, settings, Some(&state))
            }
            measured => measured,
        }
    }

    /// A checkpoint is renewed only without a finding, and only if the team's keys were used.
    fn renew_checkpoint(&mut self, verdict: &Verdict, kept: Option<Checkpoint>, may_renew: bool) {
        let mut status = CheckpointStatus::unrenewed(verdict, kept.iter().len());
        let is_news =
            |new: &Checkpoint| !kept.as_ref().is_some_and(|kept| kept.pins_the_same_as(new));
        if let Some(checkpoint) = verdict.checkpoint().filter(|new| may_renew && is_news(new)) {
            let written =
                self.tolerate(AlertKind::Checkpoint, self.team.keep_checkpoint(checkpoint));
            if written.is_some() && kept.is_none() {
                status = CheckpointStatus::New;
            }
        }
        self.entry.project.checkpoint = Some(status);
    }

    fn add_warnings(
        &mut self,
        verdict: &mut Verdict,
        lapsed_acknowledgements: u64,
        settings: &Settings,
    ) {
        verdict.warnings.extend_from_slice(settings.grouping.warnings());
        if lapsed_acknowledgements > 0 {
            verdict.warnings.push(format!(
                "The ledger no longer has the line of {}, so what that covered counts again.",
                counted(lapsed_acknowledgements, "acknowledgement")
            ));
        }
        let resets = self.tolerate(AlertKind::Checkpoint, self.team.folder.read::<Resets>());
        for reset in resets.unwrap_or_default().entries {
            if self.weeks.now.seconds_since(reset.time) < RESET_DAYS * DAY_SECONDS {
                let (day, reason) = (reset.time.day(), clipped(&reset.reason));
                verdict.warnings.push(format!("Its checkpoint was reset on {day}: {reason}"));
            }
        }
    }

    /// Marks the changes that the team ignores, and returns the regressions that nobody has
    /// acknowledged.
    fn open_regressions(&mut self, acknowledgements: &[&Acknowledgement]) -> Vec<report::Change> {
        let Some(found) = &mut self.entry.project.changes else { return Vec::new() };
        let gate = ChangeGate {
            ignore: self.team.settings.ignore_changes.clone(),
            ..ChangeGate::default()
        };
        gate.passes(found, &mut Vec::new());
        let regressions = found.changes.iter().filter(|change| change.is_regression());
        let known = acknowledgements.iter().flat_map(|entry| &entry.changes);
        known_change::unknown(regressions, known).into_iter().cloned().collect()
    }

    /// `week` is the tally of the last seven days.
    fn hold_to_budgets(
        &self,
        ledger: &Ledger,
        measured: &mut Measured,
        week: &Tally,
        settings: &Settings,
    ) -> Result<(Reach, Vec<Breach>)> {
        let budgets = &self.team.settings.budgets;
        if *budgets == Budgets::default() {
            return Ok((Reach::NoBudget, Vec::new()));
        }
        // Without the team's own grouping, its limits would be held to other commands.
        if settings.changes.is_none() {
            return Ok((Reach::Nothing, Vec::new()));
        }
        let counting =
            Counting { grouping: settings.counting.grouping.clone(), ..self.weeks.counting() };
        let mut of_week = Measured::new(measured.verdict.clone(), week.clone());
        of_week.open_starts = measured.open_starts.take();
        // A journal has no starts, and an agent that did nothing else must not be left out.
        for (command, start) in of_week.open_starts.iter().flat_map(|open| open.iter()) {
            if start.time.is_some_and(|time| time >= self.weeks.last) {
                of_week.tally.agents.entry(command.agent).starts += 1;
            }
        }
        let Report { agents, conduct, .. } =
            Report::of(ledger, of_week, &Settings::new(&counting, None)?);
        Ok((budgets.reach(&agents), budgets.breaches(&agents, conduct)))
    }
}

fn last_line_of<'a>(acknowledgements: impl IntoIterator<Item = &'a Acknowledgement>) -> u64 {
    acknowledgements.into_iter().map(|entry| entry.through.line).max().unwrap_or(0)
}
