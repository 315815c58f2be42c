//! Chooses the stretches of a figure that are compared, and says which changes still stand.
//!
//! Steps are proposed generously. Then the weakest that the figure's own test rejects is removed,
//! again and again, until all that remain pass it. The stretches between them are the phases.

use std::cell::OnceCell;
use std::ops::Range;

use super::figure::{Difference, Figure, LASTING, Shift, Sides};
use super::segmentation::Profile;
use super::timeline::{Course, Question};

/// A step is judged by at most this many points on each side. Older ones say little about it, and
/// the limit keeps the work for each step constant.
pub(super) const WINDOW: usize = 90;
/// All the places where one figure might change count as this many tests. That is set by
/// measurement: the places overlap, and the least change rejects most of what chance offers.
const PLACES: f64 = 2.0;
/// A regression stands while the figure is worse than before it at this level. The level is lenient
/// because the question is no longer whether anything happened.
const STANDING_LEVEL: f64 = 0.05;
/// A step is proposed only if it passes at this level, in a range that may hold only part of it.
const PLAUSIBLE_LEVEL: f64 = 0.01;
/// A bucket is judged by itself if it lies this many standard deviations from its phase.
const OUTLIER_SIGMAS: f64 = 3.0;
/// A bucket or two at the very start are a poor standard, so a rise from them must be this many times.
const MIN_EARLY_RISE: f64 = 2.5;
/// They must also have so many runs. Fewer can all have hit a cache.
const MIN_EARLY_RUNS: f64 = 8.0;

/// What a figure is searched for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shapes {
    Steps,
    /// Also gradual changes, and a rise just after the start. That suits only durations.
    All,
}

/// The changes in one figure. `share` is this figure's part of all tests, and the p-values are
/// adjusted for it.
pub(super) fn shifts(
    figure: &dyn Figure,
    course: &Course,
    share: f64,
    shapes: Shapes,
) -> Vec<Shift> {
    let share = share_of_one_test(course, share);
    let level = course.timeline.sensitivity.alpha * share;
    let mut shifts = match course.split {
        Some(split) => Vec::from_iter(at_split(figure, course, split, level)),
        None => Search::new(figure, course.buckets.len(), level).anywhere(shapes),
    };
    for shift in &mut shifts {
        shift.difference.p_value /= share;
    }
    shifts
}

/// The steps that a further test finds, in a figure in which others have found `known`.
///
/// This test may be too weak to see a mending on its first day. So where it finds an event that is
/// known to be undone, it is asked about the time since each known fall.
pub(super) fn further_steps(
    figure: &dyn Figure,
    course: &Course,
    share: f64,
    known: &[Shift],
) -> Vec<Shift> {
    let mut steps = shifts(figure, course, share, Shapes::Steps);
    for step in steps.iter_mut().filter(|step| !step.is_undone) {
        if known.iter().any(|shift| shift.is_undone && shift.is_same_event(step)) {
            let later = known.iter().filter(|shift| shift.onset.start > step.onset.start);
            step.is_undone = after_falls(later).any(|after| is_back(figure, step, after));
        }
    }
    steps
}

fn after_falls<'a>(shifts: impl Iterator<Item = &'a Shift>) -> impl Iterator<Item = Range<usize>> {
    shifts.filter(|shift| !shift.difference.is_worse).map(|fall| fall.sides.after.clone())
}

/// Whether the figure is, in these buckets, no longer clearly worse than it was before `rise`.
fn is_back(figure: &dyn Figure, rise: &Shift, after: Range<usize>) -> bool {
    let sides = Sides { before: rise.sides.before.clone(), after };
    !figure.judge(&sides, STANDING_LEVEL).is_some_and(|still| still.is_worse)
}

/// The part of all tests that one comparison of two stretches gets, of a figure's `share`.
pub(super) fn share_of_one_test(course: &Course, share: f64) -> f64 {
    if course.split.is_some() { share } else { share / PLACES }
}

/// The change at a given bucket.
///
/// A branch is set beside what its baseline is like now, so that it is not blamed for a regression
/// that it inherited. A point in one ledger is first set beside all that came before, because it may
/// have been chosen some days late.
fn at_split(figure: &dyn Figure, course: &Course, split: usize, level: f64) -> Option<Shift> {
    let judge = |before: Range<usize>| {
        let sides = Sides { before, after: split..course.buckets.len() };
        Some(Shift::step(sides.clone(), figure.judge(&sides, level)?))
    };
    if course.timeline.question == Question::AtPoint
        && let Some(shift) = judge(0..split)
    {
        return Some(shift);
    }
    let search = Search::new(figure, split, level / PLACES);
    let (edges, _) = search.steps();
    let mut phases = edges.windows(2).rev().map(|phase| phase[0]..phase[1]);
    let latest = phases.next()?;
    let shift = judge(search.profile.buckets(latest.clone()))?;
    // A last day or two that were unusually good are no standard to hold anyone to.
    match phases.next().filter(|_| latest.len() < LASTING) {
        Some(lasting) => judge(search.profile.buckets(lasting))
            .filter(|other| other.difference.is_worse == shift.difference.is_worse),
        None => Some(shift),
    }
}

