//! Picks out of each row what a record needs. Each thread has its own recorder.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::bucket::Run;
use crate::base::arena::{self, Arena, Span};
use crate::base::byte_map::ByteMap;
use crate::base::time::TimeRange;
use crate::ledger::pass::{Batcher, Line, Visitor};
use crate::ledger::row::{Action, AgentFinder, BeginningMemo, Field};
use crate::report::grouping::{GroupKeys, gate_runs};
use crate::report::tally::Rules;

/// What one chunk's rows add to a record.
#[derive(Default)]
pub(crate) struct Events {
    /// The agents that have any row, and when those rows happened.
    pub(super) agents: ByteMap<TimeRange>,
    pub(super) list: Vec<Event>,
    pub(super) names: Arena,
    pub(super) exhausted_patterns: Vec<String>,
}

pub(super) struct Event {
    pub(super) kind: Kind,
    /// An index into [`Events::agents`].
    pub(super) agent: usize,
    /// Where [`Events::names`] has the group's key, the gate's name or the refusal's action.
    pub(super) name: Span,
    pub(super) run: Run,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Run { argv: u16 },
    Gate,
    Write,
    Refusal,
}

impl Events {
    #[inline]
    fn push(&mut self, kind: Kind, agent: usize, name: &[u8], run: Run) {
        self.list.push(Event { kind, agent, name: self.names.keep(name), run });
    }
}

pub(crate) struct Recorder<'a> {
    rules: Rules<'a>,
    keys: GroupKeys<'a>,
    hashes: BeginningMemo<u16>,
    finder: AgentFinder,
    events: Events,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(rules: Rules<'a>) -> Self {
        Self {
            rules,
            keys: GroupKeys::new(rules.grouping),
            hashes: BeginningMemo::default(),
            finder: AgentFinder::default(),
            events: Events::default(),
        }
    }
}

impl Visitor for Recorder<'_> {
    fn visit(&mut self, line: &Line) {
        if !self.rules.filter.keeps(line) {
            return;
        }
        let (row, events) = (&line.row, &mut self.events);
        let agent = self.finder.index_in(&mut events.agents, row);
        if let Some(time) = line.time {
            events.agents.values_mut()[agent].add(time);
        }
        let run =
            |duration_ms, failed| Run { line: line.number, time: line.time, duration_ms, failed };

        if let Some(argv) = row.run() {
            // The seed is fixed because the hash is saved. A collision only mixes two argvs' runs.
            let hash = || FixedState::default().hash_one(argv.all()) as u16;
            let kind = Kind::Run { argv: self.hashes.of(row, hash) };
            let run = run(row.amount(Field::DurationMs), row.failures().any());
            events.push(kind, agent, self.keys.of(row.agent(), argv), run);
        } else if row.action() == Action::Refused {
            let action = row.raw_str(Field::Action).unwrap_or_default();
            events.push(Kind::Refusal, agent, action, run(None, true));
        } else if matches!(row.action(), Action::ApplyProposal | Action::Write(_)) {
            events.push(Kind::Write, agent, &[], run(None, false));
        }
        gate_runs(row, |name, ms, failed| events.push(Kind::Gate, agent, name, run(ms, failed)));
    }
}

impl Batcher for Recorder<'_> {
    type Batch = Events;

    fn take_batch(&mut self) -> Events {
        let next = Events {
            list: arena::successor(&self.events.list),
            names: self.events.names.successor(),
            ..Events::default()
        };
        let exhausted_patterns = self.keys.exhausted_patterns();
        Events { exhausted_patterns, ..std::mem::replace(&mut self.events, next) }
    }
}
