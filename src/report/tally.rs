//! The aggregator behind `report`, `compare` and `check`.

use super::agent_tally::AgentTally;
use super::grouping::{Grouper, GroupingRules};
use super::incidents::IncidentLog;
use super::timeline::Timeline;
use crate::filter::{Filter, RowFilter};
use crate::json::string;
use crate::row::{Action, Field};
use crate::scan::{Aggregator, Line};
use crate::table::Table;

/// What all threads' tallies share.
pub(crate) struct Rules {
    pub(super) filter: RowFilter,
    pub(super) grouping: GroupingRules,
    pub(super) min_repeats: u64,
}

pub(crate) struct Tally<'a> {
    pub(super) rules: &'a Rules,
    pub(super) grouper: Grouper<'a>,
    /// By name in canonical spelling.
    pub(super) agents: Table<AgentTally>,
    pub(super) timeline: Timeline,
    pub(super) incidents: IncidentLog,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(rules: &'a Rules) -> Self {
        Self {
            rules,
            grouper: Grouper::new(&rules.grouping),
            agents: Table::default(),
            timeline: Timeline::default(),
            incidents: IncidentLog::default(),
        }
    }

    /// A mistyped filter would otherwise pass any gate in silence.
    pub(super) fn warnings(&self, filter: &Filter) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.grouper.warnings());
        if let Some(description) = filter
            .description()
            .filter(|_| self.agents.iter().next().is_none())
        {
            warnings.push(format!("No row matches the filter ({description})."));
            return warnings;
        }
        for agent in filter
            .agents
            .iter()
            .filter(|agent| self.agents.get(&string::encode(agent)).is_none())
        {
            warnings.push(format!(
                "No row that was counted belongs to the agent {agent:?}: check its spelling."
            ));
        }
        warnings
    }
}

impl Aggregator for Tally<'_> {
    #[inline]
    fn visit(&mut self, line: &Line) {
        if !self.rules.filter.keeps(line) {
            return;
        }
        self.timeline.note_row(line.time);
        let row = &line.row;
        let agent_index = self.agents.index_or_add(row.agent(), AgentTally::default);
        let agent = &mut self.agents.values_mut()[agent_index];
        match row.action() {
            Action::RunStart => agent.starts += 1,
            Action::Run | Action::RunTimeout => {
                let Some(argv) = row.argv() else { return };
                let (duration_ms, failures) = (row.amount(Field::DurationMs), row.failures());
                let group =
                    self.grouper
                        .group_of(row.agent(), agent_index, argv, &mut agent.commands);
                agent.commands.values_mut()[group].add(line.number, duration_ms, failures);
                self.timeline.note_cost(line.time, duration_ms);
                if failures.is_incident() {
                    self.incidents.add(line, argv);
                }
            }
            Action::ApplyProposal => agent.add_write(None, row),
            Action::Write(action) => agent.add_write(Some(action), row),
            Action::Refused => agent.add_refusal(line, self.grouper.refused_prefix(row)),
            Action::Dispatch | Action::Other => {}
        }
    }

    fn settle(&mut self) {
        self.agents
            .values_mut()
            .iter_mut()
            .for_each(AgentTally::settle);
    }

    fn merge(&mut self, other: Self) {
        self.agents.merge(other.agents, AgentTally::merge);
        self.grouper.merge(other.grouper);
        self.timeline.merge(other.timeline);
        self.incidents.merge(other.incidents);
    }
}
