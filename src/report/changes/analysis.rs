//! Tests every figure of every subject.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::change::{Change, ChangedFigure, Subject};
use super::coverage::Reason;
use super::durations::{self, MAX_VOTERS, Passes, Team, Voter};
use super::failures;
use super::figure::{MIN_RUNS, Shift};
use super::label::Label;
use super::list::ChangeList;
use super::search::share_of_one_test;
use super::sensitivity::Sensitivity;
use super::shares::{self, Usage};
use super::subjects::{self, Tracked};
use super::timeline::{Course, Question, Timeline};
use crate::base::sync::map_on;
use crate::ledger::Ledger;
use crate::report::grouping::GroupingRules;
use crate::report::record::TimeSeries;

/// How many of the commonest commands a loop is measured against.
const REFERENCE_COMMANDS: usize = 50;
/// How a subject's part of all tests is shared among its figures. Failures get most, because a
/// pass or a failure says less than a duration does. A loop is either glaring or too small to list.
const SHARE_OF_DURATIONS: f64 = 0.3;
const SHARE_OF_FAILURES: f64 = 0.6;
const SHARE_OF_LOOPS: f64 = 0.1;
/// The team's part of all tests.
const SHARE_OF_TEAM: f64 = 0.1;
/// Fewer runs are tested in less time than a thread takes to start.
const RUNS_PER_THREAD: u64 = 5000;

/// A voter's runs are kept for its own tests if they and their buckets are no more than this. Longer
/// histories are unpacked twice, which keeps memory level.
const MAX_KEPT: usize = 4096;

/// The changes in one record, or between two. `ledger` only says how many threads may be used.
pub(crate) fn find(
    records: &[TimeSeries],
    question: Question,
    grouping: &GroupingRules,
    sensitivity: Sensitivity,
    ledger: &Ledger,
) -> ChangeList {
    let mut list = ChangeList::default();
    let subjects = subjects::of(records, grouping, &mut list);
    let timeline = Timeline::new(records, question, sensitivity);
    let useful_threads = timeline.work(0..timeline.len()).runs / RUNS_PER_THREAD;
    let pool = ledger.pool(useful_threads as usize);
    let analysis = Analysis::new(&subjects, &timeline, pool.as_ref());

    let outcomes = map_on(pool.as_ref(), &subjects, |index, subject| analysis.test(index, subject));
    for (subject, Outcome { changes, untested }) in subjects.iter().zip(outcomes) {
        list.changes.extend(changes);
        let track = subject.sides[records.len() - 1][0];
        match (subject.label.subject, untested) {
            (Subject::Command, None) => list.count_tested(track),
            (Subject::Command, Some(why)) => {
                list.count_untested(why, track, || subject.label.clone())
            }
            (_, untested) => list.untested.gates += u64::from(untested.is_some()),
        }
    }
    list.changes.extend(analysis.changes_of_team(records, pool.as_ref()));
    list.sort();
    list
}

/// What the tests of all subjects share.
struct Analysis<'a> {
    timeline: &'a Timeline,
    team: Team,
    /// The runs of some voters, by the index of their subject.
    kept: HashMap<usize, Unpacked<'a>>,
    subjects: &'a [Tracked<'a>],
    /// Only a subject that looks like a loop needs them.
    commonest: OnceLock<Vec<Usage>>,
    /// How many subjects have enough runs for two sides.
    testable: f64,
    /// The runs of those.
    runs: f64,
}

/// One subject's runs, ready to be tested.
struct Unpacked<'a> {
    course: Course<'a>,
    passes: Passes,
    /// The passes without their shortcuts. A subject that is neither a voter nor tested needs none.
    usual: OnceLock<Passes>,
}

impl<'a> Unpacked<'a> {
    fn of(subject: &Tracked, timeline: &'a Timeline) -> Self {
        let course = timeline.course(&subject.sides);
        Self { passes: Passes::of(&course.buckets), course, usual: OnceLock::new() }
    }

    fn usual(&self) -> &Passes {
        self.usual.get_or_init(|| self.passes.without_shortcuts())
    }

    fn is_small(&self) -> bool {
        self.course.buckets.len() + self.passes.len() <= MAX_KEPT
    }
}

#[derive(Default)]
struct Outcome {
    changes: Vec<Change>,
    /// Why its durations could not be tested.
    untested: Option<Reason>,
}

