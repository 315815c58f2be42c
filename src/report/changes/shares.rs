//! Changes in a command's part of the team's work: a loop, and a costly newcomer.

use std::ops::Range;

use super::days::Point;
use super::figure::{Difference, Figure, LASTING, MIN_RUNS, Shift, Sides};
use super::rates::{MIN_FRACTION_CHANGE, Rates};
use super::search::{self, Shapes};
use super::statistics::{Rate, fisher_exact, median};
use super::timeline::{Course, Work};

/// By how much a command must outgrow the others, together and one by one, to count as a loop.
const MIN_LOOP_GROWTH: f64 = 3.0;
/// How many more runs than usual make a loop. An agent that works on one test runs it a few dozen
/// times.
const MIN_LOOP_RUNS: f64 = 50.0;
/// A command is new only if the team has worked without it for so many buckets.
const MIN_BUCKETS_WITHOUT: usize = 5;
/// The part of all time that makes a new command costly.
const MIN_TIME_SHARE: f64 = 0.25;
/// The same in a short ledger, where a new command may only be the task at hand.
const MIN_BRIEF_TIME_SHARE: f64 = 0.5;
/// By how much the mean run must have grown. If it has not, the command has only replaced another.
const MIN_MEAN_GROWTH: f64 = 1.15;

/// When one of the commonest commands ran. A loop must have outgrown those.
pub(super) struct Usage {
    /// The subject's index, which keeps a command from being measured against itself.
    subject: usize,
    places: Vec<usize>,
    /// The runs in all earlier buckets, for each bucket and once more for the end.
    earlier_runs: Vec<u64>,
}

impl Usage {
    pub(super) fn new(subject: usize, course: &Course) -> Self {
        let mut earlier_runs = vec![0];
        for (index, bucket) in course.buckets.iter().enumerate() {
            earlier_runs.push(earlier_runs[index] + bucket.runs);
        }
        Self { subject, places: course.places.clone(), earlier_runs }
    }

    fn runs_in(&self, places: &Range<usize>) -> f64 {
        let before = |end| self.earlier_runs[self.places.partition_point(|place| *place < end)];
        (before(places.end) - before(places.start)) as f64
    }
}

/// The runs of one bucket among all the team's, up to the command's next bucket. The time before
/// its first run and after its last is left out, since it is no change to appear or to vanish.
pub(super) fn run_share(course: &Course, bucket: usize) -> Rate {
    let ([first_side, _], place) = (course.timeline.sides(), course.places[bucket]);
    let mut end = course.places.get(bucket + 1).copied().unwrap_or(place + 1);
    if first_side.contains(&place) {
        end = end.min(first_side.end);
    }
    Rate { hits: course.buckets[bucket].runs, of: course.timeline.work(place..end).runs }
}

/// The changes in the share of all runs of the command with the index `subject`.
pub(super) fn loops<'a>(
    course: &'a Course,
    subject: usize,
    commonest: &'a dyn Fn() -> &'a [Usage],
    share: f64,
) -> Vec<Shift> {
    let rates = (0..course.buckets.len()).map(|bucket| run_share(course, bucket));
    let is_ever_large = rates.clone().any(|rate| rate.fraction() >= MIN_FRACTION_CHANGE);
    if !is_ever_large || course.sum(0..course.buckets.len(), |bucket| bucket.runs) < MIN_LOOP_RUNS {
        return Vec::new();
    }
    let figure = RunShare { course, subject, commonest, rates: rates.collect() };
    let mut shifts = search::shifts(&figure, course, share, Shapes::Steps);
    let has_vanished =
        course.places.last().is_some_and(|last| last + LASTING < course.timeline.len());
    for shift in &mut shifts {
        shift.is_undone |= shift.difference.is_worse && has_vanished;
    }
    shifts
}

struct RunShare<'a> {
    course: &'a Course<'a>,
    subject: usize,
    commonest: &'a dyn Fn() -> &'a [Usage],
    rates: Rates,
}

