//! One task in order, with its repeats folded.

use serde::Serialize;

use super::steps::{Act, Details, Step};
use crate::base::arena::Arena;
use crate::base::time::Time;
use crate::ledger::json::{Json, string};

/// A row, or several like ones in a row.
#[derive(Serialize)]
pub(crate) struct Told {
    pub(crate) first_line: u64,
    pub(crate) last_line: u64,
    /// That of the first.
    pub(crate) time: Option<Time>,
    pub(crate) count: u64,
    pub(crate) action: String,
    pub(crate) argv: Option<Vec<String>>,
    pub(crate) path: Option<String>,
    /// A write's rationale, the first run's purpose, or the reason of a refusal.
    pub(crate) why: Option<String>,
    pub(crate) gates: Vec<String>,
    pub(crate) exit: Option<i64>,
    pub(crate) failed: bool,
    pub(crate) total_ms: u128,
    #[serde(skip)]
    is_start: bool,
}

impl Told {
    fn of(step: &Step, details: &Details, texts: &Arena) -> Self {
        let text = |span| Some(&texts[span]).filter(|text| !text.is_empty()).map(string::decode);
        let run = if let Act::Run(run) = step.act { Some(run) } else { None };
        let is_start = matches!(step.act, Act::Start);
        let is_write = matches!(step.act, Act::Proposal { .. } | Act::ApprovedDeletion);
        Self {
            first_line: step.place.line,
            last_line: step.place.line,
            time: step.place.time,
            count: 1,
            action: string::decode(&texts[details.action]),
            argv: (is_start || run.is_some()).then(|| Json::words(&texts[step.subject])),
            path: text(step.subject).filter(|_| is_write),
            why: text(if matches!(step.act, Act::Refusal) { step.subject } else { details.why }),
            gates: Json::words(&texts[details.gates]),
            exit: Json(&texts[details.exit]).integer(),
            failed: run.is_some_and(|run| run.failed),
            total_ms: run.map_or(0, |run| run.duration_ms.into()),
            is_start,
        }
    }

    /// Runs are alike whatever their purpose.
    fn is_like(&self, other: &Self) -> bool {
        (&self.action, &self.argv, &self.path, &self.gates)
            == (&other.action, &other.argv, &other.path, &other.gates)
            && (self.exit, self.failed) == (other.exit, other.failed)
            && (self.argv.is_some() || self.why == other.why)
            && !self.is_start
    }
}

/// A start stays in the story only if its run does not follow.
pub(super) fn add(story: &mut Vec<Told>, step: &Step, details: &Details, texts: &Arena) {
    let next = Told::of(step, details, texts);
    story.pop_if(|last| last.is_start && !next.is_start && last.argv == next.argv);
    match story.last_mut().filter(|last| last.is_like(&next)) {
        Some(last) => {
            (last.last_line, last.count) = (next.last_line, last.count + 1);
            last.total_ms += next.total_ms;
        }
        None => story.push(next),
    }
}
