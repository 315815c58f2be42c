//! `team` and its sub-commands.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::console::{Console, Outcome};
use super::presenting::PresentOptions;
use crate::error::Result;
use crate::teams::{self, AddOptions};

/// Add, list and remove the teams that `status` checks
#[derive(Args)]
#[command(after_help = "Example:\n  ledgerscan team add ~/code && ledgerscan status")]
pub(super) struct Team {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Add the projects under some folders, each with the key that signed its head
    #[command(after_help = "\
Adding a team again only fills in a missing key, or the new path of a project that has moved.

Examples:
  ledgerscan team add ~/code --exclude 'old-*'
  ledgerscan team add /srv/shop --name shop --key-file /etc/keys/shop.key")]
    Add {
        /// The folders to search, which may be projects themselves
        #[arg(value_name = "DIR", required = true)]
        folders: Vec<PathBuf>,
        /// The name, if there is one project [default: its folder's]
        #[arg(long, value_name = "NAME")]
        name: Option<String>,
        /// The key; repeat it, oldest first, if it was changed [default: one in ~/.config/agentteams/keys]
        #[arg(long, value_name = "FILE")]
        key_file: Vec<PathBuf>,
        /// Pass over folders with this relative path or name; may be repeated
        #[arg(long, value_name = "GLOB")]
        exclude: Vec<String>,
    },
    /// List the teams, with their folders and keys
    #[command(after_help = "Example:\n  ledgerscan team list --json")]
    List(PresentOptions),
    /// Take a team out of the configuration, and keep its evidence
    #[command(after_help = "Example:\n  ledgerscan team remove wiki")]
    Remove {
        /// The team
        name: String,
    },
    /// With the runner stopped: verify, renew the checkpoint, and add a new key from here on
    #[command(
        after_help = "Example:\n  ledgerscan team rekey api --key-file ~/.config/agentteams/keys/api-2.key"
    )]
    Rekey {
        /// The team
        name: String,
        /// The new key
        #[arg(long, value_name = "FILE")]
        key_file: PathBuf,
    },
    /// After a restore or a loss: set aside what no longer holds, and start a new checkpoint
    #[command(
        after_help = "Example:\n  ledgerscan team reset api --reason 'restored after a disk failure'"
    )]
    Reset {
        /// The team
        name: String,
        /// Why history differs. `status` mentions it for 30 days
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: String,
    },
}

impl Team {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let file = console.config.file()?;
        match self.command {
            Command::Add { folders, name, key_file, exclude } => {
                let options = AddOptions { name, keys: key_file, exclude };
                console.present(&teams::add(&file, &folders, &options)?)?;
            }
            Command::List(presenting) => {
                presenting.write(&file.read()?, presenting.open(&[], &[], console)?, console)?;
            }
            Command::Remove { name } => console.present(&teams::remove(&file, &name)?)?,
            Command::Rekey { name, key_file } => {
                let rekeyed = teams::rekey(&file, &name, &key_file)?;
                return console.present(&rekeyed).map(|()| Outcome::of(&rekeyed.verdict));
            }
            Command::Reset { name, reason } => {
                let reset = teams::reset(&file, &name, &reason)?;
                return console.present(&reset).map(|()| Outcome::of(&reset.verdict));
            }
        }
        Ok(Outcome::Done)
    }
}
