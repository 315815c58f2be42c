//! Measures any number of citations in one scan.
//!
//! The ends of all cited ranges cut the ledger into zones. A run is counted once, in its zone and
//! under the longest cited command that it starts with. Any citation, or union of citations, is
//! then a sum of those cells, so the work for a row does not grow with the number of citations.

use std::collections::BTreeMap;

use super::evidence::Item;
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;
use crate::ledger::chain::AcceptedFindings;
use crate::ledger::json::string;
use crate::ledger::lines::LineRange;
use crate::ledger::pass::{Aggregator, Line, Visitor};
use crate::ledger::row::{Action, Field, Words};

/// A citation as the meter sees it. A typed one has no words.
#[derive(Clone, Copy)]
pub(super) struct Probe<'a> {
    pub(super) lines: LineRange,
    pub(super) words: &'a [String],
}

impl<'a> Probe<'a> {
    pub(super) fn of(item: &'a Item) -> Option<Self> {
        match item {
            Item::Pinned(citation) => {
                Some(Self { lines: citation.lines(), words: &citation.words })
            }
            Item::Typed(lines) => Some(Self { lines: *lines, words: &[] }),
            Item::Note(_) | Item::Malformed(_) => None,
        }
    }
}

/// What is to be measured.
#[derive(Default)]
pub(super) struct Probes {
    /// The first line of each zone but the first, ascending.
    zone_starts: Vec<u64>,
    agents: ByteMap<AgentProbes>,
    agent_count: usize,
    /// Where the window of a review starts.
    since: Option<Time>,
}

struct AgentProbes {
    index: usize,
    /// From spelled words to an index into `commands`.
    command_indices: ByteMap<usize>,
    /// The first has no words, and takes what no other does.
    commands: Vec<Vec<String>>,
    /// The commands' numbers of words, descending.
    lengths: Vec<usize>,
}

impl Probes {
    pub(super) fn new<'a>(
        rows: impl Iterator<Item = (&'a str, &'a [Item])>,
        since: Option<Time>,
    ) -> Self {
        let mut probes = Self { since, ..Self::default() };
        for (agent, items) in rows {
            let new_agent = || AgentProbes {
                index: probes.agent_count,
                command_indices: ByteMap::default(),
                commands: vec![Vec::new()],
                lengths: Vec::new(),
            };
            let index = probes.agents.index_or_add(&string::encode(agent), new_agent);
            probes.agent_count = probes.agent_count.max(index + 1);
            for probe in items.iter().filter_map(Probe::of) {
                probes.agents.values_mut()[index].add_command(probe.words);
                probes.zone_starts.extend([probe.lines.first, probe.lines.last.saturating_add(1)]);
            }
        }
        probes.zone_starts.sort_unstable();
        probes.zone_starts.dedup();
        probes
    }

    fn zone_of(&self, line: u64) -> usize {
        self.zone_starts.partition_point(|start| *start <= line)
    }
}

impl AgentProbes {
    fn add_command(&mut self, words: &[String]) {
        if words.is_empty() {
            return;
        }
        self.command_indices.index_or_add(&string::encode_words(words), || {
            self.commands.push(words.to_vec());
            self.commands.len() - 1
        });
        if let Err(position) = self.lengths.binary_search_by(|length| words.len().cmp(length)) {
            self.lengths.insert(position, words.len());
        }
    }

    fn command_of(&self, argv: Words) -> usize {
        let known =
            self.lengths.iter().find_map(|length| self.command_indices.get(argv.first(*length)));
        known.copied().unwrap_or(0)
    }
}

/// What some lines hold for one agent.
#[derive(Clone, Copy, Default)]
pub(super) struct Measure {
    pub(super) runs: u64,
    pub(super) total_ms: u128,
    pub(super) writes: u64,
}

impl Measure {
    fn add(&mut self, other: Self) {
        self.runs += other.runs;
        self.total_ms += other.total_ms;
        self.writes += other.writes;
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    all: Measure,
    in_window: Measure,
}

impl Cell {
    fn add(&mut self, other: Self) {
        self.all.add(other.all);
        self.in_window.add(other.in_window);
    }
}

#[derive(Default)]
struct AgentMeter {
    /// By zone, then by command.
    cells: BTreeMap<usize, BTreeMap<usize, Cell>>,
    is_active_in_window: bool,
}

pub(super) struct Meter<'a> {
    accepted: &'a AcceptedFindings,
    probes: &'a Probes,
    agents: Vec<AgentMeter>,
    /// The zone that this thread has reached, and its cells so far by agent and command.
    zone: usize,
    open_cells: ByteMap<Cell>,
}

