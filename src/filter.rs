//! Which rows a job counts. The chain is always checked whole.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::json::string;
use crate::scan::Line;
use crate::time::Time;

/// Consecutive lines of a ledger, from 1, both ends included. It parses from `12` or `40-44`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LineRange {
    pub(crate) first: u64,
    pub(crate) last: u64,
}

impl LineRange {
    /// `None` unless `1 <= first <= last`.
    pub fn new(first: u64, last: u64) -> Option<Self> {
        (1..=last).contains(&first).then_some(Self { first, last })
    }

    /// The first line.
    pub fn first(self) -> u64 {
        self.first
    }

    /// The last line.
    pub fn last(self) -> u64 {
        self.last
    }

    #[inline]
    pub(crate) fn contains(self, line: u64) -> bool {
        (self.first..=self.last).contains(&line)
    }
}

impl FromStr for LineRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
        let number = |digits: &str| digits.trim().parse().ok();
        number(first)
            .zip(number(last))
            .and_then(|(first, last)| Self::new(first, last))
            .ok_or_else(|| {
                Error::usage(format!(
                    "{text:?} is not a range of lines; use 12 or 40-44, counting from 1"
                ))
            })
    }
}

impl fmt::Display for LineRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&crate::text::line_range(self.first, self.last))
    }
}

/// Which rows are counted. By default, all. A row without a readable time is outside any time
/// filter.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Only these agents' rows, if there are any names. `?` stands for rows without an agent.
    pub agents: Vec<String>,
    /// Only rows from this time on.
    pub since: Option<Time>,
    /// Only rows before this time.
    pub until: Option<Time>,
    /// Only these lines.
    pub lines: Option<LineRange>,
}

impl Filter {
    pub(crate) fn compile(&self) -> Result<RowFilter> {
        if let Some((since, until)) = self
            .since
            .zip(self.until)
            .filter(|(since, until)| since > until)
        {
            return Err(Error::usage(format!(
                "--since {since} is after --until {until}; swap them"
            )));
        }
        Ok(RowFilter {
            agents: self
                .agents
                .iter()
                .map(|name| string::encode(name))
                .collect(),
            is_active: self.description().is_some(),
            options: self.clone(),
        })
    }

    pub(crate) fn keeps_agent(&self, name: &str) -> bool {
        self.agents.is_empty() || self.agents.iter().any(|own| own == name)
    }

    /// What is counted, for people, unless that is everything.
    pub(crate) fn description(&self) -> Option<String> {
        let parts = [
            (!self.agents.is_empty()).then(|| format!("agent {}", self.agents.join(" or "))),
            self.since.map(|time| format!("since {time}")),
            self.until.map(|time| format!("before {time}")),
            self.lines.map(|lines| lines.to_string()),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

/// A [`Filter`] that is ready to be applied to each row.
pub(crate) struct RowFilter {
    /// In canonical spelling.
    agents: Vec<Vec<u8>>,
    is_active: bool,
    options: Filter,
}

impl RowFilter {
    #[inline]
    pub(crate) fn keeps(&self, line: &Line) -> bool {
        !self.is_active || self.matches(line)
    }

    /// Whether a line comes too early, by its number or by its time.
    pub(crate) fn is_before(&self, line: &Line) -> bool {
        let Filter { since, lines, .. } = self.options;
        lines.is_some_and(|lines| line.number < lines.first)
            || since
                .zip(line.time)
                .is_some_and(|(since, time)| time < since)
    }

    fn matches(&self, line: &Line) -> bool {
        let Filter {
            since,
            until,
            lines,
            ..
        } = self.options;
        lines.is_none_or(|lines| lines.contains(line.number))
            && since.is_none_or(|since| line.time.is_some_and(|time| time >= since))
            && until.is_none_or(|until| line.time.is_some_and(|time| time < until))
            && (self.agents.is_empty() || self.agents.iter().any(|agent| agent == line.row.agent()))
    }
}
