//! Which servers a team asks for, and which it declines.

use std::collections::HashSet;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::Catalog;
use crate::base::fs::JsonFile;
use crate::error::{Error, Result};
use crate::project::team::{Team, null_as_default};

const GITHUB_SERVERS: [&str; 2] = ["github-read", "github-write"];

/// A brief's choices. It serialises as `catalog select --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Selection {
    /// `mcp_catalog`, in order and without repeats.
    pub(crate) opt_ins: Vec<String>,
    /// `mcp_catalog_exclude`, in order and without repeats.
    pub(crate) excludes: Vec<String>,
    /// Whether `pr-manager` and `pr-notifier` join the roster: for `pr_management`, or a GitHub
    /// opt-in.
    pub(crate) wants_pr_agents: bool,
}

/// The two lists, which a brief and a manifest spell alike.
#[derive(Deserialize)]
pub(super) struct Choices {
    #[serde(default, rename = "mcp_catalog", deserialize_with = "null_as_default")]
    pub(super) opt_ins: Vec<String>,
    #[serde(default, rename = "mcp_catalog_exclude", deserialize_with = "null_as_default")]
    pub(super) excludes: Vec<String>,
}

#[derive(Deserialize)]
struct PullRequests {
    #[serde(default, deserialize_with = "null_as_default")]
    pr_management: bool,
}

pub(super) fn without_repeats<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

impl Catalog {
    /// Reads the choices in a team's brief.
    ///
    /// It fails if the brief cannot be read, or a choice is anything but a list of known ids.
    pub(crate) fn select(&self, team: &Team) -> Result<Selection> {
        self.select_from(&team.read_brief()?)
    }

    pub(super) fn select_from(&self, brief: &JsonFile) -> Result<Selection> {
        let PullRequests { pr_management } = brief.parse()?;
        let choices = self.read_choices(brief)?;
        self.require_known(&choices, brief)?;
        Ok(Selection {
            wants_pr_agents: pr_management
                || choices.opt_ins.iter().any(|id| GITHUB_SERVERS.contains(&id.as_str())),
            opt_ins: without_repeats(choices.opt_ins),
            excludes: without_repeats(choices.excludes),
        })
    }

    pub(super) fn read_choices(&self, file: &JsonFile) -> Result<Choices> {
        file.parse().map_err(|error| {
            Error::new(
                error.kind(),
                format!("{error}: it takes a list of ids, and {}", self.known_ids()),
            )
        })
    }

    pub(super) fn require_known(&self, choices: &Choices, file: &JsonFile) -> Result<()> {
        for (key, ids) in
            [("mcp_catalog", &choices.opt_ins), ("mcp_catalog_exclude", &choices.excludes)]
        {
            for (index, id) in ids.iter().enumerate() {
                self.entry(id).map_err(|unknown| {
                    Error::invalid(file.path(), format!("{key}[{index}]: {unknown}"))
                })?;
            }
        }
        Ok(())
    }
}
