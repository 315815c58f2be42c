//! Tells the days of a team's work from the dates of a clock that was wrong.

use std::ops::RangeInclusive;

use crate::base::time::Day;

/// A stray date is further than this from the days of work.
const MIN_DISTANCE_DAYS: i64 = 365;
/// More days close together are work, however long ago it was.
const MAX_STRAY_DAYS: usize = 3;

/// The stretch of `days` that is left without the strays at its ends. Each comes with a count of its
/// rows, in ascending order. A day may come more than once.
pub(crate) fn usual_days(days: impl Iterator<Item = (Day, u64)>) -> Option<RangeInclusive<Day>> {
    let days: Vec<_> = days.collect();
    let is_near = |(earlier, _): &(Day, u64), (later, _): &(Day, u64)| {
        later.since_1970 - earlier.since_1970 <= MIN_DISTANCE_DAYS
    };
    let rows = |cluster: &[(Day, u64)]| cluster.iter().map(|(_, rows)| rows).sum::<u64>();
    let most_rows = days.chunk_by(is_near).map(rows).max()?;
    let is_work = |cluster: &&[(Day, u64)]| {
        let different_days = cluster.chunk_by(|earlier, later| earlier.0 == later.0).count();
        different_days > MAX_STRAY_DAYS || rows(cluster) == most_rows
    };
    let (first, _) = days.chunk_by(is_near).find(is_work)?.first()?;
    let (last, _) = days.chunk_by(is_near).rfind(is_work)?.last()?;
    Some(*first..=*last)
}
