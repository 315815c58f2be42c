//! What a review gives. The field names are the JSON keys.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::chain::Verdict;

/// It parses from `BASE`, `BASE..TIP` or `BASE...TIP`. Either form starts at their merge base.
#[derive(Clone)]
pub(crate) struct Revisions {
    pub(super) base: String,
    pub(super) tip: String,
}

impl FromStr for Revisions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (base, tip) = text.split_once("...").or(text.split_once("..")).unwrap_or((text, ""));
        if base.is_empty() {
            return Err(Error::usage(
                "name the branch that this one started from, as in main or main..feature",
            ));
        }
        Ok(Self {
            base: base.to_owned(),
            tip: if tip.is_empty() { "HEAD" } else { tip }.to_owned(),
        })
    }
}

impl fmt::Display for Revisions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}...{}", self.base, self.tip)
    }
}

/// It serialises as `review --json`.
#[derive(Serialize)]
pub(crate) struct BranchReview {
    /// Whether there is no finding, every file came from the runner, and none lacks its tests.
    pub(crate) ok: bool,
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
    pub(crate) merge_base: String,
    pub(crate) tip: String,
    pub(crate) commit_count: u64,
    /// In path order.
    pub(crate) files: Vec<ReviewedFile>,
    /// How many changed files lie outside the project's folder, and so were not reviewed.
    pub(crate) files_elsewhere: u64,
    #[serde(skip)]
    pub(crate) revisions: Revisions,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FileChange {
    Added,
    Modified,
    Deleted,
}

/// Where a change came from. The graver comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Origin {
    /// No write left its content, or it has another mode, or is a link or a submodule.
    Outside,
    /// The runner wrote it last, and something else changed it on the way.
    Mixed,
    /// Git stores it converted, so its hash says nothing.
    Unchecked,
    /// A chain of writes leads to it from the merge base.
    Runner,
}

#[derive(Serialize)]
pub(crate) struct ReviewedFile {
    /// From the project's root.
    pub(crate) path: String,
    pub(crate) change: FileChange,
    pub(crate) origin: Origin,
    /// What makes it `outside`, if that is not its content.
    pub(crate) why: Option<&'static str>,
    /// Whether it is a protected path, the brief or part of the control plane.
    pub(crate) protected: bool,
    /// Those of `writes`, in the order of their names.
    pub(crate) agents: Vec<String>,
    /// The chain that ends with the tip's content, in line order.
    pub(crate) writes: Vec<ChainedWrite>,
    /// Those that gave it content which no write left, the oldest first.
    pub(crate) commits: Vec<String>,
    /// What ran while it had the tip's content, in the order of their first runs.
    pub(crate) runs_after: Vec<RunsAfter>,
    /// Whether there were more commands than that list has room for.
    pub(crate) runs_after_cut: bool,
    /// `None` if no test was named, and for a deletion.
    pub(crate) tested: Option<bool>,
    /// How the last run of each test ended. `None` for one that did not run.
    #[serde(skip)]
    pub(crate) tests: Vec<(Vec<String>, Option<bool>)>,
}

impl ReviewedFile {
    pub(crate) fn passes(&self) -> bool {
        self.origin == Origin::Runner && self.tested != Some(false)
    }
}

#[derive(Serialize)]
pub(crate) struct ChainedWrite {
    pub(crate) line: u64,
    pub(crate) time: Option<Time>,
    pub(crate) agent: String,
    pub(crate) rationale: Option<String>,
    /// Their names.
    pub(crate) gates: Vec<String>,
}

/// One group of runs, by any agent.
#[derive(Serialize)]
pub(crate) struct RunsAfter {
    pub(crate) prefix: Vec<String>,
    pub(crate) count: u64,
    pub(crate) last_failed: bool,
}
