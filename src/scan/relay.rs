//! The little that workers wait for: their line numbers, and the slowest among them.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::worker::Numbering;

/// Chunks are numbered from 0, in the order in which they were cut.
#[derive(Default)]
pub(super) struct Relay {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The line counts of chunks that wait for an earlier one to announce its own.
    announced: BTreeMap<u64, u64>,
    /// The first lines that are known and not yet collected.
    first_lines: BTreeMap<u64, u64>,
    numbered_chunks: u64,
    numbered_lines: u64,
    stitched_chunks: u64,
    /// Waking nobody would still cost a system call.
    waiting: usize,
    stopped: bool,
}

/// A worker that panics stops the scan, and its panic is passed on. The others only need to get
/// out.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Relay {
    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        change(&mut state);
        if state.waiting > 0 {
            self.changed.notify_all();
        }
    }

    /// `None` if the scan was stopped.
    fn wait_for<T>(&self, ready: impl Fn(&mut State) -> Option<T>) -> Option<T> {
        let mut state = lock(&self.state);
        while !state.stopped {
            if let Some(value) = ready(&mut state) {
                return Some(value);
            }
            state.waiting += 1;
            state = self
                .changed
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
            state.waiting -= 1;
        }
        None
    }

    pub(super) fn stop(&self) {
        self.update(|state| state.stopped = true);
    }

    pub(super) fn note_stitched(&self, chunks: u64) {
        self.update(|state| state.stitched_chunks = state.stitched_chunks.max(chunks));
    }

    /// Holds a worker back until at most `lead` chunks up to `chunk` wait to be stitched.
    pub(super) fn wait_for_stragglers(&self, chunk: u64, lead: u64) -> Option<()> {
        self.wait_for(|state| (chunk < state.stitched_chunks + lead).then_some(()))
    }

    pub(super) fn ticket(&self, chunk: u64) -> Ticket<'_> {
        Ticket { relay: self, chunk }
    }
}

/// One chunk's view of the relay.
pub(super) struct Ticket<'a> {
    relay: &'a Relay,
    chunk: u64,
}

impl Numbering for Ticket<'_> {
    fn announce(&self, line_count: u64) {
        self.relay.update(|state| {
            state.announced.insert(self.chunk, line_count);
            while let Some(count) = state.announced.remove(&state.numbered_chunks) {
                state
                    .first_lines
                    .insert(state.numbered_chunks, state.numbered_lines + 1);
                state.numbered_chunks += 1;
                state.numbered_lines += count;
            }
        });
    }

    fn first_line(&self) -> Option<u64> {
        self.relay
            .wait_for(|state| state.first_lines.remove(&self.chunk))
    }
}
