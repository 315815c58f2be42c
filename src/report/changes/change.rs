//! One change.

use serde::{Deserialize, Serialize};

use crate::base::time::Time;
use crate::next_step::RowChoice;

/// What changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Subject {
    /// One agent's group of runs.
    Command,
    /// A gate, whoever's writes went through it.
    Gate,
    /// One agent's refusals.
    Refusals,
    /// Most commands together, as on another machine.
    Team,
}

/// Which of its figures changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ChangedFigure {
    /// Its passing runs, or a good part of them, take longer or shorter.
    DurationMs,
    /// The fraction of its runs that fail.
    FailureRate,
    /// A command's fraction of all runs, or the refused fraction of an agent's requests.
    Share,
    /// A new command's fraction of the time of all runs.
    TimeShare,
}

/// A change that is both unlikely to be noise and large enough to matter.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Change {
    /// What changed.
    pub(crate) subject: Subject,
    /// `None` for a gate, and for the team.
    pub(crate) agent: Option<String>,
    /// A command's words, a gate's name, or nothing for refusals and the team.
    pub(crate) name: Vec<String>,
    pub(crate) figure: ChangedFigure,
    /// For a duration, the quantile that moved: 0.5 is the median.
    pub(crate) quantile: Option<f64>,
    /// In milliseconds, or as a fraction.
    pub(crate) before: f64,
    /// In the same unit.
    pub(crate) after: f64,
    /// Whether the figure rose.
    pub(crate) worse: bool,
    /// The test's p-value, adjusted for the number of tests.
    pub(crate) p_value: f64,
    /// Whether the figure crept there, instead of taking a step.
    pub(crate) gradual: bool,
    /// Whether a [`ChangeGate`](super::ChangeGate) was told to let it pass.
    pub(crate) ignored: bool,
    /// The time that it has added or saved.
    pub(crate) cost_ms: u64,
    /// The rows that `before` and `after` describe, unless those are all on either side of the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stretches: Option<Stretches>,
    /// Whether they describe only the runs of one of the group's argvs.
    pub(crate) of_one_argv: bool,
    /// When it began, unless that is the point of a comparison.
    #[serde(flatten)]
    pub(crate) onset: Option<Onset>,
    /// The rows in which a reader can see it.
    #[serde(skip)]
    pub(crate) rows: RowChoice,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Stretches {
    pub(crate) before: Stretch,
    pub(crate) after: Stretch,
    /// Whether they are made of whole days.
    #[serde(skip)]
    pub(crate) is_by_day: bool,
}

/// Some of a subject's rows.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Stretch {
    /// The time of the first of them.
    pub(crate) since: Option<Time>,
    /// That of the first row after them. `None` if its side has none.
    pub(crate) until: Option<Time>,
}

/// A time as exactly as a change was dated.
pub(super) fn dated(time: Time, is_by_day: bool) -> String {
    if is_by_day { time.day().to_string() } else { time.for_people() }
}

/// Where a new behaviour starts.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Onset {
    /// The time of the subject's first row on the day of the change, or in a short ledger in the
    /// hour or minute.
    pub(crate) time: Time,
    /// That row's line.
    pub(crate) line: u64,
    /// Whether a worse figure has since stopped being clearly worse than it was before.
    pub(crate) undone: bool,
    /// The figure in the buckets around it, each with the time of that bucket's first row.
    #[serde(skip)]
    pub(crate) trend: Vec<(Time, f64)>,
    /// Whether a bucket is a day, and not less.
    #[serde(skip)]
    pub(crate) is_by_day: bool,
}

impl Onset {
    /// A time as exactly as this change was dated.
    pub(crate) fn in_words(&self, time: Time) -> String {
        dated(time, self.is_by_day)
    }
}

impl Change {
    /// Whether it is worse, and is neither undone nor ignored.
    pub(crate) fn is_regression(&self) -> bool {
        self.worse && !self.is_undone() && !self.ignored
    }

    pub(crate) fn is_undone(&self) -> bool {
        self.onset.as_ref().is_some_and(|onset| onset.undone)
    }
}
