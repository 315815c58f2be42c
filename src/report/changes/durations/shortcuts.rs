//! Tells the runs that a cache or an early exit cut short from those that did the usual work.
//!
//! Whether a run hits the cache is a toss of a coin that moves it tenfold, and so drowns a change of
//! a fifth in the others. How many hit it is a figure of its own, which `tails` tests.

use crate::report::changes::figure::MIN_RUNS;
use crate::report::changes::statistics::median;

/// A shortcut is so many times faster than the median of its block.
const SPEED_UP: f64 = 3.0;
/// The least runs in a block. Too few could have a majority of shortcuts by chance.
const BLOCK: usize = 40;
/// So many fast runs in a row are no shortcuts, but the other side of a step.
const ROW: usize = 10;

/// Whether each run is a shortcut, given their logarithms in order.
pub(super) fn among(logs: &[f64]) -> Vec<bool> {
    let (blocks, mut is_shortcut) = ((logs.len() / BLOCK).max(1), Vec::with_capacity(logs.len()));
    for block in 0..blocks {
        let runs = logs.len() * block / blocks..logs.len() * (block + 1) / blocks;
        let limit = median(&mut logs[runs.clone()].to_vec()) - libm::log(SPEED_UP);
        is_shortcut.extend(runs.map(|run| logs[run] < limit && !is_in_a_row(logs, run, limit)));
    }
    is_shortcut
}

/// Whether `run` is one of many in a row that are below `limit`. At either end of all runs fewer
/// will do, so that a short baseline counts, and a regression counts as mended soon.
fn is_in_a_row(logs: &[f64], run: usize, limit: f64) -> bool {
    let is_fast = |log: &&f64| **log < limit;
    let start = run - logs[..run].iter().rev().take(ROW).take_while(is_fast).count();
    let end = run + logs[run..].iter().take(ROW).take_while(is_fast).count();
    end - start >= if start == 0 || end == logs.len() { MIN_RUNS } else { ROW }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scattered_fast_runs_are_shortcuts_and_the_sides_of_a_step_are_not() {
        let cached: Vec<_> = (0..100).map(|run| if run % 4 == 1 { 5.0 } else { 8.0 }).collect();
        assert_eq!(among(&cached), cached.iter().map(|log| *log < 8.0).collect::<Vec<_>>());
        for (first, end) in [(6, 100), (45, 95), (55, 70)] {
            let slowed = (0..100).map(|run| if (first..end).contains(&run) { 8.0 } else { 5.0 });
            assert!(!among(&slowed.collect::<Vec<_>>()).contains(&true));
        }
    }
}
