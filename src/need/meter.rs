//! Measures any number of citations in one scan.
//!
//! The ends of all cited ranges cut the ledger into zones. A run is counted in its zone, under each
//! cited command that it starts with. With running sums over the zones, a citation is then the
//! difference of two sums, whatever its length and however many others there are.

use std::collections::BTreeMap;

use super::evidence::Evidence;
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;
use crate::ledger::chain::AcceptedFindings;
use crate::ledger::json::string;
use crate::ledger::lines::{LineRange, LineSet};
use crate::ledger::pass::Line;
use crate::ledger::row::{Action, Field, WriteAction};
use crate::ledger::scan::{Collecting, Job};

/// The lines and the command of one citation. A typed citation has no words, and counts every
/// command.
#[derive(Clone, Copy)]
pub(super) struct Probe<'a> {
    pub(super) lines: LineRange,
    pub(super) words: &'a [String],
}

impl<'a> Probe<'a> {
    pub(super) fn of(item: &'a Evidence) -> Option<Self> {
        match item {
            Evidence::Pinned(citation) => {
                Some(Self { lines: citation.lines(), words: &citation.words })
            }
            Evidence::Typed(lines) => Some(Self { lines: *lines, words: &[] }),
            Evidence::Note(_) | Evidence::Malformed(_) => None,
        }
    }
}

/// What is to be measured.
#[derive(Default)]
pub(super) struct Probes {
    /// The first line of each zone but the first, ascending.
    zone_starts: Vec<u64>,
    agents: ByteMap<AgentProbes>,

    /// Where the window of a review starts.
    since: Option<Time>,
}

struct AgentProbes {
    /// The index of the series that has all of the agent's runs and writes.
    whole: usize,
    /// From a command's words in canonical form to its series.
    commands: ByteMap<usize>,
    /// The commands' numbers of words, ascending.
    lengths: Vec<usize>,
}

impl Probes {
    pub(super) fn new<'a>(
        rows: impl Iterator<Item = (&'a str, &'a [Evidence])>,
        since: Option<Time>,
    ) -> Self {
        let (mut zone_starts, mut agents, mut series_count) = (Vec::new(), ByteMap::default(), 0);
        let mut new_series = || {
            series_count += 1;
            series_count - 1
        };
        for (name, items) in rows {
            let new_agent = || AgentProbes {
                whole: new_series(),
                commands: ByteMap::default(),
                lengths: Vec::new(),
            };
            let index = agents.index_or_add(&string::encode(name), new_agent);
            let agent = &mut agents.values_mut()[index];
            for probe in items.iter().filter_map(Probe::of) {
                zone_starts.extend([probe.lines.first, probe.lines.last.saturating_add(1)]);
                if probe.words.is_empty() {
                    continue;
                }
                agent.commands.index_or_add(&string::encode_words(probe.words), &mut new_series);
                if let Err(position) = agent.lengths.binary_search(&probe.words.len()) {
                    agent.lengths.insert(position, probe.words.len());
                }
            }
        }
        zone_starts.sort_unstable();
        zone_starts.dedup();
        Self { zone_starts, agents, since }
    }

    fn zone_of(&self, line: u64) -> usize {
        self.zone_starts.partition_point(|start| *start <= line)
    }
}

/// What some lines hold for one agent.
#[derive(Clone, Copy, Default)]
pub(super) struct Measure {
    pub(super) runs: u64,
    pub(super) total_ms: u128,
    pub(super) writes: u64,
    /// Its runs and writes, less the rows that are recorded under its name although it did nothing.
    deeds: u64,
}

impl Measure {
    fn add(&mut self, other: Self) {
        self.runs += other.runs;
        self.total_ms += other.total_ms;
        self.writes += other.writes;
        self.deeds += other.deeds;
    }

