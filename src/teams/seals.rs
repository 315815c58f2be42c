//! The seals that a team has signed. Each is a file in its folder `seals`.

use std::io::ErrorKind::NotFound;
use std::path::PathBuf;

use crate::base::fs::{Origin, create_private_folder};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::project::resolve;
use crate::proof::{self, Extent, Issued, Seal, SigningKey};
use crate::target::store;
use crate::target::team::ConfiguredTeam;

const EXTENSION: &str = "seal";

/// [`proof::seal`] for a team. It signs no seal that contradicts an earlier one, and keeps the new
/// one. `ledger` is that of the team's target.
///
/// It fails if a kept seal cannot be read or the new one cannot be written.
pub(crate) fn seal(
    team: &ConfiguredTeam,
    ledger: &Ledger,
    key: &SigningKey,
    extent: Extent,
) -> Result<Issued> {
    let _lock = team.folder.lock()?;
    let mut ledger = ledger.clone();
    for path in kept_seals(team)? {
        ledger = Seal::of_file(&path, Origin::Found)?.hold(ledger);
    }
    let issued = proof::seal(&ledger, key, extent)?;
    if let Some((text, count)) = issued.text.as_ref().zip(issued.count) {
        let folder = resolve(&team.folder.file(store::SEALS));
        let path = folder.join(format!("{count}-{}.{EXTENSION}", key.public_key().hex_id()));
        create_private_folder(&folder)?;
        // A file of this name is the same seal, to which witnesses' signatures may have been added.
        if !path.exists() {
            team.folder.draft_of(&path, text.as_bytes())?.create()?;
        }
    }
    Ok(issued)
}

/// Their files, in the order of their names.
pub(super) fn kept_seals(team: &ConfiguredTeam) -> Result<Vec<PathBuf>> {
    let folder = team.folder.file(store::SEALS);
    let cannot_list = |cause| Error::io("read", &folder, cause);
    let entries = match folder.read_dir() {
        Err(cause) if cause.kind() == NotFound => return Ok(Vec::new()),
        entries => entries.map_err(cannot_list)?,
    };
    let mut paths = Vec::new();
    for entry in entries {
        let entry = entry.map_err(cannot_list)?;
        // On a network drive, macOS keeps each file's attributes beside it as `._NAME`.
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden && entry.path().extension().is_some_and(|found| found == EXTENSION) {
            paths.push(entry.path());
        }
    }
    paths.sort_unstable();
    Ok(paths)
}
