//! Groups of options that several commands share.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::{Args, ValueEnum};
use ledgerscan::report::{Grouping, ReportOptions};
use ledgerscan::{Filter, Ledger, LineRange, Project, Result, Team, Time};

use super::console::with_progress_bar;

pub(super) fn at_least_one<T: FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|_| "give a whole number of at least 1")
}

/// `20` or `20%`.
pub(super) fn percentage(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%').parse().map_err(|_| "give a percentage such as 20")
}

#[derive(Args)]
pub(super) struct ProjectOption {
    /// The team's root folder
    #[arg(long, value_name = "DIR", default_value = ".", global = true, display_order = 0)]
    project: PathBuf,
}

impl ProjectOption {
    pub(super) fn open(&self) -> Result<Project> {
        Project::open(&self.project)
    }
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Input")]
pub(super) struct InputOptions {
    /// Read this copy of a ledger (plain, gzip, zstd or UTF-16), or - for standard input
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// Check against this head [default for a copy: NAME.head beside NAME.jsonl]
    #[arg(long, value_name = "FILE")]
    head: Option<PathBuf>,
    /// Use at most this many threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = at_least_one::<NonZeroUsize>)]
    threads: Option<NonZeroUsize>,
    /// Read the ledger instead of mapping it into memory
    #[arg(long)]
    no_mmap: bool,
}

impl InputOptions {
    /// Drop the ledger before printing, which clears its progress bar.
    pub(super) fn ledger(&self, project: &Project) -> Ledger {
        with_progress_bar(self.quiet_ledger(project))
    }

    pub(super) fn quiet_ledger(&self, project: &Project) -> Ledger {
        let mut ledger = Ledger::of(project).memory_map(!self.no_mmap);
        ledger = match &self.ledger {
            Some(path) if path.as_os_str() == "-" => ledger.stdin(),
            Some(path) => ledger.copy(path),
            None => ledger,
        };
        if let Some(head) = &self.head {
            ledger = ledger.head(head);
        }
        match self.threads {
            Some(threads) => ledger.threads(threads),
            None => ledger,
        }
    }

    pub(super) fn named_files(&self) -> impl Iterator<Item = &Path> {
        self.ledger.iter().chain(&self.head).map(PathBuf::as_path)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Filters (the chain is always checked whole)")]
pub(super) struct WindowOptions {
    /// Count rows from this time on: RFC 3339, a date, a UTC date and time, or an age such as 7d
    #[arg(long, value_name = "T")]
    since: Option<Time>,
    /// Count rows before this time
    #[arg(long, value_name = "T")]
    until: Option<Time>,
    /// Count these lines
    #[arg(long, value_name = "A-B")]
    lines: Option<LineRange>,
}

impl WindowOptions {
    pub(super) fn filter(&self) -> Filter {
        let mut filter = Filter::default();
        filter.since = self.since;
        filter.until = self.until;
        filter.lines = self.lines;
        filter
    }
}

#[derive(Args)]
pub(super) struct FilterOptions {
    #[command(flatten)]
    window: WindowOptions,
    /// Count this agent's rows; may be repeated
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<String>,
}

impl FilterOptions {
    pub(super) fn filter(&self) -> Filter {
        let mut filter = self.window.filter();
        filter.agents.clone_from(&self.agents);
        filter
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum GroupBy {
    Prefix,
    Allowlist,
    Shape,
}

/// What `report`, `compare` and `check` count, and in which ledger.
#[derive(Args)]
#[command(next_help_heading = "Grouping")]
pub(super) struct CountingOptions {
    /// Group runs by their first words, by the brief's entry that let them run, or by their shape
    #[arg(long, value_name = "HOW", default_value = "prefix")]
    group_by: GroupBy,
    /// How many words make a prefix
    #[arg(long, value_name = "N", default_value = "3", value_parser = at_least_one::<NonZeroUsize>)]
    prefix_words: NonZeroUsize,
    /// How many runs get a command listed
    #[arg(long, value_name = "N", default_value = "2", value_parser = at_least_one::<NonZeroU64>)]
    min_repeats: NonZeroU64,
    /// The brief that holds the allowlists [default: the project's]
    #[arg(long, value_name = "FILE")]
    pub(super) brief: Option<PathBuf>,
    #[command(flatten)]
    filter: FilterOptions,
    #[command(flatten)]
    pub(super) input: InputOptions,
}

impl CountingOptions {
    pub(super) fn report_options(&self, project: &Project) -> ReportOptions {
        let mut options = ReportOptions::default();
        options.filter = self.filter.filter();
        options.prefix_words = self.prefix_words;
        options.min_repeats = self.min_repeats;
        options.grouping = match self.group_by {
            GroupBy::Prefix => Grouping::Prefix,
            GroupBy::Allowlist => Grouping::Allowlist(team(project, self.brief.as_deref(), None)),
            GroupBy::Shape => Grouping::Shape,
        };
        options
    }
}

#[derive(Args)]
pub(super) struct TeamOptions {
    /// The team's brief [default: brief.json, or .github/agents/_build-description.json]
    #[arg(long, value_name = "FILE")]
    brief: Option<PathBuf>,
    /// The team's build log [default: build-log.json in a references folder]
    #[arg(long, value_name = "FILE")]
    build_log: Option<PathBuf>,
}

impl TeamOptions {
    pub(super) fn team(&self, project: &Project) -> Team {
        team(project, self.brief.as_deref(), self.build_log.as_deref())
    }
}

fn team(project: &Project, brief: Option<&Path>, build_log: Option<&Path>) -> Team {
    let mut team = Team::of(project);
    if let Some(path) = brief {
        team = team.brief(path);
    }
    if let Some(path) = build_log {
        team = team.build_log(path);
    }
    team
}
