//! Folds consecutive entries into whole subtrees, a level at a time, in the hash lanes.
//!
//! Entries 3 to 12 become four subtrees: 3, 4-7, 8-11 and 12. At each level, a node at either end
//! whose sibling lies outside is set aside, and the others are hashed in pairs.

use super::{LEAF_PREFIX, NODE_PREFIX, TreePlan};
use crate::base::time::Time;
use crate::ledger::sha256::{BatchHasher, Digest, Message, MessageBatch, Midstate};

/// A node with a power of two of entries beneath it.
#[derive(Clone, Copy)]
pub(super) struct Subtree {
    pub(super) entries: u64,
    pub(super) hash: Digest,
}

/// What some consecutive lines add to the tree.
pub(crate) struct Subtrees {
    pub(super) first_entry: u64,
    pub(super) in_order: Vec<Subtree>,
    /// The first of their entries whose row is not before the plan's `until`.
    pub(super) first_late_entry: Option<u64>,
    /// The text that the plan asks for, if it is that of one of these lines.
    pub(crate) text: Option<Vec<u8>>,
}

/// One thread's buffers.
#[derive(Default)]
pub(crate) struct Folder {
    /// The nodes of the present level.
    nodes: Vec<Digest>,
    text: Vec<u8>,
    messages: Vec<Message>,
}

impl Folder {
    /// `hashes` and `times` are those of the lines from `first_line` on.
    pub(crate) fn fold(
        &mut self,
        plan: &TreePlan,
        first_line: u64,
        hashes: &[Digest],
        times: &[Option<Time>],
        hasher: &mut BatchHasher,
    ) -> Subtrees {
        let first_entry = first_line - 1;
        let first_late_entry = plan.until.and_then(|until| {
            let index = times.iter().position(|time| *time >= Some(until))?;
            Some(first_entry + index as u64)
        });
        let (mut in_order, mut entry, mut rest) = (Vec::new(), first_entry, hashes);
        while !rest.is_empty() {
            let cuts = [plan.next_cut_after(entry), first_late_entry.filter(|late| *late > entry)];
            let end = cuts.into_iter().flatten().fold(entry + rest.len() as u64, u64::min);
            let (run, after) = rest.split_at((end - entry) as usize);
            self.fold_run(entry, run, hasher, &mut in_order);
            (entry, rest) = (end, after);
        }
        Subtrees { first_entry, in_order, first_late_entry, text: None }
    }

    /// Adds to `subtrees` the fewest that cover these `entries`.
    fn fold_run(
        &mut self,
        first_entry: u64,
        entries: &[Digest],
        hasher: &mut BatchHasher,
        subtrees: &mut Vec<Subtree>,
    ) {
        self.text.clear();
        for entry in entries {
            self.text.push(LEAF_PREFIX);
            self.text.extend_from_slice(&entry.0);
        }
        self.hash_text(1 + size_of::<Digest>(), hasher);

        // The place of the first node in its level, and how many entries each node there has.
        let (mut place, mut entries) = (first_entry, 1);
        let mut at_the_right = Vec::new();
        while !self.nodes.is_empty() {
            let (at_the_left, others) = self.nodes.split_at((place % 2) as usize);
            let (pairs, unpaired) = others.as_chunks::<2>();
            subtrees.extend(at_the_left.iter().map(|&hash| Subtree { entries, hash }));
            at_the_right.extend(unpaired.iter().map(|&hash| Subtree { entries, hash }));
            self.text.clear();
            for [left, right] in pairs {
                self.text.push(NODE_PREFIX);
                self.text.extend_from_slice(&left.0);
                self.text.extend_from_slice(&right.0);
            }
            self.hash_text(1 + 2 * size_of::<Digest>(), hasher);
            (place, entries) = (place.div_ceil(2), 2 * entries);
        }
        subtrees.extend(at_the_right.into_iter().rev());
    }

    /// Replaces the nodes with the hashes of the text, which is messages of one `length`.
    fn hash_text(&mut self, length: usize, hasher: &mut BatchHasher) {
        let starts = (0..self.text.len()).step_by(length);
        self.messages.clear();
        self.messages.extend(starts.map(|start| Message::whole(start..start + length)));
        let batch =
            MessageBatch { text: &self.text, states: &[Midstate::FRESH], messages: &self.messages };
        hasher.sha256(&batch, &mut self.nodes);
    }
}
