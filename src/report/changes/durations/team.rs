//! How slow each bucket was for the whole team, and when that changed for good.
//!
//! The commonest commands and gates vote. A vote is the logarithm of how much longer than usual one
//! of their runs took. A bucket's factor is the mean of the middle half of its votes, so a minority
//! that really got slower does not move it.

use std::ops::Range;

use super::passes::{Pass, Passes, log_of, ms_of};
use super::polish::{Entry, row_levels};
use super::whole::{Pace, Whole};
use crate::report::changes::days::{self, Point};
use crate::report::changes::figure::{Difference, Figure, MIN_RUNS, Shift, Sides};
use crate::report::changes::search::{self, Shapes};
use crate::report::changes::segmentation::Profile;
use crate::report::changes::statistics::{Sorted, median};
use crate::report::changes::timeline::Course;

/// More voters would take time and change no factor. Each has a bit in a `u64`.
pub(crate) const MAX_VOTERS: usize = 16;
/// It takes so many to tell the team from one of its commands.
const MIN_VOTERS: usize = 3;
/// No voter has more votes in one bucket, so that the busiest does not decide alone.
const MAX_VOTES: usize = 6;
/// Over years a voter has fewer in each, down to two, to keep to about this many in all.
const VOTES_IN_ALL: usize = 6000;
/// The buckets over which a voter's wander is measured.
const MONTH: usize = 30;
/// The quantile of the voters' wanders that stands for the team. The rarer voters have too few runs
/// to show theirs, so the middle one would be too low.
const WANDER_QUANTILE: f64 = 0.75;
/// The p-value at which a voter's step is taken for a real change, and not for wander.
const CLEAR_STEP: f64 = 1e-5;
/// The voters together wander by about this part of what one does.
const WANDER_TOGETHER: f64 = 0.6;
/// The part of the votes that makes "most commands".
const MAJORITY: f64 = 0.6;
/// A subject that moved by this part of what the team did has moved with it.
const MOVED_ALONG: f64 = 0.5;
/// One day is often slow for every command. It is a change only if it is so many times slower.
const MIN_FACTOR_OF_ONE_DAY: f64 = 3.0;

/// One subject's say in the factors.
pub(crate) struct Voter {
    name: Vec<String>,
    /// A few evenly spaced logarithms from each bucket, with that bucket's place.
    logs: Vec<(usize, f64)>,
    /// All its runs in each bucket that has any, with that bucket's place.
    days: Vec<(usize, Point)>,
    usual_log: f64,
}

impl Voter {
    /// `passes` have no shortcuts. `None` if they are too few to have a usual duration.
    pub(crate) fn new(name: &[String], course: &Course, passes: &Passes) -> Option<Self> {
        let (mut logs, mut days) = (Vec::new(), Vec::new());
        let votes = (VOTES_IN_ALL / course.timeline.len().max(1)).clamp(2, MAX_VOTES);
        for (runs, place) in
            passes.buckets().zip(&course.places).filter(|(runs, _)| !runs.is_empty())
        {
            let sorted: Sorted = runs.iter().map(|run| run.log).collect();
            days.push((*place, Point::of(sorted.values().iter().copied())));
            logs.extend(sorted.spaced(runs.len().min(votes)).map(|log| (*place, log)));
        }
        (days.len() > 1 && passes.len() >= 2 * MIN_RUNS).then(|| Self {
            name: name.to_vec(),
            logs,
            days,
            usual_log: passes.usual_log(),
        })
    }

    /// How far it wanders in a usual month, beyond the team's `factors`.
    fn wander(&self, factors: &[f64]) -> f64 {
        let days: Vec<_> = self.days.iter().map(|(place, day)| day.less(factors[*place])).collect();
        let months = days.chunks(days.len().div_ceil(days.len().div_ceil(MONTH)));
        median(&mut months.map(wander_in_month).collect::<Vec<_>>())
    }
}

