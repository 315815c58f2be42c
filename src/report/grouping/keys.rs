//! Gives the key of each run's group, for a job that keeps no table of groups on its threads.

use super::{Grouper, GroupingRules, Method};
use crate::base::byte_map::ByteMap;
use crate::ledger::row::Words;

/// The most keys that are remembered. All are forgotten together.
const MAX_KEYS: usize = 1 << 15;

pub(crate) struct GroupKeys<'a> {
    grouper: Grouper<'a>,
    /// The agents, in the order in which the grouper numbers them.
    agents: ByteMap<()>,
    /// The keys that the grouper's cache points to.
    keys: ByteMap<()>,
}

impl<'a> GroupKeys<'a> {
    pub(crate) fn new(rules: &'a GroupingRules) -> Self {
        Self { grouper: Grouper::new(rules), agents: ByteMap::default(), keys: ByteMap::default() }
    }

    #[inline]
    pub(crate) fn of<'s>(&'s mut self, agent: &[u8], argv: Words<'s>) -> &'s [u8] {
        if matches!(self.grouper.rules.method, Method::Prefix) {
            return argv.first(self.grouper.rules.prefix_words);
        }
        if self.keys.values().len() >= MAX_KEYS {
            self.keys.clear();
            self.grouper.forget_commands();
        }
        let agent_index = self.agents.index_or_add(agent, || ());
        let index = self.grouper.cached_group_of(agent, agent_index, argv, &mut self.keys);
        self.keys.key(index)
    }

    pub(crate) fn exhausted_patterns(&self) -> Vec<String> {
        self.grouper.exhausted_patterns()
    }
}
