//! The commands of all agents and projects together.

use std::cmp::Reverse;
use std::fmt;

use serde::Serialize;

use crate::base::byte_map::ByteMap;
use crate::report::CommandFigures;
use crate::report::families::{Family, Member};
use crate::report::grouping::{GroupName, GroupingRules};
use crate::report::tally::{CommandTally, Merge, Tally};

/// A group of runs across projects.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct SharedCommand {
    /// Exact, over all projects. It has no lines and no allowlist entry.
    #[serde(flatten)]
    pub(crate) figures: CommandFigures,
    /// In how many projects it ran.
    pub(crate) projects: u64,
    /// Its time in the window before, if the options asked for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) previous_total_ms: Option<u128>,
}

/// One command's runs in all projects.
#[derive(Clone, Default)]
struct Shared {
    runs: CommandTally,
    previous_total_ms: u128,
    projects: u64,
}

/// By the words of their names, in canonical form.
#[derive(Clone, Default)]
pub(crate) struct SharedCommands(ByteMap<Shared>);

impl fmt::Debug for SharedCommands {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SharedCommands").finish_non_exhaustive()
    }
}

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

    /// Those that ran only in the time before are among them, without a run.
    pub(crate) fn members(&self) -> impl Iterator<Item = Member<'_>> {
        self.0.iter().map(|(words, shared)| Member {
            agent: "",
            words,
            is_entry: false,
            runs: &shared.runs,
        })
    }

    /// The most projects that ran any one member.
    pub(crate) fn projects_of(&self, family: &Family) -> u64 {
        self.of_family(family).map(|shared| shared.projects).max().unwrap_or(0)
    }

    pub(crate) fn previous_total_ms(&self, family: &Family) -> u128 {
        self.of_family(family).map(|shared| shared.previous_total_ms).sum()
    }

    fn of_family(&self, family: &Family) -> impl Iterator<Item = &Shared> {
        family.members.iter().filter_map(|member| self.0.get(member.words))
    }

    pub(super) fn figures(&self, min_repeats: u64, has_previous: bool) -> Vec<SharedCommand> {
        let mut commands = Vec::new();
        for (key, shared) in self.0.iter().filter(|(_, shared)| shared.runs.count >= min_repeats) {
            let figures = shared.runs.figures(GroupName::of_words(key));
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