pub(crate) struct Team {
    voters: Vec<Vec<String>>,
    /// For each place on the timeline, in ascending order. A vote's row is its voter.
    votes: Vec<Vec<Entry>>,
    /// The factors by all voters, for each place.
    factors: Vec<f64>,
    /// For each voter, the same by all the others.
    factors_by_others: Vec<Vec<f64>>,
    sides: [Range<usize>; 2],
    /// How far a command of this team wanders.
    wander: f64,
    /// The logarithm of the middle voter's usual duration.
    usual_log: f64,
}

impl Team {
    /// No two voters have one name. `sides` are the timeline's.
    pub(crate) fn new(mut voters: Vec<Voter>, sides: [Range<usize>; 2]) -> Self {
        if voters.len() < MIN_VOTERS {
            voters.clear();
        }
        let mut entries = Vec::new();
        for (row, voter) in voters.iter().enumerate() {
            entries.extend(voter.logs.iter().map(|&(column, value)| Entry { row, column, value }));
        }
        entries.sort_by_key(|entry| entry.column);
        let levels = row_levels(&entries, voters.len());
        let mut votes = vec![Vec::new(); sides[1].end];
        for entry in entries {
            votes[entry.column].push(Entry { value: entry.value - levels[entry.row], ..entry });
        }
        for votes in &mut votes {
            votes.sort_by(|left, right| left.value.total_cmp(&right.value));
        }
        let usual_log = median(&mut voters.iter().map(|voter| voter.usual_log).collect::<Vec<_>>());
        let names = voters.iter().map(|voter| voter.name.clone()).collect();
        let (factors, factors_by_others) = (Vec::new(), Vec::new());
        let team = Self {
            voters: names,
            votes,
            factors,
            factors_by_others,
            sides,
            wander: 0.0,
            usual_log,
        };
        let factors = team.factors_without(None);
        let factors_by_others: Vec<_> =
            (0..voters.len()).map(|row| team.factors_without(Some(row))).collect();
        let wander_of = |(voter, factors): (&Voter, &Vec<f64>)| voter.wander(factors);
        let wanders: Sorted = voters.iter().zip(&factors_by_others).map(wander_of).collect();
        let wander = if voters.is_empty() { 0.0 } else { wanders.quantile(WANDER_QUANTILE) };
        Self { factors, factors_by_others, wander, ..team }
    }

    /// The pace around the subject with this name, which has no say in its own factors.
    pub(crate) fn pace_for(&self, name: &[String], course: &Course) -> Pace {
        let at_its_places = |all: &[f64]| course.places.iter().map(|place| all[*place]).collect();
        let factors = match self.voters.iter().position(|voter| voter == name) {
            Some(voter) => at_its_places(&self.factors_by_others[voter]),
            None => at_its_places(&self.factors),
        };
        Pace { factors, wander: self.wander }
    }

    /// A bucket with too few voters takes the factor of the nearest earlier one on its side, or else
    /// of the first.
    fn factors_without(&self, voter: Option<usize>) -> Vec<f64> {
        let least_voters = MIN_VOTERS - usize::from(voter.is_some());
        let mut values = Vec::new();
        let mut factor_of = |votes: &Vec<Entry>| {
            let mut voted = 0_u64;
            values.clear();
            for vote in votes.iter().filter(|vote| Some(vote.row) != voter) {
                voted |= 1 << vote.row;
                values.push(vote.value);
            }
            (voted.count_ones() as usize >= least_voters).then(|| interquartile_mean(&values))
        };
        let mut factors = Vec::new();
        for side in self.sides.clone() {
            let known: Vec<_> = self.votes[side].iter().map(&mut factor_of).collect();
            let mut latest = known.iter().flatten().next().copied().unwrap_or(0.0);
            for factor in known {
                latest = factor.unwrap_or(latest);
                factors.push(latest);
            }
        }
        factors
    }

    /// The votes as the runs of one command of the usual duration. `course` is that of all runs.
    pub(crate) fn as_passes(&self, course: &Course) -> Passes {
        let mut passes = Passes::default();
        for place in &course.places {
            passes.push_bucket(self.votes[*place].iter().map(|vote| {
                let log = self.usual_log + vote.value;
                Pass { ms: ms_of(log), log, argv: 0 }
            }));
        }
        passes
    }

