//! Sets each command before a point beside the same command after it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::budget::{Breach, Figure, percent, require_percentage};
use super::changes::{self, ChangeList, Sensitivity};
use super::options::Settings;
use super::summary::named;
use super::tally::{CommandTally, Counter, Merge, Rules, Tally};
use super::{CommandFigures, Counting, RunTotals};
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::filter::Filter;
use crate::ledger::pass::{self, Aggregator, Line, Visitor};
use crate::next_step::flag::{AT, MAX_SLOWDOWN, MIN_RUNS};

/// Where "after" begins. It parses from `line:N`, or as a [`Time`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SplitPoint {
    /// The first line that is after.
    Line(u64),
    /// The first time that is after. Rows without a readable time are on neither side.
    Time(Time),
    /// "Before" is another ledger, for [`compare_ledgers`].
    Baseline,
}

impl FromStr for SplitPoint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some(number) = text.trim().strip_prefix("line:") else {
            return text
                .parse()
                .map(Self::Time)
                .map_err(|error| Error::usage(format!("{error}; or line:N")));
        };
        let line = number.trim().parse().ok().filter(|line| *line > 0);
        line.map(Self::Line).ok_or_else(|| {
            Error::usage(format!("{text:?} names no line; use line:N, counting from 1"))
        })
    }
}

impl fmt::Display for SplitPoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(formatter, "line:{line}"),
            Self::Time(time) => time.fmt(formatter),
            Self::Baseline => formatter.write_str("baseline"),
        }
    }
}

impl Serialize for SplitPoint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What makes a comparison fail. By default, nothing but a finding.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompareLimits {
    /// By how many percent a median may rise.
    pub max_slowdown: Option<f64>,
    /// How many timed runs a command needs on each side for that limit to apply. The default is 5.
    pub min_runs: u64,
    /// How sure and how large a change must be.
    pub sensitivity: Sensitivity,
    /// Whether a worse change makes the comparison not `ok`.
    pub fail_on_regression: bool,
}

impl Default for CompareLimits {
    fn default() -> Self {
        let sensitivity = Sensitivity::default();
        Self { max_slowdown: None, min_runs: 5, sensitivity, fail_on_regression: false }
    }
}

impl CompareLimits {
    fn check(&self) -> Result<()> {
        require_percentage(MAX_SLOWDOWN, self.max_slowdown, f64::MAX)?;
        self.sensitivity.check()
    }
}

/// The outcome of [`compare_at`] or [`compare_ledgers`]. It serialises as `compare --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Whether there is no finding in either ledger, no breach, and no regression if that was to
    /// fail.
    pub ok: bool,
    /// The chain's verdict, which comes before any breach.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The baseline's verdict, if "before" is another ledger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Verdict>,
    /// What got worse or better.
    #[serde(flatten)]
    pub found: ChangeList,
    /// All runs before and after, one-offs included.
    #[serde(serialize_with = "serialize_sides")]
    pub totals: [RunTotals; 2],
    /// Where "after" begins.
    pub at: SplitPoint,
    /// The name of the grouping.
    pub group_by: &'static str,
    /// The agents that have a repeated command.
    pub agents: BTreeMap<String, AgentComparison>,
    /// The commands that slowed down by more than the limit.
    pub breaches: Vec<Breach>,
}

fn serialize_sides<S: serde::Serializer>(
    sides: &[RunTotals; 2],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(["before", "after"].into_iter().zip(sides))
}

/// One agent's commands, with the larger total time of both sides first.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AgentComparison {
    /// Those whose runs on both sides together reach the minimum.
    pub commands: Vec<CommandComparison>,
}

/// One command on both sides.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CommandComparison {
    /// As in [`CommandFigures`].
    pub prefix: Vec<String>,
    /// As in [`CommandFigures`].
    pub entry: Option<usize>,
    /// `None` if it did not run before the point.
    pub before: Option<CommandFigures>,
    /// `None` if it did not run from the point on.
    pub after: Option<CommandFigures>,
}

