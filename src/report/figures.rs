//! The figures that a report gives. Their field names are the JSON keys.
//!
//! Text is as the ledger has it, and untrusted, except that a lone surrogate is six characters
//! such as `\udce9`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::tally::distribution::Spread;
use crate::base::time::{Day, Time};
use crate::ledger::conduct::ViolationKind;
use crate::project::register::RegisterRow;

/// One agent's figures.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AgentFigures {
    /// Repeated commands: larger total time first, then larger count, then earlier first line.
    pub commands: Vec<CommandFigures>,
    /// Runs that were started and have no recorded end: starts minus runs, or under a filter by
    /// time or line, the starts in it that no run anywhere closes.
    pub unfinished: u64,
    /// The `apply-proposal` rows that have a size.
    pub proposals: WriteFigures,
    /// Rows whose action ends in `-refused`.
    pub refused: u64,
    /// The agent's open rows in the need register.
    pub register: OpenCases,
    /// All runs, one-offs included.
    pub runs: RunTotals,
    /// The other writes, by action. A staged change appears when staged and again when applied.
    pub writes: BTreeMap<String, WriteFigures>,
    /// The gates that writes went through: larger total time first, then by name.
    pub gates: Vec<GateFigures>,
    /// Commands that were not on the allowlist: larger count first, then earlier first line.
    pub refused_commands: Vec<RefusedCommand>,
    /// The refusals by action: larger count first, then by name.
    pub refusals: Vec<Refusal>,
}

impl AgentFigures {
    /// The time of the runs that no listed command holds.
    pub(crate) fn one_off_ms(&self) -> u128 {
        self.runs.total_ms - self.commands.iter().map(|command| command.total_ms).sum::<u128>()
    }

    pub(crate) fn gate_ms(&self) -> u128 {
        self.gates.iter().map(|gate| gate.total_ms).sum()
    }
}

/// A group of runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CommandFigures {
    /// The words that the group shares: a prefix, a shape, or an allowlist entry's words and
    /// patterns.
    pub prefix: Vec<String>,
    /// The index of the allowlist entry, when grouping by allowlist and one matched.
    pub entry: Option<usize>,
    /// The number of runs.
    pub count: u64,
    /// The sum of their durations.
    pub total_ms: u128,
    /// The middle duration, or the mean of the middle two rounded down. `None` without durations.
    pub median_ms: Option<u64>,
    /// The duration at rank ceil(0.95 n).
    pub p95_ms: Option<u64>,
    /// The longest duration.
    pub max_ms: Option<u64>,
    /// Runs that failed in any way.
    pub failed: u64,
    /// Runs by kind of failure. A run counts under each that applies.
    pub failures: FailureCounts,
    /// Runs without a duration.
    pub untimed: u64,
    /// The line of the first run. Across the projects of a fleet it is 0, and not in the JSON.
    #[serde(skip_serializing_if = "is_no_line")]
    pub first_line: u64,
    /// The same for the last run.
    #[serde(skip_serializing_if = "is_no_line")]
    pub last_line: u64,
    #[serde(skip)]
    pub(crate) spread: Option<Spread>,
}

fn is_no_line(line: &u64) -> bool {
    *line == 0
}

/// Runs by kind of failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailureCounts {
    /// The exit code was not zero.
    pub exit: u64,
    /// The run timed out.
    pub timeout: u64,
    /// The run wrote files that it had not declared.
    pub undeclared_writes: u64,
    /// Processes outlived the run and were killed.
    pub survivors: u64,
}

impl FailureCounts {
    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        self.exit += other.exit;
        self.timeout += other.timeout;
        self.undeclared_writes += other.undeclared_writes;
        self.survivors += other.survivors;
    }
}

/// All of an agent's runs.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RunTotals {
    /// The number of runs.
    pub count: u64,
    /// The sum of their durations.
    pub total_ms: u128,
    /// Runs that failed in any way.
    pub failed: u64,
}

impl RunTotals {
    pub(crate) fn add(&mut self, other: Self) {
        self.count += other.count;
        self.total_ms += other.total_ms;
        self.failed += other.failed;
    }
}

