//! Folds like commands into one, so that a table for people does not repeat itself.
//!
//! Commands with the same words are one, whoever ran them. So are many that differ only in their
//! arguments, such as `python3 query.py 1.sql` and `python3 query.py 2.sql`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use super::figures::{AgentFigures, CommandFigures, FailureCounts, RunTotals};
use super::grouping::shape::shape_of;
use super::tally::Merge;
use super::tally::distribution::Distribution;

/// Fewer commands of one shape are better told by their own words.
const MIN_VARIANTS: usize = 4;

/// One agent's group of runs.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub(crate) agent: &'a str,
    pub(crate) command: &'a CommandFigures,
    /// A report keeps only a few of the other groups, so a sum over their shape would mislead.
    pub(crate) is_repeated: bool,
}

impl<'a> Member<'a> {
    pub(crate) fn repeated(agent: &'a str, command: &'a CommandFigures) -> Self {
        Self { agent, command, is_repeated: true }
    }

    /// An agent's repeated commands, and then its notable one-offs.
    pub(crate) fn all_of(agent: &'a str, figures: &'a AgentFigures) -> impl Iterator<Item = Self> {
        let one_off = move |command| Self { agent, command, is_repeated: false };
        let repeated = figures.commands.iter().map(move |command| Self::repeated(agent, command));
        repeated.chain(figures.one_offs.iter().map(one_off))
    }
}

/// Like commands.
pub(crate) struct Family<'a> {
    /// The words of all its members, or their shape.
    pub(crate) words: Vec<String>,
    pub(crate) members: Vec<Member<'a>>,
    /// How many different commands they are.
    pub(crate) variants: usize,
    pub(crate) runs: RunTotals,
}

/// A family's figures, which are exact.
#[derive(Clone, Debug)]
pub(crate) struct FamilyFigures {
    pub(crate) command: CommandFigures,
    /// The costliest first.
    pub(crate) agents: Vec<String>,
    pub(crate) variants: usize,
}

impl<'a> Family<'a> {
    /// The families of these commands, costliest first. `group_by` names their grouping.
    pub(crate) fn all_of(
        members: impl IntoIterator<Item = Member<'a>>,
        group_by: &str,
    ) -> Vec<Self> {
        let same_words = grouped(members, |member| &member.command.prefix);
        let mut families: Vec<_> = same_words.into_iter().map(Self::of_same_words).collect();
        rank(&mut families);
        if group_by == "shape" {
            return families;
        }
        let (foldable, mut families): (Vec<_>, Vec<_>) =
            families.into_iter().partition(Self::may_be_folded);
        for (shape, alike) in grouped(foldable, |family| shape_of(&family.words)) {
            families.extend(Self::folded(shape, alike));
        }
        rank(&mut families);
        families
    }

    fn of_same_words((words, members): (&Vec<String>, Vec<Member<'a>>)) -> Self {
        Self::new(words.clone(), members, 1)
    }

    fn new(words: Vec<String>, members: Vec<Member<'a>>, variants: usize) -> Self {
        let mut runs = RunTotals::default();
        for &Member { command: &CommandFigures { count, total_ms, failed, .. }, .. } in &members {
            runs.add(RunTotals { count, total_ms, failed });
        }
        Self { words, members, variants, runs }
    }

    /// An allowlist entry already stands for all its arguments.
    fn may_be_folded(&self) -> bool {
        self.members.iter().any(|member| member.is_repeated && member.command.entry.is_none())
    }

    /// Makes one family of those in `alike`, which has the costliest first. One that outweighs all
    /// the cheaper ones together keeps its own words.
    fn folded(shape: Vec<String>, mut alike: Vec<Self>) -> Vec<Self> {
        let mut cheaper_ms: u128 = alike.iter().map(|family| family.runs.total_ms).sum();
        let stands_out = |family: &&Self| {
            cheaper_ms -= family.runs.total_ms;
            family.runs.total_ms > cheaper_ms
        };
        let kept = alike.iter().take_while(stands_out).count();
        let variants = alike.len() - kept;
        if variants >= MIN_VARIANTS {
            let members = alike.drain(kept..).flat_map(|family| family.members).collect();
            alike.push(Self::new(shape, members, variants));
        }
        alike
    }

    /// The names of those who ran it, the costliest first.
    pub(crate) fn agents(&self) -> Vec<String> {
        let mut agents = grouped(&self.members, |member| member.agent);
        agents.sort_by_cached_key(|(_, members)| {
            Reverse(members.iter().map(|member| member.command.total_ms).sum::<u128>())
        });
        agents.into_iter().map(|(name, _)| name.to_owned()).collect()
    }

    /// It goes through all durations, so it is for the families that are shown.
    pub(crate) fn figures(&self) -> FamilyFigures {
        let commands = || self.members.iter().map(|member| member.command);
        let (mut durations, mut failures) = (Distribution::default(), FailureCounts::default());
        for command in commands() {
            durations.merge(command.durations.clone());
            failures.add(command.failures);
        }
        let first = self.members[0].command;
        let spread =
            if self.members.len() == 1 { first.spread } else { durations.summarize().spread };
        let command = CommandFigures {
            prefix: self.words.clone(),
            entry: first.entry,
            count: self.runs.count,
            total_ms: self.runs.total_ms,
            median_ms: spread.map(|spread| spread.median),
            p95_ms: spread.map(|spread| spread.p95),
            max_ms: spread.map(|spread| spread.max),
            failed: self.runs.failed,
            failures,
            untimed: commands().map(|command| command.untimed).sum(),
            first_line: commands().map(|command| command.first_line).min().unwrap_or(0),
            last_line: commands().map(|command| command.last_line).max().unwrap_or(0),
            spread,
            durations: Distribution::default(),
        };
        FamilyFigures { command, agents: self.agents(), variants: self.variants }
    }
}

/// Those that have a failed run, the most failed first.
pub(crate) fn by_failures<'f, 'a>(families: &'f [Family<'a>]) -> Vec<&'f Family<'a>> {
    let mut failing: Vec<_> = families.iter().filter(|family| family.runs.failed > 0).collect();
    failing.sort_by_key(|family| Reverse(family.runs.failed));
    failing
}

fn rank(families: &mut [Family]) {
    families.sort_by_key(|family| Reverse((family.runs.total_ms, family.runs.count)));
}

/// The items by their keys, in the order in which each key first comes.
pub(crate) fn grouped<T, K: Clone + Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key_of: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for item in items {
        let place = *places.entry(key_of(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(item);
    }
    groups
}
