//! The commands of all agents and projects together.

use std::cmp::Reverse;

use super::figures::SharedCommand;
use crate::base::byte_map::ByteMap;
use crate::report::CommandFigures;
use crate::report::grouping::{GroupName, GroupingRules};
use crate::report::tally::{CommandTally, Merge, Tally};

/// One command's runs in all projects.
#[derive(Default)]
struct Shared {
    runs: CommandTally,
    previous_total_ms: u128,
    projects: u64,
}

/// By the words of their names, in canonical form.
#[derive(Default)]
pub(crate) struct SharedCommands(ByteMap<Shared>);

impl SharedCommands {
    /// The commands of one project. `previous` is its tally of the time before, if that was counted.
    pub(super) fn of(mut tally: Tally, previous: Option<&Tally>, grouping: &GroupingRules) -> Self {
        let mut commands = ByteMap::<Shared>::default();
        for (name, agent) in tally.agents.iter_mut() {
            for (key, command) in agent.commands.iter_mut() {
                let shared = commands.entry(&grouping.shared_key(name, key));
                shared.projects = 1;
                shared.runs.merge(std::mem::take(command));
            }
        }
        for (name, agent) in previous.iter().flat_map(|tally| tally.agents.iter()) {
            for (key, command) in agent.commands.iter() {
                let shared = commands.entry(&grouping.shared_key(name, key));
                shared.previous_total_ms += command.totals().total_ms;
            }
        }
        Self(commands)
    }

    /// No project may be part of both.
    pub(super) fn merge(&mut self, other: Self) {
        self.0.merge(other.0, |ours, theirs| {
            ours.runs.merge(theirs.runs);
            ours.previous_total_ms += theirs.previous_total_ms;
            ours.projects += theirs.projects;
        });
    }

    pub(super) fn figures(mut self, min_repeats: u64, has_previous: bool) -> Vec<SharedCommand> {
        let mut commands = Vec::new();
        for (key, shared) in
            self.0.iter_mut().filter(|(_, shared)| shared.runs.count >= min_repeats)
        {
            let figures = shared.runs.take_figures(GroupName::of_words(key));
            let command = SharedCommand {
                figures: CommandFigures { first_line: 0, last_line: 0, ..figures },
                projects: shared.projects,
                previous_total_ms: has_previous.then_some(shared.previous_total_ms),
            };
            commands.push((key, command));
        }
        commands.sort_unstable_by_key(|(key, command)| {
            (Reverse((command.figures.total_ms, command.figures.count)), *key)
        });
        commands.into_iter().map(|(_, command)| command).collect()
    }
}
