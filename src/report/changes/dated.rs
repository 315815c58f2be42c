//! The changes within one history, each with its day.
//!
//! For each subject and figure, days are proposed generously. Then the weakest split that fails the
//! same test as `compare` makes is removed, again and again, until all that remain pass it.

use std::ops::Range;

use rayon::prelude::*;

use super::change::{Change, ChangeList, ChangedFigure, Onset, Sensitivity, Subject};
use super::judge::{self, Difference, Label, MIN_FRACTION_CHANGE, MIN_RUNS, Sample};
use super::segmentation::{CLASSES, Counts, Series};
use super::statistics::{Rate, quantile};
use crate::base::sync::pool_for;
use crate::base::time::Day;
use crate::report::grouping::GroupingRules;
use crate::report::summary::{named, team_days};
use crate::report::tally::{ByDay, DayTally, History, OnDay, Tally};

/// To propose days, a subject's durations are counted in a few classes. These quantiles of all its
/// durations are the upper ends of the classes.
const CLASS_ENDS: [f64; CLASSES - 1] = [0.2, 0.4, 0.6, 0.76, 0.85, 0.91, 0.95];
/// How many of the commonest commands a loop is measured against.
const REFERENCE_COMMANDS: usize = 50;

type Days = [OnDay<Sample>];

enum Source<'a> {
    Runs(&'a History),
    Refusals(&'a ByDay<DayTally>),
}

/// What every subject's search shares.
struct Search<'a> {
    sensitivity: &'a Sensitivity,
    /// The number of tests that could be made: one for each figure and each possible day of change.
    tests: f64,
    team: &'a ByDay<DayTally>,
    /// The commands that a loop must have outgrown.
    commonest: Vec<&'a History>,
}

/// `tally` must have been counted with its history.
pub(crate) fn dated(
    tally: &mut Tally,
    grouping: &GroupingRules,
    sensitivity: &Sensitivity,
    threads: usize,
) -> ChangeList {
    let (team, gates) = (team_days(tally), tally.joined_gate_histories());
    let runs_in = |history: &History| history.days().iter().map(|day| day.value.count).sum::<u64>();
    let is_testable =
        |history: &&History| history.days().len() > 1 && runs_in(history) >= 2 * MIN_RUNS;
    let (mut list, mut subjects, mut commonest) = (ChangeList::default(), Vec::new(), Vec::new());
    for (name, (raw_name, agent)) in named(&mut tally.agents) {
        for (key, command) in agent.commands.iter() {
            let Some(history) = command.history.as_deref().filter(is_testable) else {
                list.commands_with_too_few_runs += 1;
                continue;
            };
            list.commands_tested += 1;
            commonest.push((std::cmp::Reverse(command.count), command.first_line, history));
            subjects.push((
                Label::command(&name, grouping.name_of(raw_name, key)),
                Source::Runs(history),
            ));
        }
        if agent.refused() > 0 {
            subjects.push((Label::refusals(&name, &agent.refusals), Source::Refusals(&agent.days)));
        }
    }
    for (name, history) in gates.iter().filter(|(_, history)| is_testable(history)) {
        subjects.push((Label::gate(name), Source::Runs(history)));
    }

    commonest.sort_unstable_by_key(|(count, line, _)| (*count, *line));
    let splits = |(label, source): &(Label, Source)| {
        let days = match source {
            Source::Runs(history) => history.days().len(),
            Source::Refusals(days) => days.days().len(),
        };
        figures_of(label.subject).len() * days.saturating_sub(1)
    };
    let search = Search {
        sensitivity,
        tests: subjects.iter().map(splits).sum::<usize>() as f64,
        team: &team,
        commonest: commonest
            .into_iter()
            .take(REFERENCE_COMMANDS)
            .map(|(.., history)| history)
            .collect(),
    };
    let changes_of = |(label, source): &(Label, Source)| search.changes_of(label, source);
    list.changes = match pool_for(threads) {
        Some(pool) => pool.install(|| subjects.par_iter().flat_map_iter(changes_of).collect()),
        None => subjects.iter().flat_map(changes_of).collect(),
    };
    list.sort();
    list
}

