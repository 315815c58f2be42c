//! What a list of tasks holds. The field names are the JSON keys.

use serde::Serialize;

use super::episode::Flag;
use super::story::Told;
use crate::base::time::Time;
use crate::ledger::filter::Filter;
use crate::work::Sources;

/// It serialises as `tasks --json`.
#[derive(Serialize)]
pub(crate) struct TaskList {
    /// Whether every ledger could be read, and has no finding. A flag does not count.
    pub(crate) ok: bool,
    #[serde(flatten)]
    pub(crate) sources: Sources,
    /// Team by team, in line order.
    pub(crate) tasks: Vec<Task>,
    #[serde(skip)]
    pub(crate) filter: Filter,
    #[serde(skip)]
    pub(crate) has_only_flagged: bool,
}

/// A dispatch, with its agent's starts, runs, refusals and proposals until that agent's next one.
#[derive(Serialize)]
pub(crate) struct Task {
    /// `None` unless there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) team: Option<String>,
    pub(crate) id: Option<String>,
    pub(crate) agent: String,
    pub(crate) first_line: u64,
    pub(crate) last_line: u64,
    pub(crate) start: Option<Time>,
    /// That of its last row that has a time.
    pub(crate) end: Option<Time>,
    pub(crate) wall_s: Option<i64>,
    pub(crate) runs: u64,
    pub(crate) total_ms: u128,
    pub(crate) failed: u64,
    /// Its proposals.
    pub(crate) writes: u64,
    pub(crate) refused: u64,
    pub(crate) flags: Vec<Flag>,
    /// Why it has each of those, in words.
    pub(crate) reasons: Vec<String>,
    /// What it did, if it was asked for by its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) steps: Option<Vec<Told>>,
}
