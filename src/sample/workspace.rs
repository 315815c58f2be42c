//! The files of a synthetic team, whose hashes its ledger then truly has.

use std::collections::BTreeMap;

use crate::base::time::Time;
use crate::ledger::sha256::Digest;

/// Each file's content, by its path.
type Files = BTreeMap<String, String>;

#[derive(Default)]
pub(super) struct Workspace {
    files: Files,
    /// The oldest first.
    pub(super) commits: Vec<Commit>,
}

pub(super) struct Commit {
    pub(super) subject: &'static str,
    pub(super) time: Time,
    pub(super) files: Files,
}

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
        let base = self.files.get(path).map_or("absent".to_owned(), |old| hash(old));
        Revision { path: path.to_owned(), base, new: hash(&content), content }
    }

    pub(super) fn apply(&mut self, revision: Revision) {
        self.files.insert(revision.path, revision.content);
    }

    /// Adds a line to a file, without the runner.
    pub(super) fn edit(&mut self, path: &str, line: &str) {
        self.files.entry(path.to_owned()).or_default().extend([line, "\n"]);
    }

    /// Removes a file, without the runner.
    pub(super) fn remove(&mut self, path: &str) {
        self.files.remove(path);
    }

    pub(super) fn commit(&mut self, subject: &'static str, time: Time) {
        self.commits.push(Commit { subject, time, files: self.files.clone() });
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().map(|(path, content)| (path.as_str(), content.as_str()))
    }
}
