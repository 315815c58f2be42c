//! Finds the starts that no run has closed.
//!
//! A run closes the latest open start before it that has the same agent and `argv`. They pair like
//! brackets, so a chunk hands on only what it could not pair: `) ( ) (` becomes one run, which
//! closes a start of an earlier chunk, and then one start.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::pass::{Batcher, Line, Visitor};
use super::row::Action;
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;

/// Between the agent and the `argv` in a key. Canonical text cannot hold it.
const SEPARATOR: u8 = b'\n';

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Start {
    pub(crate) line: u64,
    pub(crate) time: Option<Time>,
}

/// What one chunk could not pair, for one agent and `argv`.
#[derive(Default)]
pub(crate) struct Unpaired {
    runs: usize,
    starts: SmallVec<[Start; 1]>,
}

/// Pairs starts and runs within each chunk.
#[derive(Default)]
pub(crate) struct StartPairer {
    commands: ByteMap<Unpaired>,
    key: Vec<u8>,
}

impl Visitor for StartPairer {
    fn visit(&mut self, line: &Line) {
        let row = &line.row;
        if !matches!(row.action(), Action::RunStart | Action::Run | Action::RunTimeout) {
            return;
        }
        self.key.clear();
        self.key.extend_from_slice(row.agent());
        if let Some(argv) = row.argv() {
            self.key.push(SEPARATOR);
            self.key.extend_from_slice(argv.all());
        }
        let unpaired = self.commands.entry(&self.key);
        if row.action() == Action::RunStart {
            unpaired.starts.push(Start { line: line.number, time: line.time });
        } else if unpaired.starts.pop().is_none() {
            unpaired.runs += 1;
        }
    }
}

impl Batcher for StartPairer {
    type Batch = Vec<(Vec<u8>, Unpaired)>;

    fn take_batch(&mut self) -> Self::Batch {
        let left =
            self.commands.iter_mut().filter(|(_, left)| left.runs > 0 || !left.starts.is_empty());
        let batch = left.map(|(key, left)| (key.to_vec(), std::mem::take(left))).collect();
        self.commands.clear();
        batch
    }
}

/// The starts that are open so far.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct OpenStarts {
    /// By agent and `argv`, earliest first.
    stacks: HashMap<Vec<u8>, SmallVec<[Start; 1]>>,
}

impl OpenStarts {
    /// Takes in the next chunk.
    pub(crate) fn extend(&mut self, batch: <StartPairer as Batcher>::Batch) {
        for (key, unpaired) in batch {
            let mut stack = self.stacks.remove(&key).unwrap_or_default();
            stack.truncate(stack.len().saturating_sub(unpaired.runs));
            stack.extend(unpaired.starts);
            if !stack.is_empty() {
                self.stacks.insert(key, stack);
            }
        }
    }

    /// Each start with its agent in canonical form, in no order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&[u8], Start)> {
        self.stacks.iter().flat_map(|(key, starts)| {
            let agent = key.split(|byte| *byte == SEPARATOR).next().unwrap_or_default();
            starts.iter().map(move |start| (agent, *start))
        })
    }
}
