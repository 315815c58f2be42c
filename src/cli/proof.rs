//! `proof`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::json;

use super::choice::ProjectOption;
use super::console::{Console, Outcome, with_progress_bar};
use super::destination::{Destination, OutputOption};
use super::input::InputOptions;
use super::verify::TrustOptions;
use crate::base::text::pretty_json;
use crate::base::time::Time;
use crate::error::{Error, Remedy, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Insistence, KEY_FOLDER, key_folder};
use crate::project::resolve;
use crate::proof::{self, Extent, Issued, PublicKey, Seal, SigningKey};
use crate::render;
use crate::render::ToText;
use crate::teams;

/// Seal the history, and prove a row or its growth to someone who has no ledger
#[derive(Args)]
#[command(after_help = "\
Examples:
  ledgerscan proof keygen --name example.org/api --output ../seal.key > ../seal.pub
  ledgerscan proof seal --signing-key ../seal.key --output ../october.seal
  ledgerscan proof row 77 --seal ../october.seal --output ../77.tlog-proof
  ledgerscan proof check ../77.tlog-proof --public-key ../seal.pub")]
pub(super) struct Proof {
    #[command(subcommand)]
    command: ProofCommand,
}

#[derive(Subcommand)]
enum ProofCommand {
    Keygen(Keygen),
    PublicKey(ShowPublicKey),
    Seal(TakeSeal),
    Row(ProveRow),
    Growth(ProveGrowth),
    Check(Check),
}

impl Proof {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        match self.command {
            ProofCommand::Keygen(command) => command.run(console),
            ProofCommand::PublicKey(command) => command.run(console),
            ProofCommand::Seal(command) => command.run(console),
            ProofCommand::Row(command) => command.run(console),
            ProofCommand::Growth(command) => command.run(console),
            ProofCommand::Check(command) => command.run(console),
        }
    }
}

/// Write a new private key for seals, and print its public key
#[derive(Args)]
#[command(after_help = "\
Make one key for each team, and keep it under ~/.config/agentteams/keys, which agents cannot read. Auditors get only the public key.

Examples:
  ledgerscan proof keygen --name example.org/api --output ../seal.key > ../seal.pub")]