fn figures_of(subject: Subject) -> &'static [ChangedFigure] {
    use ChangedFigure::{DurationMs, FailureRate, Share};
    match subject {
        Subject::Command => &[DurationMs, FailureRate, Share],
        Subject::Gate => &[DurationMs, FailureRate],
        Subject::Refusals => &[Share],
    }
}

/// Consecutive days that are taken to be alike.
struct Phase {
    days: Range<usize>,
    sample: Sample,
}

impl Search<'_> {
    fn changes_of(&self, label: &Label, source: &Source) -> Vec<Change> {
        let days: Vec<_> = match source {
            Source::Runs(history) => history
                .days()
                .iter()
                .map(|day| day.with(Sample::of_runs(&mut day.value.clone())))
                .collect(),
            Source::Refusals(days) => {
                let active = days.days().iter().filter(|day| day.value.requests() > 0);
                active
                    .map(|day| {
                        day.with(Sample::of_refusals(day.value.refused, day.value.requests()))
                    })
                    .collect()
            }
        };
        let mut changes = Vec::new();
        for &figure in figures_of(label.subject) {
            match (figure, source) {
                (ChangedFigure::DurationMs, _) => {
                    let judge = |before: &Phase, after: &Phase| {
                        judge::durations(&before.sample, &after.sample, self.sensitivity)
                    };
                    let on_day = |day: &Sample, change: &Change| {
                        (!day.durations.is_empty()).then(|| {
                            quantile(&day.durations, change.quantile.unwrap_or(0.5)) as f64
                        })
                    };
                    changes.extend(self.find(
                        label,
                        figure,
                        &days,
                        &duration_series(&days),
                        &judge,
                        on_day,
                    ));
                }
                (ChangedFigure::Share, Source::Runs(history)) => {
                    changes.extend(self.loops(label, history, &days))
                }
                _ => {
                    let series =
                        Series::new(days.iter().map(|day| two_classes(day.value.failures)));
                    let judge = |before: &Phase, after: &Phase| {
                        judge::failures(&before.sample, &after.sample)
                    };
                    changes.extend(self.find(label, figure, &days, &series, &judge, |day, _| {
                        Some(day.failures.fraction())
                    }));
                }
            }
        }
        judge::drop_explained(&mut changes);
        changes
    }

    /// The changes in a command's share of all runs. Only the days from its first run to its last
    /// count, because it is no change that a command appears or vanishes.
    fn loops(&self, label: &Label, history: &History, command_days: &Days) -> Vec<Change> {
        let lifetime =
            self.team.between(command_days[0].day, command_days[command_days.len() - 1].day);
        let team_runs_on =
            |day: Day| self.team.between(day, day).first().map_or(0, |team| team.value.runs);
        let is_ever_large = |day: &OnDay<Sample>| {
            day.value.runs() as f64 >= MIN_FRACTION_CHANGE * team_runs_on(day.day) as f64
        };
        if !command_days.iter().any(is_ever_large) {
            return Vec::new();
        }
        let (mut days, mut command_days) = (Vec::new(), command_days.iter().peekable());
        for team_day in lifetime.iter().filter(|day| day.value.runs > 0) {
            let with_runs = command_days.next_if(|day| day.day == team_day.day);
            let mut day = with_runs.cloned().unwrap_or_else(|| team_day.with(Sample::default()));
            day.value.team_runs = team_day.value.runs;
            days.push(day);
        }
        let series = Series::new(days.iter().map(|day| two_classes(day.value.share())));
        let spread = series.overdispersion();
        let runs_in = |other: &History, phase: &Phase| {
            let within = other.between(days[phase.days.start].day, days[phase.days.end - 1].day);
            within.iter().map(|day| day.value.count).sum()
        };
        let judge = |before: &Phase, after: &Phase| {
            let others = self.commonest.iter().filter(|other| !std::ptr::eq(**other, history));
            let counts =
                || others.map(|other| [runs_in(other, before), runs_in(other, after)]).collect();
            judge::share(&before.sample, &after.sample, spread, counts)
        };
        self.find(label, ChangedFigure::Share, &days, &series, &judge, |day, _| {
            Some(day.share().fraction())
        })
    }

    /// The changes in one figure of one subject. `judge` compares two phases, and `on_day` gives
    /// the figure of a single day, for the chart.
    fn find(
        &self,
        label: &Label,
        figure: ChangedFigure,
        days: &Days,
        series: &Series,
        judge: &dyn Fn(&Phase, &Phase) -> Difference,
        on_day: fn(&Sample, &Change) -> Option<f64>,
    ) -> Vec<Change> {
        let level = self.sensitivity.alpha / self.tests;
        let mut splits = series.propose();
        // A false split next to a true one can keep that from its best day, and so from passing. So
        // the test is made stricter in steps, and after each step the remaining splits move to
        // their best days.
        for lenience in [1000.0, 30.0] {
            if splits.is_empty() {
                return Vec::new();
            }
            let (phases, _) = prune(phases_of(days, &splits), judge, level * lenience);
            splits.clear();
            for later in &phases[1..] {
                splits.push(series.locate(splits.last().copied().unwrap_or(0)..later.days.end));
            }
        }
        let (phases, differences) = prune(phases_of(days, &splits), judge, level);

        let mut changes = Vec::new();
        for (index, difference) in differences.iter().enumerate() {
            let mut change = label.change(figure, difference, self.tests);
            let is_back_to_normal = |later: &Phase| {
                let remaining = judge(&phases[index], later);
                !(remaining.is_worse && remaining.passes(self.sensitivity.alpha))
            };
            let first_day = &days[phases[index + 1].days.start];
            change.onset = Some(Onset {
                time: first_day.first_time,
                line: first_day.first_line,
                undone: change.worse
                    && (index + 2..phases.len()).any(|later| {
                        !differences[later - 1].is_worse && is_back_to_normal(&phases[later])
                    }),
                by_day: days
                    .iter()
                    .filter_map(|day| Some((day.day, on_day(&day.value, &change)?)))
                    .collect(),
            });
            changes.push(change);
        }
        changes
    }
}

