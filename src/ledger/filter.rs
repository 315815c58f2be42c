//! Which rows a job counts. The chain is always checked whole.

use crate::base::text::{clipped, counted};
use crate::base::time::{Time, TimeRange};
use crate::error::{Error, Result};
use crate::ledger::lines::LineRange;
use crate::ledger::names::NameChoice;
use crate::ledger::pass::Line;
use crate::next_step::FilterInputs;
use crate::next_step::flag::{LINES, SINCE, UNTIL};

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
        if let Some((since, until)) =
            self.since.zip(self.until).filter(|(since, until)| since > until)
        {
            let [since, until] = [since, until].map(Time::in_words);
            return Err(Error::usage(format!(
                "{SINCE} {since} is after {UNTIL} {until}; swap them"
            )));
        }
        Ok(RowFilter {
            agents: NameChoice::new(&self.agents),
            is_active: self.is_window() || !self.agents.is_empty(),
            options: self.clone(),
        })
    }

    /// Whether it chooses by time or by line.
    pub(crate) fn is_window(&self) -> bool {
        self.since.is_some() || self.until.is_some() || self.lines.is_some()
    }

    /// The same filter for the equally long time before its own. A window without an end lasts until
    /// `now`. `None` unless it starts at a time in the past.
    pub(crate) fn previous(&self, now: Time) -> Option<Self> {
        let since = self.since.filter(|since| *since < now)?;
        let length = self.until.map_or(now, |until| until.min(now)).seconds_since(since);
        Some(Self { since: Some(since.plus_seconds(-length)?), until: Some(since), ..self.clone() })
    }

    /// The same choice of rows, for a suggested command to repeat.
    pub(crate) fn as_inputs(&self) -> FilterInputs {
        let Self { ref agents, since, until, lines } = *self;
        let lines = lines.map(|lines| lines.first..=lines.last);
        FilterInputs { agents: agents.clone(), since, until, lines }
    }

    pub(crate) fn keeps_agent(&self, name: &str) -> bool {
        self.agents.is_empty() || self.agents.iter().any(|wanted| wanted == name)
    }

    /// What is counted, for people, unless that is everything.
    pub(crate) fn description(&self) -> Option<String> {
        let parts = [
            (!self.agents.is_empty()).then(|| format!("agent {}", self.agents.join(" or "))),
            self.since.map(|time| format!("since {}", time.in_words())),
            self.until.map(|time| format!("before {}", time.in_words())),
            self.lines.map(|lines| lines.to_string()),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

/// A [`Filter`] that is ready to be applied to each row.
pub(crate) struct RowFilter {
    agents: NameChoice,
    is_active: bool,
    options: Filter,
}

impl RowFilter {
    #[inline(always)]
    pub(crate) fn keeps(&self, line: &Line) -> bool {
        !self.is_active || self.matches(line.number, line.time, line.row.agent())
    }

    pub(crate) fn is_active(&self) -> bool {
        self.is_active
    }

    /// An error if it names an agent or a line that a history lacks, which has these `agents` and so
    /// many `rows`. A window of time is never one, since a team may have been idle.
    pub(crate) fn objection<'a>(
        &self,
        agents: impl Iterator<Item = &'a [u8]>,
        rows: u64,
    ) -> Option<Error> {
        for agent in agents {
            self.agents.keeps(agent);
        }
        if let Some(agent) = self.agents.unseen().next() {
            let advice =
                self.agents.nearest_to(&agent).map_or("check its spelling".to_owned(), |meant| {
                    format!("did you mean {:?}?", clipped(&meant))
                });
            return Some(Error::not_found(format!(
                "the agent {:?} has no row in the ledger, so nothing of it was checked; {advice}",
                clipped(&agent)
            )));
        }
        let lines = self.options.lines.filter(|lines| lines.first > rows)?;
        Some(Error::not_found(format!(
            "{LINES} starts at line {}, and the ledger has {}, so nothing was checked",
            lines.first,
            counted(rows, "line")
        )))
    }

    /// Whether the window may hold one of these lines, whose times lie in `times`.
    pub(crate) fn touches(&self, lines: LineRange, times: TimeRange) -> bool {
        let Filter { since, until, lines: window, .. } = self.options;
        window.is_none_or(|window| window.first <= lines.last && lines.first <= window.last)
            && since.is_none_or(|since| times.0.is_some_and(|(_, latest)| latest >= since))
            && until.is_none_or(|until| times.0.is_some_and(|(earliest, _)| earliest < until))
    }

    #[inline(never)]
    pub(crate) fn matches(&self, line: u64, time: Option<Time>, agent: &[u8]) -> bool {
        let Filter { since, until, lines, .. } = self.options;
        lines.is_none_or(|lines| lines.contains(line))
            && since.is_none_or(|since| time.is_some_and(|time| time >= since))
            && until.is_none_or(|until| time.is_some_and(|time| time < until))
            && self.keeps_agent(agent)
    }

    /// `agent` is in canonical form.
    pub(crate) fn keeps_agent(&self, agent: &[u8]) -> bool {
        self.agents.keeps(agent)
    }

    /// After a scan, a warning for each agent that seems to be mistyped.
    pub(crate) fn suggestions(&self) -> Vec<String> {
        self.agents.suggestions("agent")
    }
}
