//! Scans one team with its state, renews its checkpoint, and makes its checks.

use std::path::Path;

use super::alerts::AlertLog;
use super::observation::{Failure, Observation};
use super::stored::{Acknowledgement, Acknowledgements, Resets, Shown};
use super::weeks::Weeks;
use super::{checks, known_change};
use crate::base::secret::thoroughly;
use crate::base::text::{clipped, counted};
use crate::base::time::Age;
use crate::error::{ErrorKind, Result};
use crate::fleet::{Checks, Entry, ProjectStatus};
use crate::ledger::Ledger;
use crate::ledger::chain::Bookmark;
use crate::ledger::conduct::Logging;
use crate::ledger::scan::{Analyses, Analysis};
use crate::project::resolve;
use crate::project::team::Team;
use crate::report::tally::{Rules, Tally};
use crate::report::{
    self, Counting, Measured, Recording, Report, ReportOptions, Settings, Tallying,
};
use crate::target::team::{ConfiguredTeam, GroupBy};
use crate::target::{CheckpointStatus, Overrides, Part, Subject, Target, store};
use crate::watch::AlertKind;

/// A reset is mentioned for so many days.
const RESET_DAYS: i64 = 30;

/// How a team is scanned.
#[derive(Clone, Default)]
pub(super) struct ScanOptions {
    pub(super) reads_all: bool,
    /// Whether the team's entry keeps a report of its whole ledger.
    pub(super) keeps_details: bool,
    pub(super) overrides: Overrides,
    /// It takes the place of the team's own.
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
    let (mut scanner, mut entry) = (Scanner::new(team, weeks), Entry::new(team.name.clone(), true));
    scanner.silent = options.silent.or(scanner.silent);
    entry.project.checkpoint = Some(CheckpointStatus::Failed);
    let observed = scanner.fill_in(&mut entry, options);
    let observation = scanner.tolerate(AlertKind::Record, observed);
    let Scanner { failures, shown, silent, .. } = scanner;

    let checks = thoroughly(|| {
        checks::make(team, entry.project.checkpoint, observation.as_ref(), &failures)
    });
    entry.conclude(failures.first().map(|failure| failure.error.clone()), silent, weeks.now);
    let project = &mut entry.project;
    if project.status == ProjectStatus::Ok && checks.need_attention() {
        project.status = ProjectStatus::Attention;
    }
    project.checks = Some(checks);
    TeamScan { entry, observation, failures, shown }
}

/// A report on a team's `ledger`, and from the same scan the checks that `status` would make now. The
/// `others` share that scan too. Nothing in the store is changed.
pub(crate) fn report_with_checks(
    team: &ConfiguredTeam,
    ledger: &Ledger,
    options: &ReportOptions,
    others: &Analyses,
) -> Result<(Report, Checks)> {
    let (mut scanner, mut observation) = (Scanner::new(team, Weeks::until_now()), None);
    let report = report::build_with(ledger, options, |settings| {
        let own = scanner.settings(ledger)?;
        let observed = scanner.observe(ledger, &own, settings, options.state.as_deref(), others)?;
        observation = Some(observed.observation);
        Ok(observed.measured)
    })?;
    let checkpoint =
        CheckpointStatus::unrenewed(&report.verdict, ledger.expected.checkpoints.len());
    let checks = || checks::make(team, Some(checkpoint), observation.as_ref(), &scanner.failures);
    Ok((report, thoroughly(checks)))
}

struct Scanner<'a> {
    team: &'a ConfiguredTeam,
    weeks: Weeks,
    silent: Option<Age>,
    failures: Vec<Failure>,
    shown: Option<Shown>,
}

struct Observed {
    observation: Observation,
    measured: Measured,
    /// The tallies of the last seven days, and of the seven before.
    weeks: [Tally; 2],
    /// About the team's settings and its files in the store.
    warnings: Vec<String>,
}

