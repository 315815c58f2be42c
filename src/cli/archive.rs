//! `archive`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::console::{Console, Outcome, usage};
use super::verify::Verify;
use crate::error::Result;
use crate::ledger::archiving::ArchiveOptions;
use crate::ledger::archiving::archive;
use crate::teams;

#[derive(Args)]
#[command(
    about = "Verify, then move the ledger into an archive, so that the runner starts a new one",
    after_help = "\
Stop the runner first. With a finding, nothing is moved. Every command then reads the archive and the new \
ledger as one history: a configured team's by itself, and any other with --archive DIR.

Examples:
  ledgerscan archive --team api
  ledgerscan archive --to ../archive --require-key
  ledgerscan report --archive ../archive",
    mut_arg("ledger", |option| option.hide(true)),
    mut_arg("head", |option| option.hide(true)),
    mut_arg("archive", |option| option.hide(true))
)]
pub(super) struct Archive {
    /// The archive's folder, outside the project [default: a configured team's, in its store]
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// Archive even if a grant is active, which renews its allowance of writes
    #[arg(long)]
    reset_grant_counts: bool,
    #[command(flatten)]
    verify: Verify,
}

impl Archive {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        if self.verify.input.archive.is_some() {
            return Err(usage("name the archive with --to, which is also the one that is read"));
        }
        let chosen = self.verify.choose(console)?;
        let options = ArchiveOptions {
            reset_grant_counts: self.reset_grant_counts,
            ..ArchiveOptions::default()
        };
        let archived = match (&chosen.team, &self.to) {
            (Some(team), Some(folder)) if !is_same(folder, &team.archive_folder()) => {
                return Err(usage(format!(
                    "this is the configured team {}, whose rows `status` looks for in {}; leave \
                     out --to",
                    team.name,
                    team.archive_folder().display()
                )));
            }
            (Some(team), _) => teams::archive(team, &self.verify.ledger(&chosen)?, &options)?,
            (None, Some(folder)) => archive(&self.verify.ledger(&chosen)?, folder, &options)?,
            (None, None) => return Err(usage("name a folder outside the project with --to")),
        };
        console.present(&archived)?;
        Ok(Outcome::of(&archived.verdict))
    }
}

/// Neither folder need exist.
fn is_same(one: &Path, other: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    real(one) == real(other)
}
