//! What a team's folder keeps of its operator's decisions. Each type is a stored format.

use serde::{Deserialize, Serialize};

use super::known_change::KnownChange;
use crate::base::time::{Day, Time};
use crate::ledger::chain::Bookmark;
use crate::target::store::{self, Stored};

/// Oldest first.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Acknowledgements {
    pub(super) entries: Vec<Acknowledgement>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Acknowledgement {
    /// The conduct up to this line is acknowledged. The whole entry holds only while the line does.
    pub(super) through: Bookmark,
    pub(super) reason: String,
    pub(super) date: Day,
    pub(super) changes: Vec<KnownChange>,
}

impl Stored for Acknowledgements {
    const FILE: &'static str = store::ACKNOWLEDGEMENTS;
}

/// What a person was last shown that can be acknowledged.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Shown {
    /// The ledger's last line at the time. `None` if there was nothing to acknowledge.
    pub(super) through: Option<Bookmark>,
    pub(super) changes: Vec<KnownChange>,
}

impl Stored for Shown {
    const FILE: &'static str = store::SHOWN;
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