/// Ranges and edges count the profile's points. Only [`Sides`] count buckets.
struct Search<'a> {
    figure: &'a dyn Figure,
    profile: Profile,
    unbounded: OnceCell<Option<Profile>>,
    level: f64,
}

impl<'a> Search<'a> {
    /// It searches the first so many `buckets`.
    fn new(figure: &'a dyn Figure, buckets: usize, level: f64) -> Self {
        let profile = Profile::new(&figure.points()[..buckets]);
        Self { figure, profile, unbounded: OnceCell::new(), level }
    }

    fn anywhere(&self, shapes: Shapes) -> Vec<Shift> {
        if self.profile.len() <= LASTING {
            return Vec::new();
        }
        let (mut edges, mut differences) = self.steps();
        let mut shifts = Vec::new();
        // A step at the earliest place that a phase allows may really have come sooner.
        let doubtful = usize::from(edges[1] == LASTING);
        if shapes == Shapes::All
            && let Some(rise) = self.early_rise(edges[1 + doubtful])
        {
            edges.splice(..=doubtful, [self.profile.point_at(rise.onset.start)]);
            differences.drain(..doubtful);
            shifts.push(rise);
        }
        // Each run of steps in one direction may really be one ramp. So may a figure without steps.
        let mut runs: Vec<_> =
            differences.chunk_by(|one, next| one.is_worse == next.is_worse).collect();
        runs.extend(differences.is_empty().then_some(&[][..]));
        let mut first = 0;
        for steps in runs {
            let edges = &edges[first..first + steps.len() + 2];
            first += steps.len();
            let ramp = if shapes == Shapes::All { self.ramp(edges) } else { None };
            match ramp {
                Some(ramp) => shifts.push(ramp),
                None => shifts.extend(edges.windows(3).zip(steps).map(|(edges, difference)| {
                    self.step(edges[0]..edges[1], edges[1]..edges[2], *difference)
                })),
            }
        }

        let (incidents, ending) = self.brief_changes(&edges, &shifts);
        shifts.extend(ending);
        for index in 0..shifts.len() {
            shifts[index].is_undone = self.is_undone(&shifts[index], &shifts[index + 1..]);
        }
        shifts.extend(incidents);
        shifts
    }

    /// The points of two neighbouring phases that are nearest to their border.
    fn near_border(&self, before: Range<usize>, after: Range<usize>) -> Sides {
        let before = before.start.max(before.end.saturating_sub(WINDOW))..before.end;
        let after = after.start..after.end.min(after.start + WINDOW);
        Sides { before: self.profile.buckets(before), after: self.profile.buckets(after) }
    }

    /// The change between two phases, with its cost over all of the later one.
    fn step(&self, before: Range<usize>, after: Range<usize>, difference: Difference) -> Shift {
        let mut shift = Shift::step(self.near_border(before, after.clone()), difference);
        self.extend_cost(&mut shift, after);
        shift
    }

    fn extend_cost(&self, shift: &mut Shift, affected: Range<usize>) {
        shift.affected = self.profile.buckets(affected);
        shift.difference.cost_ms *=
            self.runs_in(shift.affected.clone()) / self.runs_in(shift.sides.after.clone());
    }

    fn runs_in(&self, buckets: Range<usize>) -> f64 {
        self.figure.points()[buckets].iter().map(|point| point.count).sum()
    }

    /// The edges of the phases, from the start to the end, and the difference at each inner edge.
    fn steps(&self) -> (Vec<usize>, Vec<Difference>) {
        let is_plausible = |before, after| {
            self.figure
                .judge(&self.near_border(before, after), PLAUSIBLE_LEVEL.max(self.level))
                .is_some()
        };
        let mut edges =
            [vec![0], self.profile.propose(is_plausible), vec![self.profile.len()]].concat();
        let judge = |edges: &[usize]| {
            let sides = self.near_border(edges[0]..edges[1], edges[1]..edges[2]);
            self.figure.judge(&sides, self.level)
        };
        for edge in 1..edges.len() - 1 {
            self.relocate(&mut edges, edge);
        }
        // The verdict at each index is on the edge after that index.
        let mut verdicts: Vec<_> = edges.windows(3).map(judge).collect();
        loop {
            let gain = |at: &usize| self.profile.gain(&(edges[*at]..edges[at + 2]), edges[at + 1]);
            let rejected = (0..verdicts.len()).filter(|at| verdicts[*at].is_none());
            let Some(weakest) = rejected.min_by(|left, right| gain(left).total_cmp(&gain(right)))
            else {
                return (edges, verdicts.into_iter().flatten().collect());
            };
            edges.remove(weakest + 1);
            verdicts.remove(weakest);
            // A false step can keep a true one beside it from its best place, so its neighbours move.
            for edge in weakest.max(1)..(weakest + 2).min(edges.len() - 1) {
                self.relocate(&mut edges, edge);
            }
            for at in weakest.saturating_sub(2)..(weakest + 2).min(verdicts.len()) {
                verdicts[at] = judge(&edges[at..at + 3]);
            }
        }
    }

