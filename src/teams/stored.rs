//! What a team's folder keeps besides its acknowledgements and alerts. Each type is a stored format.

use serde::{Deserialize, Serialize};

use super::inbox::OldChange;
use crate::audit::Terms;
use crate::base::time::Time;
use crate::ledger::chain::Bookmark;
use crate::target::store::{self, Stored};

/// What a person was last shown that can be acknowledged.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Shown {
    pub(super) ids: Vec<String>,
    pub(super) on_terminal: bool,
    /// Version 1 has only these two: the ledger's last line at the time, and the changes.
    #[serde(skip_serializing)]
    pub(super) through: Option<Bookmark>,
    #[serde(skip_serializing)]
    pub(super) changes: Vec<OldChange>,
}

impl Stored for Shown {
    const FILE: &'static str = store::SHOWN;
    const VERSION: u32 = 2;
}

/// The terms of the brief as it was first seen.
#[derive(Serialize, Deserialize)]
pub(super) struct FirstTerms {
    pub(super) terms: Terms,
}

impl Stored for FirstTerms {
    const FILE: &'static str = store::RIGHTS;
}

/// Oldest first.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Resets {
    pub(super) entries: Vec<ResetEntry>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ResetEntry {
    pub(super) time: Time,
    pub(super) reason: String,
    /// The name of the folder, in the team's, that has the files as they were before.
    pub(super) set_aside: String,
    /// The setting as it was before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) key_changed_after: Vec<u64>,
}

impl Stored for Resets {
    const FILE: &'static str = store::RESETS;
}
