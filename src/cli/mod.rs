//! Arguments, the terminal and exit codes. All the work is the library's.

mod agentteams;
mod answers;
mod catalog;
mod console;
mod destination;
mod gates;
mod input;
mod manual;
mod need;
mod options;
mod report;
mod rows;
mod sample;
#[allow(unsafe_code)]
mod signals;
mod verify;

use std::process::ExitCode;

use clap::error::ErrorKind as ParseError;
use clap::{CommandFactory, Parser, Subcommand};
use console::{Console, Outcome, usage};
use ledgerscan::Result;

const START_HERE: &str = "\
Start here:
  ledgerscan report --project TEAM       check a team's ledger, and see what each agent cost
  ledgerscan sample demo --rows 5000     or first make a synthetic team to try it on

Exit codes: 0 done, 1 a finding or a refused path, 2 the job could not be done,
3 a budget, comparison or audit failed.";

/// Verify an agentteams ledger, and report what each agent repeated, what it cost and what failed
#[derive(Parser)]
#[command(name = "ledgerscan", version, after_help = START_HERE, max_term_width = 110)]
#[command(disable_version_flag = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print JSON
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    /// Print the version, and the hash back end in use
    #[arg(short = 'V', long, display_order = 901)]
    version: bool,
    #[command(flatten)]
    agentteams: agentteams::Flags,
}

#[derive(Subcommand)]
enum Command {
    Report(report::Report),
    Verify(verify::Verify),
    Checkpoint(verify::TakeCheckpoint),
    Accept(verify::Accept),
    Log(rows::Log),
    Show(rows::Show),
    Compare(gates::Compare),
    Check(gates::Check),
    Export(rows::Export),
    Need(need::Need),
    Catalog(catalog::CatalogCommand),
    Sample(sample::Sample),
    Completions(manual::Completions),
    Man(manual::Man),
}

pub(crate) fn run() -> ExitCode {
    let (console, outcome) = match Cli::try_parse() {
        Ok(cli) => {
            let console = Console::new(
                cli.json || cli.command.as_ref().is_some_and(Command::has_json_format),
            );
            signals::install(&console);
            let outcome = cli.run(&console);
            (console, outcome)
        }
        Err(failure) => {
            let console = Console::new(asks_for_json());
            let outcome = Ok(explain_parse_failure(&failure, &console));
            (console, outcome)
        }
    };
    outcome.unwrap_or_else(|error| console.fail(&error)).into()
}

/// For arguments that could not be parsed.
fn asks_for_json() -> bool {
    let options: Vec<_> = std::env::args_os().take_while(|argument| argument != "--").collect();
    options.iter().any(|option| option == "--json" || option == "--format=json")
        || options.windows(2).any(|pair| pair == ["--format", "json"])
}

fn explain_parse_failure(failure: &clap::Error, console: &Console) -> Outcome {
    if matches!(
        failure.kind(),
        ParseError::DisplayHelp | ParseError::DisplayHelpOnMissingArgumentOrSubcommand
    ) {
        // A closed pipe is the reader's choice.
        let _ = failure.print();
        return if failure.use_stderr() { Outcome::NotDone } else { Outcome::Done };
    }
    let message = failure.to_string();
    let message = message.strip_prefix("error: ").unwrap_or(&message).trim_end();
    console.fail_with_usage(message);
    Outcome::NotDone
}

impl Cli {
    fn run(self, console: &Console) -> Result<Outcome> {
        if self.version {
            let version = env!("CARGO_PKG_VERSION");
            console.print(&format!(
                "ledgerscan {version} (hash back end: {})\n",
                ledgerscan::hash_backend()?
            ))?;
            return Ok(Outcome::Done);
        }
        match self.command {
            Some(_) if self.agentteams != agentteams::Flags::default() => Err(usage(
                "a command's options go after its name, as in `ledgerscan report --project DIR`",
            )),
            Some(command) => command.run(console),
            None if self.agentteams.names_a_job() => self.agentteams.run(console),
            None if self.json => Err(usage("no command was given; start with `ledgerscan report`")),
            None => {
                console.note(&Self::command().render_help().to_string());
                Ok(Outcome::NotDone)
            }
        }
    }
}

impl Command {
    fn has_json_format(&self) -> bool {
        matches!(self, Self::Report(report) if report.has_json_format())
    }

    fn run(self, console: &Console) -> Result<Outcome> {
        match self {
            Self::Report(command) => command.run(console),
            Self::Verify(command) => command.run(console),
            Self::Checkpoint(command) => command.run(console),
            Self::Accept(command) => command.run(console),
            Self::Log(command) => command.run(console),
            Self::Show(command) => command.run(console),
            Self::Compare(command) => command.run(console),
            Self::Check(command) => command.run(console),
            Self::Export(command) => command.run(console),
            Self::Need(command) => command.run(console),
            Self::Catalog(command) => command.run(console),
            Self::Sample(command) => command.run(console),
            Self::Completions(command) => command.run(console, Cli::command()),
            Self::Man(command) => command.run(console, Cli::command()),
        }
    }
}