impl CommandComparison {
    /// By how many percent the median rose, if both sides have one.
    pub fn slowdown(&self) -> Option<f64> {
        let (before, after) = (self.before.as_ref()?.median_ms?, self.after.as_ref()?.median_ms?);
        Some(percent(i128::from(after) - i128::from(before), before))
    }

    fn sides(&self) -> impl Iterator<Item = &CommandFigures> {
        self.before.iter().chain(&self.after)
    }
}

struct BothSides<'a> {
    at: SplitPoint,
    before: Counter<'a>,
    after: Counter<'a>,
}

impl Visitor for BothSides<'_> {
    fn visit(&mut self, line: &Line) {
        let is_before = match self.at {
            SplitPoint::Line(first_after) => Some(line.number < first_after),
            SplitPoint::Baseline => None,
            SplitPoint::Time(first_after) => line.time.map(|time| time < first_after),
        };
        match is_before {
            Some(true) => self.before.visit(line),
            Some(false) => self.after.visit(line),
            None => {}
        }
    }
}

impl Aggregator for BothSides<'_> {
    fn settle(&mut self) {
        self.before.settle();
        self.after.settle();
    }

    fn merge(&mut self, other: Self) {
        self.before.merge(other.before);
        self.after.merge(other.after);
    }
}

/// Checks a ledger, and compares its commands before and after a point, in one pass.
///
/// # Errors
///
/// If an option is out of range, there is neither a ledger nor a finding, or a file cannot be read.
pub fn compare_at(
    ledger: &Ledger,
    at: SplitPoint,
    counting: &Counting,
    limits: &CompareLimits,
) -> Result<Comparison> {
    if at == SplitPoint::Baseline {
        return Err(Error::usage("a baseline is compared by `compare_ledgers`"));
    }
    limits.check()?;
    let settings = Settings::new(counting, None)?;
    let new_sides = || BothSides {
        at,
        before: Counter::new(settings.rules()),
        after: Counter::new(settings.rules()),
    };
    let (verdict, sides) = pass::fold(ledger, new_sides)?;
    verdict.require_ledger(ledger.project().root())?;
    let sides = [sides.before.tally, sides.after.tally];
    Ok(Comparison::of(verdict, None, at, sides, &settings, limits))
}

/// Checks two ledgers, and compares the commands of `ledger` with those of `baseline`.
///
/// The filter's agents apply to both, and its window only to `ledger`.
///
/// # Errors
///
/// As for [`compare_at`], for either ledger.
pub fn compare_ledgers(
    ledger: &Ledger,
    baseline: &Ledger,
    counting: &Counting,
    limits: &CompareLimits,
) -> Result<Comparison> {
    limits.check()?;
    let settings = Settings::new(counting, None)?;
    let agents_only =
        Filter { agents: counting.filter.agents.clone(), ..Filter::default() }.compile()?;
    let (earlier, before) =
        pass::fold(baseline, || Counter::new(Rules { filter: &agents_only, ..settings.rules() }))?;
    earlier.require_ledger(baseline.project().root())?;
    let (mut verdict, after) = pass::fold(ledger, || Counter::new(settings.rules()))?;
    verdict.require_ledger(ledger.project().root())?;
    if after.tally.runs() == 0 {
        verdict
            .warnings
            .push("No run was counted in this ledger, so nothing was compared.".to_owned());
    }
    let sides = [before.tally, after.tally];
    Ok(Comparison::of(verdict, Some(earlier), SplitPoint::Baseline, sides, &settings, limits))
}

impl Comparison {
    /// Whether neither ledger has a finding.
    pub fn is_consistent(&self) -> bool {
        self.verdict.is_consistent() && self.baseline.as_ref().is_none_or(Verdict::is_consistent)
    }

