//! Turns tallies into figures.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::families::Groups;
use super::figures::{
    AgentFigures, DayFigures, GateFigures, Period, Refusal, RefusedCommand, WriteFigures,
};
use super::grouping::GroupingRules;
use super::tally::{AgentTally, ByDay, DayTally, Merge, Tally, WriteTally};
use crate::base::byte_map::ByteMap;
use crate::base::time::TimeRange;
use crate::ledger::Ledger;
use crate::ledger::json::{Json, string};
use crate::ledger::row::WriteAction;

/// Fewer are summed up in less time than a thread takes to start.
const REQUESTS_PER_THREAD: u64 = 25_000;

/// How an agent's commands are listed.
#[derive(Clone, Copy)]
pub(super) struct Listing<'a> {
    pub(super) grouping: &'a GroupingRules,
    pub(super) min_repeats: u64,
    /// Whether the rows were chosen by time or line.
    pub(super) is_window: bool,
}

/// The agents by their decoded names. Each comes with its name in canonical form, and its value.
pub(crate) fn named<T>(agents: &mut ByteMap<T>) -> BTreeMap<String, (&[u8], &mut T)> {
    by_name(agents.iter_mut())
}

/// [`named`] for any values.
pub(crate) fn by_name<'a, T>(
    agents: impl Iterator<Item = (&'a [u8], T)>,
) -> BTreeMap<String, (&'a [u8], T)> {
    let mut agents: Vec<_> = agents.collect();
    agents.sort_unstable_by_key(|(raw, _)| *raw);
    let mut named = BTreeMap::new();
    for (raw, tally) in agents {
        let mut name = string::decode(raw);
        // A lone surrogate decodes to the same text as its escape, but the two name different
        // agents.
        while named.contains_key(&name) {
            name.push('\'');
        }
        named.insert(name, (raw, tally));
    }
    named
}

pub(crate) fn period(tally: &Tally) -> Period {
    period_of(tally.agents.values().iter().map(|agent| agent.times))
}

pub(super) fn period_of(ranges: impl Iterator<Item = TimeRange>) -> Period {
    let mut times = TimeRange::default();
    ranges.for_each(|range| times.merge(range));
    let (first, last) = times.0.unzip();
    Period { first, last }
}

/// All agents' activity together.
fn team_days(tally: &Tally) -> ByDay<DayTally> {
    let mut days = ByDay::default();
    for agent in tally.agents.values() {
        days.merge(agent.days.clone());
    }
    days
}

pub(super) fn days(tally: &Tally) -> Vec<DayFigures> {
    let mut figures = Vec::new();
    for day in team_days(tally).days() {
        let DayTally { runs, total_ms, failed, refused } = day.value;
        figures.push(DayFigures { day: day.day, runs, total_ms, failed, refused });
    }
    figures
}

/// The figures of each agent that did something, by its decoded name.
pub(super) fn agents(
    tally: &mut Tally,
    listing: Listing,
    ledger: &Ledger,
) -> BTreeMap<String, AgentFigures> {
    let requests: u64 = tally.agents.values().iter().map(AgentTally::requests).sum();
    let useful_threads = tally.agents.values().len().min((requests / REQUESTS_PER_THREAD) as usize);
    let agents: Vec<_> = named(&mut tally.agents).into_iter().collect();
    let summarize = |(name, (raw_name, tally)): (_, (_, &mut AgentTally))| {
        Some((name, agent(raw_name, tally, listing)?))
    };
    match ledger.pool(useful_threads) {
        Some(pool) => pool.install(|| agents.into_par_iter().filter_map(summarize).collect()),
        None => agents.into_iter().filter_map(summarize).collect(),
    }
}

/// Takes out each agent's groups of runs.
pub(super) fn take_groups(tally: &mut Tally, grouping: &GroupingRules) -> BTreeMap<String, Groups> {
    let take = |(name, (raw_name, agent)): (_, (_, &mut AgentTally))| {
        (name, Groups::new(raw_name, std::mem::take(&mut agent.commands), grouping))
    };
    named(&mut tally.agents).into_iter().map(take).collect()
}

/// `None` for an agent that did nothing that a report shows.
fn agent(name: &[u8], tally: &AgentTally, listing: Listing) -> Option<AgentFigures> {
    let Listing { grouping, min_repeats, is_window } = listing;
    let mut figures = AgentFigures {
        proposals: writes(&tally.proposals),
        refused: tally.refused(),
        gates: gates(tally),
        refused_commands: refused_commands(tally),
        refusals: refusals(tally),
        ..AgentFigures::default()
    };
    for (key, command) in tally.commands.iter() {
        figures.runs.add(command.totals());
        if command.count >= min_repeats {
            figures.commands.push(command.figures(grouping.name_of(name, key)));
        }
    }
    figures.commands.sort_unstable_by_key(|command| {
        (Reverse((command.total_ms, command.count)), command.first_line)
    });
    // The figure of a whole ledger was released as a subtraction, which a window would mislead.
    figures.unfinished =
        if is_window { tally.open_starts } else { tally.starts.saturating_sub(figures.runs.count) };
    for (action, tally) in
        WriteAction::NAMES.iter().zip(&tally.writes).filter(|(_, tally)| tally.rows > 0)
    {
        figures.writes.insert((*action).to_owned(), writes(tally));
    }
    let rows = figures.runs.count + tally.starts + tally.proposals.rows + figures.refused;
    (rows > 0 || !figures.writes.is_empty()).then_some(figures)
}

fn writes(tally: &WriteTally) -> WriteFigures {
    let sizes = tally.sizes.summarize();
    WriteFigures {
        count: tally.rows,
        bytes_total: sizes.total,
        bytes_median: sizes.spread.map(|spread| spread.median),
    }
}

fn gates(tally: &AgentTally) -> Vec<GateFigures> {
    let mut by_name: Vec<_> = tally.gates.iter().collect();
    by_name.sort_unstable_by(|(left, _), (right, _)| string::compare(left, right));
    let mut gates = Vec::new();
    for (name, gate) in by_name {
        let durations = gate.durations.summarize();
        gates.push(GateFigures {
            gate: string::decode(name),
            count: gate.count,
            total_ms: durations.total,
            median_ms: durations.spread.map(|spread| spread.median),
            failed: gate.failed,
        });
    }
    gates.sort_by_key(|gate| Reverse(gate.total_ms));
    gates
}

fn refused_commands(tally: &AgentTally) -> Vec<RefusedCommand> {
    let mut refused: Vec<_> = tally.refused_commands.iter().collect();
    refused.sort_unstable_by_key(|(_, tally)| (Reverse(tally.count), tally.first_line));
    refused
        .into_iter()
        .map(|(words, tally)| RefusedCommand { prefix: Json::words(words), count: tally.count })
        .collect()
}

fn refusals(tally: &AgentTally) -> Vec<Refusal> {
    let mut by_name: Vec<_> = tally.refusals.iter().collect();
    by_name.sort_unstable_by(|(left, _), (right, _)| string::compare(left, right));
    by_name.sort_by_key(|(_, refusal)| Reverse(refusal.count));
    let mut refusals = Vec::new();
    for (action, refusal) in by_name {
        refusals.push(Refusal {
            action: string::decode(action),
            count: refusal.count,
            reason: Json(&refusal.reason).raw_str().map(string::decode),
            line: refusal.last_line,
        });
    }
    refusals
}