    /// When most commands moved together. `passes` are [`Self::as_passes`], which are no real runs, so
    /// the cost has still to be summed with [`part_in`].
    pub(crate) fn shifts(&self, course: &Course, passes: &Passes, share: f64) -> Vec<Shift> {
        let pace = Pace {
            factors: vec![0.0; course.buckets.len()],
            wander: self.wander * WANDER_TOGETHER,
        };
        let figure = Together { team: self, course, whole: Whole::new(course, passes, &pace) };
        search::shifts(&figure, course, share, Shapes::All)
    }

    /// Whether most of the voters that ran in both stretches of places moved along with `size`.
    fn have_most_moved(&self, places: [Range<usize>; 2], size: f64) -> bool {
        let mut by_voter = vec![[Vec::new(), Vec::new()]; self.voters.len()];
        for (side, places) in places.into_iter().enumerate() {
            for vote in self.votes[places].iter().flatten() {
                by_voter[vote.row][side].push(vote.value);
            }
        }
        let (mut all_votes, mut votes_of_moved, mut moved) = (0, 0, 0);
        for [before, after] in &mut by_voter {
            let votes = before.len().min(after.len());
            all_votes += votes;
            if votes > 0 && (median(after) - median(before)) / size >= MOVED_ALONG {
                votes_of_moved += votes;
                moved += 1;
            }
        }
        moved >= 2 && votes_of_moved as f64 >= MAJORITY * all_votes as f64
    }
}

/// What one subject's runs gained or lost in a shift of the team, whose course is `of_all`. That is
/// nothing unless it moved with the others.
pub(crate) fn part_in(
    shift: &Shift,
    of_all: &Course,
    own: &Course,
    passes: &Passes,
) -> Option<f64> {
    let own_buckets = |buckets: Range<usize>| own.buckets_at(of_all.places_of(buckets));
    let [before, after] = shift.sides.both().map(own_buckets);
    let timed = |buckets| own.sum(buckets, |bucket| bucket.timed_passes);
    let extension = timed(own_buckets(shift.affected.clone())) / timed(after.clone());
    let size = log_of(shift.difference.after) - log_of(shift.difference.before);
    Some(extension * passes.cost_if_moved(own, &Sides { before, after }, size * MOVED_ALONG)?)
}

/// A clear step is left out, or several real regressions at once would excuse each other.
fn wander_in_month(days: &[Point]) -> f64 {
    let Some((split, _)) = Profile::new(days).best_split(&(0..days.len())) else { return 0.0 };
    let (before, after) = days.split_at(split);
    if days::contrast(before, after).is_some_and(|step| step.p_value <= CLEAR_STEP) {
        days::wander(&[before.to_vec(), after.to_vec()])
    } else {
        days::wander(&[days.to_vec()])
    }
}

/// The duration of all voters together.
struct Together<'a> {
    team: &'a Team,
    course: &'a Course<'a>,
    whole: Whole<'a>,
}

impl Figure for Together<'_> {
    fn points(&self) -> &[Point] {
        self.whole.points()
    }

    fn unbounded_points(&self) -> Option<&[Point]> {
        self.whole.unbounded_points()
    }

    fn judge(&self, sides: &Sides, level: f64) -> Option<Difference> {
        let (difference, size) = self.whole.judge_size(sides, level)?;
        let is_one_day = self.course.split.is_none()
            && self.course.timeline.is_by_day()
            && sides.fewest_filled(self.points()) == 1;
        if is_one_day && size.abs() < libm::log(MIN_FACTOR_OF_ONE_DAY) {
            return None;
        }
        let places = sides.both().map(|side| self.course.places_of(side));
        self.team.have_most_moved(places, size).then_some(difference)
    }
}

/// The mean of the middle half of some ascending values.
fn interquartile_mean(values: &[f64]) -> f64 {
    let (start, end) = (values.len() as f64 * 0.25, values.len() as f64 * 0.75);
    let part_inside = |index: f64| (end.min(index + 1.0) - start.max(index)).max(0.0);
    let parts = values.iter().enumerate().map(|(index, value)| value * part_inside(index as f64));
    parts.sum::<f64>() / (end - start)
}
