//! What the advice says.

use serde::Serialize;

use crate::base::text::{clipped, counted, units};
use crate::ledger::chain::Verdict;
use crate::ledger::filter::Filter;
use crate::project::policy::signing_again;

/// The outcome of [`super::advise`]. It serialises as `need advise --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Advice {
    /// The chain's verdict. Readable rows count whatever this says.
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
    /// The commands that have any fix, costliest first.
    pub(crate) commands: Vec<AdvisedCommand>,
    /// The costly commands that have none, costliest first.
    pub(crate) without_fix: Vec<AdvisedCommand>,
    /// The commands that were refused three times or more, the most refused first.
    pub(crate) entries: Vec<SuggestedEntry>,
    #[serde(skip)]
    pub(crate) filter: Filter,
}

/// One agent's group of runs, and what would make it cheaper.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct AdvisedCommand {
    pub(crate) agent: String,
    /// The group's words.
    pub(crate) prefix: Vec<String>,
    pub(crate) count: u64,
    pub(crate) total_ms: u128,
    /// Each that five runs or more call for. One run may count in several.
    pub(crate) fixes: Vec<Fix>,
}

/// One of the runner's own means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FixKind {
    /// Keep the result, since runs repeat an earlier one with no write in between.
    Prebuild,
    /// Run it as a gate, since it is what the agent runs after a write of its own.
    Gate,
    /// Allow one run to take many arguments, since runs that differ only in those follow each other.
    Batch,
}

/// How much one of the runner's means could help a command.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Fix {
    pub(crate) kind: FixKind,
    /// The runs that it could spare.
    pub(crate) runs: u64,
    /// The most time that it could save. A gate saves requests and no time, and so has `None`.
    pub(crate) saves_ms: Option<u128>,
    /// For a gate, a glob that matches all the writes which those runs followed.
    pub(crate) glob: Option<String>,
    /// For a gate, the agents whose direct grants would have to be signed again.
    pub(crate) voids_grants_of: Vec<String>,
}

/// An allowlist entry that would have admitted a refused command. Whether it should is for the
/// operator to judge.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct SuggestedEntry {
    /// Whose allowlist lacks it.
    pub(crate) agent: String,
    /// How often the command was refused.
    pub(crate) count: u64,
    /// It serialises as an item of the agent's `commands` in the brief.
    pub(crate) entry: AllowlistEntry,
}

/// An entry that admits one exact command.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct AllowlistEntry {
    /// All of the command's words.
    pub(crate) prefix: Vec<String>,
    /// The folder that the agent's other entries for this program run in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cwd: Option<String>,
}

/// Whether it is worth saying of a command that no fix would help it.
pub(crate) fn is_costly(total_ms: u128, of_all_ms: u128) -> bool {
    total_ms > 0 && 10 * total_ms >= of_all_ms
}

impl Fix {
    /// One fix for several commands, whose own fixes have the same kind and glob.
    pub(crate) fn sum(fixes: &[&Self]) -> Option<Self> {
        let savings = fixes.iter().filter_map(|fix| fix.saves_ms);
        Some(Self {
            runs: fixes.iter().map(|fix| fix.runs).sum(),
            saves_ms: savings.reduce(|sum, saving| sum + saving),
            ..(*fixes.first()?).clone()
        })
    }

    /// What was seen and what to do about it, as a sentence that starts with the fix's name.
    pub(crate) fn in_words(&self) -> String {
        let runs = counted(self.runs, "run");
        let saving = self
            .saves_ms
            .map(|ms| format!(", and save at most {}", units::duration(ms)))
            .unwrap_or_default();
        let fix = match self.kind {
            FixKind::Prebuild => {
                format!(
                    "prebuild: {runs} repeated an earlier one with no write in between. Keep the result{saving}."
                )
            }
            FixKind::Gate => format!(
                "gate: {runs} were the agent's next after a write of its own. Make it a gate with the glob `{}`.",
                clipped(self.glob.as_deref().unwrap_or("*"))
            ),
            FixKind::Batch => format!(
                "batch: {runs} followed one with other arguments. Let one entry take them all at once{saving}."
            ),
        };
        self.with_consequence(fix)
    }

    /// `advice` to make this fix, and then what else that would take.
    pub(crate) fn with_consequence(&self, advice: String) -> String {
        match signing_again(&self.voids_grants_of) {
            Some(consequence) => format!("{advice} {consequence}"),
            None => advice,
        }
    }
}