impl<'a> Meter<'a> {
    pub(super) fn new(probes: &'a Probes, accepted: &'a AcceptedFindings) -> Self {
        let agents = (0..probes.agent_count).map(|_| AgentMeter::default()).collect();
        Self { accepted, probes, agents, zone: 0, open_cells: ByteMap::default() }
    }

    fn close_zone(&mut self) {
        for (key, cell) in std::mem::take(&mut self.open_cells).iter() {
            let [agent, command] = [0, 1].map(|half| usize::from_ne_bytes(key.as_chunks().0[half]));
            self.agents[agent].cells.entry(self.zone).or_default().insert(command, *cell);
        }
    }

    /// The cells of `agent` that some of `probes` cover, each once.
    fn covered(&self, agent: &str, probes: &[Probe]) -> impl Iterator<Item = Cell> {
        let mut covered = BTreeMap::new();
        if let Some(own) = self.probes.agents.get(&string::encode(agent)) {
            for probe in probes {
                let zones =
                    self.probes.zone_of(probe.lines.first)..=self.probes.zone_of(probe.lines.last);
                for (zone, cells) in self.agents[own.index].cells.range(zones) {
                    let matching = cells
                        .iter()
                        .filter(|(command, _)| own.commands[**command].starts_with(probe.words));
                    covered.extend(matching.map(|(command, cell)| ((*zone, *command), *cell)));
                }
            }
        }
        covered.into_values()
    }

    fn sum(&self, agent: &str, probes: &[Probe]) -> Cell {
        let mut sum = Cell::default();
        self.covered(agent, probes).for_each(|cell| sum.add(cell));
        sum
    }

    /// What `probes` cover together.
    pub(super) fn measure(&self, agent: &str, probes: &[Probe]) -> Measure {
        self.sum(agent, probes).all
    }

    /// The same, in the window only.
    pub(super) fn measure_window(&self, agent: &str, probes: &[Probe]) -> Measure {
        self.sum(agent, probes).in_window
    }

    pub(super) fn is_active_in_window(&self, agent: &str) -> bool {
        self.probes
            .agents
            .get(&string::encode(agent))
            .is_some_and(|own| self.agents[own.index].is_active_in_window)
    }
}

impl Visitor for Meter<'_> {
    #[inline]
    fn visit(&mut self, line: &Line) {
        let Some(agent) = self.probes.agents.get(line.row.agent()) else {
            return;
        };
        if self.accepted.disowns(line.number) {
            return;
        }
        let is_in_window =
            self.probes.since.is_none_or(|since| line.time.is_some_and(|time| time >= since));
        self.agents[agent.index].is_active_in_window |= is_in_window;
        let (command, all) = match (line.row.run(), line.row.action()) {
            (Some(argv), _) => {
                let total_ms = line.row.amount(Field::DurationMs).unwrap_or(0).into();
                (agent.command_of(argv), Measure { runs: 1, total_ms, writes: 0 })
            }
            (None, Action::ApplyProposal | Action::Write(_)) => {
                (0, Measure { writes: 1, ..Measure::default() })
            }
            _ => return,
        };
        if self.probes.zone_starts.get(self.zone).is_some_and(|next| *next <= line.number) {
            self.close_zone();
            self.zone = self.probes.zone_of(line.number);
        }
        let key = [agent.index, command].map(usize::to_ne_bytes);
        let in_window = if is_in_window { all } else { Measure::default() };
        self.open_cells.entry(key.as_flattened()).add(Cell { all, in_window });
    }
}

impl Aggregator for Meter<'_> {
    fn settle(&mut self) {
        self.close_zone();
    }

    fn merge(&mut self, other: Self) {
        for (ours, theirs) in self.agents.iter_mut().zip(other.agents) {
            ours.is_active_in_window |= theirs.is_active_in_window;
            for (zone, cells) in theirs.cells {
                let own_cells = ours.cells.entry(zone).or_default();
                cells
                    .into_iter()
                    .for_each(|(command, cell)| own_cells.entry(command).or_default().add(cell));
            }
        }
    }
}
