//! Counts each whole command that an allowlist refused.

use std::cmp::Reverse;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::figures::{AllowlistEntry, SuggestedEntry};
use crate::base::byte_map::ByteMap;
use crate::ledger::filter::RowFilter;
use crate::ledger::json::{Json, string};
use crate::ledger::pass::{Batcher, Line, picking};
use crate::ledger::row::{Action, Field};
use crate::ledger::scan::{Job, Scope};
use crate::report::grouping::{refused_words, runs_a_shell};

/// An entry is suggested from so many refusals on.
const MIN_REFUSALS: u64 = 3;

/// By agent and then by words, in canonical form. Every agent that had a counted row is there.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Refusals(pub(super) ByteMap<ByteMap<u64>>);

/// The job that counts them.
pub(super) struct CountingRefusals<'a>(pub(super) &'a RowFilter);

impl Job for CountingRefusals<'_> {
    type State = Refusals;
    type Batch = Refusals;

    fn scope(&self) -> Scope<'_, Refusals> {
        Scope::saved("refusals", String::new()).within(self.0)
    }

    fn picker(&self, _: &Mutex<Refusals>) -> impl Batcher<Batch = Refusals> {
        picking(|refusals: &mut Refusals, line| {
            if self.0.keeps(line) {
                refusals.add(line)
            }
        })
    }

    fn take_in(&self, all: &mut Refusals, more: Refusals) {
        all.0.merge(more.0, |ours, theirs| ours.merge(theirs, |ours, theirs| *ours += theirs));
    }
}

impl Refusals {
    fn add(&mut self, line: &Line) {
        let (row, commands, mut words) = (&line.row, self.0.entry(line.row.agent()), Vec::new());
        if row.action() == Action::Refused
            && let Some(reason) = row.raw_str(Field::Reason)
            && refused_words(reason, usize::MAX, &mut words).is_some()
        {
            *commands.entry(&words) += 1;
        }
    }

    /// An entry for a shell would let the agent run anything, so none is suggested.
    pub(super) fn entries(&self) -> Vec<SuggestedEntry> {
        let mut entries = Vec::new();
        for (agent, commands) in self.0.iter() {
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
