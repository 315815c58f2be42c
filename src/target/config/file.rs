//! The file that holds the configuration.

use std::path::{Path, PathBuf};

use super::location;
use super::parse::Config;
use crate::base::fs::{Origin, read_at_most};
use crate::base::text::decode;
use crate::base::zone::Zone;
use crate::error::{Error, Result};

/// A thousand teams take about a tenth of this.
pub(super) const MAX_BYTES: usize = 1 << 20;

/// Where the configuration is. It is never looked for in a project, where an agent could write it.
#[derive(Clone, Debug)]
pub struct ConfigFile {
    path: PathBuf,
    source: PathSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum PathSource {
    Caller,
    Variable,
    Usual,
}

impl ConfigFile {
    /// The file at `path`. The commands that results suggest name it too.
    pub fn named(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), source: PathSource::Caller }
    }

    /// The file that `LEDGERSCAN_CONFIG` names, or else `ledgerscan/config.toml` under
    /// `XDG_CONFIG_HOME` or `~/.config`. `None` if there is not even a home folder.
    pub fn usual() -> Option<Self> {
        let named = location::config_from_variable().map(|path| (path, PathSource::Variable));
        let (path, source) =
            named.or_else(|| Some((location::usual_config()?, PathSource::Usual)))?;
        Some(Self { path, source })
    }

    /// Whether there is a configuration to read, or somebody has said that there is.
    pub(crate) fn is_expected(&self) -> bool {
        self.source != PathSource::Usual || self.path.symlink_metadata().is_ok()
    }

    /// Reads it. If the usual one does not exist, it has no teams.
    ///
    /// # Errors
    ///
    /// If it cannot be read, has an unknown key or a wrong value, or if it or its store lies inside
    /// a team's project.
    pub fn read(&self) -> Result<Config> {
        let text = if self.is_expected() { self.text()? } else { String::new() };
        let config = self.parse(&text)?;
        config.check_placement()?;
        Ok(config)
    }

    /// Every command asks for it, so the file is parsed only if it may have one. Any other trouble with the
    /// file is for the commands that need its teams.
    pub(crate) fn time_zone(&self) -> Result<Option<Zone>> {
        match self.text() {
            Ok(text) if text.contains("time_zone") => Ok(self.parse(&text)?.time_zone),
            _ => Ok(None),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn text(&self) -> Result<String> {
        let path = &self.path;
        let bytes = read_at_most(&Origin::Found.open(path)?, path, MAX_BYTES)?;
        let too_large =
            || Error::invalid(path, "larger than the limit of 1 MiB; is it the right file?");
        decode(&bytes.ok_or_else(too_large)?)
            .whole()
            .map_err(|problem| Error::invalid(path, problem))
    }

    pub(super) fn parse(&self, text: &str) -> Result<Config> {
        let path = std::path::absolute(&self.path)
            .map_err(|cause| Error::io("open", &self.path, cause))?;
        let named = (self.source == PathSource::Caller).then_some(&*self.path);
        Config::parse(text, &path, named).map(Config::with_folders)
    }
}
