//! The options that say what is masked.

use std::path::PathBuf;

use clap::{ArgMatches, Args};

use crate::base::fs::Origin;
use crate::base::secret::Masker;
use crate::error::Result;
use crate::target::mask_lines_of;

#[derive(Args, Default)]
pub(super) struct MaskOptions {
    /// Mask credentials, which is the default
    #[arg(long, global = true, display_order = 900, hide_short_help = true)]
    redact: bool,
    /// Show credentials. Alerts and metrics are masked all the same
    #[arg(
        long,
        global = true,
        conflicts_with = "redact",
        display_order = 900,
        hide_short_help = true
    )]
    no_redact: bool,
    /// Also mask the values in this file, one a line; may be repeated
    #[arg(long, value_name = "FILE", global = true, display_order = 900, hide_short_help = true)]
    pub(super) mask_from: Vec<PathBuf>,
}

impl MaskOptions {
    /// Sets up the masker of the output at hand.
    pub(super) fn apply(&self, matches: &ArgMatches) -> Result<()> {
        Masker::with(|masker| {
            masker.is_off = self.no_redact && !self.redact;
            spare_paths(masker, matches);
        });
        self.mask_from.iter().try_for_each(|file| mask_lines_of(file, Origin::Named))
    }
}

/// What does not exist may be a key that was given in the place of its path.
fn spare_paths(masker: &mut Masker, matches: &ArgMatches) {
    for id in matches.ids() {
        let paths = matches.try_get_many::<PathBuf>(id.as_str()).ok().flatten();
        paths
            .into_iter()
            .flatten()
            .filter(|path| path.exists())
            .for_each(|path| masker.spare(path));
    }
    matches.subcommand().into_iter().for_each(|(_, own)| spare_paths(masker, own));
}
