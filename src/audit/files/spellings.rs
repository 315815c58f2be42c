//! Which of the ledger's paths are one file, as `Guide.md` and `guide.md` are on most Macs.

use std::fs::File;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::disk::are_one_file;
use crate::base::byte_map::ByteMap;
use crate::ledger::json::string;

/// Numbers the files in the order in which they are first written. Paths are in canonical form.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Spellings {
    /// From each path to the number of its file.
    files: ByteMap<usize>,
    /// From a path in small letters to the index of its first spelling.
    firsts: ByteMap<usize>,
    /// Each later spelling's index, with that of the first.
    later: Vec<[usize; 2]>,
    file_count: usize,
}

/// The index of a path, and the number of its file.
#[derive(Clone, Copy)]
pub(super) struct Spelling {
    pub(super) index: usize,
    pub(super) file: usize,
    pub(super) is_new: bool,
}

impl Spellings {
    /// Without a `root` to look in, each path is a file of its own.
    pub(super) fn add(&mut self, path: &[u8], root: Option<&File>) -> Spelling {
        let known = self.files.values().len();
        let index = self.files.index_or_add(path, || self.file_count);
        if index == known {
            let folded =
                self.firsts.index_or_add(string::decode(path).to_lowercase().as_bytes(), || index);
            let pair = [index, self.firsts.values()[folded]];
            self.later.extend((pair[1] != index).then_some(pair));
            if pair[1] != index && self.are_one_on_disk(pair, root) {
                self.files.values_mut()[index] = self.files.values()[pair[1]];
            } else {
                self.file_count += 1;
            }
        }
        Spelling { index, file: self.files.values()[index], is_new: index == known }
    }

    pub(super) fn path(&self, index: usize) -> &[u8] {
        self.files.key(index)
    }

    /// The paths of each file, by its number.
    pub(super) fn by_file(&self) -> Vec<SmallVec<[&[u8]; 1]>> {
        let mut paths = vec![SmallVec::new(); self.file_count];
        self.files.iter().for_each(|(path, file)| paths[*file].push(path));
        paths
    }

    /// Whether the disk still gives the answers that these numbers came from.
    pub(super) fn hold_for(&self, root: Option<&File>) -> bool {
        let were_one =
            |pair: [usize; 2]| self.files.values()[pair[0]] == self.files.values()[pair[1]];
        self.later.iter().all(|pair| were_one(*pair) == self.are_one_on_disk(*pair, root))
    }

    fn are_one_on_disk(&self, pair: [usize; 2], root: Option<&File>) -> bool {
        root.is_some_and(|root| are_one_file(root, pair.map(|index| self.path(index))))
    }
}
