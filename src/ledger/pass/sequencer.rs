//! Tells each chunk its first line number, and keeps fast workers from running far ahead.
//!
//! A chunk cannot know its first line until all earlier chunks have counted theirs. Counting comes
//! first and hashing second, so the answer is nearly always there by the time it is needed. If
//! chunks 0 and 2 have announced 600 and 580 lines, chunk 1 starts at line 601, and chunk 2 waits
//! until chunk 1 has announced too.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::thread::{self, Thread};

use crate::base::sync::lock;

/// Chunks are numbered from 0, in the order in which they were cut.
pub(super) struct Sequencer(Mutex<State>);

#[derive(Default)]
struct State {
    /// Those of the chunks that wait for an earlier one to announce its own.
    announced: BTreeMap<u64, Advance>,
    /// The first lines that are known and not yet collected.
    first_lines: BTreeMap<u64, u64>,
    numbered_chunks: u64,
    numbered_lines: u64,
    stitched_chunks: u64,
    /// The threads that wait. Each is woken only when its goal is reached.
    sleepers: Vec<(Goal, Thread)>,
    stopped: bool,
}

/// How far a chunk takes the line numbers.
#[derive(Clone, Copy)]
pub(super) enum Advance {
    By(u64),
    /// The lines that a segment has lost keep their numbers.
    AtLeastTo(u64),
}

/// How many chunks a worker waits for.
#[derive(Clone, Copy)]
enum Goal {
    Numbered(u64),
    Stitched(u64),
}

impl State {
    fn has_reached(&self, goal: Goal) -> bool {
        self.stopped
            || match goal {
                Goal::Numbered(chunks) => self.numbered_chunks >= chunks,
                Goal::Stitched(chunks) => self.stitched_chunks >= chunks,
            }
    }
}

impl Sequencer {
    pub(super) fn after_line(line: u64) -> Self {
        Self(Mutex::new(State { numbered_lines: line, ..State::default() }))
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.0);
        change(&mut state);
        let sleepers = std::mem::take(&mut state.sleepers);
        let (woken, asleep): (Vec<_>, _) =
            sleepers.into_iter().partition(|(goal, _)| state.has_reached(*goal));
        state.sleepers = asleep;
        drop(state);
        for (_, thread) in woken {
            thread.unpark();
        }
    }

    fn wait_for(&self, goal: Goal) -> MutexGuard<'_, State> {
        let mut state = lock(&self.0);
        if !state.has_reached(goal) {
            state.sleepers.push((goal, thread::current()));
        }
        while !state.has_reached(goal) {
            drop(state);
            thread::park();
            state = lock(&self.0);
        }
        state
    }

    /// Tells how many lines a chunk has, which may give later chunks their first lines.
    pub(super) fn announce(&self, chunk: u64, advance: Advance) {
        self.update(|state| {
            state.announced.insert(chunk, advance);
            while let Some(advance) = state.announced.remove(&state.numbered_chunks) {
                state.first_lines.insert(state.numbered_chunks, state.numbered_lines + 1);
                state.numbered_chunks += 1;
                state.numbered_lines = match advance {
                    Advance::By(count) => state.numbered_lines + count,
                    Advance::AtLeastTo(line) => state.numbered_lines.max(line),
                };
            }
        });
    }

    /// Waits until this chunk and all before it have announced. `None` if the scan was stopped.
    pub(super) fn first_line(&self, chunk: u64) -> Option<u64> {
        let mut state = self.wait_for(Goal::Numbered(chunk + 1));
        if state.stopped { None } else { state.first_lines.remove(&chunk) }
    }

    pub(super) fn note_stitched(&self, chunks: u64) {
        self.update(|state| state.stitched_chunks = chunks);
    }

    /// Returns false if the scan was stopped.
    pub(super) fn wait_until_stitched(&self, chunks: u64) -> bool {
        !self.wait_for(Goal::Stitched(chunks)).stopped
    }

    pub(super) fn stop(&self) {
        self.update(|state| state.stopped = true);
    }
}
