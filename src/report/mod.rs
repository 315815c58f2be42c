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

mod agent_tally;
mod budget;
mod command_tally;
mod compare;
mod distribution;
mod figures;
mod grouping;
mod incidents;
mod refusal;
mod tally;
mod timeline;

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

pub use budget::{Breach, BudgetCheck, Budgets, Figure, check};
pub use compare::{
    AgentComparison, CommandComparison, CompareOptions, Comparison, SplitPoint, compare,
};
pub(crate) use distribution::Spread;
pub use figures::{
    AgentFigures, CommandFigures, FailureCounts, GateFigures, Incident, Incidents, OpenCases,
    Period, RefusedCommand, RunTotals, WriteFigures,
};
pub use grouping::Grouping;
use serde::Serialize;
pub(crate) use tally::{Rules, Tally};

use crate::error::Result;
use crate::filter::Filter;
use crate::input::Ledger;
use crate::json::string;
use crate::register::{RegisterFile, RegisterRow, Status};
use crate::scan::Scan;
use crate::table::Table;
use crate::time::Day;
use crate::verdict::Verdict;

/// Which runs are counted, and how they are grouped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReportOptions {
    /// The rows that count.
    pub filter: Filter,
    /// How runs form commands.
    pub grouping: Grouping,
    /// How many words make a prefix. The default is 3.
    pub prefix_words: NonZeroUsize,
    /// How many runs get a command listed. The default is 2.
    pub min_repeats: NonZeroU64,
    /// A register to read instead of the project's. It must lie inside the project. Only [`build`]
    /// reads one.
    pub register: Option<PathBuf>,
}

impl Default for ReportOptions {
    fn default() -> Self {
        Self {
            filter: Filter::default(),
            grouping: Grouping::default(),
            prefix_words: const { NonZeroUsize::new(3).unwrap() },
            min_repeats: const { NonZeroU64::new(2).unwrap() },
            register: None,
        }
    }
}

impl ReportOptions {
    pub(crate) fn rules(&self) -> Result<Rules> {
        Ok(Rules {
            filter: self.filter.compile()?,
            grouping: grouping::GroupingRules::new(&self.grouping, self.prefix_words.get())?,
            min_repeats: self.min_repeats.get(),
        })
    }
}

/// A ledger's verdict and figures. It serialises as `report --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Readable rows count in the figures whatever this says. No key is used.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The register's absolute path, if there is one.
    #[serde(serialize_with = "crate::text::serialize_optional_path")]
    pub register: Option<PathBuf>,
    /// The [name](Grouping::name) of the grouping.
    pub group_by: &'static str,
    /// When the counted rows happened.
    pub period: Period,
    /// The agents that did something, or have an open register row.
    pub agents: BTreeMap<String, AgentFigures>,
    /// Runs that wrote undeclared files or left processes behind.
    pub incidents: Incidents,
    #[serde(skip)]
    pub(crate) filter: Filter,
    #[serde(skip)]
    pub(crate) cost_by_day: BTreeMap<Day, u128>,
    /// Register rows whose server is built.
    #[serde(skip)]
    pub(crate) grants: Vec<RegisterRow>,
}

/// Checks a ledger without a key, and reports on it. Without any ledger the report is empty.
pub fn build(ledger: &Ledger, options: &ReportOptions) -> Result<Report> {
    let register = RegisterFile::read(ledger.project(), options.register.as_deref())?;
    let mut report = measure(ledger, options)?;
    if let Some(register) = register {
        report.add_register(register);
    }
    Ok(report)
}

fn measure(ledger: &Ledger, options: &ReportOptions) -> Result<Report> {
    let rules = options.rules()?;
    let scanned = Scan::default().run(ledger, || Tally::new(&rules))?;
    Ok(Report::of(scanned.aggregate, scanned.verdict, options))
}

impl Report {
    pub(crate) fn of(mut tally: Tally, mut verdict: Verdict, options: &ReportOptions) -> Self {
        verdict.warnings.extend(tally.warnings(&options.filter));
        let rules = tally.rules;
        Self {
            verdict,
            register: None,
            group_by: options.grouping.name(),
            period: tally.timeline.period(),
            agents: by_name(&mut tally.agents, |name, agent| agent.figures(name, rules)),
            incidents: tally.incidents.figures(),
            filter: options.filter.clone(),
            cost_by_day: tally.timeline.into_cost_by_day(),
            grants: Vec::new(),
        }
    }

    fn add_register(&mut self, register: RegisterFile) {
        self.register = Some(register.path().to_owned());
        self.verdict.warnings.extend(register.warnings);
        for row in register
            .sheet
            .rows
            .into_iter()
            .filter(|row| self.filter.keeps_agent(row.agent()))
        {
            if row.status() == Some(Status::Built) {
                self.grants.push(row);
            } else if row.is_open() {
                let cases = &mut self
                    .agents
                    .entry(row.agent().to_owned())
                    .or_default()
                    .register;
                let list = if row.is_labelled_verified() {
                    &mut cases.verified
                } else {
                    &mut cases.unverified
                };
                list.push(row);
            }
        }
    }
}

/// Decodes the agents' names, and leaves out those without `figures`.
fn by_name<T, F>(
    agents: &mut Table<T>,
    figures: impl Fn(&[u8], &mut T) -> Option<F>,
) -> BTreeMap<String, F> {
    let mut agents: Vec<_> = agents.iter_mut().collect();
    agents.sort_unstable_by_key(|(spelled, _)| *spelled);
    let mut named = BTreeMap::new();
    for (spelled, tally) in agents {
        let mut name = string::decode(spelled).into_owned();
        // A lone surrogate and the text of its escape look alike, and are two agents.
        while named.contains_key(&name) {
            name.push('\'');
        }
        named.extend(figures(spelled, tally).map(|figures| (name, figures)));
    }
    named
}
