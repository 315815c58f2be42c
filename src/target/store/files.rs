//! The files in a team's folder.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::fs::{JsonFile, Origin, StoredPath};
use crate::base::text::pretty_json;
use crate::error::Result;

pub(crate) const CHECKPOINT: &str = "checkpoint.json";
pub(crate) const ACCEPTED: &str = "accepted.json";
pub(crate) const ACKNOWLEDGEMENTS: &str = "acknowledgements.json";
pub(crate) const SHOWN: &str = "shown.json";
pub(crate) const ALERTS: &str = "alerts.json";
pub(crate) const RIGHTS: &str = "rights.json";
pub(crate) const RESETS: &str = "resets.json";
pub(crate) const ARCHIVE: &str = "archive";
pub(crate) const SEALS: &str = "seals";
pub(crate) const STATE: &str = "state";
const LABEL: &str = "team.json";

/// The content of one JSON file in a team's folder.
pub(crate) trait Stored: Serialize + DeserializeOwned {
    const FILE: &'static str;
    /// The one that is written. It reads all earlier ones too.
    const VERSION: u32 = 1;

    fn read_from(path: &Path) -> Result<Self> {
        JsonFile::read(path, Origin::Found)?.parse_stored("a file of the store", Self::VERSION)
    }

    fn to_text(&self) -> String {
        #[derive(Serialize)]
        struct Versioned<'a, T> {
            version: u32,
            #[serde(flatten)]
            content: &'a T,
        }
        pretty_json(&Versioned { version: Self::VERSION, content: self })
    }
}

/// Whether `folder` is a team's. One of 0.3.0 has no label.
pub(super) fn has_evidence(folder: &Path) -> bool {
    let files = [LABEL, CHECKPOINT, ACCEPTED, ACKNOWLEDGEMENTS, ALERTS, ARCHIVE];
    files.iter().any(|name| folder.join(name).symlink_metadata().is_ok())
}

/// Whose a folder is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Label {
    pub(super) name: String,
    /// Its path as the configuration had it, and where the store was then.
    pub(super) project: StoredPath,
    pub(super) store: StoredPath,
    /// Whether `team remove` has taken it out of the configuration.
    pub(super) retired: bool,
}

impl Stored for Label {
    const FILE: &'static str = LABEL;
}
