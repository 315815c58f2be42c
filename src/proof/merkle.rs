//! Which nodes make up a proof, and how a proof leads to a root (RFC 6962, section 2.1).
//!
//! A node is written as the range of the entries beneath it. A proof lists its nodes from the bottom
//! of the tree upwards.

use std::ops::Range;

use crate::ledger::sha256::Digest;
use crate::ledger::tree::{TreeHead, leaf_hash, node_hash};

/// Walks from the root of a tree of `count` entries towards the entry `target`, and stops at the
/// first node for which `is_low_enough`. Returns that node, and the siblings from it upwards.
fn descend(
    count: u64,
    target: u64,
    is_low_enough: impl Fn(&Range<u64>) -> bool,
) -> (Range<u64>, Vec<Range<u64>>) {
    let (mut node, mut siblings) = (0..count, Vec::new());
    while !is_low_enough(&node) {
        // The left child has the largest power of two of entries that leaves some for the right.
        let middle = node.start + (1 << (node.end - node.start - 1).ilog2());
        let (left, right) = (node.start..middle, middle..node.end);
        let (next, sibling) = if target < middle { (left, right) } else { (right, left) };
        siblings.push(sibling);
        node = next;
    }
    siblings.reverse();
    (node, siblings)
}

/// The audit path of the entry `index`, which must be below `count` (section 2.1.1).
pub(crate) fn inclusion_nodes(index: u64, count: u64) -> Vec<Range<u64>> {
    descend(count, index, |node| node.end - node.start == 1).1
}

/// The consistency proof from the first `old` entries to `count`, which is no less (section 2.1.2).
pub(crate) fn consistency_nodes(old: u64, count: u64) -> Vec<Range<u64>> {
    if old == 0 {
        return Vec::new();
    }
    let (shared, mut nodes) = descend(count, old - 1, |node| node.end == old);
    // If the shared node is the old root, the verifier has it already.
    if shared.start > 0 {
        nodes.insert(0, shared);
    }
    nodes
}

/// Whether `proof` shows that `entry` is at `index` in the tree of `head`.
pub(crate) fn proves_inclusion(
    proof: &[Digest],
    entry: Digest,
    index: u64,
    head: TreeHead,
) -> bool {
    if index >= head.count {
        return false;
    }
    let (nodes, mut hash) = (inclusion_nodes(index, head.count), leaf_hash(entry));
    for (node, &sibling) in nodes.iter().zip(proof) {
        hash = if node.end <= index { node_hash(sibling, hash) } else { node_hash(hash, sibling) };
    }
    nodes.len() == proof.len() && hash == head.root
}

/// Whether `proof` shows that the tree of `new` starts with the entries of `old`.
pub(crate) fn proves_consistency(proof: &[Digest], old: TreeHead, new: TreeHead) -> bool {
    if old.count == 0 || old.count > new.count {
        return old == TreeHead::of_nothing() && proof.is_empty();
    }
    let nodes = consistency_nodes(old.count, new.count);
    let mut steps = nodes.iter().zip(proof).peekable();
    let shared = steps.next_if(|(node, _)| node.end == old.count);
    let shared = shared.map_or(old.root, |(_, hash)| *hash);

    // Both roots grow from the shared node. Only the new tree has the siblings to its right.
    let (mut old_root, mut new_root) = (shared, shared);
    for (node, &sibling) in steps {
        if node.end < old.count {
            (old_root, new_root) = (node_hash(sibling, old_root), node_hash(sibling, new_root));
        } else {
            new_root = node_hash(new_root, sibling);
        }
    }
    nodes.len() == proof.len() && old_root == old.root && new_root == new.root
}
