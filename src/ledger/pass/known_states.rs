//! Remembers the SHA-256 states after a beginning's blocks, so that its rows need not hash them.
//!
//! SHA-256 takes 64 bytes at a time, and its state depends on nothing but the bytes so far. These
//! are the first two blocks of a start:
//!
//! ```text
//! {"action": "run-request-start", "agent": "prover", "argv": ["lak
//! e", "env", "lean", "Proofs/Step47.lean"], "confined": "bwrap", "
//! ```
//!
//! Every row with that beginning shares the first block, and most share the second, which goes on
//! past the beginning. So its hash starts at byte 64 or 128, from a state that was computed once.
//! A signature covers the same bytes, and starts from its key's state instead of the fresh one.

use std::ops::Range;

use crate::ledger::row::{Beginning, BeginningId, SHARED_BLOCKS, SharedBlocks};
use crate::ledger::sha256::{Message, Midstate};

/// The states that follow from one state, for one thread's beginnings.
pub(crate) struct KnownStates {
    /// The state before any block, and then [`SHARED_BLOCKS`] states for each position from 1 on.
    states: Vec<Midstate>,
    /// For each position, the beginning whose states these are.
    owners: Vec<BeginningId>,
}

impl KnownStates {
    pub(crate) fn new(start: Midstate) -> Self {
        Self { states: vec![start], owners: vec![BeginningId::NONE] }
    }

    /// What the messages' indices refer to. They hold until the beginnings next learn.
    pub(crate) fn states(&self) -> &[Midstate] {
        &self.states
    }

    /// What is left to hash of the text in `range`, which starts with the `shared` blocks.
    #[inline(always)]
    pub(crate) fn message(&mut self, shared: SharedBlocks, range: Range<usize>) -> Message {
        let SharedBlocks { beginning, count } = shared;
        let position = beginning.id.position();
        if self.owners.get(position) != Some(&beginning.id) {
            self.learn(beginning);
        }
        // Whether a row shares a block is unpredictable, so the first state is chosen by a product.
        let state = (SHARED_BLOCKS * position.saturating_sub(1) + count) * usize::from(count > 0);
        Message { state, rest: range.start + 64 * count..range.end }
    }

    #[cold]
    fn learn(&mut self, beginning: &Beginning) {
        let (position, mut state) = (beginning.id.position(), self.states[0]);
        if self.owners.len() <= position {
            self.owners.resize(position + 1, BeginningId::NONE);
            self.states.resize(1 + SHARED_BLOCKS * position, state);
        }
        let own = &mut self.states[1 + SHARED_BLOCKS * (position - 1)..];
        for (kept, block) in own.iter_mut().zip(beginning.blocks()) {
            state = state.after(block);
            *kept = state;
        }
        self.owners[position] = beginning.id;
    }
}