fn two_classes(rate: Rate) -> Counts {
    let mut counts = [0.0; CLASSES];
    (counts[0], counts[1]) = (rate.hits as f64, rate.misses() as f64);
    counts
}

fn duration_series(days: &Days) -> Series {
    let all = Sample::joined(days.iter().map(|day| &day.value));
    let ends = CLASS_ENDS.map(|fraction| quantile(&all.durations, fraction));
    Series::new(days.iter().map(|day| {
        let mut counts = [0.0; CLASSES];
        for bin in &day.value.durations {
            counts[ends.iter().filter(|end| bin.value > **end).count()] += bin.count as f64;
        }
        counts
    }))
}

/// The phases that start at day 0 and at each of `splits`.
fn phases_of(days: &Days, splits: &[usize]) -> Vec<Phase> {
    let edges = [&[0], splits, &[days.len()]].concat();
    let phase = |range: Range<usize>| Phase {
        sample: Sample::joined(days[range.clone()].iter().map(|day| &day.value)),
        days: range,
    };
    edges.windows(2).map(|pair| phase(pair[0]..pair[1])).collect()
}

/// Joins neighbours until each pair differs at `level`, and gives the phases with those
/// differences.
fn prune(
    mut phases: Vec<Phase>,
    judge: &dyn Fn(&Phase, &Phase) -> Difference,
    level: f64,
) -> (Vec<Phase>, Vec<Difference>) {
    let mut differences: Vec<_> = phases.windows(2).map(|pair| judge(&pair[0], &pair[1])).collect();
    loop {
        let failing =
            differences.iter().enumerate().filter(|(_, difference)| !difference.passes(level));
        let Some((weakest, _)) =
            failing.max_by(|left, right| left.1.p_value.total_cmp(&right.1.p_value))
        else {
            return (phases, differences);
        };
        let later = phases.remove(weakest + 1);
        let earlier = &mut phases[weakest];
        *earlier = Phase {
            days: earlier.days.start..later.days.end,
            sample: Sample::joined([&earlier.sample, &later.sample]),
        };
        differences.remove(weakest);
        for index in weakest.saturating_sub(1)..(weakest + 1).min(differences.len()) {
            differences[index] = judge(&phases[index], &phases[index + 1]);
        }
    }
}
