//! What each agent repeated, what it cost and what failed; comparisons and budgets on top of that.
//!
//! ```
//! use ledgerscan::report::{self, ReportOptions};
//! use ledgerscan::{Ledger, Project};
//! # let folder = tempfile::tempdir()?;
//! # ledgerscan::write_sample(&folder, 500, 1)?;
//!
//! let project = Project::open(&folder)?;
//! let report = report::build(&Ledger::of(&project), &ReportOptions::default())?;
//! assert!(report.verdict.is_consistent());
//! for (agent, figures) in &report.agents {
//!     if let Some(costliest) = figures.commands.first() {
//!         println!("{agent}: {:?} took {} ms", costliest.prefix, costliest.total_ms);
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod build;
mod changes;
mod compare;
pub(crate) mod families;
mod figures;
pub(crate) mod grouping;
mod history;
mod jobs;
mod measured;
mod options;
mod over_time;
mod record;
pub(crate) mod summary;
pub(crate) mod tally;

pub(crate) use budget::{Breach, BudgetCheck, BudgetOutcome, Budgets, Figure, check_budgets};
pub use build::{Report, build};
pub(crate) use build::{build_with, measure_and_warn};
pub(crate) use changes::{
    Change, ChangeList, ChangeSearch, ChangedFigure, Onset, Reason, Subject, UntestedCommand,
};
pub use changes::{ChangeGate, Sensitivity};
pub(crate) use compare::{
    CommandComparison, CompareLimits, Comparison, Fork, SplitPoint, compare_at, compare_ledgers,
};
pub use figures::{
    AgentFigures, CommandFigures, Conduct, DayFigures, FailureCounts, GateFigures, Incident,
    Incidents, OpenCases, Period, Refusal, RefusedCommand, RunTotals, WriteFigures,
};
pub use grouping::Grouping;
pub use history::{ChangeHistory, find_changes};
pub(crate) use jobs::{Recording, Tallying};
pub(crate) use measured::{Measured, measure};
pub(crate) use options::Settings;
pub use options::{Counting, ReportOptions};
pub(crate) use over_time::{CostOverTime, Step};
pub(crate) use tally::distribution::Spread;
