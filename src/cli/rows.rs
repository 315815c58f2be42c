//! `show` and `export`.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ledgerscan::{ExportFormat, LineRange, Result, ShowFormat};

use super::console::{Console, Outcome};
use super::destination::Destination;
use super::options::{FilterOptions, InputOptions, ProjectOption};
use super::usage;

/// Print rows of the ledger, readably and escaped
#[derive(Args)]
#[command(after_help = "Examples:\n  ledgerscan show 12,40-44\n  ledgerscan show 12 --json")]
pub(super) struct Show {
    /// Lines and ranges of lines, such as 12,40-44
    #[arg(required = true, value_delimiter = ',')]
    lines: Vec<LineRange>,
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    input: InputOptions,
}

impl Show {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let format = if console.json { ShowFormat::Jsonl } else { ShowFormat::Text };
        let mut destination = Destination::stdout();
        let verdict = ledgerscan::show(
            &self.input.ledger(&self.project.open()?),
            &self.lines,
            format,
            &mut destination,
        )?;
        destination.finish_with("")?;
        console.note_verdict(&verdict);
        Ok(Outcome::of(&verdict))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Csv,
    Jsonl,
}

/// Stream a flat record for each readable row, for a database or a spreadsheet
#[derive(Args)]
#[command(after_help = "\
Examples:
  ledgerscan export --format csv --output rows.csv
  ledgerscan export --format jsonl --agent prover --since 7d")]
pub(super) struct Export {
    #[command(flatten)]
    project: ProjectOption,
    /// The records' format [default: csv, or jsonl with --json]
    #[arg(long)]
    format: Option<Format>,
    /// Replace this file atomically, instead of printing
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    filter: FilterOptions,
    #[command(flatten)]
    input: InputOptions,
}

impl Export {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let format = match (self.format, console.json) {
            (Some(Format::Csv), true) => {
                return Err(usage("--json and --format csv disagree; give one of them"));
            }
            (Some(Format::Jsonl), _) | (None, true) => ExportFormat::Jsonl,
            (_, false) => ExportFormat::Csv,
        };
        let project = self.project.open()?;
        let mut destination =
            Destination::open(&project, self.output.as_deref(), self.input.named_files())?;
        // A bar would be drawn in among the records.
        let shares_terminal = !destination.is_file() && std::io::stdout().is_terminal();
        let ledger = if shares_terminal {
            self.input.quiet_ledger(&project)
        } else {
            self.input.ledger(&project)
        };
        let verdict = ledgerscan::export(&ledger, &self.filter.filter(), format, &mut destination)?;
        drop(ledger);
        destination.finish_with("")?;
        console.note_verdict(&verdict);
        Ok(Outcome::of(&verdict))
    }
}
