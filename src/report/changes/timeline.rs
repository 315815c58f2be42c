//! The buckets of the whole team, and where each subject's own lie among them.

use std::ops::Range;

use super::figure::{LASTING, Sides};
use super::sensitivity::Sensitivity;
use crate::report::record::{AgentSeries, Bucket, BucketStart, TimeSeries, Track, Width};

/// A subject's latest buckets decide what stands, so this many keep their whole samples.
const RECENT_BUCKETS: usize = 180;
/// The older ones share this many sampled runs. In a history of years the days are evidence enough.
const OLD_SAMPLE: usize = 16_384;
/// But each keeps this many, so that one bad day can still show.
const MIN_OLD_SAMPLE: usize = 6;

/// What is asked of the records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Question {
    /// What changed, and when? There is one record.
    When,
    /// What changed at this point? The two records are the parts of one ledger.
    AtPoint,
    /// What did a branch change? The first of the two records is its baseline's.
    SinceBaseline,
}

/// Every bucket in which the team asked for anything. In a comparison, all of the first side's come
/// before the second's. An index into them is a place.
pub(super) struct Timeline {
    pub(super) question: Question,
    pub(super) sensitivity: Sensitivity,
    width: Width,
    /// For each side, in ascending order.
    starts: Vec<Vec<BucketStart>>,
    /// The team's runs before each place, and once more for the end.
    earlier: Vec<Work>,
}

/// Some runs, and their time.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    pub(super) runs: u64,
    pub(super) total_ms: u128,
}

/// One subject's buckets.
pub(crate) struct Course<'a> {
    pub(super) timeline: &'a Timeline,
    pub(super) buckets: Vec<Bucket>,
    /// Each bucket's place on the timeline.
    pub(super) places: Vec<usize>,
    /// In a comparison, the index of the first bucket that is after.
    pub(super) split: Option<usize>,
}

impl Timeline {
    pub(super) fn new(
        records: &[TimeSeries],
        question: Question,
        sensitivity: Sensitivity,
    ) -> Self {
        let resolutions = of_each_agent(records, |agent| &agent.resolution);
        let width = Width::for_sides(&resolutions);
        let mut timeline =
            Self { question, width, sensitivity, starts: Vec::new(), earlier: Vec::new() };
        for tracks in of_each_agent(records, |agent| &agent.requests) {
            let buckets = timeline.buckets_of(&tracks);
            let starts = buckets.iter().map(|bucket| width.start_of(bucket.first_time));
            timeline.starts.push(starts.collect());
        }

        let mut earlier = vec![Work::default(); timeline.len() + 1];
        let runs = timeline.runs_of(records);
        for (bucket, place) in runs.buckets.iter().zip(runs.places) {
            earlier[place + 1] = Work { runs: bucket.runs, total_ms: bucket.total_ms.into() };
        }
        for place in 1..earlier.len() {
            earlier[place].runs += earlier[place - 1].runs;
            earlier[place].total_ms += earlier[place - 1].total_ms;
        }
        Self { earlier, ..timeline }
    }

    /// Runs without a time cannot date a change, but they lie on one side of a comparison.
    fn buckets_of(&self, tracks: &[&Track]) -> Vec<Bucket> {
        let mut buckets = Track::buckets(tracks.iter().copied(), self.width);
        if self.question == Question::When {
            buckets.retain(|bucket| bucket.first_time.is_some());
        }
        let old = buckets.len().saturating_sub(RECENT_BUCKETS);
        for bucket in &mut buckets[..old] {
            bucket.thin_sample(MIN_OLD_SAMPLE.max(OLD_SAMPLE / old));
        }
        buckets
    }

    /// The course of the subject that has these tracks on each side.
    pub(super) fn course(&self, sides: &[Vec<&Track>]) -> Course<'_> {
        let mut course =
            Course { timeline: self, buckets: Vec::new(), places: Vec::new(), split: None };
        let mut first_place = 0;
        for (side, (tracks, starts)) in sides.iter().zip(&self.starts).enumerate() {
            course.split = (side > 0).then_some(course.buckets.len());
            let mut buckets = self.buckets_of(tracks);
            course.places.reserve(buckets.len());
            for bucket in &buckets {
                let start = self.width.start_of(bucket.first_time);
                course.places.push(first_place + starts.partition_point(|other| *other < start));
            }
            if side == 0 {
                course.buckets = buckets;
            } else {
                course.buckets.append(&mut buckets);
            }
            first_place += starts.len();
        }
        course
    }

    /// The course of all the team's runs together.
    pub(super) fn runs_of(&self, records: &[TimeSeries]) -> Course<'_> {
        self.course(&of_each_agent(records, |agent| &agent.runs))
    }

    pub(super) fn len(&self) -> usize {
        self.starts.iter().map(Vec::len).sum()
    }

    /// The places of each side.
    pub(super) fn sides(&self) -> [Range<usize>; 2] {
        let split = self.starts[0].len();
        [0..split, split..self.len()]
    }

    pub(super) fn is_by_day(&self) -> bool {
        self.width == Width::DAY
    }

    /// The team's runs in these places.
    pub(super) fn work(&self, places: Range<usize>) -> Work {
        let (start, end) = (self.earlier[places.start], self.earlier[places.end]);
        Work { runs: end.runs - start.runs, total_ms: end.total_ms - start.total_ms }
    }
}

fn of_each_agent<'a, T>(
    records: &'a [TimeSeries],
    part: impl Fn(&'a AgentSeries) -> &'a T,
) -> Vec<Vec<&'a T>> {
    records.iter().map(|record| record.agents.values().iter().map(&part).collect()).collect()
}

impl Course<'_> {
    /// Whether both sides of a change span enough days to show how much days differ. `filled` are
    /// the buckets with evidence on the side that has fewer.
    pub(super) fn is_lasting(&self, filled: usize) -> bool {
        self.timeline.is_by_day() && filled >= LASTING
    }

    /// The places from the first of these buckets to the last.
    pub(super) fn places_of(&self, buckets: Range<usize>) -> Range<usize> {
        self.places[buckets.start]..self.places[buckets.end - 1] + 1
    }

    /// The buckets that lie in these places.
    pub(super) fn buckets_at(&self, places: Range<usize>) -> Range<usize> {
        let before = |end| self.places.partition_point(|place| *place < end);
        before(places.start)..before(places.end)
    }

    /// The two sides of a comparison.
    pub(super) fn sides(&self) -> Option<Sides> {
        self.split.map(|split| Sides { before: 0..split, after: split..self.buckets.len() })
    }

    /// The sum of one of the counts over these buckets.
    pub(super) fn sum(&self, buckets: Range<usize>, count: impl Fn(&Bucket) -> u64) -> f64 {
        self.buckets[buckets].iter().map(|bucket| count(bucket) as f64).sum()
    }
}
