//! The plain twin of the tree and its proofs: RFC 6962's recursive definitions, as they stand.

use sha2::{Digest, Sha256};

pub(super) type Hash = [u8; 32];

/// The largest power of two below `count`.
fn split_of(count: usize) -> usize {
    let mut split = 1;
    while 2 * split < count {
        split *= 2;
    }
    split
}

/// MTH of the hashes of `lines`.
pub(super) fn root(lines: &[&[u8]]) -> Hash {
    let hasher = match lines {
        [] => Sha256::new(),
        [line] => Sha256::new().chain_update([0]).chain_update(Sha256::digest(line)),
        _ => {
            let (left, right) = lines.split_at(split_of(lines.len()));
            Sha256::new().chain_update([1]).chain_update(root(left)).chain_update(root(right))
        }
    };
    hasher.finalize().into()
}

/// PATH.
pub(super) fn path(index: usize, lines: &[&[u8]]) -> Vec<Hash> {
    if lines.len() == 1 {
        return Vec::new();
    }
    let (left, right) = lines.split_at(split_of(lines.len()));
    if index < left.len() {
        [path(index, left), vec![root(right)]].concat()
    } else {
        [path(index - left.len(), right), vec![root(left)]].concat()
    }
}

/// PROOF, which is empty from an empty tree.
pub(super) fn consistency(old: usize, lines: &[&[u8]]) -> Vec<Hash> {
    if old == 0 { Vec::new() } else { subproof(old, lines, true) }
}

fn subproof(old: usize, lines: &[&[u8]], is_old_root: bool) -> Vec<Hash> {
    if old == lines.len() {
        return if is_old_root { Vec::new() } else { vec![root(lines)] };
    }
    let (left, right) = lines.split_at(split_of(lines.len()));
    if old <= left.len() {
        [subproof(old, left, is_old_root), vec![root(right)]].concat()
    } else {
        [subproof(old - left.len(), right, false), vec![root(left)]].concat()
    }
}
