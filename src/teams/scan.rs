//! Scans one team with its state, renews its checkpoint, and finds its items.

use super::alerts::AlertLog;
use super::inbox::{self, Acknowledgements, Failure, Observation, OpenItem};
use super::stored::{FirstTerms, Resets};
use super::weeks::Weeks;
use crate::audit::{Brief, Judging, Sorting, Terms};
use crate::base::text::{clipped, counted};
use crate::base::time::Age;
use crate::error::{ErrorKind, Result};
use crate::fleet::{CheckName, Checks, Entry, InboxItem, ProjectStatus};
use crate::ledger::Ledger;
use crate::ledger::conduct::Starts;
use crate::ledger::scan::{Analyses, Analysis, Kept};
use crate::project::resolve;
use crate::project::team::Team;
use crate::report::tally::{Rules, Tally};
use crate::report::{
    self, Counting, Measured, Recording, Report, ReportOptions, Settings, Tallying,
};
use crate::target::team::{ConfiguredTeam, GroupBy};
use crate::target::{CheckpointStatus, Overrides, Part, Subject, Target, store};
use crate::watch::Look;
use crate::work::tasks::{Tracking, Wanted};

/// A reset, and a staged write that has lapsed, are mentioned for so many days.
const MENTION_DAYS: i64 = 30;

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
    /// Further lines after which all like rows are counted apart. That may take a full scan.
    pub(super) cuts: Vec<u64>,
}

pub(super) struct TeamScan {
    /// It has the checks, and gets the items from [`Self::into_entry`].
    pub(super) entry: Entry,
    pub(super) open: Vec<OpenItem>,
    /// `None` if the ledger could not be read.
    pub(super) observation: Option<Observation>,
    pub(super) failures: Vec<Failure>,
    pub(super) starts: Starts,
}

impl TeamScan {
    pub(super) fn into_entry(mut self) -> Entry {
        self.entry.project.items = self.open.into_iter().map(|open| open.item).collect();
        self.entry
    }
}

/// An error spoils only the check that it belongs to. So a key that is missing or a disk that is
/// full does not hide an incident. A watch passes its `look`, whose state then takes the saved one's place.
pub(super) fn scan(
    team: &ConfiguredTeam,
    options: &ScanOptions,
    weeks: Weeks,
    look: Option<&Look>,
) -> TeamScan {
    let (mut scanner, mut entry) =
        (Scanner::new(team, options, weeks), Entry::new(team.name.clone(), true));
    entry.project.checkpoint = Some(CheckpointStatus::Failed);
    let observed = scanner.fill_in(&mut entry, look);
    let (observation, starts) = scanner.tolerate(CheckName::Record, observed).unzip();
    let failures = scanner.failures;

    let open = inbox::open_items(team, observation.as_ref(), &failures);
    entry.conclude(failures.first().map(|failure| failure.error.clone()), None, weeks.now);
    let project = &mut entry.project;
    if project.status == ProjectStatus::Ok && !open.is_empty() {
        let is_silent = open.iter().any(|open| open.item.check == CheckName::Activity);
        project.status = if is_silent { ProjectStatus::Silent } else { ProjectStatus::Attention };
    }
    project.checks = Some(inbox::checks_of(&open, project.checkpoint, observation.as_ref()));
    TeamScan { entry, open, observation, failures, starts: starts.unwrap_or_default() }
}

/// What `status` would say of one team.
pub(crate) struct TeamInbox {
    pub(crate) checks: Checks,
    /// The gravest first.
    pub(crate) items: Vec<InboxItem>,
}

/// A report on a team's `ledger`, and from the same scan what `status` would say now. The `others`
/// share that scan too, and the page's `tasks` are among them. Nothing in the store is changed.
pub(crate) fn report_with_inbox(
    team: &ConfiguredTeam,
    ledger: &Ledger,
    options: &ReportOptions,
    tasks: &Analysis<Tracking>,
    others: &Analyses,
) -> Result<(Report, TeamInbox)> {
    let (usual, state) = (ScanOptions::default(), options.state.as_deref().map(Kept::InFile));
    let (mut scanner, mut observation) = (Scanner::new(team, &usual, Weeks::until_now()), None);
    let report = report::build_with(ledger, options, |settings| {
        let own = scanner.settings(ledger)?;
        let observed = scanner.observe(ledger, &own, settings, state, others, Some(tasks))?;
        observation = Some(observed.observation);
        Ok(observed.measured)
    })?;
    let checkpoint =
        CheckpointStatus::unrenewed(&report.verdict, ledger.expected.checkpoints.len());
    let open = inbox::open_items(team, observation.as_ref(), &scanner.failures);
    let checks = inbox::checks_of(&open, Some(checkpoint), observation.as_ref());
    Ok((report, TeamInbox { checks, items: open.into_iter().map(|open| open.item).collect() }))
}

