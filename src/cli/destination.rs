//! Where `--output`, or its absence, sends a command's result.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use ledgerscan::render::Style;
use ledgerscan::{OutputFile, Project, Result, Verdict};

use super::console::{Console, stdout, usage, write_failure, write_unless_closed};

/// Streamed output is held back up to this size, so that a short job that fails prints only its
/// error.
const HELD_BYTES: usize = 1 << 20;

#[derive(Args)]
pub(super) struct OutputOption {
    /// Replace this file atomically, instead of printing
    #[arg(long, short, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
}

impl OutputOption {
    /// `inputs` are files that the command reads, and so must not replace.
    pub(super) fn open(&self, project: &Project, inputs: &[PathBuf]) -> Result<Destination> {
        let Some(path) = self.output.as_ref().filter(|path| path.as_os_str() != "-") else {
            return Destination::stdout();
        };
        project.check_output(path, inputs)?;
        Ok(Destination {
            file: OutputFile::create(project, path)?,
            is_named: true,
            held: Vec::new(),
        })
    }
}

#[derive(Args)]
pub(super) struct BomOption {
    /// Start CSV with the mark that Excel needs for text that is not ASCII
    #[arg(long)]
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
