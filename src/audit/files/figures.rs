//! What a check of the files gives.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::time::Time;
use crate::ledger::chain::Verdict;
use crate::ledger::filter::Filter;

/// The outcome of [`super::files`]. It serialises as `files --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileCheck {
    /// Whether there is no finding, nor a file that differs if that was to fail.
    pub ok: bool,
    /// The chain's verdict. With a finding, the hashes themselves are in doubt.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// In the order of their paths.
    pub files: Vec<WrittenFile>,
    #[serde(skip)]
    pub(crate) filter: Filter,
}

/// How a file stands to its last write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileStatus {
    /// It cannot be judged.
    Unchecked,
    /// It has what was last written, or was deleted and is gone.
    Same,
    /// It was written, and is gone.
    Missing,
    /// It has what it had before the last write, which was undone or never happened.
    Reverted,
    /// It has any other content.
    Changed,
}

/// A file that the runner wrote or deleted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WrittenFile {
    /// Relative to the project's root.
    pub path: String,
    /// How it stands to its last write.
    pub status: FileStatus,
    pub(crate) why: Option<String>,
    /// The number of its writes in the whole ledger.
    pub(crate) writes: u64,
    /// Who wrote it, in the order of their names.
    pub(crate) agents: Vec<String>,
    /// The write that it is judged by.
    pub(crate) last: WriteRow,
    /// How many writes did not start from what the one before had left.
    pub(crate) gaps: u64,
    /// The last three runs that wrote it without declaring that, in line order.
    pub(crate) undeclared_runs: Vec<Arc<UndeclaredRun>>,
    /// All its writes, if paths were named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) history: Option<Vec<HistoricWrite>>,
}

/// The row of a write.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct WriteRow {
    pub(crate) line: u64,
    pub(crate) time: Option<Time>,
    pub(crate) agent: String,
    /// Its action, such as `apply-proposal`.
    pub(crate) action: &'static str,
}

/// One write in a file's history.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct HistoricWrite {
    #[serde(flatten)]
    pub(crate) row: WriteRow,
    /// The file's hash before it, or `absent`.
    pub(crate) base: Option<String>,
    /// The file's hash after it. `None` for a deletion.
    pub(crate) new: Option<String>,
    /// Why the agent made it.
    pub(crate) rationale: Option<String>,
    /// Whether something else changed the file since the write before.
    pub(crate) gap: bool,
}

/// A run that wrote a file without declaring it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct UndeclaredRun {
    pub(crate) line: u64,
    pub(crate) time: Option<Time>,
    pub(crate) agent: String,
    /// The first words of its command.
    pub(crate) argv: Vec<String>,
    pub(crate) words_left_out: usize,
}
