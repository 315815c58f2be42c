//! Sets each command before a point beside the same command after it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::budget::{Breach, Figure, percent, require_percentage};
use super::options::Settings;
use super::summary::named;
use super::tally::{CommandTally, Counter, Merge};
use super::{CommandFigures, ReportOptions};
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::pass::{self, Aggregator, Line, Visitor};

/// Where "after" begins. It parses from `line:N`, or as a [`Time`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SplitPoint {
    /// The first line that is after.
    Line(u64),
    /// The first time that is after. Rows without a readable time are on neither side.
    Time(Time),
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
        }
    }
}

impl Serialize for SplitPoint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Where to split, and what counts as a regression.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompareOptions {
    /// Where "after" begins.
    pub at: SplitPoint,
    /// By how many percent a median may rise.
    pub max_slowdown: Option<f64>,
    /// How many timed runs a command needs on each side for that limit to apply. The default is 5.
    pub min_runs: u64,
}

impl CompareOptions {
    /// A comparison at this point, without a limit.
    pub fn at(at: SplitPoint) -> Self {
        Self { at, max_slowdown: None, min_runs: 5 }
    }
}

/// The outcome of [`compare`]. It serialises as `compare --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Whether there is neither a finding nor a breach.
    pub ok: bool,
    /// The chain's verdict, which comes before any breach.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// Where "after" begins.
    pub at: SplitPoint,
    /// The name of the grouping.
    pub group_by: &'static str,
    /// The agents that have a repeated command.
    pub agents: BTreeMap<String, AgentComparison>,
    /// The commands that slowed down by more than the limit.
    pub breaches: Vec<Breach>,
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

/// Checks a ledger without a key, and compares its commands before and after a point, in one pass.
pub fn compare(
    ledger: &Ledger,
    options: &ReportOptions,
    split: &CompareOptions,
) -> Result<Comparison> {
    require_percentage("--max-slowdown", split.max_slowdown, f64::MAX)?;
    let settings = Settings::new(options)?;
    let new_sides = || BothSides {
        at: split.at,
        before: Counter::new(settings.rules()),
        after: Counter::new(settings.rules()),
    };
    let (mut verdict, mut sides) = pass::fold(ledger, new_sides)?;
    verdict.require_ledger(ledger.project().root())?;

    let agents = pair_up(&mut sides, &settings);
    sides.before.tally.merge(sides.after.tally);
    verdict.warnings.extend_from_slice(settings.grouping.warnings());
    verdict.warnings.extend(sides.before.tally.warnings(&options.filter));
    let breaches =
        split.max_slowdown.map(|limit| slowdowns(&agents, limit, split.min_runs, &mut verdict));
    let breaches = breaches.unwrap_or_default();
    Ok(Comparison {
        ok: verdict.is_consistent() && breaches.is_empty(),
        verdict,
        at: split.at,
        group_by: options.grouping.name(),
        agents,
        breaches,
    })
}

fn pair_up(sides: &mut BothSides, settings: &Settings) -> BTreeMap<String, AgentComparison> {
    // Agent, then group, then side.
    let mut paired: ByteMap<ByteMap<[Option<&mut CommandTally>; 2]>> = ByteMap::default();
    for (side, tally) in [&mut sides.before, &mut sides.after].into_iter().enumerate() {
        for (agent, agent_tally) in tally.tally.agents.iter_mut() {
            let groups = paired.entry(agent);
            for (key, command) in agent_tally.commands.iter_mut() {
                groups.entry(key)[side] = Some(command);
            }
        }
    }
    named(&mut paired)
        .into_iter()
        .filter_map(|(name, (agent, groups))| {
            let mut commands = Vec::new();
            for (key, pair) in groups.iter_mut() {
                if pair.iter().flatten().map(|side| side.count).sum::<u64>()
                    >= settings.options.min_repeats.get()
                {
                    let name = || settings.grouping.name_of(agent, key);
                    let [before, after] =
                        pair.each_mut().map(|side| side.as_mut().map(|side| side.figures(name())));
                    let name = name();
                    commands.push(CommandComparison {
                        prefix: name.words,
                        entry: name.entry,
                        before,
                        after,
                    });
                }
            }
            commands.sort_by_cached_key(|command| {
                let total_ms: u128 = command.sides().map(|side| side.total_ms).sum();
                let count: u64 = command.sides().map(|side| side.count).sum();
                (Reverse((total_ms, count)), command.sides().map(|side| side.first_line).min())
            });
            (!commands.is_empty()).then_some((name, AgentComparison { commands }))
        })
        .collect()
}

fn slowdowns(
    agents: &BTreeMap<String, AgentComparison>,
    limit: f64,
    min_runs: u64,
    verdict: &mut Verdict,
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
            breaches.extend(breach.map(|breach| breach.of(agent, &command.prefix)));
        }
    }
    if !compared_any {
        verdict.warnings.push(format!(
            "No command has {min_runs} timed runs on each side, so --max-slowdown \
             checked nothing: move --at, or lower --min-runs."
        ));
    }
    breaches
}
