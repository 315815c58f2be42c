//! Changes in how long a subject's passing runs take.
//!
//! All of it works on the logarithm of a duration, so that a change is a ratio. Three things that hide
//! a change are taken out first: which `arguments` a run had, how slow the whole `team` was, and the
//! `shortcuts` of a cache. Then the runs are tested as a `whole`, those of each frequent `argv` by
//! themselves, and the `tails`.

mod arguments;
mod passes;
mod polish;
mod shortcuts;
mod tails;
mod team;
mod whole;

pub(super) use passes::Passes;
use tails::Tail;
pub(super) use team::{MAX_VOTERS, Team, Voter, part_in};
use whole::{Pace, Whole};

use super::figure::{Shift, add_or_sharpen, add_uncovered};
use super::search::{self, Shapes};
use super::timeline::Course;

/// `usual` are the `passes` without their shortcuts.
///
/// `share` is the figure's part of all tests. The tails divide as much again among themselves, and so
/// do the single argvs.
pub(super) fn shifts(
    course: &Course,
    passes: &Passes,
    usual: &Passes,
    pace: &Pace,
    share: f64,
) -> Vec<Shift> {
    let whole = Whole::new(course, usual, pace);
    let mut shifts = search::shifts(&whole, course, share, Shapes::All);

    let tails = Tail::all(course, passes, &whole, &pace.factors);
    for tail in &tails {
        let further = search::further_steps(tail, course, share / tails.len() as f64, &shifts);
        add_uncovered(&mut shifts, further);
    }
    let argvs = passes.frequent_argvs();
    for argv in &argvs {
        let (own, share) = (passes.of_argv(*argv).without_shortcuts(), share / argvs.len() as f64);
        let part = Whole::new(course, &own, pace).into_part();
        let mut further = search::further_steps(&part, course, share, &shifts);
        further.iter_mut().for_each(|shift| shift.is_of_one_argv = true);
        add_or_sharpen(&mut shifts, further);
    }
    shifts
}
