//! Finds the starts that no run has closed.
//!
//! A run closes the latest open start before it that has the same agent and `argv`. They pair like
//! brackets, so a chunk hands on only what it could not pair: `) ( ) (` becomes one run, which
//! closes a start of an earlier chunk, and then one start.
//!
//! This is what "unfinished" means in a window of a report, in `check`, `log` and `watch`. Only the
//! figure of a report without a window is a subtraction, because it was released as one.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::pass::{Aggregator, Batcher, Line, Visitor};
use super::row::Action;
use crate::base::byte_map::ByteMap;
use crate::base::time::Time;

/// A key is an agent and an `argv` with this between them. Canonical text never holds it.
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
        let mut batch = Vec::new();
        for (key, unpaired) in self.commands.iter_mut() {
            if unpaired.runs > 0 || !unpaired.starts.is_empty() {
                batch.push((key.to_vec(), std::mem::take(unpaired)));
            }
        }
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

    /// Each start with its command, in no order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (StartedCommand<'_>, Start)> {
        self.stacks.iter().flat_map(|(key, starts)| {
            let command = StartedCommand::of(key);
            starts.iter().map(move |start| (command, *start))
        })
    }

    /// Forgets the starts for which `keep` is false.
    pub(crate) fn retain(&mut self, mut keep: impl FnMut(StartedCommand, &mut Start) -> bool) {
        self.stacks.retain(|key, starts| {
            starts.retain(|start| keep(StartedCommand::of(key), start));
            !starts.is_empty()
        });
    }
}

/// Who started what, in canonical form.
#[derive(Clone, Copy)]
pub(crate) struct StartedCommand<'a> {
    pub(crate) agent: &'a [u8],
    /// The `argv` without its brackets.
    pub(crate) words: Option<&'a [u8]>,
}

impl<'a> StartedCommand<'a> {
    fn of(key: &'a [u8]) -> Self {
        let mut parts = key.splitn(2, |byte| *byte == SEPARATOR);
        Self { agent: parts.next().unwrap_or_default(), words: parts.next() }
    }
}

/// What became of a start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Closed,
    /// No run closes it, and its agent has a later row.
    NeverFinished,
    /// No run closes it, and it is its agent's last row.
    PerhapsRunning,
}

/// The line of each agent's last row, which decides the fate of its open starts.
#[derive(Default)]
pub(crate) struct LastLines(ByteMap<u64>);

impl LastLines {
    pub(crate) fn fate_of_open(&self, command: StartedCommand, start: &Start) -> Fate {
        match self.0.get(command.agent) {
            Some(last) if *last > start.line => Fate::NeverFinished,
            _ => Fate::PerhapsRunning,
        }
    }
}

impl Visitor for LastLines {
    fn visit(&mut self, line: &Line) {
        *self.0.entry(line.row.agent()) = line.number;
    }
}

impl Aggregator for LastLines {
    fn merge(&mut self, other: Self) {
        self.0.merge(other.0, |ours, theirs| *ours = theirs.max(*ours));
    }
}
