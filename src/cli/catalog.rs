//! `catalog` and its sub-commands.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde::Serialize;

use super::choice::ProjectOption;
use super::console::{Console, Outcome};
use super::options::TeamOptions;
use super::presenting::PresentOptions;
use crate::base::text::pretty_json;
use crate::catalog::{Activation, Catalog, Entry, Expansion, Manifest};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::render::{Style, ToMarkdown, ToText, unmasked};

/// List the catalogue of MCP servers, and bind them to a team's agents
#[derive(Args)]
#[command(after_help = "Examples:\n  ledgerscan catalog list\n  ledgerscan catalog expand \
        --host-feature claude:mcp")]
pub(super) struct CatalogCommand {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    project: ProjectOption,
    /// Use the entries in this folder instead of the built-in ones
    #[arg(long, value_name = "DIR", global = true, display_order = 800, hide_short_help = true)]
    catalog_dir: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// List the entries
    #[command(after_help = "Example:\n  ledgerscan catalog list --json")]
    List(PresentOptions),
    /// Print one entry and its cautions
    #[command(after_help = "Example:\n  ledgerscan catalog show github-read")]
    Show {
        /// The server's id
        id: String,
        #[command(flatten)]
        presenting: PresentOptions,
    },
    /// Print which servers the brief opts in to and excludes
    #[command(after_help = "Example:\n  ledgerscan catalog select --project my-team")]
    Select {
        #[command(flatten)]
        presenting: PresentOptions,
        #[command(flatten)]
        team: TeamOptions,
    },
    /// Add catalogue servers to a manifest, and print it with the notices
    #[command(after_help = "\
Examples:
  ledgerscan catalog expand --host-feature claude:mcp
  ledgerscan catalog expand --manifest manifest.json --framework goose")]
    Expand(ManifestOptions),
    /// Expand, and print the framework's configuration. No file is edited
    #[command(
        after_help = "Example:\n  ledgerscan catalog emit --framework goose --host-feature goose:mcp --agent navigator"
    )]
    Emit {
        #[command(flatten)]
        manifest: ManifestOptions,
        /// For Goose, the agent whose recipe this is
        #[arg(long, value_name = "SLUG")]
        agent: Option<String>,
    },
}

#[derive(Args)]
struct ManifestOptions {
    /// The manifest [default: one made from the team's brief and build log]
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// A host feature such as claude:mcp, for a manifest made from the team; may be repeated, or joined by commas
    #[arg(long = "host-feature", value_name = "TOKEN", conflicts_with = "manifest")]
    host_features: Vec<String>,
    #[command(flatten)]
    team: TeamOptions,
}

impl ManifestOptions {
    fn expand(self, catalog: &Catalog, project: &Project, console: &Console) -> Result<Expansion> {
        let team = self.team.team(project);
        let manifest = self.manifest.map(Manifest::read).transpose()?;
        let framework = match self.team.framework {
            Some(framework) => Some(framework),
            None => team.framework()?.or_else(|| Some(manifest.as_ref()?.framework()?.to_owned())),
        };
        let framework = framework.ok_or_else(|| {
            Error::usage(
                "no build-log.json names the framework; give --framework ID, or --build-log FILE",
            )
        })?;
        if manifest.is_none() {
            let warnings = team.brief_warning().into_iter().chain(team.build_log_warning());
            console.note_each("warning: ", &warnings.collect::<Vec<_>>());
        }
        let manifest = match manifest {
            Some(manifest) => manifest,
            None => catalog.manifest_of(&team, &framework, &self.host_features)?,
        };
        catalog.expand(manifest, &framework)
    }
}

/// An entry as `show` prints it.
#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    cautions: Vec<String>,
}

impl ToText for Shown<'_> {
    fn to_text(&self, style: &Style) -> String {
        self.entry.to_text(style)
    }
}

impl ToMarkdown for Shown<'_> {
    fn to_markdown_within(&self, room: usize) -> String {
        self.entry.to_markdown_within(room)
    }
}

impl CatalogCommand {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let project = self.project.open(console)?.project;
        let catalog = match &self.catalog_dir {
            Some(folder) => Catalog::load(folder)?,
            None => Catalog::built_in(),
        };
        let folder = self.catalog_dir.as_slice();
        // These are configuration, which names its credentials and would be spoiled by a mask.
        unmasked(|| match self.command {
            Command::List(presenting) => {
                presenting.write(&catalog, presenting.open_for(&project, folder, console)?, console)
            }
            Command::Show { id, presenting } => {
                let entry = catalog.entry(&id)?;
                let output = presenting.open_for(&project, folder, console)?;
                presenting.write(&Shown { entry, cautions: entry.cautions() }, output, console)
            }
            Command::Select { presenting, team } => {
                let output = presenting.open_for(&project, &team.files_and(folder), console)?;
                let team = team.team(&project);
                console.note_each("warning: ", team.brief_warning().as_slice());
                presenting.write(&catalog.select(&team)?, output, console)
            }
            Command::Expand(manifest) => {
                console.print(&pretty_json(&manifest.expand(&catalog, &project, console)?))
            }
            Command::Emit { manifest, agent } => print_activation(
                &manifest.expand(&catalog, &project, console)?.emit(agent.as_deref())?,
                console,
            ),
        })?;
        Ok(Outcome::Done)
    }
}

fn print_activation(activation: &Activation, console: &Console) -> Result<()> {
    console.note_each("notice: ", &activation.notices);
    match &activation.configuration {
        Some(text) if !console.json || activation.format == "json" => console.print(text),
        _ if console.json => console.print(&pretty_json(activation)),
        _ => Ok(()),
    }
}
