//! A change, and how sure and how large one must be.

use serde::Serialize;

use crate::base::time::{Day, Time};
use crate::error::{Error, Result};
use crate::next_step::RowChoice;
use crate::next_step::flag::{ALPHA, MIN_CHANGE};

/// How sure and how large a change must be to be listed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The least change of a duration, in percent of the shorter one. The default is 40.
    pub min_change: f64,
    /// The chance of any false alarm. The default is 0.01.
    pub alpha: f64,
}

impl Default for Sensitivity {
    fn default() -> Self {
        Self { min_change: 40.0, alpha: 0.01 }
    }
}

impl Sensitivity {
    pub(crate) fn check(&self) -> Result<()> {
        if !(0.0..=1e6).contains(&self.min_change) {
            return Err(Error::usage(format!(
                "{MIN_CHANGE} {} is out of range; give a percentage such as 40",
                self.min_change
            )));
        }
        if !(self.alpha > 0.0 && self.alpha < 1.0) {
            return Err(Error::usage(format!(
                "{ALPHA} {} is out of range; give a chance such as 0.01",
                self.alpha
            )));
        }
        Ok(())
    }
}

/// What changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Subject {
    /// One agent's group of runs.
    Command,
    /// A gate, whoever's writes went through it.
    Gate,
    /// One agent's refusals.
    Refusals,
}

/// Which of its figures changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangedFigure {
    /// Its runs, or a good part of them, take longer or shorter.
    DurationMs,
    /// The fraction of its runs that fail.
    FailureRate,
    /// A command's fraction of all runs, or the refused fraction of an agent's requests.
    Share,
}

/// A change that is both unlikely to be noise and large enough to matter.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// What changed.
    pub subject: Subject,
    /// `None` for a gate.
    pub agent: Option<String>,
    /// A command's words, a gate's name, or nothing for refusals.
    pub name: Vec<String>,
    /// Which figure changed.
    pub figure: ChangedFigure,
    /// For a duration, the quantile that moved: 0.5 is the median.
    pub quantile: Option<f64>,
    /// In milliseconds, or as a fraction.
    pub before: f64,
    /// In the same unit.
    pub after: f64,
    /// Whether the figure rose.
    pub worse: bool,
    /// The chance of so clear a change from noise alone, allowing for the number of tests.
    pub p_value: f64,
    /// The time that it has added or saved.
    pub cost_ms: u64,
    /// When it began, unless the point was given.
    #[serde(flatten)]
    pub onset: Option<Onset>,
    /// The rows in which a reader can see it.
    #[serde(skip)]
    pub(crate) rows: RowChoice,
}

/// Where a new behaviour starts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Onset {
    /// The time of the subject's first row on the day of the change.
    pub time: Time,
    /// That row's line.
    pub line: u64,
    /// Whether a worse figure has since stopped being clearly worse than it was before.
    pub undone: bool,
    /// The figure on each day that has one.
    #[serde(skip)]
    pub(crate) by_day: Vec<(Day, f64)>,
}

impl Change {
    /// Whether it is worse, and has not been undone.
    pub fn is_regression(&self) -> bool {
        self.worse && !self.onset.as_ref().is_some_and(|onset| onset.undone)
    }
}

/// The changes that were found, and how much could be looked at.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ChangeList {
    /// Worse ones first, then the costliest.
    pub changes: Vec<Change>,
    /// The commands that had enough runs to be tested.
    pub commands_tested: u64,
    /// The commands that had too few.
    pub commands_with_too_few_runs: u64,
}

impl ChangeList {
    /// Whether any change is worse, and has not been undone.
    pub fn has_regression(&self) -> bool {
        self.changes.iter().any(Change::is_regression)
    }

    pub(super) fn sort(&mut self) {
        let rank = |change: &Change| {
            (!change.worse, std::cmp::Reverse(change.cost_ms), change.subject, change.figure)
        };
        self.changes.sort_by_cached_key(|change| {
            (
                rank(change),
                change.agent.clone(),
                change.name.clone(),
                change.onset.as_ref().map(|onset| onset.line),
            )
        });
    }

    /// A warning if nothing could be tested, so that passing is not taken for "nothing changed".
    pub(crate) fn warning(&self) -> Option<String> {
        if self.commands_tested > 0 {
            return None;
        }
        Some("No command has enough runs to be tested for a change.".to_owned())
    }
}
