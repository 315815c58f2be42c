//! Sets each run against the usual for its own `argv`.
//!
//! One group holds `pytest small.py` and `pytest large.py`. If the work moves from one to the other,
//! the group's median leaps although nothing got slower.

use std::collections::HashMap;

use foldhash::fast::RandomState;

use super::polish::{Entry, row_levels};
use crate::report::changes::figure::{LASTING, MIN_RUNS};
use crate::report::changes::statistics::median;
use crate::report::record::Bucket;

/// Neighbouring buckets share a column of the polish until it has so many runs.
const RUNS_IN_A_COLUMN: usize = 12;

/// Where an argv occurs.
#[derive(Default)]
struct Occurrences {
    runs: usize,
    buckets: usize,
    last_bucket: Option<usize>,
    row: usize,
}

/// The row of each sampled run, in order. The argvs that get a level of their own have the rows from
/// 1 on, and all others share row 0.
///
/// A level takes a few runs, over a lasting stretch. An argv that names the day or the commit must
/// not get one, or every slowdown would be put down to it.
pub(super) fn rows_of(buckets: &[Bucket]) -> Vec<usize> {
    let argvs = || buckets.iter().flat_map(|bucket| &bucket.sample).map(|timing| timing.argv);
    let runs: usize = buckets.iter().map(|bucket| bucket.sample.len()).sum();
    // Among very many different argvs, so many can share a hash by chance.
    let least_runs = MIN_RUNS + 6 * runs / usize::from(u16::MAX);
    let (mut seen, mut rows) = (HashMap::<_, Occurrences, RandomState>::default(), 0);
    for (index, bucket) in buckets.iter().enumerate() {
        for timing in &bucket.sample {
            let argv = seen.entry(timing.argv).or_default();
            argv.runs += 1;
            argv.buckets += usize::from(argv.last_bucket.replace(index) != Some(index));
            if argv.row == 0 && argv.runs >= least_runs && argv.buckets >= LASTING {
                rows += 1;
                argv.row = rows;
            }
        }
    }
    match rows {
        0 => vec![0; runs],
        _ => argvs().map(|argv| seen[&argv].row).collect(),
    }
}

/// How much longer than the usual run each row's runs take. `runs` gives each bucket's rows and
/// logarithms.
pub(super) fn excesses(
    runs: impl Iterator<Item = impl Iterator<Item = (usize, f64)>>,
    rows: usize,
) -> Vec<f64> {
    let (mut entries, mut column, mut column_start) = (Vec::new(), 0, 0);
    for bucket in runs {
        if entries.len() - column_start >= RUNS_IN_A_COLUMN {
            (column, column_start) = (column + 1, entries.len());
        }
        entries.extend(bucket.map(|(row, value)| Entry { row, column, value }));
    }
    let levels = row_levels(&entries, rows);
    let usual = median(&mut entries.iter().map(|entry| levels[entry.row]).collect::<Vec<_>>());
    levels.iter().map(|level| level - usual).collect()
}
