//! The record of which folders a configuration has used. It lies beside that file, so it is still
//! there when the store is not.
//!
//! It is a stored format with one JSON object a line. Lines are only appended, which needs no lock.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};

use super::files::Label;
use crate::base::fs::{Origin, give_to_owner_of, read_document, sync};
use crate::base::text::json_line;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Uses {
    path: PathBuf,
    /// The configuration's path as it was given, if a suggested command has to repeat it.
    pub(super) named_config: Option<PathBuf>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Use {
    folder: String,
    #[serde(flatten)]
    label: Label,
}

/// Oldest first.
pub(super) struct PastUses(Vec<Use>);

impl Uses {
    pub(crate) fn of(config: &Path, named_config: Option<PathBuf>) -> Self {
        Self { path: config.with_added_extension("used"), named_config }
    }

    /// A line that a crash has torn is passed over, and is added again at the next use.
    pub(super) fn read(&self) -> PastUses {
        let bytes =
            Origin::Found.open(&self.path).and_then(|file| read_document(&file, &self.path));
        let lines = bytes.iter().flat_map(|bytes| bytes.split(|byte| *byte == b'\n'));
        PastUses(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }

    /// A configuration may be kept where its user cannot write. That must not stop a command, and the
    /// loss of its store then goes unseen.
    pub(super) fn add(&self, label: &Label, folder: &str) {
        let append = || {
            let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE | OFlags::CLOEXEC;
            let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK;
            let mut file =
                File::from(rustix::fs::open(&self.path, flags, Mode::from_raw_mode(0o600))?);
            give_to_owner_of(&File::open(self.path.parent().unwrap_or(&self.path))?, &file);
            let line = json_line(&Use { folder: folder.to_owned(), label: label.clone() });
            file.write_all(line.as_bytes()).and_then(|()| sync(&file))
        };
        if !self.read().has(label, folder) {
            let _ = append();
        }
    }
}

impl PastUses {
    pub(super) fn last_store(&self) -> Option<PathBuf> {
        Some(self.0.last()?.label.store.to_path())
    }

    fn latest(&self, label: &Label) -> Option<&Use> {
        self.0
            .iter()
            .rfind(|used| used.label.project == label.project && used.label.name == label.name)
    }

    pub(super) fn has(&self, label: &Label, folder: &str) -> bool {
        self.latest(label).is_some_and(|used| used.label == *label && used.folder == folder)
    }

    /// The name of the folder that the project of `label` last had, unless it was retired.
    pub(super) fn folder_of(&self, label: &Label) -> Option<&str> {
        let last = self.0.iter().rfind(|used| used.label.project == label.project)?;
        Some(&*last.folder).filter(|_| !last.label.retired)
    }
}
