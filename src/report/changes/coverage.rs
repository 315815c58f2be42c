//! What could not be tested, and why.

use serde::Serialize;

use super::durations::Passes;
use super::figure::{LASTING, MIN_RUNS};
use super::label::Label;
use super::statistics::RankTest;
use super::timeline::Course;
use crate::report::record::{AgentSeries, Bucket, Track};

/// So many of the costliest untested commands are known by name.
const COMMANDS_NAMED: usize = 100;

/// The commands that could not be tested, by the reason. In a comparison they are those that ran
/// after the split.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Untested {
    /// Even the clearest change in so few runs could be chance.
    pub(crate) too_few_runs: u64,
    /// They have enough runs, but too few that passed and have a duration. Only their failures were
    /// tested.
    pub(crate) too_few_passes: u64,
    /// Their runs lie too close together in time to show when anything changed.
    pub(crate) too_brief: u64,
    /// Too few of their runs have a time.
    pub(crate) undated: u64,
    /// They did not run before the split.
    pub(crate) new: u64,
    /// They ran with other arguments on each side of the split.
    pub(crate) other_arguments: u64,
    /// The gates whose durations could not be tested, for any of those reasons.
    pub(crate) gates: u64,
    /// These commands' fraction of the time of all runs, or of the runs if none has a duration.
    pub(crate) time_share: f64,
    /// The costliest of them, in descending order.
    #[serde(skip)]
    pub(crate) costliest: Vec<UntestedCommand>,
    #[serde(skip)]
    untested: Weight,
    #[serde(skip)]
    all: Weight,
}

#[derive(Clone, Debug)]
pub(crate) struct UntestedCommand {
    pub(crate) agent: String,
    pub(crate) name: Vec<String>,
    pub(crate) reason: Reason,
    pub(crate) weight: Weight,
}

/// How much some commands matter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Weight {
    pub(crate) total_ms: u128,
    runs: u64,
}

impl Weight {
    fn of(track: &Track) -> Self {
        Self { total_ms: track.total_ms.into(), runs: track.runs }
    }

    fn add(&mut self, other: Self) {
        self.total_ms += other.total_ms;
        self.runs += other.runs;
    }

    fn share_of(self, all: Self) -> f64 {
        match all.total_ms {
            0 => self.runs as f64 / all.runs.max(1) as f64,
            total_ms => self.total_ms as f64 / total_ms as f64,
        }
    }
}

/// Each is a count of [`Untested`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    TooFewRuns,
    TooFewPasses,
    TooBrief,
    Undated,
    New,
    OtherArguments,
}

impl Reason {
    /// Why no change in the durations of a subject with so many `runs` could have been found. A test
    /// counts as made only if its clearest outcome would pass `level`.
    pub(super) fn of(course: &Course, passes: &Passes, runs: u64, level: f64) -> Option<Self> {
        let could_pass = |sizes: [usize; 2]| {
            sizes[0].min(sizes[1]) >= MIN_RUNS && RankTest::of_separate(sizes).p_value() <= level
        };
        let halves = |count: usize| [count / 2, count.div_ceil(2)];
        let sizes = |count: fn(&Bucket) -> u64| match course.sides() {
            Some(sides) => sides.both().map(|side| course.sum(side, count) as usize),
            None => halves(course.sum(0..course.buckets.len(), count) as usize),
        };
        if course.split == Some(0) {
            return Some(Self::New);
        }
        if !could_pass(sizes(|bucket| bucket.runs)) {
            let lacks_times = course.split.is_none() && could_pass(halves(runs as usize));
            return Some(if lacks_times { Self::Undated } else { Self::TooFewRuns });
        }
        if !could_pass(sizes(|bucket| bucket.sample.len() as u64)) {
            return Some(Self::TooFewPasses);
        }
        let with_passes = course.buckets.iter().filter(|bucket| !bucket.sample.is_empty()).count();
        match course.sides() {
            Some(sides) => (!could_pass(passes.comparable(&sides))).then_some(Self::OtherArguments),
            None => (with_passes <= LASTING).then_some(Self::TooBrief),
        }
    }
}

impl Untested {
    /// Each reason with its count.
    pub(crate) fn by_reason(&self) -> [(Reason, u64); 6] {
        [
            (Reason::TooFewRuns, self.too_few_runs),
            (Reason::TooFewPasses, self.too_few_passes),
            (Reason::TooBrief, self.too_brief),
            (Reason::Undated, self.undated),
            (Reason::New, self.new),
            (Reason::OtherArguments, self.other_arguments),
        ]
    }

    /// The untested share of the time, among the commands that are not `ignored`. An ignored command
    /// that was tested, or is not among the costliest, still counts.
    pub(super) fn share_without(&self, is_ignored: impl Fn(&[String]) -> bool) -> f64 {
        let mut ignored = Weight::default();
        for command in self.costliest.iter().filter(|command| is_ignored(&command.name)) {
            ignored.add(command.weight);
        }
        let rest = |weight: Weight| Weight {
            total_ms: weight.total_ms - ignored.total_ms,
            runs: weight.runs - ignored.runs,
        };
        rest(self.untested).share_of(rest(self.all))
    }

    fn add(&mut self, untested: Weight, tested: Weight) {
        self.untested.add(untested);
        self.all.add(untested);
        self.all.add(tested);
        self.time_share = self.untested.share_of(self.all);
    }

    pub(super) fn add_tested(&mut self, track: &Track) {
        self.add(Weight::default(), Weight::of(track));
    }

    pub(super) fn add_untested(
        &mut self,
        reason: Reason,
        track: &Track,
        label: impl FnOnce() -> Label,
    ) {
        let count = match reason {
            Reason::TooFewRuns => &mut self.too_few_runs,
            Reason::TooFewPasses => &mut self.too_few_passes,
            Reason::TooBrief => &mut self.too_brief,
            Reason::Undated => &mut self.undated,
            Reason::New => &mut self.new,
            Reason::OtherArguments => &mut self.other_arguments,
        };
        *count += 1;
        let weight = Weight::of(track);
        self.add(weight, Weight::default());

        let rank = self.costliest.partition_point(|other| other.weight >= weight);
        if rank < COMMANDS_NAMED {
            let label = label();
            let agent = label.agent().unwrap_or_default().to_owned();
            let command = UntestedCommand { agent, name: label.name, reason, weight };
            self.costliest.insert(rank, command);
            self.costliest.truncate(COMMANDS_NAMED);
        }
    }

    pub(super) fn add_forgotten(&mut self, agent: &AgentSeries) {
        self.too_few_runs += agent.forgotten;
        let weight = Weight { total_ms: agent.forgotten_ms.into(), runs: agent.forgotten };
        self.add(weight, Weight::default());
    }
}
