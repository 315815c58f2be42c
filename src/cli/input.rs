//! The options that say which ledger to read, and what it is held to.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::values::at_least_one;
use clap::Args;
use ledgerscan::{KeySource, Keys, Ledger, Project, Result};

use super::console::with_progress_bar;

const ACCEPTED_VARIABLE: &str = "LEDGERSCAN_ACCEPTED";

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Input")]
pub(super) struct ReadingOptions {
    /// Use at most this many threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = at_least_one::<NonZeroUsize>)]
    pub(super) threads: Option<NonZeroUsize>,
    /// Read the ledger instead of mapping it into memory
    #[arg(long)]
    pub(super) no_mmap: bool,
}

impl ReadingOptions {
    pub(super) fn ledger(&self, project: &Project) -> Ledger {
        let ledger = Ledger::of(project).memory_map(!self.no_mmap);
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
    key_file: Vec<PathBuf>,
    /// The last line that the older key signed; give it once for each change of key
    #[arg(long, value_name = "LINE", requires = "key_file")]
    key_changed_after: Vec<u64>,
    /// Search for a key as `verify` does, and fail if there is none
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
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Input")]
pub(super) struct InputOptions {
    /// Read this copy of a ledger (plain, gzip, zstd or UTF-16), or - for standard input
    #[arg(long, value_name = "FILE")]
    pub(super) ledger: Option<PathBuf>,
    /// Check against this head [default for a copy: NAME.head beside NAME.jsonl]
    #[arg(long, value_name = "FILE")]
    head: Option<PathBuf>,
    #[command(flatten)]
    pub(super) reading: ReadingOptions,
    #[command(flatten)]
    pub(super) keys: KeyOptions,
    /// Let the findings pass that `accept` recorded in this file [default: $LEDGERSCAN_ACCEPTED]
    #[arg(long, value_name = "FILE", help_heading = "Trust")]
    accepted: Option<PathBuf>,
}

impl InputOptions {
    /// The ledger, with the keys only if they were asked for. Drop it before printing, which clears
    /// its progress bar.
    pub(super) fn ledger(&self, project: &Project) -> Result<Ledger> {
        self.quiet_ledger(project).map(with_progress_bar)
    }

    /// The ledger without a progress bar, for a job that prints while it scans.
    pub(super) fn quiet_ledger(&self, project: &Project) -> Result<Ledger> {
        Ok(self.keyless_ledger(project)?.keys(self.keys.find(false)?))
    }

    pub(super) fn keyless_ledger(&self, project: &Project) -> Result<Ledger> {
        let ledger = self.bare_ledger(project);
        match self.accepted_file() {
            Some(file) => ledger.accepted_from(file),
            None => Ok(ledger),
        }
    }

    /// The ledger without keys and without accepted findings.
    pub(super) fn bare_ledger(&self, project: &Project) -> Ledger {
        let mut ledger = self.reading.ledger(project);
        if let Some(head) = &self.head {
            ledger = ledger.head(head);
        }
        match &self.ledger {
            Some(path) if path.as_os_str() == "-" => ledger.stdin(),
            Some(path) => ledger.copy(path),
            None => ledger,
        }
    }

    pub(super) fn accepted_file(&self) -> Option<PathBuf> {
        let from_environment =
            || std::env::var_os(ACCEPTED_VARIABLE).filter(|path| !path.is_empty());
        self.accepted.clone().or_else(|| from_environment().map(PathBuf::from))
    }
}
