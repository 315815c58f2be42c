//! `verify` and `checkpoint`.

use std::path::PathBuf;

use clap::Args;
use ledgerscan::render::{self, Style, ToText};
use ledgerscan::{Checkpoint, KeySource, Result, Verdict, VerifyOptions};
use serde::Serialize;

use super::console::{Console, Outcome};
use super::options::{InputOptions, ProjectOption};

#[derive(Args)]
#[command(next_help_heading = "Signatures and checkpoints")]
struct Checks {
    /// Read the signing key from this file, instead of searching for one
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Search for no key, and check no signature
    #[arg(long, conflicts_with_all = ["key_file", "require_key"])]
    keyless: bool,
    /// Fail if no key is found
    #[arg(long)]
    require_key: bool,
    /// Require the ledger to still match this checkpoint or old head; may be repeated
    #[arg(long, value_name = "FILE")]
    against: Vec<PathBuf>,
}

impl Checks {
    fn options(self) -> Result<VerifyOptions> {
        let mut options = VerifyOptions::default();
        if !self.keyless {
            options.key = self.key_file.map_or(KeySource::Search, KeySource::File);
        }
        options.require_key = self.require_key;
        options.against = self.against.iter().map(Checkpoint::read).collect::<Result<_>>()?;
        Ok(options)
    }
}

/// A verdict as `verify` prints it.
#[derive(Serialize)]
pub(super) struct Verification<'a> {
    ok: bool,
    #[serde(flatten)]
    verdict: &'a Verdict,
}

impl<'a> Verification<'a> {
    pub(super) fn of(verdict: &'a Verdict) -> Self {
        Self { ok: verdict.is_consistent(), verdict }
    }
}

impl ToText for Verification<'_> {
    fn to_text(&self, style: &Style) -> String {
        self.verdict.to_text(style)
    }
}

/// Check the chain and the head, and the signatures if a key is found
#[derive(Args)]
#[command(after_help = "\
The key is the first of: --key-file; the file named by AGENTTEAMS_PROPOSAL_LEDGER_KEY_FILE; \
AGENTTEAMS_PROPOSAL_LEDGER_KEY; ~/.config/agentteams/keys/proposal-ledger.key; AGENTTEAMS_DECISION_SIGNING_KEY.

Examples:
  ledgerscan verify --require-key --against checkpoint.json
  ledgerscan verify --ledger backup.jsonl.zst")]
pub(super) struct Verify {
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    checks: Checks,
    #[command(flatten)]
    input: InputOptions,
}

impl Verify {
    fn verdict(self) -> Result<Verdict> {
        ledgerscan::verify(&self.input.ledger(&self.project.open()?), &self.checks.options()?)
    }

    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let verdict = self.verdict()?;
        console.present(&Verification::of(&verdict))?;
        Ok(Outcome::of(&verdict))
    }
}

#[derive(Args)]
#[command(
    about = "Verify, then print the count and last hash to keep for `verify --against`",
    after_help = "\
Keep the checkpoint where the runner cannot write. With a finding, none is printed.

Example:
  ledgerscan checkpoint > ../checkpoints/2026-10-07.json"
)]
pub(super) struct TakeCheckpoint {
    #[command(flatten)]
    verify: Verify,
}

impl TakeCheckpoint {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let verdict = self.verify.verdict()?;
        console.note_verdict(&verdict);
        match verdict.checkpoint() {
            Some(checkpoint) => console.print(&render::json(&checkpoint))?,
            None if console.json => console.present(&Verification::of(&verdict))?,
            None => {}
        }
        Ok(Outcome::of(&verdict))
    }
}
