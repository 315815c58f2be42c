//! Joins the workers' subtrees in order, and notes the nodes that were asked for on the way.

use std::collections::BTreeMap;
use std::ops::Range;

use super::folding::{Subtree, Subtrees};
use super::{TreeHead, TreePlan, node_hash};
use crate::ledger::sha256::Digest;

/// The tree of a history's lines so far. It stops growing at a line that it was not given.
#[derive(Clone, Default)]
pub(crate) struct Tree {
    count: u64,
    /// The largest subtrees that cover all entries, from left to right.
    frontier: Vec<Subtree>,
    /// The wanted nodes, by their first entry and the one after their last.
    nodes: BTreeMap<(u64, u64), Digest>,
    before_until: Option<TreeHead>,
    /// The text that the plan asks for.
    pub(crate) text: Option<Vec<u8>>,
}

impl Tree {
    pub(crate) fn append(&mut self, subtrees: Subtrees, plan: &TreePlan) {
        if subtrees.first_entry != self.count {
            return;
        }
        self.text = self.text.take().or(subtrees.text);
        for subtree in subtrees.in_order {
            if subtrees.first_late_entry == Some(self.count) && self.before_until.is_none() {
                self.before_until = Some(self.head());
            }
            self.count += subtree.entries;
            self.frontier.push(subtree);
            // A node that ends here may be a right child, which is about to be merged away.
            for node in plan.nodes_ending_at(self.count) {
                let hash = self.hash_of_last(node.end - node.start);
                self.nodes.extend(hash.map(|hash| ((node.start, node.end), hash)));
            }
            while let [.., left, right] = self.frontier[..]
                && left.entries == right.entries
            {
                self.frontier.truncate(self.frontier.len() - 2);
                let hash = node_hash(left.hash, right.hash);
                self.frontier.push(Subtree { entries: 2 * left.entries, hash });
            }
        }
    }

    /// The node above the last so many entries, which must start with a subtree of the frontier.
    fn hash_of_last(&self, entries: u64) -> Option<Digest> {
        let mut from_the_right = self.frontier.iter().rev();
        let mut node = *from_the_right.next()?;
        while node.entries < entries {
            let left = from_the_right.next()?;
            node = Subtree {
                entries: left.entries + node.entries,
                hash: node_hash(left.hash, node.hash),
            };
        }
        Some(node.hash)
    }

    /// The head of all lines so far.
    pub(crate) fn head(&self) -> TreeHead {
        let root = self.hash_of_last(self.count);
        root.map_or_else(TreeHead::of_nothing, |root| TreeHead { count: self.count, root })
    }

    /// The head of the lines before the plan's `until`, which may be all.
    pub(crate) fn head_before_until(&self) -> TreeHead {
        self.before_until.unwrap_or_else(|| self.head())
    }

    /// The head of the first `count` lines, if the plan asked for their node and there are so many.
    pub(crate) fn head_at(&self, count: u64) -> Option<TreeHead> {
        if count == 0 {
            return Some(TreeHead::of_nothing());
        }
        Some(TreeHead { count, root: self.node(&(0..count))? })
    }

    /// Whether the lines under a `head` that the plan asked for are as they were.
    pub(crate) fn holds(&self, head: TreeHead) -> bool {
        self.head_at(head.count) == Some(head)
    }

    /// A node that the plan asked for, if the history reaches its end.
    pub(crate) fn node(&self, entries: &Range<u64>) -> Option<Digest> {
        self.nodes.get(&(entries.start, entries.end)).copied()
    }
}
