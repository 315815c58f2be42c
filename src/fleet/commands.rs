//! The commands of all agents and projects together.

use std::cmp::Reverse;

use super::figures::FleetCommand;
use crate::base::byte_map::ByteMap;
use crate::report::Settings;
use crate::report::tally::{CommandTally, Merge, Tally};

/// One command's runs in all projects.
struct Shared {
    runs: CommandTally,
    projects: u64,
    /// The last project that was counted in `projects`. A project's agents arrive together, so this
    /// stops it from being counted once for each.
    last_project: usize,
}

#[derive(Default)]
pub(super) struct SharedCommands(ByteMap<Shared>);

impl SharedCommands {
    /// Takes the commands out of the tally of the project with this index.
    pub(super) fn add(&mut self, project: usize, tally: &mut Tally) {
        for agent in tally.agents.values_mut() {
            for (key, command) in agent.commands.iter_mut() {
                let new =
                    || Shared { runs: CommandTally::default(), projects: 1, last_project: project };
                let index = self.0.index_or_add(key, new);
                let shared = &mut self.0.values_mut()[index];
                if shared.last_project != project {
                    shared.last_project = project;
                    shared.projects += 1;
                }
                shared.runs.merge(std::mem::take(command));
            }
        }
    }

    /// No project may have been added to both.
    pub(super) fn merge(&mut self, other: Self) {
        self.0.merge(other.0, |ours, theirs| {
            ours.runs.merge(theirs.runs);
            ours.projects += theirs.projects;
        });
    }

    pub(super) fn figures(mut self, settings: &Settings) -> Vec<FleetCommand> {
        let mut commands = Vec::new();
        for (key, shared) in self.0.iter_mut() {
            if shared.runs.count >= settings.counting.min_repeats.get() {
                let figures = shared.runs.figures(settings.grouping.name_of(b"", key));
                commands.push((key, FleetCommand::new(figures, shared.projects)));
            }
        }
        commands.sort_unstable_by_key(|(key, command)| {
            (Reverse((command.total_ms, command.count)), *key)
        });
        commands.into_iter().map(|(_, command)| command).collect()
    }
}
