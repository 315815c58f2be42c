//! What the search needs of a figure, and what it finds in one.

use std::ops::Range;

use super::days::Point;

/// With fewer runs on a side, not even the clearest difference could be told from noise.
pub(super) const MIN_RUNS: usize = 5;
/// A stretch of fewer buckets is brief. It says little about how much buckets differ.
pub(super) const LASTING: usize = 3;

/// Two stretches of a subject's buckets, by their indices.
#[derive(Clone, Debug)]
pub(crate) struct Sides {
    pub(super) before: Range<usize>,
    pub(super) after: Range<usize>,
}

impl Sides {
    pub(super) fn both(&self) -> [Range<usize>; 2] {
        [self.before.clone(), self.after.clone()]
    }

    /// The filled points of the side that has fewer.
    pub(super) fn fewest_filled(&self, points: &[Point]) -> usize {
        let [before, after] = self.both().map(|side| filled(&points[side]));
        before.min(after)
    }
}

pub(super) fn filled(points: &[Point]) -> usize {
    points.iter().filter(|point| point.is_filled()).count()
}

/// One figure of one subject.
pub(super) trait Figure {
    /// A point for each of the subject's buckets, on a scale that outliers cannot dominate.
    fn points(&self) -> &[Point];

    /// The same on a scale that shows how far out a bucket lies, if that one does not.
    fn unbounded_points(&self) -> Option<&[Point]> {
        None
    }

    /// The difference between the sides, if it is large and its p-value is at most `level`.
    fn judge(&self, sides: &Sides, level: f64) -> Option<Difference>;
}

/// How a figure differs between two sides.
#[derive(Clone, Copy, Debug)]
pub(super) struct Difference {
    pub(super) before: f64,
    pub(super) after: f64,
    pub(super) quantile: Option<f64>,
    pub(super) is_worse: bool,
    /// Not yet adjusted for the number of tests.
    pub(super) p_value: f64,
    /// What it added to the later side, or saved there.
    pub(super) cost_ms: f64,
}

/// A change in one figure.
#[derive(Clone, Debug)]
pub(crate) struct Shift {
    /// The buckets over which it came about. For a step, that is only the first after it.
    pub(super) onset: Range<usize>,
    /// The buckets that the difference describes.
    pub(super) sides: Sides,
    /// The buckets that its cost is of.
    pub(super) affected: Range<usize>,
    pub(super) difference: Difference,
    pub(super) is_undone: bool,
    /// Whether it describes only the runs of one of the group's argvs.
    pub(super) is_of_one_argv: bool,
}

impl Shift {
    pub(super) fn step(sides: Sides, difference: Difference) -> Self {
        let onset = sides.after.start..sides.after.start + 1;
        let affected = sides.after.clone();
        Self { onset, sides, affected, difference, is_undone: false, is_of_one_argv: false }
    }

    pub(super) fn is_gradual(&self) -> bool {
        self.onset.len() > 1
    }

    /// Whether another test of the same figure may have found `other` in the same event.
    pub(super) fn is_same_event(&self, other: &Self) -> bool {
        // Two tests of one event can disagree on its start by this many buckets.
        const SLACK: usize = 7;
        let is_near = other.onset.start + SLACK >= self.onset.start
            && other.onset.start < self.onset.end + SLACK;
        is_near && self.difference.is_worse == other.difference.is_worse
    }

    /// Whether `other` would tell nothing new.
    fn covers(&self, other: &Self) -> bool {
        self.is_same_event(other) && (other.is_undone || !self.is_undone)
    }
}

/// Adds those of `further` that `shifts` do not cover.
pub(super) fn add_uncovered(shifts: &mut Vec<Shift>, mut further: Vec<Shift>) {
    further.retain(|other| !shifts.iter().any(|shift| shift.covers(other)));
    shifts.extend(further);
}

/// As [`add_uncovered`], but a step that one of `further` shows more clearly is replaced by it. The
/// clearer test also dates it better.
pub(super) fn add_or_sharpen(shifts: &mut Vec<Shift>, further: Vec<Shift>) {
    for shift in shifts.iter_mut().filter(|shift| !shift.is_gradual()) {
        let is_clearer = |other: &&Shift| {
            shift.covers(other)
                && shift.is_undone == other.is_undone
                && other.difference.p_value < shift.difference.p_value
        };
        if let Some(clearer) = further.iter().find(is_clearer) {
            *shift = clearer.clone();
        }
    }
    // Two steps may have been replaced by the same one.
    shifts.dedup_by_key(|shift| (shift.onset.start, shift.difference.is_worse));
    add_uncovered(shifts, further);
}
