//! Where `--output`, or its absence, sends a command's result.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::console::{Console, stdout, usage, write_failure, write_unless_closed};
use crate::error::Result;
use crate::ledger::chain::Verdict;
use crate::project::{OutputFile, Project};
use crate::render::Style;

/// Streamed output is held back up to this size, so that a short job that fails prints only its
/// error.
const HELD_BYTES: usize = 1 << 20;

#[derive(Args)]
pub(super) struct OutputOption {
    /// Write to this file instead of printing. It is replaced atomically
    #[arg(long, short, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
}

impl OutputOption {
    /// The file that the output goes to, unless that is standard output.
    pub(super) fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }

    /// `inputs` are files that the command reads, and so must not replace.
    pub(super) fn open(
        &self,
        project: &Project,
        inputs: &[PathBuf],
        format: impl ValueEnum,
        console: &Console,
    ) -> Result<Destination> {
        let Some(path) = self.file() else { return Destination::stdout() };
        project.check_output(path, inputs)?;
        let file = OutputFile::create(project, path)?;
        if !file.is_stream() {
            console.warn_of_writing(path);
            console.note_each("warning: ", extension_warning(path, format).as_slice());
        }
        Ok(Destination { file, is_named: true, held: Vec::new() })
    }
}

/// A warning if the extension of `path` belongs to another format than the one that is written.
fn extension_warning(path: &Path, format: impl ValueEnum) -> Option<String> {
    let suggested = match path.extension()?.to_str()?.to_lowercase().as_str() {
        "csv" => "csv",
        "htm" | "html" => "html",
        "json" => "json",
        "jsonl" | "ndjson" => "jsonl",
        "markdown" | "md" => "markdown",
        "parquet" => "parquet",
        "prom" => "prometheus",
        "txt" => "text",
        _ => return None,
    };
    let format = format.to_possible_value()?;
    let (path, written) = (path.display(), format.get_name());
    (written != suggested)
        .then(|| format!("The extension of {path} says {suggested}, and its format is {written}."))
}

#[derive(Args)]
pub(super) struct BomOption {
    /// Start CSV with the mark that Excel needs for text that is not ASCII
    #[arg(long, hide_short_help = true)]
    bom: bool,
}

impl BomOption {
    pub(super) fn add_to(&self, destination: &mut Destination, is_csv: bool) -> Result<()> {
        match (self.bom, is_csv) {
            (true, true) => destination.held.extend("\u{feff}".bytes()),
            (true, false) => return Err(usage("--bom is for --format csv")),
            (false, _) => {}
        }
        Ok(())
    }
}

pub(super) struct Destination {
    file: OutputFile,
    is_named: bool,
    held: Vec<u8>,
}

impl Destination {
    pub(super) fn stdout() -> Result<Self> {
        Ok(Self { file: stdout()?, is_named: false, held: Vec::new() })
    }

    pub(super) fn is_named(&self) -> bool {
        self.is_named
    }

    /// Whether it is a file that will be replaced, and no pipe, device or open stream.
    pub(super) fn is_own_file(&self) -> bool {
        !self.file.is_stream()
    }

    pub(super) fn is_terminal(&self) -> bool {
        !self.is_named && io::stdout().is_terminal()
    }

    pub(super) fn style(&self, console: &Console) -> Style {
        if self.is_named { Style::default() } else { console.style() }
    }

    /// If the output goes into a file, which nobody may open, says the verdict on standard error
    /// too.
    pub(super) fn note_verdict(&self, console: &Console, verdict: &Verdict) {
        if self.is_named {
            console.note_verdict(verdict);
        }
    }

    /// Writes the last of the output, and puts a file in place.
    pub(super) fn finish_with(mut self, text: &str) -> Result<()> {
        for part in [&self.held, text.as_bytes()] {
            write_unless_closed(&mut self.file, part).map_err(write_failure)?;
        }
        self.file.finish()
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.held.extend_from_slice(bytes);
        if self.held.len() > HELD_BYTES {
            write_unless_closed(&mut self.file, &self.held)?;
            self.held.clear();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
