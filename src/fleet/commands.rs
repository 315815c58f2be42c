//! The commands of all agents and projects together.

use std::cmp::Reverse;

use super::figures::FleetCommand;
use crate::base::byte_map::ByteMap;
use crate::report::Settings;
use crate::report::tally::{CommandTally, Merge, Tally};

struct Shared {
    runs: CommandTally,
    projects: u64,
    /// The latest project that added to it. Its other agents add no further one.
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
                shared.projects +=
                    u64::from(std::mem::replace(&mut shared.last_project, project) != project);
                command.history = None;
                shared.runs.merge(std::mem::take(command));
            }
        }
    }

    /// `other` has other projects.
    pub(super) fn merge(&mut self, other: Self) {
        self.0.merge(other.0, |ours, theirs| {
            ours.runs.merge(theirs.runs);
            ours.projects += theirs.projects;
        });
    }

    pub(super) fn figures(mut self, settings: &Settings) -> Vec<FleetCommand> {
        let mut commands = Vec::new();
        for (key, shared) in self
            .0
            .iter_mut()
            .filter(|(_, shared)| shared.runs.count >= settings.options.min_repeats.get())
        {
            let figures = shared.runs.figures(settings.grouping.name_of(b"", key));
            let command = FleetCommand {
                prefix: figures.prefix,
                entry: figures.entry,
                projects: shared.projects,
                count: figures.count,
                total_ms: figures.total_ms,
                median_ms: figures.median_ms,
                p95_ms: figures.p95_ms,
                max_ms: figures.max_ms,
                failed: figures.failed,
                failures: figures.failures,
                untimed: figures.untimed,
            };
            commands.push((key, command));
        }
        commands.sort_unstable_by_key(|(key, command)| {
            (Reverse((command.total_ms, command.count)), *key)
        });
        commands.into_iter().map(|(_, command)| command).collect()
    }
}
