//! `verify`, `checkpoint` and `accept`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::choice::ProjectOption;
use super::chosen::Chosen;
use super::console::{Console, Outcome, usage, with_progress_bar};
use super::destination::OutputOption;
use super::input::InputOptions;
use super::report::Format;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::accept::accept;
use crate::ledger::chain::Verdict;
use crate::ledger::lines::LineRange;
use crate::ledger::save_checkpoint::save_checkpoint;
use crate::ledger::verify::verify;
use crate::proof::Anchor;
use crate::render::{self, Style, ToText};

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
The key is the first of: --key-file; a configured team's; the file named by AGENTTEAMS_PROPOSAL_LEDGER_KEY_FILE; \
AGENTTEAMS_PROPOSAL_LEDGER_KEY; ~/.config/agentteams/keys/proposal-ledger.key; AGENTTEAMS_DECISION_SIGNING_KEY.

Examples:
  ledgerscan verify --require-key --against checkpoint.json
  ledgerscan verify --ledger backup.jsonl.zst")]
pub(super) struct Verify {
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    pub(super) input: InputOptions,
    /// Search for no key, and check no signature
    #[arg(long, conflicts_with_all = ["key_file", "require_key"], help_heading = "Trust")]
    keyless: bool,
    /// Require the ledger to still match this checkpoint, seal or old head; may be repeated
    #[arg(long, value_name = "FILE", help_heading = "Trust")]
    pub(super) against: Vec<PathBuf>,
}

impl Verify {
    pub(super) fn choose(&self, console: &Console) -> Result<Chosen> {
        self.project.choose(&self.input, console)
    }

    pub(super) fn ledger(&self, chosen: &Chosen) -> Result<Ledger> {
        let mut ledger = self.input.keyless_ledger(chosen)?;
        if !self.keyless {
            ledger = ledger.keys(self.input.keys.of(chosen, true)?);
        }
        for path in &self.against {
            ledger = Anchor::read(path)?.hold(ledger);
        }
        Ok(with_progress_bar(ledger))
    }

    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let chosen = self.choose(console)?;
        let verdict = verify(&self.ledger(&chosen)?, &Default::default())?;
        console.present(&Verification::of(&verdict))?;
        Ok(Outcome::of(&verdict))
    }
}

#[derive(Args)]
#[command(
    about = "Verify, then give a checkpoint that will show any later change of these rows",
    after_help = "\
Keep the checkpoint where the runner cannot write. With a finding, none is given, and --output stays as it is. \
If --output held a checkpoint that the ledger does not match, that one is kept as FILE.mismatched.

Examples:
  ledgerscan checkpoint --output ../checkpoint.json
  ledgerscan checkpoint --against ../checkpoint.json --output ../checkpoint.json"
)]
pub(super) struct TakeCheckpoint {
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    verify: Verify,
}

impl TakeCheckpoint {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let chosen = self.verify.choose(console)?;
        let ledger = self.verify.ledger(&chosen)?;
        // The files of --against are left out: replacing one is how it is renewed.
        let destination =
            self.output.open(&chosen.project, &ledger.files(), Format::Json, console)?;
        let verdict = match &self.output.output {
            Some(file) if destination.is_own_file() => save_checkpoint(&ledger, file)?,
            _ => verify(&ledger, &Default::default())?,
        };
        drop(ledger);
        console.note_verdict(&verdict);
        match verdict.checkpoint() {
            Some(checkpoint) if !destination.is_own_file() => {
                destination.finish_with(&render::json(&checkpoint))?
            }
            None if console.json => console.present(&Verification::of(&verdict))?,
            _ => {}
        }
        Ok(Outcome::of(&verdict))
    }
}

/// Record that damage is explained, so that later checks pass
#[derive(Args)]
#[command(after_help = "\
They pass for as long as the damaged lines stay the same. Keep the file where the runner cannot write. \
A bad signature is seen only with a key.

Examples:
  ledgerscan accept 2001 --team api --reason 'power cut on 7 October'
  ledgerscan accept 2001 --reason 'power cut on 7 October' --output ../accepted.json
  ledgerscan verify --accepted ../accepted.json")]
pub(super) struct Accept {
    /// The lines whose findings are explained, such as 2001 or 12,40-44
    #[arg(required = true, value_delimiter = ',')]
    lines: Vec<LineRange>,
    /// What explains them
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
    /// The file of accepted findings, which is created or added to [default: a configured team's]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    input: InputOptions,
}

impl Accept {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let chosen = self.project.choose(&self.input, console)?;
        let output = match (self.output, &chosen.team) {
            (Some(file), _) => file,
            (None, Some(team)) => team.accepted_file()?,
            (None, None) => return Err(usage("name the file of accepted findings with --output")),
        };
        // The variable may already name the file that this is about to create.
        let is_output =
            |path: PathBuf| std::path::absolute(path).ok() == std::path::absolute(&output).ok();
        let ledger = if self.input.accepted_file(&chosen).is_some_and(is_output) {
            self.input.bare_ledger(&chosen)?.keys(self.input.keys.of(&chosen, false)?)
        } else {
            self.input.quiet_ledger(&chosen)?
        };
        let accepting = accept(&with_progress_bar(ledger), &self.lines, &self.reason, &output)?;
        if accepting.added > 0 {
            console.warn_of_writing(&output);
        }
        console.present(&accepting)?;
        Ok(if accepting.added > 0 { Outcome::Done } else { Outcome::Finding })
    }
}