impl<'a> Analysis<'a> {
    /// `subjects` are in descending order of their runs.
    fn new(
        subjects: &'a [Tracked],
        timeline: &'a Timeline,
        pool: Option<&rayon::ThreadPool>,
    ) -> Self {
        // One command that several agents run is one voter, or its regression would be the team's.
        let mut names = HashSet::new();
        let timed = subjects
            .iter()
            .enumerate()
            .filter(|(_, subject)| subject.label.subject != Subject::Refusals);
        let voters: Vec<_> = timed
            .filter(|(_, subject)| names.insert(&subject.label.name))
            .take(MAX_VOTERS)
            .collect();
        let vote = |_, &(index, subject): &(usize, &Tracked)| {
            let runs = Unpacked::of(subject, timeline);
            let voter = Voter::new(&subject.label.name, &runs.course, runs.usual());
            (voter, runs.is_small().then_some((index, runs)))
        };
        let (voters, kept): (Vec<_>, Vec<_>) = map_on(pool, &voters, vote).into_iter().unzip();

        let testable = subjects.iter().filter(|subject| subject.runs >= 2 * MIN_RUNS as u64);
        Self {
            timeline,
            team: Team::new(voters.into_iter().flatten().collect(), timeline.sides()),
            kept: kept.into_iter().flatten().collect(),
            subjects,
            commonest: OnceLock::new(),
            testable: testable.clone().count().max(1) as f64,
            runs: testable.map(|subject| subject.runs).sum::<u64>().max(1) as f64,
        }
    }

    fn commonest(&self) -> &[Usage] {
        self.commonest.get_or_init(|| {
            let all = self.subjects.iter().enumerate();
            let commands = all.filter(|(_, subject)| subject.label.subject == Subject::Command);
            let usage =
                |(index, one): (_, &Tracked)| Usage::new(index, &self.timeline.course(&one.sides));
            commands.take(REFERENCE_COMMANDS).map(usage).collect()
        })
    }

    /// A subject's part of all tests, for a weighted Bonferroni correction. Half is shared out
    /// equally and half by runs, so that hundreds of rare commands do not blunt the main ones' tests.
    fn share_of(&self, subject: &Tracked) -> f64 {
        let by_runs = (subject.runs as f64 / self.runs).min(1.0);
        (1.0 - SHARE_OF_TEAM) * by_runs.midpoint(1.0 / self.testable)
    }

    fn test(&self, index: usize, subject: &Tracked) -> Outcome {
        let (label, share) = (&subject.label, self.share_of(subject));
        let runs = match self.kept.get(&index) {
            Some(kept) => kept,
            None => &Unpacked::of(subject, self.timeline),
        };
        let Unpacked { course, passes, .. } = runs;
        let mut outcome = Outcome::default();
        let mut add = |figure, shifts: Vec<Shift>, in_bucket: &dyn Fn(usize) -> Option<f64>| {
            let change = |shift| label.change(figure, shift, course, in_bucket);
            outcome.changes.extend(shifts.iter().map(change));
        };
        let failure_rate = |at: usize| Some(failures::rate_of(&course.buckets[at]).fraction());
        if label.subject == Subject::Refusals {
            add(ChangedFigure::Share, failures::shifts(course, share), &failure_rate);
            return outcome;
        }
        let shifts = failures::shifts(course, share * SHARE_OF_FAILURES);
        add(ChangedFigure::FailureRate, shifts, &failure_rate);

        if label.subject == Subject::Command {
            let shifts = shares::loops(course, index, &|| self.commonest(), share * SHARE_OF_LOOPS);
            add(ChangedFigure::Share, shifts, &|at| Some(shares::run_share(course, at).fraction()));
            let shifts = Vec::from_iter(shares::newcomer(course));
            add(ChangedFigure::TimeShare, shifts, &|at| shares::time_share(course, at));
        }

        let share = share * SHARE_OF_DURATIONS;
        let level = course.timeline.sensitivity.alpha * share_of_one_test(course, share);
        let untested = Reason::of(course, passes, subject.runs, level);
        if untested.is_none() {
            let pace = self.team.pace_for(&label.name, course);
            let shifts = durations::shifts(course, passes, runs.usual(), &pace, share);
            outcome.changes.extend(changes_in_duration(label, &shifts, course, passes));
        }
        Outcome { untested, ..outcome }
    }

    fn changes_of_team(
        &self,
        records: &[TimeSeries],
        pool: Option<&rayon::ThreadPool>,
    ) -> Vec<Change> {
        let course = self.timeline.runs_of(records);
        let passes = self.team.as_passes(&course);
        let mut shifts = self.team.shifts(&course, &passes, SHARE_OF_TEAM);
        if shifts.is_empty() {
            return Vec::new();
        }
        let parts = map_on(pool, self.subjects, |_, subject| -> Vec<_> {
            let runs = Unpacked::of(subject, self.timeline);
            let part = |shift| durations::part_in(shift, &course, &runs.course, runs.usual());
            shifts.iter().map(part).collect()
        });
        for (index, shift) in shifts.iter_mut().enumerate() {
            shift.difference.cost_ms = parts.iter().filter_map(|own| own[index]).sum();
        }
        changes_in_duration(&Label::team(), &shifts, &course, &passes)
    }
}

fn changes_in_duration(
    label: &Label,
    shifts: &[Shift],
    course: &Course,
    passes: &Passes,
) -> Vec<Change> {
    let change = |shift: &Shift| {
        let quantile = |at| passes.quantile_in(at, shift.difference.quantile.unwrap_or(0.5));
        label.change(ChangedFigure::DurationMs, shift, course, &quantile)
    };
    shifts.iter().map(change).collect()
}
