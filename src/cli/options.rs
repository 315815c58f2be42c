//! Groups of options that several commands share.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use super::console::Console;
use super::values::{at_least_one, one_of, percentage};
use clap::Args;

use super::choice::{Choice, TeamsOption};
use super::input::InputOptions;
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::filter::Filter;
use crate::ledger::lines::LineRange;
use crate::project::Project;
use crate::project::team::Team;
use crate::report::{Counting, Grouping, Sensitivity};
use crate::target::{GroupBy, Subject, check_output};

#[derive(Args)]
#[command(next_help_heading = "Filters (the chain is always checked whole)")]
pub(super) struct WindowOptions {
    /// Count rows from this time on: RFC 3339, a date, a date and time, today, yesterday, or an age such as 7d
    #[arg(long, value_name = "T")]
    since: Option<Time>,
    /// Count rows before this time
    #[arg(long, value_name = "T")]
    until: Option<Time>,
    /// Count these lines: 12, 40-44 or 500-
    #[arg(long, value_name = "A-B", hide_short_help = true)]
    lines: Option<LineRange>,
}

impl WindowOptions {
    pub(super) fn filter(&self) -> Filter {
        Filter { agents: Vec::new(), since: self.since, until: self.until, lines: self.lines }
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
        Filter { agents: self.agents.clone(), ..self.window.filter() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Grouping")]
pub(super) struct GroupByOptions {
    /// Group runs by their first words, by the brief's entry that let them run, or by their shape
    /// [default: prefix]
    #[arg(long, value_name = "HOW", value_parser = one_of(&GroupBy::NAMES))]
    group_by: Option<GroupBy>,
    /// The team's brief, with its allowlists [default: the project's]
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    pub(super) brief: Option<PathBuf>,
}

impl GroupByOptions {
    pub(super) fn grouping(&self, chosen: &Subject) -> Grouping {
        self.group_by.unwrap_or(chosen.settings.group_by).grouping(self.team(&chosen.project))
    }

    pub(super) fn team(&self, project: &Project) -> Team {
        team_with_brief(project, &self.brief)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Grouping")]
pub(super) struct PrefixOption {
    /// How many words make a prefix
    #[arg(long, value_name = "N", default_value = "3", value_parser = at_least_one::<NonZeroUsize>, hide_short_help = true)]
    pub(super) prefix_words: NonZeroUsize,
}

#[derive(Args)]
#[command(next_help_heading = "Grouping")]
pub(super) struct RepeatsOption {
    /// How many runs get a command listed
    #[arg(long, value_name = "N", default_value = "2", value_parser = at_least_one::<NonZeroU64>, hide_short_help = true)]
    pub(super) min_repeats: NonZeroU64,
}

impl RepeatsOption {
    pub(super) fn counting(&self, rows: &GroupedRows, chosen: &Subject) -> Counting {
        Counting { min_repeats: self.min_repeats, ..rows.counting(chosen) }
    }
}

/// What the commands that give figures count, and in which ledger.
#[derive(Args)]
#[command(next_help_heading = "Grouping")]
pub(super) struct GroupedRows {
    #[command(flatten)]
    group_by: GroupByOptions,
    #[command(flatten)]
    prefix: PrefixOption,
    #[command(flatten)]
    pub(super) filter: FilterOptions,
    #[command(flatten)]
    pub(super) input: InputOptions,
}

impl GroupedRows {
    pub(super) fn counting(&self, chosen: &Subject) -> Counting {
        Counting {
            filter: self.filter.filter(),
            grouping: self.group_by.grouping(chosen),
            prefix_words: self.prefix.prefix_words,
            ..Counting::default()
        }
    }

    pub(super) fn team(&self, project: &Project) -> Team {
        self.group_by.team(project)
    }

    /// As [`InputOptions::files_and`], with the brief if one is named.
    pub(super) fn files_and<'a>(
        &'a self,
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Vec<PathBuf> {
        self.input.files_and(self.group_by.brief.iter().chain(others))
    }
}

#[derive(Args)]
pub(super) struct TeamOptions {
    /// The team's brief [default: .agentteams/brief.json, brief.json, or .github/agents/_build-description.json]
    #[arg(long, value_name = "FILE")]
    brief: Option<PathBuf>,
    /// The team's build log [default: build-log.json in a references folder]
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    build_log: Option<PathBuf>,
    /// goose, codex, grok, claude or another, which also chooses among build logs [default: the build log's]
    #[arg(long, value_name = "ID")]
    pub(super) framework: Option<String>,
}

impl TeamOptions {
    /// The files that these options name, and `others`.
    pub(super) fn files_and(&self, others: &[PathBuf]) -> Vec<PathBuf> {
        self.brief.iter().chain(&self.build_log).chain(others).cloned().collect()
    }

    pub(super) fn team(&self, project: &Project) -> Team {
        let mut team = team_with_brief(project, &self.brief);
        if let Some(path) = &self.build_log {
            team = team.build_log(path);
        }
        if let Some(framework) = &self.framework {
            team = team.for_framework(framework);
        }
        team
    }
}

pub(super) fn team_with_brief(project: &Project, brief: &Option<PathBuf>) -> Team {
    match brief {
        Some(path) => Team::of(project).brief(path),
        None => Team::of(project),
    }
}

#[derive(Args)]
#[command(next_help_heading = "Changes")]
pub(super) struct SensitivityOptions {
    /// The least change of a duration that counts, in percent [default: 15, or 40 where a side
    /// has under three days]
    #[arg(long, value_name = "PCT", value_parser = percentage, hide_short_help = true)]
    pub(super) min_change: Option<f64>,
    /// The highest adjusted p-value of a change; lower is stricter [default: 0.01]
    #[arg(long, value_name = "P", hide_short_help = true)]
    alpha: Option<f64>,
}

impl SensitivityOptions {
    /// `min_change` is a team's, and applies unless the option is given.
    pub(super) fn sensitivity(&self, min_change: Option<f64>) -> Sensitivity {
        let min_change = self.min_change.or(min_change);
        let mut sensitivity =
            min_change.map_or_else(Sensitivity::default, Sensitivity::of_min_change);
        sensitivity.alpha = self.alpha.unwrap_or(sensitivity.alpha);
        sensitivity
    }
}

#[derive(Args)]
pub(super) struct StateOption {
    /// Save where the scan ended in this file, and next time parse only what is new
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    pub(super) state: Option<PathBuf>,
}

impl StateOption {
    /// What `teams` chooses, unless that is several teams for one state.
    pub(super) fn choose(
        &self,
        teams: &TeamsOption,
        input: &InputOptions,
        console: &Console,
    ) -> Result<Choice> {
        match teams.choose(input, console)? {
            Choice::Several(_) if self.state.is_some() => {
                Err(Error::usage("--state is for one ledger, and not for several teams"))
            }
            choice => Ok(choice),
        }
    }

    /// The file, for a job that is about to write it.
    pub(super) fn path(&self, console: &Console) -> Result<Option<&Path>> {
        let Some(path) = &self.state else { return Ok(None) };
        // The scan refuses an existing file unless it is a state.
        if !path.exists() {
            check_output(path, &console.config.all_files())?;
        }
        console.warn_of_writing(path);
        Ok(Some(path))
    }
}
