//! Counts each whole command that an allowlist refused.

use std::cmp::Reverse;

use super::figures::{AllowlistEntry, SuggestedEntry};
use crate::base::byte_map::ByteMap;
use crate::ledger::filter::RowFilter;
use crate::ledger::json::{Json, string};
use crate::ledger::pass::{Aggregator, Line, Visitor};
use crate::ledger::row::{Action, Field};
use crate::report::grouping::{refused_words, runs_a_shell};

/// An entry is suggested from so many refusals on.
const MIN_REFUSALS: u64 = 3;

pub(super) struct Refusals<'a> {
    filter: &'a RowFilter,
    /// By agent and then by words, in canonical form. Every agent that had a counted row is there.
    pub(super) agents: ByteMap<ByteMap<u64>>,
    words: Vec<u8>,
}

impl<'a> Refusals<'a> {
    pub(super) fn new(filter: &'a RowFilter) -> Self {
        Self { filter, agents: ByteMap::default(), words: Vec::new() }
    }

    /// An entry for a shell would let the agent run anything, so none is suggested.
    pub(super) fn entries(&self) -> Vec<SuggestedEntry> {
        let mut entries = Vec::new();
        for (agent, commands) in self.agents.iter() {
            for (words, &count) in commands.iter().filter(|(_, count)| **count >= MIN_REFUSALS) {
                let prefix = Json::words(words);
                if !prefix.is_empty() && !runs_a_shell(&prefix) {
                    entries.push(SuggestedEntry {
                        agent: string::decode(agent),
                        count,
                        entry: AllowlistEntry { prefix },
                    });
                }
            }
        }
        entries.sort_by_cached_key(|one| {
            (Reverse(one.count), one.agent.clone(), one.entry.prefix.clone())
        });
        entries
    }
}

impl Visitor for Refusals<'_> {
    #[inline]
    fn visit(&mut self, line: &Line) {
        if !self.filter.keeps(line) {
            return;
        }
        let (row, commands) = (&line.row, self.agents.entry(line.row.agent()));
        if row.action() == Action::Refused
            && let Some(reason) = row.raw_str(Field::Reason)
            && refused_words(reason, usize::MAX, &mut self.words).is_some()
        {
            *commands.entry(&self.words) += 1;
        }
    }
}

impl Aggregator for Refusals<'_> {
    fn merge(&mut self, other: Self) {
        self.agents
            .merge(other.agents, |ours, theirs| ours.merge(theirs, |ours, theirs| *ours += theirs));
    }
}
