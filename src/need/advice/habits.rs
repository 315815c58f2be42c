//! Follows each agent's runs and writes in order, and counts the runs that each fix could spare.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use foldhash::fast::RandomState;
use serde::{Deserialize, Serialize};

use super::figures::{AdvisedCommand, Fix, FixKind, is_costly};
use super::glob::CommonGlob;
use super::steps::{Act, Run, Steps};
use crate::audit::Brief;
use crate::base::byte_map::ByteMap;
use crate::base::fingerprint::Fingerprint;
use crate::ledger::json::string;
use crate::report::grouping::GroupingRules;

/// A fix is listed from so many runs on.
const MIN_RUNS: u64 = 5;
/// Clearing a map takes as long as it has room, so a larger one is dropped instead.
const MAX_CLEARED: usize = 256;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Habits {
    /// By name in canonical form.
    agents: ByteMap<Agent>,
    /// How each request last ended, since the last write by anyone.
    exits: HashMap<Fingerprint, Fingerprint, RandomState>,
    pub(super) exhausted_patterns: BTreeSet<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Agent {
    groups: ByteMap<Group>,
    /// Its last run, unless it has written since.
    last_run: Option<Run>,
    /// Whether it has written, and since then has neither run anything nor been dispatched.
    has_just_written: bool,
    last_path: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
struct Group {
    count: u64,
    total_ms: u128,
    shortest_ms: Option<u64>,
    /// Boxed, because most groups of a ledger with many groups have none.
    sparable: Option<Box<Sparable>>,
}

/// The runs of a group that each fix could spare.
#[derive(Default, Serialize, Deserialize)]
struct Sparable {
    repeats: u64,
    repeats_ms: u128,
    in_series: u64,
    after_writes: u64,
    /// Of the paths of those writes.
    written: Option<CommonGlob>,
}

impl Habits {
    /// Takes in the next chunk.
    pub(super) fn extend(&mut self, steps: Steps) {
        let index_of = |(name, ()): (&[u8], &())| self.agents.index_or_add(name, Agent::default);
        let indices: Vec<_> = steps.agents.iter().map(index_of).collect();
        for step in &steps.list {
            let (agent, name) =
                (&mut self.agents.values_mut()[indices[step.agent]], &steps.names[step.name]);
            match step.act {
                Act::Run(run) => {
                    let is_repeat = self.exits.insert(run.request, run.exit) == Some(run.exit);
                    agent.add_run(run, name, is_repeat && !run.reads_stdin);
                }
                Act::Write => {
                    (agent.last_run, agent.has_just_written) = (None, true);
                    name.clone_into(&mut agent.last_path);
                    self.exits.clear();
                    self.exits.shrink_to(MAX_CLEARED);
                }
                Act::Dispatch => agent.has_just_written = false,
            }
        }
        self.exhausted_patterns.extend(steps.exhausted_patterns);
    }

    /// The commands that have any fix, and the costly ones that have none, costliest first.
    pub(crate) fn commands(
        &self,
        grouping: &GroupingRules,
        brief: Option<&Brief>,
    ) -> Vec<AdvisedCommand> {
        let costs = self
            .agents
            .values()
            .iter()
            .flat_map(|agent| agent.groups.values())
            .map(|group| group.total_ms);
        let (all_ms, most_ms) = costs.fold((0, 0), |(all, most), own| (all + own, own.max(most)));
        let mut costliest = Some(most_ms).filter(|ms| *ms > 0);
        let direct_writers: Vec<_> =
            brief.iter().flat_map(|brief| brief.terms.direct_writers()).map(String::from).collect();
        let mut commands = Vec::new();
        for (name, agent) in self.agents.iter() {
            for (key, group) in agent.groups.iter() {
                let (Group { count, total_ms, .. }, fixes) = (group, group.fixes(&direct_writers));
                let is_costliest = costliest.take_if(|ms| ms == total_ms).is_some();
                if is_costliest || is_costly(*total_ms, all_ms) || !fixes.is_empty() {
                    let (agent, prefix) = (string::decode(name), grouping.name_of(name, key).words);
                    commands.push(AdvisedCommand {
                        agent,
                        prefix,
                        count: *count,
                        total_ms: *total_ms,
                        fixes,
                    });
                }
            }
        }
        commands.sort_by_cached_key(|command| {
            (
                Reverse((command.total_ms, command.count)),
                command.agent.clone(),
                command.prefix.clone(),
            )
        });
        commands
    }
}

impl Agent {
    fn add_run(&mut self, run: Run, group: &[u8], is_repeat: bool) {
        let follows_write = std::mem::take(&mut self.has_just_written);
        let earlier = self.last_run.replace(run);
        if !run.is_counted {
            return;
        }
        let (group, ms) = (self.groups.entry(group), u128::from(run.duration_ms.unwrap_or(0)));
        group.count += 1;
        group.total_ms += ms;
        group.shortest_ms = group.shortest_ms.into_iter().chain(run.duration_ms).min();
        let is_in_series = earlier
            .is_some_and(|earlier| earlier.group == run.group && earlier.request != run.request);
        if !(is_repeat || is_in_series || follows_write) {
            return;
        }
        let sparable = group.sparable.get_or_insert_default();
        sparable.in_series += u64::from(is_in_series);
        if is_repeat {
            sparable.repeats += 1;
            sparable.repeats_ms += ms;
        }
        if follows_write {
            sparable.after_writes += 1;
            sparable
                .written
                .get_or_insert_with(|| CommonGlob::of(&self.last_path))
                .add(&self.last_path);
        }
    }
}

impl Group {
    fn fixes(&self, direct_writers: &[String]) -> Vec<Fix> {
        let Some(sparable) = &self.sparable else { return Vec::new() };
        let Sparable { repeats, repeats_ms, in_series, after_writes, .. } = **sparable;
        let fix = |kind, runs, saves_ms| Fix {
            kind,
            runs,
            saves_ms,
            glob: None,
            voids_grants_of: Vec::new(),
        };
        let mut fixes = vec![fix(FixKind::Prebuild, repeats, Some(repeats_ms))];
        if 2 * after_writes >= self.count {
            let glob = sparable.written.as_ref().map(CommonGlob::glob);
            fixes.push(Fix {
                glob,
                voids_grants_of: direct_writers.to_vec(),
                ..fix(FixKind::Gate, after_writes, None)
            });
        }
        let overhead = self.shortest_ms.map(|ms| u128::from(ms) * u128::from(in_series));
        fixes.push(fix(FixKind::Batch, in_series, overhead));
        fixes.retain(|fix| fix.runs >= MIN_RUNS);
        fixes
    }
}