/// One day in UTC, or in the zone that the command was given, for all agents together.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct DayFigures {
    /// The day.
    pub day: Day,
    /// The number of runs.
    pub runs: u64,
    /// The sum of their durations.
    pub total_ms: u128,
    /// Runs that failed in any way.
    pub failed: u64,
    /// Rows whose action ends in `-refused`.
    pub refused: u64,
}

/// An agent's refusals of one action.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The action, which ends in `-refused`.
    pub action: String,
    /// The number of rows.
    pub count: u64,
    /// The latest one's reason.
    pub reason: Option<String>,
    /// The latest one's line.
    pub line: u64,
}

/// Writes of one kind.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct WriteFigures {
    /// The number of rows.
    pub count: u64,
    /// The sum of their sizes.
    pub bytes_total: u128,
    /// The median size, if any row has one.
    pub bytes_median: Option<u64>,
}

/// One gate's cost.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GateFigures {
    /// The gate's name.
    pub gate: String,
    /// How often it ran.
    pub count: u64,
    /// The sum of its durations.
    pub total_ms: u128,
    /// The median duration, if any run has one.
    pub median_ms: Option<u64>,
    /// Runs whose exit code was not zero.
    pub failed: u64,
}

/// Refusals of one command. They point to a missing allowlist entry, and are no evidence of need.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RefusedCommand {
    /// The command's first words.
    pub prefix: Vec<String>,
    /// How often it was refused.
    pub count: u64,
}

/// Open register rows, in file order.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct OpenCases {
    /// Those labelled `yes`.
    pub verified: Vec<RegisterRow>,
    /// The others.
    pub unverified: Vec<RegisterRow>,
}

/// The earliest and the latest time among the rows counted.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Period {
    /// `None` if no row has a readable time.
    pub first: Option<Time>,
    /// `None` if no row has a readable time.
    pub last: Option<Time>,
}

/// How often the work went beyond the bounds that the runner should keep it in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conduct {
    /// Runs that wrote undeclared files or left processes behind.
    pub incidents: u64,
    /// Runs, open starts and gates that had no sandbox.
    pub unconfined_runs: u64,
    /// Rows in which the runner says that it would not honour some grant.
    pub grant_problems: u64,
    /// Starts that can no longer be running, and whose end was never recorded.
    pub unfinished_runs: u64,
}

impl Conduct {
    #[cold]
    pub(crate) fn count(&mut self, kind: ViolationKind) {
        match kind {
            ViolationKind::Incident => self.incidents += 1,
            ViolationKind::Unconfined => self.unconfined_runs += 1,
            ViolationKind::GrantProblem => self.grant_problems += 1,
            ViolationKind::Unfinished => self.unfinished_runs += 1,
            _ => {}
        }
    }

    pub(crate) fn by_kind(self) -> [(ViolationKind, u64); 4] {
        [
            (ViolationKind::Incident, self.incidents),
            (ViolationKind::Unconfined, self.unconfined_runs),
            (ViolationKind::GrantProblem, self.grant_problems),
            (ViolationKind::Unfinished, self.unfinished_runs),
        ]
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.incidents += other.incidents;
        self.unconfined_runs += other.unconfined_runs;
        self.grant_problems += other.grant_problems;
        self.unfinished_runs += other.unfinished_runs;
    }
}

/// Runs that wrote undeclared files or left processes behind.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Incidents {
    /// How many there were.
    pub count: u64,
    /// The last 100, in line order.
    pub latest: Vec<Incident>,
}

/// A run that wrote undeclared files or left processes behind.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Incident {
    /// The run's line.
    pub line: u64,
    /// Its time, as the row spells it.
    pub time: Option<String>,
    /// Its agent.
    pub agent: String,
    /// Its whole command.
    pub argv: Vec<String>,
    /// The files that it wrote without declaring them.
    pub undeclared_writes: Vec<String>,
    /// Whether processes outlived it.
    pub survivors_killed: bool,
}