    fn of(
        mut verdict: Verdict,
        baseline: Option<Verdict>,
        at: SplitPoint,
        mut sides: [Tally; 2],
        settings: &Settings,
        limits: &CompareLimits,
    ) -> Self {
        let agents = pair_up(&mut sides, settings);
        let totals = sides.each_ref().map(Tally::totals);
        let [mut before, mut after] = sides;
        let found =
            changes::between(&mut before, &mut after, &settings.grouping, &limits.sensitivity);
        before.merge(after);
        verdict.warnings.extend_from_slice(settings.grouping.warnings());
        verdict.warnings.extend(before.warnings(&settings.counting.filter));
        if limits.fail_on_regression {
            verdict.warnings.extend(found.warning());
        }
        let breaches = match limits.max_slowdown {
            Some(limit) => slowdowns(&agents, limit, limits.min_runs, &mut verdict.warnings),
            None => Vec::new(),
        };
        let passed = breaches.is_empty() && !(limits.fail_on_regression && found.has_regression());
        let ok = passed && verdict.is_consistent() && baseline.iter().all(Verdict::is_consistent);
        let group_by = settings.counting.grouping.name();
        Self { ok, verdict, baseline, found, totals, at, group_by, agents, breaches }
    }
}

fn pair_up(sides: &mut [Tally; 2], settings: &Settings) -> BTreeMap<String, AgentComparison> {
    // By agent and then by group, the runs before and after.
    let mut paired: ByteMap<ByteMap<[Option<&mut CommandTally>; 2]>> = ByteMap::default();
    for (side, tally) in sides.iter_mut().enumerate() {
        for (agent, agent_tally) in tally.agents.iter_mut() {
            let groups = paired.entry(agent);
            for (key, command) in agent_tally.commands.iter_mut() {
                groups.entry(key)[side] = Some(command);
            }
        }
    }
    let mut agents = BTreeMap::new();
    for (name, (agent, groups)) in named(&mut paired) {
        let mut commands = Vec::new();
        for (key, pair) in groups.iter_mut() {
            let runs: u64 = pair.iter().flatten().map(|side| side.count).sum();
            if runs < settings.counting.min_repeats.get() {
                continue;
            }
            let group = settings.grouping.name_of(agent, key);
            let [before, after] =
                pair.each_mut().map(|side| Some(side.as_mut()?.figures(group.clone())));
            commands.push(CommandComparison {
                prefix: group.words,
                entry: group.entry,
                before,
                after,
            });
        }
        commands.sort_by_cached_key(|command| {
            let total_ms: u128 = command.sides().map(|side| side.total_ms).sum();
            let count: u64 = command.sides().map(|side| side.count).sum();
            (Reverse((total_ms, count)), command.sides().map(|side| side.first_line).min())
        });
        if !commands.is_empty() {
            agents.insert(name, AgentComparison { commands });
        }
    }
    agents
}

/// The commands whose median rose by more than `limit` percent.
fn slowdowns(
    agents: &BTreeMap<String, AgentComparison>,
    limit: f64,
    min_runs: u64,
    warnings: &mut Vec<String>,
) -> Vec<Breach> {
    let has_enough_runs = |side: &CommandFigures| side.count - side.untimed >= min_runs;
    let (mut breaches, mut compared_any) = (Vec::new(), false);
    for (agent, comparison) in agents {
        for command in
            comparison.commands.iter().filter(|command| command.sides().all(has_enough_runs))
        {
            let Some(slowdown) = command.slowdown() else {
                continue;
            };
            compared_any = true;
            let breach = Breach::if_over(Figure::Slowdown, slowdown, limit);
            breaches.extend(breach.map(|breach| breach.for_command(agent, &command.prefix)));
        }
    }
    if !compared_any {
        warnings.push(format!(
            "No command has {min_runs} timed runs on each side, so {MAX_SLOWDOWN} \
             checked nothing: move {AT}, or lower {MIN_RUNS}."
        ));
    }
    breaches
}
