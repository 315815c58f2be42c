//! Takes a team out of the configuration.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::text::serialize_path;
use crate::error::Result;
use crate::target::config::{ConfigFile, Editor};

/// The outcome of [`remove`]. It serialises as `team remove --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Removed {
    pub(crate) team: String,
    /// Its folder in the store, which stays as it is. It need not exist.
    #[serde(serialize_with = "serialize_path")]
    pub(crate) kept_in: PathBuf,
}

/// Removes a team, and keeps its evidence. It also works if the team's project encloses the store.
///
/// It fails if there is no such team, or the configuration cannot be read or written.
pub(crate) fn remove(file: &ConfigFile, name: &str) -> Result<Removed> {
    let mut editor = Editor::open(file)?;
    let team = editor.config.team(name)?.clone();
    editor.text.remove_team(&team.name);
    team.folder.retire()?;
    editor.save()?;
    Ok(Removed { team: team.name, kept_in: team.folder.path().to_owned() })
}
