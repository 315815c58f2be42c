//! The values that a user names for masking, because no rule can find them.

use std::path::Path;

use super::subject::Subject;
use super::team::TeamSettings;
use crate::base::fs::{Origin, read_document};
use crate::base::secret::Masker;
use crate::base::text::decode;
use crate::error::{Error, Result};

/// Has the output at hand mask each line of a file.
pub(crate) fn mask_lines_of(path: &Path, origin: Origin) -> Result<()> {
    let bytes = read_document(&origin.open(path)?, path)?;
    let text = decode(&bytes).whole().map_err(|problem| Error::invalid(path, problem))?;
    // Files that were joined may have a byte order mark in the middle.
    let values =
        text.split(['\n', '\r', '\u{feff}']).map(str::trim).filter(|value| !value.is_empty());
    Masker::with(|masker| values.for_each(|value| masker.add(value)));
    Ok(())
}

impl Subject {
    /// Has the output at hand mask its team's values, and spare its own paths.
    pub(crate) fn prepare_masks(&self) -> Result<()> {
        Masker::with(|masker| {
            masker.spare(self.project.root());
            self.settings.keys.iter().for_each(|key| masker.spare(key));
            self.team.iter().for_each(|team| masker.spare(team.folder.path()));
        });
        self.settings.prepare_masks()
    }
}

impl TeamSettings {
    /// Has the output at hand mask the values of `mask_from`.
    pub(crate) fn prepare_masks(&self) -> Result<()> {
        self.mask_from.iter().try_for_each(|file| mask_lines_of(file, Origin::Found))
    }
}