impl<'a> Scanner<'a> {
    fn new(team: &'a ConfiguredTeam, weeks: Weeks) -> Self {
        // The file is not made durable. If a crash damages it, there is only nothing to acknowledge.
        let shown = team.folder.read_if_there().unwrap_or_default();
        Self { team, weeks, silent: team.settings.silent, failures: Vec::new(), shown }
    }

    fn tolerate<T>(&mut self, check: AlertKind, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failures.push(Failure { check, error })).ok()
    }

    fn fill_in(&mut self, entry: &mut Entry, options: &ScanOptions) -> Result<Observation> {
        let team = self.team;
        let mut target = Target::new(&Subject::named(team)?, &options.overrides)?;
        target.tolerate(Part::Checkpoint, team.folder.create());
        self.failures.extend(target.faults.iter().cloned().map(|(part, error)| {
            let check = match part {
                Part::Checkpoint => AlertKind::Checkpoint,
                Part::Keys => AlertKind::Signatures,
                Part::Accepted => AlertKind::Record,
            };
            Failure { check, error }
        }));
        let ledger = &mut target.ledger;
        ledger.ignores_state = options.reads_all;
        ledger.expected.bookmarks.clone_from(&options.bookmarks);
        let ledger = &target.ledger;

        let (settings, state) = (self.settings(ledger)?, team.folder.file(store::STATE));
        let mut observe = || self.observe(ledger, &settings, &settings, Some(&state), &[]);
        let Observed { observation, mut measured, weeks: [last, previous], warnings } =
            match observe() {
                // In the store, even a file that no longer looks like a state can only have been one.
                Err(error)
                    if error.kind() == ErrorKind::Invalid
                        && error.path() == Some(&resolve(&state))
                        && std::fs::remove_file(&state).is_ok() =>
                {
                    observe()?
                }
                observed => observed?,
            };
        self.tolerate(AlertKind::Signatures, measured.verdict.require_answer());
        let renewed = self.tolerate(AlertKind::Checkpoint, target.renew(&measured.verdict));
        entry.project.checkpoint = renewed.or(entry.project.checkpoint);
        measured.verdict.warnings.extend(warnings);
        let described = entry.describe(ledger, &mut measured, &settings, !options.keeps_details);
        self.tolerate(AlertKind::Record, described);
        entry.count(last, Some(previous), &settings, &team.settings.allow);
        Ok(observation)
    }

    /// The team's own settings. If its grouping cannot be had, they seek no change.
    fn settings(&mut self, ledger: &Ledger) -> Result<Settings> {
        let own = &self.team.settings;
        let group_by = if ledger.project().has_files() { own.group_by } else { GroupBy::Prefix };
        let grouping = group_by.grouping(Team::of(ledger.project()));
        let settings = Settings::new(&Counting { grouping, ..Counting::default() }, None);
        match self.tolerate(AlertKind::Regressions, settings) {
            Some(settings) => Ok(Settings { changes: Some(own.change_search()), ..settings }),
            None => Settings::new(&Counting::default(), None),
        }
    }

    /// Makes the one scan. The checks go by the team's `own` settings, and the figures by `settings`.
    fn observe(
        &mut self,
        ledger: &Ledger,
        own: &Settings,
        settings: &Settings,
        state: Option<&Path>,
        others: &Analyses,
    ) -> Result<Observed> {
        let (team, now) = (self.team, self.weeks.now);
        let stored = self.tolerate(AlertKind::Incident, team.folder.read::<Acknowledgements>());
        let acknowledgements = stored.unwrap_or_default().entries;
        let mut ledger = ledger.clone();
        ledger.expected.bookmarks.extend(self.bookmarks(&acknowledgements));

        let (grouping, windows) =
            (&own.grouping, [self.weeks.last().compile()?, self.weeks.previous().compile()?]);
        let weeks =
            windows.each_ref().map(|filter| Analysis::of(Tallying(Rules { filter, grouping })));
        let violations = Analysis::of(Logging { allowed: &team.settings.allow });
        let shares_changes = settings.changes == own.changes
            && !settings.filter.is_active()
            && settings.grouping.fingerprint() == grouping.fingerprint();
        let record = Analysis::if_any(
            (own.changes.is_some() && !shares_changes).then(|| Recording(own.rules())),
        );
        let for_checks: &Analyses = &[&weeks[0], &weeks[1], &violations, &record];
        let mut measured =
            report::measure(&ledger, settings, state, &[for_checks, others].concat())?;

        let changes = match &own.changes {
            Some(search) if shares_changes => {
                measured.date_changes(search, grouping, &ledger);
                measured.changes.clone()
            }
            search => {
                search.as_ref().map(|search| search.in_record(record.finish(), grouping, &ledger))
            }
        };
        let (Measured { verdict, starts, .. }, mut filters) = (&measured, windows.iter());
        let weeks = weeks.map(|week| {
            let filter = filters.next().expect("one for each week");
            week.finish().unwrap_or_default().with_starts(starts, filter, verdict.rows)
        });
        // Without the team's own grouping, its limits would be held to other commands.
        let last_week = || if own.changes.is_some() { weeks[0].clone() } else { Tally::default() };
        let budgets = Some(&team.settings.budgets).filter(|budgets| !budgets.is_empty());
        let mut violations = violations.finish();
        violations.insert(
            starts
                .violations(verdict.rows, now)
                .filter(|one| !team.settings.allow.contains(&one.deed.kind())),
        );

        let (holding, lapsed): (Vec<_>, Vec<_>) =
            acknowledgements.iter().partition(|entry| verdict.holds(entry.through));
        let regressions =
            changes.iter().flat_map(|found| &found.changes).filter(|change| change.is_regression());
        let known = holding.iter().flat_map(|entry| &entry.changes);
        let mut defects: Vec<_> =
            verdict.defects.most_telling(usize::MAX).into_iter().cloned().collect();
        defects.retain(|defect| !defect.follows_from_another());
        let observation = Observation {
            verdict: verdict.clone(),
            defects,
            violations,
            is_running: starts.open().any(|start| start.line == verdict.rows),
            acknowledged_line: holding.iter().map(|entry| entry.through.line).max().unwrap_or(0),
            regressions: known_change::unknown(regressions, known).into_iter().cloned().collect(),
            changes,
            budgets: budgets.map(|budgets| budgets.apply_to(last_week(), own)),
            silent: self.silent,
            now,
        };
        let warnings = [grouping.warnings(), &self.store_warnings(lapsed.len() as u64)].concat();
        Ok(Observed { observation, measured, weeks, warnings })
    }

    /// Every scan asks for all lines that the folder refers to, so that the state keeps their hashes
    /// for whichever command comes next.
    fn bookmarks(&self, acknowledgements: &[Acknowledgement]) -> Vec<u64> {
        let sent = self.team.folder.read::<AlertLog>().ok().and_then(|log| log.through);
        let shown = self.shown.as_ref().and_then(|shown| shown.through);
        let acknowledged = acknowledgements.iter().map(|entry| entry.through);
        acknowledged.chain(sent).chain(shown).map(|bookmark: Bookmark| bookmark.line).collect()
    }

    fn store_warnings(&mut self, lapsed_acknowledgements: u64) -> Vec<String> {
        let mut warnings = Vec::new();
        if lapsed_acknowledgements > 0 {
            warnings.push(format!(
                "The ledger no longer has the line of {}, so what that covered counts again.",
                counted(lapsed_acknowledgements, "acknowledgement")
            ));
        }
        let resets = self.tolerate(AlertKind::Checkpoint, self.team.folder.read::<Resets>());
        for reset in resets.unwrap_or_default().entries {
            if Some(reset.time) > self.weeks.days_ago(RESET_DAYS) {
                let (day, reason) = (reset.time.day(), clipped(&reset.reason));
                warnings.push(format!("Its checkpoint was reset on {day}: {reason}"));
            }
        }
        warnings
    }
}