    fn minus(self, part: Self) -> Self {
        Self {
            runs: self.runs - part.runs,
            total_ms: self.total_ms - part.total_ms,
            writes: self.writes - part.writes,
            deeds: self.deeds - part.deeds,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct ZoneSums {
    zone: usize,
    all: Measure,
    in_window: Measure,
}

/// For each series, its running sums at the end of each zone that holds something.
type RunningSums = Vec<Vec<ZoneSums>>;

fn add_in_order(all: &mut RunningSums, rows: Vec<(usize, ZoneSums)>) {
    for (series, mut sums) in rows {
        all.resize_with(all.len().max(series + 1), Vec::new);
        let before = all[series].last().copied().unwrap_or_default();
        sums.all.add(before.all);
        sums.in_window.add(before.in_window);
        all[series].pop_if(|last| last.zone == sums.zone);
        all[series].push(sums);
    }
}

impl Probes {
    pub(super) fn job(&self, accepted: &AcceptedFindings) -> impl Job<State = RunningSums> {
        let pick = |rows: &mut Vec<_>, line: &Line| {
            if !accepted.is_unauthenticated(line.number) {
                self.pick(rows, line);
            }
        };
        Collecting(pick, add_in_order)
    }

    /// Adds the row to `rows` once for each series that it counts in.
    fn pick(&self, rows: &mut Vec<(usize, ZoneSums)>, line: &Line) {
        let Some(agent) = self.agents.get(line.row.agent()) else { return };
        let all = match (line.row.run(), line.row.action()) {
            (Some(_), _) => {
                let total_ms = line.row.amount(Field::DurationMs).unwrap_or(0).into();
                Measure { runs: 1, total_ms, writes: 0, deeds: 1 }
            }
            (_, Action::Write(WriteAction::RejectStaged | WriteAction::ExpireStaged)) => {
                Measure { writes: 1, ..Measure::default() }
            }
            (_, Action::ApplyProposal | Action::Write(_)) => {
                Measure { writes: 1, deeds: 1, ..Measure::default() }
            }
            _ => return,
        };
        let is_in_window = self.since.is_none_or(|since| line.time >= Some(since));
        let in_window = if is_in_window { all } else { Measure::default() };
        let sums = ZoneSums { zone: self.zone_of(line.number), all, in_window };
        rows.push((agent.whole, sums));
        let Some(argv) = line.row.run() else { return };
        for length in agent.lengths.iter().take_while(|length| **length <= argv.iter().len()) {
            rows.extend(agent.commands.get(argv.first(*length)).map(|series| (*series, sums)));
        }
    }
}

/// What the job has found, from which any citation can be measured.
pub(super) struct Readings<'a> {
    pub(super) probes: &'a Probes,
    pub(super) running_sums: RunningSums,
}

impl Readings<'_> {
    /// What `probes` cover together, with each row counted once.
    pub(super) fn measure(&self, agent: &str, probes: &[Probe]) -> Measure {
        self.sum(agent, probes, |sums| sums.all)
    }

    /// The same, in the window only.
    pub(super) fn measure_window(&self, agent: &str, probes: &[Probe]) -> Measure {
        self.sum(agent, probes, |sums| sums.in_window)
    }

    pub(super) fn is_active_in_window(&self, agent: &str) -> bool {
        let lines = LineRange { first: 1, last: u64::MAX };
        self.measure_window(agent, &[Probe { lines, words: &[] }]).deeds > 0
    }

    fn sum(&self, agent: &str, probes: &[Probe], part: fn(&ZoneSums) -> Measure) -> Measure {
        let mut total = Measure::default();
        let Some(agent) = self.probes.agents.get(&string::encode(agent)) else { return total };
        let mut ranges: BTreeMap<&[String], Vec<LineRange>> = BTreeMap::new();
        for probe in probes {
            ranges.entry(probe.words).or_default().push(probe.lines);
        }
        let cited: BTreeMap<_, _> =
            ranges.into_iter().map(|(words, ranges)| (words, LineSet::new(ranges))).collect();
        for (words, lines) in &cited {
            // Where `make` is cited too, it has already counted the runs of `make docs`.
            let shorter = (0..words.len()).filter_map(|length| cited.get(&words[..length]));
            let uncounted_lines =
                shorter.fold(lines.clone(), |lines, covered| lines.without(covered));
            let series = agent.commands.get(&string::encode_words(words)).unwrap_or(&agent.whole);
            let zones = self.running_sums.get(*series).map_or(&[][..], Vec::as_slice);
            let before_zone = |zone: usize| {
                zones[..zones.partition_point(|sums| sums.zone < zone)]
                    .last()
                    .map_or(Measure::default(), part)
            };
            for range in uncounted_lines.ranges() {
                let (first, last) =
                    (self.probes.zone_of(range.first), self.probes.zone_of(range.last));
                total.add(before_zone(last + 1).minus(before_zone(first)));
            }
        }
        total
    }
}
