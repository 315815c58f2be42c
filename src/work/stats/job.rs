//! Sums runs under a key of bytes: their periods, their agent, and their command or gate.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

use super::key::{Key, KeyValue, Keys};
use crate::base::byte_map::ByteMap;
use crate::base::sync::merge_into;
use crate::base::text::owned_text;
use crate::base::time::{DAY_SECONDS, HOUR_SECONDS, Time};
use crate::base::zone::Zone;
use crate::ledger::json::{Json, string};
use crate::ledger::pass::{Batcher, Folding, Line, Visitor};
use crate::ledger::row::{Action, BeginningMemo, Field, WriteAction};
use crate::ledger::scan::Job;
use crate::report::grouping::{GroupKeys, gate_runs};
use crate::report::tally::{GateTally, Merge, Rules};

/// It ends each part of a key. Canonical text never holds it.
const SEPARATOR: u8 = b'\n';

#[derive(Default)]
pub(super) struct Sums {
    pub(super) groups: ByteMap<GateTally>,
    /// Those that had a counted row.
    pub(super) agents: ByteMap<()>,
    pub(super) exhausted_patterns: BTreeSet<String>,
}

impl Merge for Sums {
    fn merge(&mut self, other: Self) {
        self.groups.merge(other.groups, Merge::merge);
        self.agents.merge(other.agents, |(), ()| {});
        self.exhausted_patterns.extend(other.exhausted_patterns);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Summing<'a> {
    pub(super) rules: Rules<'a>,
    pub(super) keys: &'a Keys,
    pub(super) zone: &'a Zone,
}

impl Summing<'_> {
    /// Takes a group's key apart again.
    pub(super) fn values_of(&self, key: &[u8], team: &str) -> Vec<(Key, KeyValue)> {
        let mut periods = key.split(|byte| *byte == SEPARATOR);
        let [subject, agent] = [(); 2].map(|()| periods.next_back().unwrap_or_default());
        let value_of = |key: &Key| match key {
            Key::Team => KeyValue::Text(team.to_owned()),
            Key::Agent => KeyValue::Text(string::decode(agent)),
            Key::Command => KeyValue::Words(Json::words(subject)),
            Key::Gate => KeyValue::Text(string::decode(subject)),
            _ => periods
                .next()
                .map_or(KeyValue::None, |period| KeyValue::Text(owned_text(period.to_vec()))),
        };
        self.keys.all().iter().copied().zip(self.keys.all().iter().map(value_of)).collect()
    }
}

impl Job for Summing<'_> {
    type State = Option<Sums>;
    type Batch = ();

    fn picker(&self, all: &Mutex<Self::State>) -> impl Batcher<Batch = ()> {
        let [by_agent, by_command, by_gate] =
            [Key::Agent, Key::Command, Key::Gate].map(|key| self.keys.has(key));
        let adder = Adder {
            job: *self,
            by_agent,
            by_gate,
            commands: by_command.then(|| GroupKeys::new(self.rules.grouping)),
            noted: BeginningMemo::default(),
            key: Vec::new(),
            periods_length: 0,
            instants: Time::EPOCH..Time::EPOCH,
            sums: Sums::default(),
        };
        Folding(adder, |Adder { commands, mut sums, .. }| {
            sums.exhausted_patterns.extend(commands.iter().flat_map(GroupKeys::exhausted_patterns));
            merge_into(all, sums, Merge::merge);
        })
    }
}

struct Adder<'a> {
    job: Summing<'a>,
    by_agent: bool,
    by_gate: bool,
    commands: Option<GroupKeys<'a>>,
    noted: BeginningMemo<usize>,
    /// The last key. Its periods hold for all of `instants`.
    key: Vec<u8>,
    periods_length: usize,
    instants: Range<Time>,
    sums: Sums,
}

impl Adder<'_> {
    /// Leaves only the periods of `time` and the agent in the key.
    #[inline]
    fn start_key(&mut self, line: &Line) {
        if !line.time.is_some_and(|time| self.instants.contains(&time)) {
            self.spell_periods(line.time);
        }
        self.key.truncate(self.periods_length);
        self.key.extend_from_slice(if self.by_agent { line.row.agent() } else { b"" });
        self.key.push(SEPARATOR);
    }

    #[cold]
    fn spell_periods(&mut self, time: Option<Time>) {
        let Summing { keys, zone, .. } = self.job;
        self.key.clear();
        self.instants = Time::EPOCH..Time::EPOCH;
        if let Some(time) = time {
            let seconds = if keys.has(Key::Hour) { HOUR_SECONDS } else { DAY_SECONDS };
            let (start, instants) = time.period_in(zone, seconds);
            for format in keys.all().iter().filter_map(|key| key.format()) {
                self.key.extend(start.formatted(format).bytes().chain([SEPARATOR]));
            }
            self.instants = instants;
        }
        self.periods_length = self.key.len();
    }

    fn add_gate(&mut self, line: &Line, name: &[u8], duration_ms: Option<u64>, failed: bool) {
        self.start_key(line);
        self.key.extend_from_slice(name);
        self.sums.groups.entry(&self.key).add(duration_ms, failed);
    }
}

impl Visitor for Adder<'_> {
    #[inline]
    fn visit(&mut self, line: &Line) {
        if !self.job.rules.filter.keeps(line) {
            return;
        }
        let (row, agent) = (&line.row, line.row.agent());
        self.noted.of(row, || self.sums.agents.index_or_add(agent, || ()));
        if !self.by_gate {
            let Some(argv) = row.run() else { return };
            self.start_key(line);
            if let Some(commands) = &mut self.commands {
                let group = commands.of(agent, argv);
                self.key.extend_from_slice(&self.job.rules.grouping.shared_key(agent, group));
            }
            self.sums
                .groups
                .entry(&self.key)
                .add(row.amount(Field::DurationMs), row.failures().any());
        } else if row.action() != Action::Write(WriteAction::ApplyStaged) {
            // That action repeats the gates of the row that staged it.
            gate_runs(row, |name, ms, failed| self.add_gate(line, name, ms, failed));
        }
    }
}
