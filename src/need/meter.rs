//! Measures any number of citations in one scan.
//!
//! The ends of all cited ranges cut the ledger into zones. A run is counted in its zone, under each
//! cited command that it starts with. With running sums over the zones, a citation is then the
//! difference of two sums, whatever its length and however many others there are.

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::Evidence;
use crate::base::byte_map::ByteMap;
use crate::base::time::{Day, Time};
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
    pub(super) is_by_day: bool,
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
        Self { zone_starts, agents, since, is_by_day: false }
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
    pub(super) deeds: u64,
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

/// One agent's runs and writes, or the runs of one of its commands.
#[derive(Default)]
pub(super) struct Series {
    /// Its running sums at the end of each zone that holds something.
    zones: Vec<ZoneSums>,
    days: BTreeMap<Day, Measure>,
}

/// A row in one of the series that it counts in.
struct Counted {
    series: usize,
    sums: ZoneSums,
    day: Option<Day>,
}

fn add_in_order(all: &mut Vec<Series>, rows: Vec<Counted>) {
    for Counted { series, mut sums, day } in rows {
        all.resize_with(all.len().max(series + 1), Series::default);
        let Series { zones, days } = &mut all[series];
        if let Some(day) = day {
            days.entry(day).or_default().add(sums.all);
        }
        let before = zones.last().copied().unwrap_or_default();
        sums.all.add(before.all);
        sums.in_window.add(before.in_window);
        zones.pop_if(|last| last.zone == sums.zone);
        zones.push(sums);
    }
}

impl Probes {
    pub(super) fn job(&self, accepted: &AcceptedFindings) -> impl Job<State = Vec<Series>> {
        let pick = |rows: &mut Vec<_>, line: &Line| {
            if !accepted.is_unauthenticated(line.number) {
                self.pick(rows, line);
            }
        };
        Collecting(pick, add_in_order)
    }

    /// Adds the row to `rows` once for each series that it counts in.
    fn pick(&self, rows: &mut Vec<Counted>, line: &Line) {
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
        let day = line.time.filter(|_| self.is_by_day).map(Time::day);
        rows.push(Counted { series: agent.whole, sums, day });
        let Some(argv) = line.row.run() else { return };
        for length in agent.lengths.iter().take_while(|length| **length <= argv.iter().len()) {
            rows.extend(agent.commands.get(argv.first(*length)).map(|&series| Counted {
                series,
                sums,
                day,
            }));
        }
    }
}

/// What the job has found, from which any citation can be measured.
pub(super) struct Readings<'a> {
    pub(super) probes: &'a Probes,
    pub(super) sums: Vec<Series>,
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

    /// The agent's runs of these commands on each day, wherever they were cited. A command without words
    /// stands for all its runs and writes.
    pub(super) fn by_day(
        &self,
        agent: &str,
        commands: &BTreeSet<&[String]>,
    ) -> BTreeMap<Day, Measure> {
        let mut days = BTreeMap::<_, Measure>::new();
        let Some(agent) = self.probes.agents.get(&string::encode(agent)) else { return days };
        for words in commands {
            let is_counted = (0..words.len()).any(|length| commands.contains(&words[..length]));
            let series = agent.commands.get(&string::encode_words(words)).unwrap_or(&agent.whole);
            for (day, measure) in
                self.sums.get(*series).iter().filter(|_| !is_counted).flat_map(|own| &own.days)
            {
                days.entry(*day).or_default().add(*measure);
            }
        }
        days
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
            let zones = self.sums.get(*series).map_or(&[][..], |own| &own.zones);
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