impl Figure for RunShare<'_> {
    fn points(&self) -> &[Point] {
        &self.rates.points
    }

    fn judge(&self, sides: &Sides, level: f64) -> Option<Difference> {
        let difference = self.rates.judge(self.course, sides, level)?;
        // A fall is judged as a rise with time running backwards.
        let [mut from, mut to] = sides.both();
        if !difference.is_worse {
            std::mem::swap(&mut from, &mut to);
        }
        let further_runs = |usual: Rate, now: Rate| {
            now.hits as f64 - usual.hits as f64 * now.misses() as f64 / usual.misses().max(1) as f64
        };
        let [few, many] = [&from, &to].map(|side| self.rates.total(side.clone()));
        let odds = |rate: Rate| rate.hits as f64 / rate.misses().max(1) as f64;
        let is_loop = further_runs(few, many) >= MIN_LOOP_RUNS
            && odds(many) >= MIN_LOOP_GROWTH * odds(few)
            && self.has_outgrown_others([from, to]);
        if !is_loop {
            return None;
        }
        let [before, after] = sides.both().map(|side| self.rates.total(side));
        let ms_each =
            self.course.sum(sides.after.clone(), |bucket| bucket.total_ms) / after.hits as f64;
        Some(Difference { cost_ms: further_runs(before, after) * ms_each, ..difference })
    }
}

impl RunShare<'_> {
    /// When one command loops, every other share falls. So a command's runs must also have grown far
    /// more than those of the usual command.
    fn has_outgrown_others(&self, stretches: [Range<usize>; 2]) -> bool {
        let [few, many] = stretches.clone().map(|side| self.rates.total(side).hits as f64);
        let places = stretches.map(|side| self.course.places_of(side));
        let mut growths = Vec::new();
        for other in (self.commonest)().iter().filter(|other| other.subject != self.subject) {
            let [from, to] = places.each_ref().map(|places| other.runs_in(places));
            growths.extend((from > 0.0 && to > 0.0).then_some(to / from));
        }
        let (growth, usual) = (many / few, median(&mut growths));
        match growths.len() {
            0 => false,
            // With one other command, a rise of this one looks the same as a fall of the other. It
            // is taken for a loop only if this one rose by more than the other fell.
            1 => growth >= MIN_LOOP_GROWTH * usual && growth * usual > 1.0,
            _ => growth >= MIN_LOOP_GROWTH * usual,
        }
    }
}

/// The change if the command is new, and takes a good part of all time since it first ran.
pub(super) fn newcomer(course: &Course) -> Option<Shift> {
    let (timeline, all) = (course.timeline, 0..course.buckets.len());
    let (first, end) = (*course.places.first()?, timeline.len());
    let is_new = course.split.is_none_or(|split| split == 0) && first >= MIN_BUCKETS_WITHOUT;
    if !is_new
        || all.len() < LASTING
        || course.sum(all.clone(), |bucket| bucket.runs) < MIN_RUNS as f64
    {
        return None;
    }
    let time_share_from = |place: usize| {
        let own = course.places.partition_point(|own| *own < place)..all.end;
        course.sum(own, |bucket| bucket.total_ms) / timeline.work(place..end).total_ms.max(1) as f64
    };
    let mean_ms = |work: Work| work.total_ms as f64 / work.runs.max(1) as f64;
    let least = if timeline.is_by_day() { MIN_TIME_SHARE } else { MIN_BRIEF_TIME_SHARE };
    let (earlier, since) = (timeline.work(0..first), timeline.work(first..end));
    let is_costly = time_share_from(first) >= least
        && earlier.runs >= MIN_BUCKETS_WITHOUT as u64
        && mean_ms(since) >= MIN_MEAN_GROWTH * mean_ms(earlier);
    if !is_costly {
        return None;
    }
    // A weekly job is absent from a ledger's first days without being new. Few commands can take so
    // much time, so the p-value needs no adjusting.
    let presence = Rate { hits: all.len() as u64, of: (end - first) as u64 };
    let p_value = fisher_exact(Rate { hits: 0, of: first as u64 }, presence);
    let difference = Difference {
        before: 0.0,
        after: time_share_from(first),
        quantile: None,
        is_worse: true,
        p_value,
        cost_ms: course.sum(all.clone(), |bucket| bucket.total_ms),
    };
    let lately = first.max(end.saturating_sub(MIN_BUCKETS_WITHOUT));
    let is_undone = time_share_from(lately) < least / 2.0;
    let shift = Shift { is_undone, ..Shift::step(Sides { before: 0..0, after: all }, difference) };
    (p_value <= course.timeline.sensitivity.alpha).then_some(shift)
}

/// The command's part of the team's time in one of its buckets.
pub(super) fn time_share(course: &Course, bucket: usize) -> Option<f64> {
    let place = course.places[bucket];
    let all_ms = course.timeline.work(place..place + 1).total_ms;
    (all_ms > 0).then(|| course.buckets[bucket].total_ms as f64 / all_ms as f64)
}
