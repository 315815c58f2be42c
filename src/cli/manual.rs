//! `completions` and `man`.

use std::io;

use clap::{Args, Command};
use clap_complete::Shell;
use roff::{Roff, roman};

use super::console::{Console, Outcome};
use crate::error::{Error, Result};

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = "Example:\n  ledgerscan completions bash > \
        ~/.local/share/bash-completion/completions/ledgerscan")]
pub(super) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, console: &Console, mut root: Command) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut root, "ledgerscan", &mut script);
        console.print(&String::from_utf8_lossy(&script))?;
        Ok(Outcome::Done)
    }
}

/// Print the manual page
#[derive(Args)]
#[command(after_help = "Examples:\n  ledgerscan man | man -l -\n  ledgerscan man > \
        ~/.local/share/man/man1/ledgerscan.1")]
pub(super) struct Man {}

impl Man {
    pub(super) fn run(self, console: &Console, root: Command) -> Result<Outcome> {
        let page = manual_page(root).map_err(Error::output)?;
        console.print(&String::from_utf8_lossy(&page))?;
        Ok(Outcome::Done)
    }
}

/// One page for all commands, since `cargo install` has nowhere to put more.
fn manual_page(root: Command) -> io::Result<Vec<u8>> {
    let mut root = root.disable_help_subcommand(true);
    root.build();
    let mut page = Vec::new();
    let manual = clap_mangen::Man::new(root.clone());
    manual.render_title(&mut page)?;
    manual.render_name_section(&mut page)?;
    manual.render_synopsis_section(&mut page)?;
    manual.render_description_section(&mut page)?;
    write_help(&root, &mut page);
    Ok(page)
}

/// A section that holds a command's help as it is, and then those of its sub-commands.
fn write_help(command: &Command, page: &mut Vec<u8>) {
    let title = command.get_bin_name().unwrap_or("commands").to_uppercase();
    let help = command.clone().term_width(78).render_long_help().to_string();
    let mut section = Roff::new();
    section.control("SH", [title.as_str()]).control("nf", []);
    for line in help.lines() {
        section.text([roman(line.trim_end())]);
    }
    page.extend(section.control("fi", []).to_roff().bytes());
    for inner in command.get_subcommands() {
        write_help(inner, page);
    }
}
