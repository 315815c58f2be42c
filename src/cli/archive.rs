//! `archive`.

use std::path::PathBuf;

use clap::Args;

use super::choice::TeamsOption;
use super::console::{Console, Outcome, with_progress_bar};
use super::several::present_each;
use super::verify::TrustOptions;
use crate::error::{Error, Result};
use crate::ledger::archiving::{ArchiveOptions, archive};
use crate::ledger::chain::Insistence;
use crate::project::resolve;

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
    teams: TeamsOption,
    #[command(flatten)]
    trust: TrustOptions,
}

impl Archive {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        if self.trust.input.archive.is_some() {
            return Err(Error::usage(
                "name the archive with --to, which is also the one that is read",
            ));
        }
        let options = ArchiveOptions {
            reset_grant_counts: self.reset_grant_counts,
            ..ArchiveOptions::default()
        };
        present_each(self.trust.choose(&self.teams, console)?, console, |chosen| {
            let folder = match (&chosen.team, &self.to) {
                (Some(team), Some(folder))
                    if resolve(folder) != resolve(&team.archive_folder()) =>
                {
                    return Err(Error::usage(format!(
                        "this is the configured team {}, whose rows `status` looks for in {}; leave \
                         out --to",
                        team.name,
                        team.archive_folder().display()
                    )));
                }
                (Some(team), _) => team.folder.create().map(|()| team.archive_folder())?,
                (None, Some(folder)) => folder.clone(),
                (None, None) => {
                    return Err(Error::usage("name a folder outside the project with --to"));
                }
            };
            let target = self.trust.target(chosen, Insistence::OnRunnersKey)?;
            let mut archived =
                archive(&with_progress_bar(target.ledger.clone()), folder, &options)?;
            // A team's checkpoint then shows if the new segment is lost.
            target.renew_or_warn(&mut archived.verdict);
            let outcome = Outcome::of(&archived.verdict);
            Ok((archived, outcome))
        })
    }
}
