//! `--format` and `--output`, as every command takes them that has a result for people.

use std::path::{Path, PathBuf};

use clap::{Arg, Args};
use serde::Serialize;

use super::console::Console;
use super::destination::{Destination, OutputOption};
use super::format::{Format, chosen_format};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::project::Project;
use crate::render::{self, ToMarkdown, ToText};

#[derive(Args, Default)]
pub(super) struct PresentOptions {
    /// The output's format [default: text]
    #[arg(long, value_parser = Format::parser(Format::OF_ANY_RESULT))]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOption,
}

/// For `mut_arg("format", …)`, on a command that has other `formats` than those of any result.
pub(super) fn offering<const N: usize>(formats: [Format; N]) -> impl FnOnce(Arg) -> Arg {
    move |option| option.value_parser(Format::parser(formats))
}

impl PresentOptions {
    pub(super) fn format(&self, console: &Console) -> Result<Format> {
        chosen_format(self.format, console, Format::Json, Format::Text)
    }

    pub(super) fn file(&self) -> Option<&Path> {
        self.output.file()
    }

    /// As [`OutputOption::open`].
    pub(super) fn open(
        &self,
        ledgers: &[&Ledger],
        others: &[PathBuf],
        console: &Console,
    ) -> Result<Destination> {
        self.output.open(ledgers, others, self.format(console)?.name(), console)
    }

    /// [`Self::open`] for a command that reads no ledger, and must still spare the files of `project`.
    pub(super) fn open_for(
        &self,
        project: &Project,
        others: &[PathBuf],
        console: &Console,
    ) -> Result<Destination> {
        self.open(&[&Ledger::of(project)], others, console)
    }

    /// Writes a result as JSON, as Markdown, or else as text.
    pub(super) fn write(
        &self,
        result: &(impl Serialize + ToText + ToMarkdown),
        destination: Destination,
        console: &Console,
    ) -> Result<()> {
        let text = match self.format(console)? {
            Format::Json => render::json(result),
            Format::Markdown => result.to_markdown(),
            _ => result.to_text(&destination.style(console)),
        };
        destination.finish_with(&text)
    }
}
