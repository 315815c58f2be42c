//! The Merkle tree of RFC 6962 over a history, built in the one pass. Entry `i` is the hash of line
//! `i + 1`.
//!
//! A job says which nodes it needs in a [`TreePlan`]. Each worker folds its lines into a few whole
//! subtrees, and the [`Tree`] joins those in order. It keeps one hash for each set bit of its count,
//! and the nodes that were asked for.

mod folding;
mod joining;

use std::ops::Range;

pub(crate) use folding::{Folder, Subtrees};
pub(crate) use joining::Tree;

use super::sha256::Digest;
use crate::base::time::Time;

/// What is hashed for a leaf starts with this byte, and for any other node with the next.
const LEAF_PREFIX: u8 = 0;
const NODE_PREFIX: u8 = 1;

/// The leaf of an entry (RFC 6962, section 2.1).
pub(crate) fn leaf_hash(entry: Digest) -> Digest {
    Digest::of(&[&[LEAF_PREFIX][..], &entry.0].concat())
}

/// The parent of two nodes (RFC 6962, section 2.1).
pub(crate) fn node_hash(left: Digest, right: Digest) -> Digest {
    Digest::of(&[&[NODE_PREFIX][..], &left.0, &right.0].concat())
}

/// The root of the tree over a history's first `count` lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TreeHead {
    pub(crate) count: u64,
    pub(crate) root: Digest,
}

impl TreeHead {
    pub(crate) fn of_nothing() -> Self {
        Self { count: 0, root: Digest::of(b"") }
    }
}

/// What a job needs of the tree, besides its root.
#[derive(Clone, Default)]
pub(crate) struct TreePlan {
    /// The wanted nodes, each as the entries beneath it, in the order of their ends.
    nodes: Vec<Range<u64>>,
    /// Where those start and end, in ascending order. No worker's subtree reaches across one.
    cuts: Vec<u64>,
    /// Asks for the head of the lines before the first row at or after this time.
    pub(crate) until: Option<Time>,
    /// Asks for the text of this line.
    pub(crate) text_of_line: Option<u64>,
}

impl TreePlan {
    /// Each range must be a node of the tree of some count, as any that starts at 0 is.
    pub(crate) fn want_nodes(&mut self, nodes: impl IntoIterator<Item = Range<u64>>) {
        self.nodes.extend(nodes);
        self.nodes.sort_unstable_by_key(|node| node.end);
        self.cuts = self.nodes.iter().flat_map(|node| [node.start, node.end]).collect();
        self.cuts.sort_unstable();
        self.cuts.dedup();
    }

    fn nodes_ending_at(&self, end: u64) -> &[Range<u64>] {
        let from_there = &self.nodes[self.nodes.partition_point(|node| node.end < end)..];
        &from_there[..from_there.partition_point(|node| node.end == end)]
    }

    fn next_cut_after(&self, entry: u64) -> Option<u64> {
        self.cuts.get(self.cuts.partition_point(|cut| *cut <= entry)).copied()
    }
}