    fn relocate(&self, edges: &mut [usize], edge: usize) {
        let start = edges[edge - 1].max(edges[edge].saturating_sub(WINDOW));
        let end = edges[edge + 1].min(edges[edge] + WINDOW);
        edges[edge] = self.profile.locate(&(start..end)).unwrap_or(edges[edge]);
    }

    /// A gradual change between the first and the last of `edges`, judged by its two ends.
    fn ramp(&self, edges: &[usize]) -> Option<Shift> {
        let (ramp, end) = (self.profile.ramp(edges)?, edges[edges.len() - 1]);
        let quarter = (ramp.len() / 4).max(LASTING);
        let sides = self.near_border(edges[0]..ramp.start + quarter, ramp.end - quarter..end);
        let mut shift = Shift {
            onset: self.profile.buckets(ramp.clone()),
            ..Shift::step(sides.clone(), self.figure.judge(&sides, self.level)?)
        };
        // A steady rise costs as much as a step at its middle.
        self.extend_cost(&mut shift, ramp.start.midpoint(ramp.end)..end);
        Some(shift)
    }

    /// A steep rise that came too soon for the points before it to be a phase, and lasted to `end`.
    fn early_rise(&self, end: usize) -> Option<Shift> {
        let before = self.unbounded().outliers(0..end, OUTLIER_SIGMAS).into_iter().next()?;
        let after = before.end..end;
        let is_early = before.start == 0 && before.len() < LASTING && after.len() >= LASTING;
        if !is_early || self.runs_in(self.profile.buckets(before.clone())) < MIN_EARLY_RUNS {
            return None;
        }
        let rise =
            self.figure.judge(&self.near_border(before.clone(), after.clone()), self.level)?;
        let is_steep = rise.after >= MIN_EARLY_RISE * rise.before;
        is_steep.then(|| self.step(before, after, rise))
    }

    /// The profile that shows how far out a bucket lies.
    fn unbounded(&self) -> &Profile {
        let profile =
            self.unbounded.get_or_init(|| self.figure.unbounded_points().map(Profile::new));
        profile.as_ref().unwrap_or(&self.profile)
    }

    /// What is too brief to be a phase: the incidents that are over, and a change in the last
    /// buckets. `shifts` are the changes between the phases.
    fn brief_changes(&self, edges: &[usize], shifts: &[Shift]) -> (Vec<Shift>, Option<Shift>) {
        let profile = self.unbounded();
        let is_on_ramp = |at: usize| {
            let bucket = profile.buckets(at..at).start;
            shifts.iter().any(|shift| shift.is_gradual() && shift.onset.contains(&bucket))
        };
        let (mut incidents, mut ending) = (Vec::new(), None);
        for phase in edges.windows(2).map(|phase| phase[0]..phase[1]) {
            for stretch in profile.outliers(phase.clone(), OUTLIER_SIGMAS) {
                let is_last = stretch.end == profile.len();
                // At the edge of a phase, it is the next phase's first day or the previous one's last.
                let is_inside =
                    stretch.start >= phase.start + LASTING && (stretch.end < phase.end || is_last);
                if !is_inside || (is_on_ramp(stretch.start) && stretch.len() >= LASTING) {
                    continue;
                }
                let sides = self.near_border(phase.start..stretch.start, stretch);
                match self.figure.judge(&sides, self.level) {
                    Some(difference) if is_last => ending = Some(Shift::step(sides, difference)),
                    Some(difference) if difference.is_worse => {
                        incidents.push(Shift { is_undone: true, ..Shift::step(sides, difference) });
                    }
                    _ => {}
                }
            }
        }
        (incidents, ending)
    }

    /// Whether the figure was, at some time after a rise, no longer clearly worse than before it. If
    /// it rose again later, that is a change of its own.
    fn is_undone(&self, shift: &Shift, later: &[Shift]) -> bool {
        // Over a long time it may also have faded without any step.
        let end = self.profile.len();
        let has_long_past = self.profile.point_at(shift.sides.after.start) + 2 * WINDOW <= end;
        let lately = has_long_past.then(|| self.profile.buckets(end - WINDOW..end));
        let mut stretches = after_falls(later.iter()).chain(lately);
        shift.difference.is_worse && stretches.any(|after| is_back(self.figure, shift, after))
    }
}
