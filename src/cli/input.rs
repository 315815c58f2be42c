//! The options that say which ledger to read, and what it is held to.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::values::at_least_one;
use clap::Args;

use super::chosen::Chosen;
use super::console::{usage, with_progress_bar};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::{KeySource, Keys};
use crate::project::Project;
use crate::teams::ConfiguredTeam;

const ACCEPTED_VARIABLE: &str = "LEDGERSCAN_ACCEPTED";

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Input")]
pub(super) struct ReadingOptions {
    /// Use at most this many threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = at_least_one::<NonZeroUsize>, hide_short_help = true)]
    pub(super) threads: Option<NonZeroUsize>,
    /// Read the ledger instead of mapping it into memory
    #[arg(long, hide_short_help = true)]
    pub(super) no_mmap: bool,
}

impl ReadingOptions {
    pub(super) fn ledger(&self, project: &Project) -> Ledger {
        self.applied_to(Ledger::of(project))
    }

    fn applied_to(&self, ledger: Ledger) -> Ledger {
        let ledger = ledger.memory_map(!self.no_mmap);
        match self.threads {
            Some(threads) => ledger.threads(threads),
            None => ledger,
        }
    }
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Trust")]
pub(super) struct KeyOptions {
    /// Check the signatures with the key in this file; repeat it, oldest first, if the key was changed
    #[arg(long, value_name = "FILE")]
    pub(super) key_file: Vec<PathBuf>,
    /// The last line that the older key signed; give it once for each change of key
    #[arg(long, value_name = "LINE", requires = "key_file", hide_short_help = true)]
    key_changed_after: Vec<u64>,
    /// Look for the key in the usual places, and fail if there is none
    #[arg(long)]
    pub(super) require_key: bool,
}

impl KeyOptions {
    /// The named keys. Without any, there is a search if `searches` or if a key is required.
    pub(super) fn find(&self, searches: bool) -> Result<Keys> {
        let mut sources: Vec<_> = self.key_file.iter().cloned().map(KeySource::File).collect();
        if sources.is_empty() && (searches || self.require_key) {
            sources.push(KeySource::Search);
        }
        let mut keys = Keys::find(sources)?;
        if !self.key_changed_after.is_empty() {
            keys = keys.changed_after(self.key_changed_after.iter().copied())?;
        }
        if self.require_key { keys.required() } else { Ok(keys) }
    }

    /// [`Self::find`], or the team's keys unless others are named. A team that is chosen by name has
    /// the keys that `status` uses, so a search is not made for it unasked.
    pub(super) fn of(&self, chosen: &Chosen, searches: bool) -> Result<Keys> {
        match self.team_with_keys(chosen) {
            // Its keys may have gone with it, and that error would hide the finding.
            Some(team) if !team.path.exists() => Ok(Keys::default()),
            Some(team) => team.keys(),
            None => self.find(searches && !chosen.has_named_team()),
        }
    }

    /// The team whose keys apply, if any.
    pub(super) fn team_with_keys<'a>(&self, chosen: &'a Chosen) -> Option<&'a ConfiguredTeam> {
        chosen
            .team
            .as_ref()
            .filter(|team| self.key_file.is_empty() && !team.settings.keys.is_empty())
    }

    /// The keys that take the place of each of several teams' own, if any are named. A search would
    /// give all teams the same, so a key that is required must be each team's own.
    pub(super) fn for_all(&self, teams: &[&ConfiguredTeam]) -> Result<Keys> {
        if !self.key_file.is_empty() {
            return self.find(false);
        }
        match teams.iter().find(|team| self.require_key && team.settings.keys.is_empty()) {
            Some(team) => Err(usage(format!(
                "the team {} has no key, and --require-key was given",
                team.name
            ))),
            None => Ok(Keys::default()),
        }
    }
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Input")]
pub(super) struct InputOptions {
    /// Read this copy of a ledger (plain, gzip, zstd or UTF-16), or - for standard input
    #[arg(long, value_name = "FILE")]
    pub(super) ledger: Option<PathBuf>,
    /// Check against this head [default for a copy: NAME.head beside NAME.jsonl]
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    head: Option<PathBuf>,
    /// Read the segments that `archive` put here first, as one history [default: a configured team's]
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    pub(super) archive: Option<PathBuf>,
    #[command(flatten)]
    pub(super) reading: ReadingOptions,
    #[command(flatten)]
    pub(super) keys: KeyOptions,
    /// Let the findings pass that `accept` recorded in this file [default: $LEDGERSCAN_ACCEPTED]
    #[arg(long, value_name = "FILE", help_heading = "Trust", hide_short_help = true)]
    accepted: Option<PathBuf>,
}

impl InputOptions {
    pub(super) fn is_copy(&self) -> bool {
        self.ledger.is_some()
    }

    /// The ledger, with the keys only if they were asked for. Drop it before printing, which clears
    /// its progress bar.
    pub(super) fn ledger(&self, chosen: &Chosen) -> Result<Ledger> {
        self.quiet_ledger(chosen).map(with_progress_bar)
    }

    /// The ledger without a progress bar, for a job that prints while it scans.
    pub(super) fn quiet_ledger(&self, chosen: &Chosen) -> Result<Ledger> {
        Ok(self.keyless_ledger(chosen)?.keys(self.keys.of(chosen, false)?))
    }

    pub(super) fn keyless_ledger(&self, chosen: &Chosen) -> Result<Ledger> {
        let ledger = self.bare_ledger(chosen)?;
        match self.accepted_file(chosen) {
            Some(file) => ledger.accepted_from(file),
            None => Ok(ledger),
        }
    }

    /// The ledger without keys, and without accepted findings other than its team's.
    pub(super) fn bare_ledger(&self, chosen: &Chosen) -> Result<Ledger> {
        let mut ledger = match &chosen.team {
            Some(team) => self.reading.applied_to(team.ledger()?),
            None => self.reading.ledger(&chosen.project),
        };
        if let Some(head) = &self.head {
            ledger = ledger.head(head);
        }
        if let Some(folder) = &self.archive {
            ledger = ledger.archive(folder);
        }
        Ok(match &self.ledger {
            Some(path) if path.as_os_str() == "-" => ledger.stdin(),
            Some(path) => ledger.copy(path),
            None => ledger,
        })
    }

    /// The variable is for one ledger, so it does not apply to a team that is chosen by name.
    pub(super) fn accepted_file(&self, chosen: &Chosen) -> Option<PathBuf> {
        let applies = |path: &OsString| !path.is_empty() && !chosen.has_named_team();
        let from_environment = || std::env::var_os(ACCEPTED_VARIABLE).filter(applies);
        self.accepted.clone().or_else(|| from_environment().map(PathBuf::from))
    }

    /// `subject` is what the command was asked to read instead.
    pub(super) fn refuse_files_of_one_ledger(&self, subject: &str) -> Result<()> {
        let options = [
            ("--ledger", &self.ledger),
            ("--head", &self.head),
            ("--archive", &self.archive),
            ("--accepted", &self.accepted),
        ];
        match options.into_iter().find(|(_, file)| file.is_some()) {
            Some((option, _)) => {
                Err(usage(format!("{option} is for one ledger, and not for {subject}")))
            }
            None => Ok(()),
        }
    }
}