struct Scanner<'a> {
    team: &'a ConfiguredTeam,
    options: &'a ScanOptions,
    weeks: Weeks,
    failures: Vec<Failure>,
}

struct Observed {
    observation: Observation,
    measured: Measured,
    /// The tallies of the last seven days, and of the seven before.
    weeks: [Tally; 2],
    lapsed_writes: u64,
    /// About the team's settings and its files in the store.
    warnings: Vec<String>,
}

impl<'a> Scanner<'a> {
    fn new(team: &'a ConfiguredTeam, options: &'a ScanOptions, weeks: Weeks) -> Self {
        Self { team, options, weeks, failures: Vec::new() }
    }

    fn tolerate<T>(&mut self, check: CheckName, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failures.push(Failure { check, error })).ok()
    }

    fn fill_in(&mut self, entry: &mut Entry, look: Option<&Look>) -> Result<(Observation, Starts)> {
        let (team, options) = (self.team, self.options);
        let mut target = Target::new(&Subject::named(team)?, &options.overrides)?;
        let has_folder = target.tolerate(Part::Checkpoint, team.folder.create()).is_some();
        self.failures.extend(target.faults.iter().cloned().map(|(part, error)| {
            let check = match part {
                Part::Checkpoint => CheckName::Checkpoint,
                Part::Keys => CheckName::Signatures,
                Part::Accepted => CheckName::Record,
            };
            Failure { check, error }
        }));
        target.ledger.ignores_state = options.reads_all;
        let ledger = &target.ledger;

        let (settings, file) = (self.settings(ledger)?, team.folder.file(store::STATE));
        let state = Some(look.map_or(Kept::InFile(&file), |look| look.state()));
        let (others, failures) = (Vec::from_iter(look.map(Look::analysis)), self.failures.len());
        let Observed {
            mut observation,
            mut measured,
            weeks: [last, previous],
            lapsed_writes,
            warnings,
        } = match self.observe(ledger, &settings, &settings, state, &others, None) {
            // In the store, even a file that no longer looks like a state can only have been one.
            Err(error)
                if error.kind() == ErrorKind::Invalid
                    && error.path() == Some(&resolve(&file))
                    && std::fs::remove_file(&file).is_ok() =>
            {
                self.failures.truncate(failures);
                self.observe(ledger, &settings, &settings, state, &others, None)?
            }
            observed => observed?,
        };
        if let Some(terms) = observation
            .terms
            .as_ref()
            .filter(|_| has_folder && team.folder.existing(store::RIGHTS).is_none())
        {
            observation.first_terms =
                self.tolerate(CheckName::Brief, record_first_terms(team, terms));
        }
        self.tolerate(CheckName::Signatures, measured.verdict.require_answer());
        let renewed = self.tolerate(CheckName::Checkpoint, target.renew(&measured.verdict));
        entry.project.checkpoint = renewed.or(entry.project.checkpoint);
        entry.project.lapsed_writes = lapsed_writes;
        measured.verdict.warnings.extend(warnings);
        let described = entry.describe(ledger, &mut measured, &settings, !options.keeps_details);
        self.tolerate(CheckName::Record, described);
        entry.count(last, Some(previous), &settings, &team.settings.allow);
        Ok((observation, measured.starts))
    }

    /// The team's own settings. If its grouping cannot be had, they seek no change.
    fn settings(&mut self, ledger: &Ledger) -> Result<Settings> {
        let own = &self.team.settings;
        let group_by = if ledger.project().has_files() { own.group_by } else { GroupBy::Prefix };
        let grouping = group_by.grouping(Team::of(ledger.project()));
        let settings = Settings::new(&Counting { grouping, ..Counting::default() }, None);
        match self.tolerate(CheckName::Regressions, settings) {
            Some(settings) => Ok(Settings { changes: Some(own.change_search()), ..settings }),
            None => Settings::new(&Counting::default(), None),
        }
    }

    /// Makes the one scan. The checks go by the team's `own` settings, and the figures by `settings`.
    /// If one of the `others` follows the tasks already, that is `shared_tasks`.
    fn observe(
        &mut self,
        ledger: &Ledger,
        own: &Settings,
        settings: &Settings,
        state: Option<Kept>,
        others: &Analyses,
        shared_tasks: Option<&Analysis<Tracking>>,
    ) -> Result<Observed> {
        let (team, now) = (self.team, self.weeks.now);
        let acknowledgements: Acknowledgements =
            self.tolerate(CheckName::Conduct, team.folder.read()).unwrap_or_default();
        let brief = ledger.project().has_files().then(|| Brief::of(&Team::of(ledger.project())));
        let brief = brief.and_then(|brief| self.tolerate(CheckName::Brief, brief)?);
        let first_terms =
            self.tolerate(CheckName::Brief, team.folder.read_if_there::<FirstTerms>()).flatten();
        let mut ledger = ledger.clone();
        ledger.expected.bookmarks.extend(self.bookmarks(&acknowledgements));
        let mut cuts = acknowledgements.cuts();
        cuts.of_all.extend(&self.options.cuts);

        let (grouping, windows) =
            (&own.grouping, [self.weeks.last().compile()?, self.weeks.previous().compile()?]);
        // A watch shows neither week, and would parse their rows again for each new one.
        let is_watch = matches!(state, Some(Kept::InMemory(_)));
        let are_wanted = [!is_watch || !team.settings.budgets.is_empty(), !is_watch];
        let weeks = [0, 1].map(|week| {
            Analysis::if_any(
                are_wanted[week].then_some(Tallying(Rules { filter: &windows[week], grouping })),
            )
        });
        let policy = brief.as_ref().and_then(|brief| brief.policy.as_ref());
        let judging =
            Judging::new(own.rules(), policy, &team.settings.allow, Sorting::ByLikeness(&cuts));
        let shares_changes = settings.changes == own.changes
            && !settings.filter.is_active()
            && settings.grouping.fingerprint() == grouping.fingerprint();
        let record = Analysis::if_any(
            (own.changes.is_some() && !shares_changes).then(|| Recording(own.rules())),
        );
        let tracking =
            Tracking { filter: &own.filter, brief: brief.as_ref(), wanted: Wanted::NoTask };
        // A page may have been given another brief than the team's.
        let shared_tasks = shared_tasks
            .filter(|tasks| tasks.job().map(Tracking::fingerprint) == Some(tracking.fingerprint()));
        let tasks = Analysis::if_any(shared_tasks.is_none().then_some(tracking));
        let for_checks: &Analyses = &[&weeks[0], &weeks[1], &record, &tasks];
        let mut measured = report::measure(
            &ledger,
            settings,
            state,
            &[for_checks, &[&judging.analysis()], others].concat(),
        )?;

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
        let judged = judging.finish(starts, verdict.rows);
        let (mut own_tracker, week_start) = (tasks.finish(), self.weeks.last().since);
        let episodes = match shared_tasks {
            Some(shared) => shared.state().conclude(week_start),
            None => own_tracker.conclude(week_start),
        };
        let resets: Resets =
            self.tolerate(CheckName::Checkpoint, team.folder.read()).unwrap_or_default();
        let observation = Observation {
            team: team.clone(),
            verdict: verdict.clone(),
            like_rows: judged.like_rows,
            episodes,
            has_policy: policy.is_some(),
            terms: brief.map(|brief| brief.terms),
            first_terms: first_terms.map(|first| first.terms),
            changes,
            budgets: budgets.map(|budgets| budgets.apply_to(last_week(), own)),
            silent: self.options.silent.or(team.settings.silent),
            acknowledged: acknowledgements.holding_for(verdict),
            resets: resets.entries.len(),
            now,
        };
        let lapsed_writes =
            self.weeks.days_ago(MENTION_DAYS).map_or(0, |since| judged.staged.expired_since(since));
        let warnings =
            [grouping.warnings(), &self.store_warnings(observation.acknowledged.lapsed, &resets)]
                .concat();
        Ok(Observed { observation, measured, weeks, lapsed_writes, warnings })
    }

    /// Every scan asks for all lines that the folder refers to, so that the state keeps their hashes
    /// for whichever command comes next.
    fn bookmarks(&self, acknowledgements: &Acknowledgements) -> Vec<u64> {
        let sent = self.team.folder.read::<AlertLog>().ok().and_then(|log| log.old_line());
        acknowledgements.lines().chain(sent).chain(self.options.bookmarks.iter().copied()).collect()
    }

    fn store_warnings(&self, lapsed_acknowledgements: u64, resets: &Resets) -> Vec<String> {
        let mut warnings = Vec::new();
        if lapsed_acknowledgements > 0 {
            warnings.push(format!(
                "The ledger no longer has the line of {}, so what that covered counts again.",
                counted(lapsed_acknowledgements, "acknowledgement")
            ));
        }
        for reset in resets
            .entries
            .iter()
            .filter(|reset| Some(reset.time) > self.weeks.days_ago(MENTION_DAYS))
        {
            let (day, reason) = (reset.time.local_day(), clipped(&reset.reason));
            warnings.push(format!("Its checkpoint was reset on {day}: {reason}"));
        }
        warnings
    }
}

/// Gives those that are on record afterwards, which are another command's if that came first.
fn record_first_terms(team: &ConfiguredTeam, terms: &Terms) -> Result<Terms> {
    let _lock = team.folder.lock()?;
    if let Some(FirstTerms { terms }) = team.folder.read_if_there()? {
        return Ok(terms);
    }
    team.folder.draft(&FirstTerms { terms: terms.clone() })?.replace().map(|()| terms.clone())
}
