//! Finds a project from a folder below its root, as git finds a repository.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::root::{BRIEFS, Project, RUNNER_FOLDER};
use super::runner::STATUS_FOLDER;

impl Project {
    /// The nearest folder above this one that has `.agentteams`, if nothing here suggests a team.
    ///
    /// The search ends at a folder with `.git` or a brief, which is the root of something else. It
    /// also ends at another user's folder, where anyone might have put a ledger.
    pub(crate) fn enclosing(&self) -> Option<Self> {
        if !self.has_files() || self.has_sign_of_team() {
            return None;
        }
        let user = rustix::process::geteuid().as_raw();
        let is_own = |path: &Path| path.metadata().is_ok_and(|metadata| metadata.uid() == user);
        for folder in self.root().ancestors().take_while(|folder| is_own(folder)) {
            let has = |name: &str| folder.join(name).symlink_metadata().is_ok();
            if folder.join(RUNNER_FOLDER).is_dir() {
                return Self::open(folder).ok().filter(|_| is_own(&folder.join(RUNNER_FOLDER)));
            }
            if has(".git") || has(STATUS_FOLDER) || BRIEFS.into_iter().any(has) {
                return None;
            }
        }
        None
    }
}
