//! Tasks: what an agent did from one dispatch to its next, and what went wrong in that.
//!
//! Each thread picks out the `steps` of its rows. The `tracker` takes them in order, and notes each
//! `episode` that earns a task a flag.

mod episode;
mod figures;
mod steps;
mod story;
mod tracker;

use std::sync::Mutex;

pub(crate) use episode::{Episode, Flag};
pub(crate) use figures::{Task, TaskList};
use steps::{StepPicker, Steps};
pub(crate) use story::Told;
pub(crate) use tracker::{Tracker, Wanted};

use crate::audit::Brief;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::filter::{Filter, RowFilter};
use crate::ledger::pass::Batcher;
use crate::ledger::scan::{Analysis, Job, Scope, scan};
use crate::project::team::Team;
use crate::report::grouping::Admission;

/// The job that follows each agent's tasks.
pub(crate) struct Tracking<'a> {
    /// It chooses tasks by their dispatch.
    pub(crate) filter: &'a RowFilter,
    /// It says which commands read standard input.
    pub(crate) brief: Option<&'a Brief>,
    pub(crate) wanted: Wanted<'a>,
}

impl Tracking<'_> {
    /// All that its episodes depend on, besides the rows.
    pub(crate) fn fingerprint(&self) -> String {
        format!("{:?}", self.brief.and_then(Brief::admission).map(Admission::fingerprint))
    }
}

impl Job for Tracking<'_> {
    type State = Tracker;
    type Batch = Steps;

    fn scope(&self) -> Scope<'_, Tracker> {
        match self.wanted {
            Wanted::NoTask => Scope::saved("episodes", self.fingerprint()),
            Wanted::Flagged => Scope::saved("flagged", self.fingerprint()).around(self.filter),
            Wanted::All | Wanted::Story(_) => Scope::Everything,
        }
    }

    fn picker(&self, _: &Mutex<Tracker>) -> impl Batcher<Batch = Steps> {
        let keeps_details = matches!(self.wanted, Wanted::Story(_));
        StepPicker::new(self.filter, self.brief.and_then(Brief::admission), keeps_details)
    }

    fn take_in(&self, tracker: &mut Tracker, steps: Steps) {
        tracker.extend(&steps, self.wanted);
    }
}

/// Checks a ledger, and gives the tasks whose dispatch passes the filter, in line order.
///
/// It fails if there is neither a ledger nor a finding, or the ledger or a brief cannot be read.
pub(crate) fn tasks(
    ledger: &Ledger,
    filter: &Filter,
    team: &Team,
    wanted: Wanted,
) -> Result<(Verdict, Vec<Task>)> {
    let (brief, row_filter) = (Brief::of(team)?, filter.compile()?);
    let tracker = Analysis::of(Tracking { filter: &row_filter, brief: brief.as_ref(), wanted });
    let mut verdict = scan(ledger, None, None, &[&tracker])?;
    verdict.require_ledger(ledger.project().root())?;
    verdict.warnings.extend(row_filter.suggestions());
    let tracker = tracker.finish();
    if !tracker.has_dispatch && verdict.rows > 0 {
        verdict
            .warnings
            .push("The ledger records no dispatch, so its rows belong to no task.".to_owned());
    }
    Ok((verdict, tracker.into_tasks()))
}
