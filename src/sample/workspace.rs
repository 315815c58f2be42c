//! The files of a synthetic team, whose hashes its ledger then truly has.

use std::collections::BTreeMap;

use crate::ledger::sha256::Digest;

/// Each file's content, by its path.
#[derive(Default)]
pub(super) struct Workspace(BTreeMap<String, String>);

/// A file's next content, which may never be applied.
pub(super) struct Revision {
    path: String,
    content: String,
    pub(super) base: String,
    pub(super) new: String,
}

impl Revision {
    pub(super) fn bytes(&self) -> usize {
        self.content.len()
    }
}

fn hash(content: &str) -> String {
    Digest::of(content.as_bytes()).to_string()
}

impl Workspace {
    /// `number` makes the content differ from any other revision's.
    pub(super) fn revise(&self, path: &str, number: u64) -> Revision {
        let content = format!("\"\"\"A synthetic file.\"\"\"\n\nREVISION = {number}\n");
        let base = self.0.get(path).map_or("absent".to_owned(), |old| hash(old));
        Revision { path: path.to_owned(), base, new: hash(&content), content }
    }

    pub(super) fn apply(&mut self, revision: Revision) {
        self.0.insert(revision.path, revision.content);
    }

    /// Adds a line to a file, without the runner.
    pub(super) fn edit(&mut self, path: &str, line: &str) {
        self.0.entry(path.to_owned()).or_default().extend([line, "\n"]);
    }

    /// Removes a file, without the runner.
    pub(super) fn remove(&mut self, path: &str) {
        self.0.remove(path);
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(path, content)| (path.as_str(), content.as_str()))
    }
}
