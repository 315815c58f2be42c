//! The options that say which configuration to use, and what takes the place of its zone.

use std::path::PathBuf;

use clap::Args;

use crate::base::zone::Zone;
use crate::error::{Error, Result};
use crate::teams::{Config, ConfigFile};

#[derive(Args, Default)]
pub(super) struct ConfigOptions {
    /// The configured teams [default: $LEDGERSCAN_CONFIG, or ~/.config/ledgerscan/config.toml]
    #[arg(long, value_name = "FILE", global = true, display_order = 850, hide_short_help = true)]
    config: Option<PathBuf>,
    /// Ignore the configuration
    #[arg(long, global = true, display_order = 850, hide_short_help = true)]
    no_config: bool,
    /// Show and read times in this zone: a name such as Europe/Berlin, or local [default: UTC]
    #[arg(long, value_name = "NAME", global = true, display_order = 850, hide_short_help = true)]
    tz: Option<Zone>,
}

impl ConfigOptions {
    /// For a command that makes no sense without a configuration.
    pub(super) fn file(&self) -> Result<ConfigFile> {
        let problem = if self.no_config {
            "this needs the configured teams, so leave out --no-config"
        } else {
            "there is no home folder to keep a configuration in; name a file with --config"
        };
        self.file_if_any().ok_or_else(|| Error::usage(problem))
    }

    pub(super) fn read(&self) -> Result<Config> {
        self.file()?.read()
    }

    pub(super) fn read_if_any(&self) -> Result<Option<Config>> {
        self.file_if_any().filter(ConfigFile::is_expected).map(|file| file.read()).transpose()
    }

    /// The one that was asked for, if any was.
    pub(super) fn time_zone(&self) -> Result<Option<Zone>> {
        match (&self.tz, self.file_if_any()) {
            (None, Some(file)) => file.time_zone(),
            (zone, _) => Ok(zone.clone()),
        }
    }

    /// Every configuration that the user may have, even one that is ignored this time.
    pub(super) fn all_files(&self) -> Vec<ConfigFile> {
        self.config.iter().map(ConfigFile::named).chain(ConfigFile::usual()).collect()
    }

    fn file_if_any(&self) -> Option<ConfigFile> {
        let file = self.config.as_ref().map(ConfigFile::named).or_else(ConfigFile::usual);
        file.filter(|_| !self.no_config)
    }
}