struct Keygen {
    /// The name of the history that it will seal, such as example.org/api
    #[arg(long, value_name = "NAME")]
    name: String,
    /// The new file for the private key
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

impl Keygen {
    fn run(self, console: &Console) -> Result<Outcome> {
        if self.output.as_os_str() == "-" {
            return Err(Error::usage(
                "a private key is never printed; name a new file with --output",
            ));
        }
        let key = SigningKey::generate(&self.name)?;
        console.before_writing(&self.output)?;
        key.save(&self.output)?;
        if !key_folder().is_some_and(|folder| resolve(&self.output).starts_with(resolve(&folder))) {
            let warning = format!(
                "An agent's command may be able to read {}, and so forge seals. Agents cannot read \
                 ~/{KEY_FOLDER}, so keep it there.",
                self.output.display()
            );
            console.note_each("warning: ", &[warning]);
        }
        console.print(&public_key_text(&key, console))?;
        Ok(Outcome::Done)
    }
}

fn public_key_text(key: &SigningKey, console: &Console) -> String {
    let public_key = key.public_key();
    if console.json {
        pretty_json(&json!({"public_key": public_key}))
    } else {
        format!("{public_key}\n")
    }
}

/// Print the public key of a private one again
#[derive(Args)]
#[command(after_help = "\
Examples:
  ledgerscan proof public-key --signing-key ../seal.key --output ../seal.pub")]
struct ShowPublicKey {
    /// The private key that `proof keygen` wrote
    #[arg(long, value_name = "FILE")]
    signing_key: PathBuf,
    #[command(flatten)]
    output: OutputOption,
}

impl ShowPublicKey {
    fn run(self, console: &Console) -> Result<Outcome> {
        let key = SigningKey::read(&self.signing_key)?;
        let format = if console.json { "json" } else { "text" };
        let destination = self.output.open(&[], &[self.signing_key], format, console)?;
        destination.finish_with(&public_key_text(&key, console)).map(|()| Outcome::Done)
    }
}

/// Verify, then sign the number of lines and the root of their tree
#[derive(Args)]
#[command(after_help = "\
With a finding, no seal is given, and without the runner's key only with --keyless. If --output holds a seal, \
the history must still match that one. A configured team keeps each seal in its store, and signs none that \
contradicts one of those.

Examples:
  ledgerscan proof seal --signing-key ../seal.key --output ../today.seal
  ledgerscan proof seal --signing-key ../seal.key --until 2026-11-01 --output ../october.seal")]
struct TakeSeal {
    /// The private key that `proof keygen` wrote
    #[arg(long, value_name = "FILE")]
    signing_key: PathBuf,
    /// Seal only the first N lines
    #[arg(long, value_name = "N", conflicts_with = "until")]
    count: Option<u64>,
    /// Seal only the lines before the first row at or after this time
    #[arg(long, value_name = "T")]
    until: Option<Time>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    trust: TrustOptions,
}

impl TakeSeal {
    fn run(self, console: &Console) -> Result<Outcome> {
        let key = SigningKey::read(&self.signing_key)?;
        let chosen = self.project.choose(&self.trust.input, console)?;
        let target = self.trust.target(&chosen, Insistence::OnAnyKey)?;
        let read: Vec<_> = self.trust.against.iter().chain([&self.signing_key]).cloned().collect();
        let destination = self.output.open(&[&target.ledger], &read, "text", console)?;
        let ledger =
            with_progress_bar(self.trust.hold_to_replaced(target.ledger.clone(), &destination)?);
        let extent = self.count.map(Extent::Count).or(self.until.map(Extent::Until));
        let issued = match &chosen.team {
            Some(team) => teams::seal(team, &ledger, &key, extent.unwrap_or_default()),
            None => proof::seal(&ledger, &key, extent.unwrap_or_default()),
        };
        let mut issued = issued.map_err(|error| match error.remedy() {
            Some(Remedy::SupplyKey) => error.with_remedy(Remedy::SupplyKeyToSeal),
            _ => error,
        })?;
        drop(ledger);
        target.renew_or_warn(&mut issued.verdict);
        hand_over(&issued, destination, console)
    }
}

/// Prove that one row is under a seal, and show no other
#[derive(Args)]
#[command(after_help = "\
The proof holds the whole row, so one with a credential needs --no-redact. If the history does not match the seal, none is given.

Examples:
  ledgerscan proof row 77 --seal ../october.seal --output ../77.tlog-proof")]
struct ProveRow {
    /// The row's line in the history, as `log` gives it
    line: u64,
    /// A seal that covers that line
    #[arg(long, value_name = "FILE")]
    seal: PathBuf,
    #[command(flatten)]
    proving: Proving,
}

impl ProveRow {
    fn run(self, console: &Console) -> Result<Outcome> {
        let seal = Seal::read(&self.seal)?;
        self.proving.run(&[self.seal], console, |ledger| proof::row(ledger, self.line, &seal))
    }
}

/// Prove that nothing under an old seal has changed in a new one
#[derive(Args)]
#[command(after_help = "\
If the history does not match both seals, no proof is given.

Examples:
  ledgerscan proof growth --from ../october.seal --seal ../november.seal --output ../growth.proof")]
struct ProveGrowth {
    /// The seal that the auditor already has
    #[arg(long, value_name = "OLD")]
    from: PathBuf,
    /// The later seal
    #[arg(long, value_name = "NEW")]
    seal: PathBuf,
    #[command(flatten)]
    proving: Proving,
}

impl ProveGrowth {
    fn run(self, console: &Console) -> Result<Outcome> {
        let (old, new) = (Seal::read(&self.from)?, Seal::read(&self.seal)?);
        self.proving
            .run(&[self.from, self.seal], console, |ledger| proof::growth(ledger, &old, &new))
    }
}

#[derive(Args)]
struct Proving {
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    input: InputOptions,
}

impl Proving {
    fn run(
        self,
        seals: &[PathBuf],
        console: &Console,
        prove: impl FnOnce(&Ledger) -> Result<Issued>,
    ) -> Result<Outcome> {
        let ledger = self.input.ledger(&self.project.choose(&self.input, console)?)?;
        let destination = self.output.open(&[&ledger], seals, "text", console)?;
        let issued = prove(&ledger)?;
        drop(ledger);
        hand_over(&issued, destination, console)
    }
}

/// A named output gets the seal or proof itself, even beside JSON.
fn hand_over(issued: &Issued, destination: Destination, console: &Console) -> Result<Outcome> {
    console.note_verdict(&issued.verdict);
    if let Some(text) = issued.text.as_ref().filter(|_| destination.is_named() || !console.json) {
        destination.finish_with(text)?;
    }
    if console.json {
        console.print(&render::json(issued))?;
    }
    Ok(Outcome::of(&issued.verdict))
}

/// Check a seal or a proof with the public key. It needs no ledger
#[derive(Args)]
#[command(after_help = "\
The exit code is 0 if it verifies, and 1 if it does not. Get the public key by a way that you trust, and \
not with the proof.

Examples:
  ledgerscan proof check 77.tlog-proof --public-key seal.pub
  ledgerscan proof check growth.proof --public-key seal.pub --from october.seal")]
struct Check {
    /// The seal or proof, or - for standard input
    file: PathBuf,
    /// The key that `proof keygen` printed, or a file with it
    #[arg(long, value_name = "KEY")]
    public_key: PathBuf,
    /// For a proof of growth: the seal that you already have
    #[arg(long, value_name = "OLD")]
    from: Option<PathBuf>,
    #[command(flatten)]
    output: OutputOption,
}

impl Check {
    /// What looks like a key is taken for one, so that a file of that name cannot take its place.
    fn key(&self) -> Result<PublicKey> {
        let text = self.public_key.to_string_lossy();
        match text.parse() {
            Err(_) if self.public_key.exists() || !text.contains('+') => {
                PublicKey::read(&self.public_key)
            }
            parsed => parsed,
        }
    }

    fn run(self, console: &Console) -> Result<Outcome> {
        let key = self.key()?;
        let file = if self.file.as_os_str() == "-" { Path::new("/dev/stdin") } else { &self.file };
        let mut inputs = vec![file.to_owned(), self.public_key.clone()];
        inputs.extend(self.from.clone());
        let format = if console.json { "json" } else { "text" };
        let destination = self.output.open(&[], &inputs, format, console)?;

        let checked = proof::check_file(file, &key, self.from.as_deref())?;
        let style = destination.style(console);
        if destination.is_named() {
            console.note_each("NOT VERIFIED: ", checked.problem.as_slice());
        }
        destination.finish_with(&if console.json {
            render::json(&checked)
        } else {
            checked.to_text(&style)
        })?;
        Ok(if checked.ok { Outcome::Done } else { Outcome::Finding })
    }
}
