//! Moves a team's ledger into its archive in the store.

use super::team::ConfiguredTeam;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::archiving::{self, ArchiveOptions, Archived};

/// [`crate::archive`] into [`ConfiguredTeam::archive_folder`]. `ledger` is the
/// [team's](ConfiguredTeam::ledger), with its keys.
///
/// It renews the team's checkpoint, so that losing the new segment would show.
///
/// It fails if the team's folder in the store cannot be read or written.
pub(crate) fn archive(
    team: &ConfiguredTeam,
    ledger: &Ledger,
    options: &ArchiveOptions,
) -> Result<Archived> {
    let _lock = team.folder.lock()?;
    // The checkpoint may have been renewed since the caller read it.
    let (mut ledger, kept) = (ledger.clone(), team.kept_checkpoint()?);
    let checkpoints = &mut ledger.expected.checkpoints;
    checkpoints.extend(kept.filter(|kept| !checkpoints.contains(kept)));

    let mut archived = archiving::archive(&ledger, team.archive_folder(), options)?;
    let own_keys = &team.settings.keys;
    let has_own_keys = own_keys.is_empty() || ledger.expected.keys.files() == own_keys;
    if let Some(checkpoint) = archived.verdict.checkpoint().filter(|_| has_own_keys)
        && let Err(error) = team.keep_checkpoint(checkpoint)
    {
        archived.verdict.warnings.push(format!("The team's checkpoint was not renewed: {error}."));
    }
    Ok(archived)
}
