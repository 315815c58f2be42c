//! A gate's glob that matches all of some paths.

use serde::{Deserialize, Serialize};

use crate::base::secret::masked;
use crate::ledger::json::string;

/// What the paths have in common. They are in canonical form.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CommonGlob {
    first: Vec<u8>,
    shared_start: usize,
    shared_end: usize,
    are_all_alike: bool,
}

impl CommonGlob {
    pub(super) fn of(first: &[u8]) -> Self {
        Self {
            first: first.to_vec(),
            shared_start: first.len(),
            shared_end: first.len(),
            are_all_alike: true,
        }
    }

    pub(super) fn add(&mut self, path: &[u8]) {
        let is_same = |(ours, theirs): &(&u8, &u8)| ours == theirs;
        let (start, end) =
            (self.first.iter().zip(path), self.first.iter().rev().zip(path.iter().rev()));
        self.shared_start = start.take(self.shared_start).take_while(is_same).count();
        self.shared_end = end.take(self.shared_end).take_while(is_same).count();
        self.are_all_alike = self.are_all_alike && self.first == path;
    }

    /// Their common folder, a star and their common extension. In a gate's glob, `*` crosses `/`.
    pub(super) fn glob(&self) -> String {
        if self.are_all_alike {
            return literally(&self.first);
        }
        // A part of a credential would not be recognised, so only what lies around one is kept.
        let mut safe = self.clone();
        safe.add(&string::encode(&masked(&string::decode(&self.first))));
        let (start, end) =
            (&self.first[..safe.shared_start], &self.first[self.first.len() - safe.shared_end..]);
        let folder = &start[..memchr::memrchr(b'/', start).map_or(0, |slash| slash + 1)];
        let extension =
            memchr::memrchr(b'.', end).map(|dot| &end[dot..]).filter(|rest| !rest.contains(&b'/'));
        format!("{}*{}", literally(folder), literally(extension.unwrap_or_default()))
    }
}

/// A pattern for `fnmatch` that matches just this text.
fn literally(text: &[u8]) -> String {
    string::decode(text).replace('[', "[[]").replace('*', "[*]").replace('?', "[?]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_keeps_the_common_folder_and_extension() {
        for (paths, glob) in [
            ("src/a.py src/a.py", "src/a.py"),
            ("src/a.py src/deep/b.py", "src/*.py"),
            ("src/part_1.py src/part_2.rs", "src/*"),
            ("a.d/x b.d/x", "*"),
            ("app/[id]/a.tsx app/[id]/b.tsx", "app/[[]id]/*.tsx"),
        ] {
            let mut paths = paths.split(' ').map(str::as_bytes);
            let mut common = CommonGlob::of(paths.next().unwrap());
            paths.for_each(|path| common.add(path));
            assert_eq!(common.glob(), glob);
        }
    }
}
