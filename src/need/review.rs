//! The close-out of a pilot phase: what deserves a second look.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use super::audit::{Case, CaseSet, Measurements};
use super::call_log::CallLog;
use super::cases::{Register, as_key};
use super::grants::{Calls, UnusedTool, from_brief};
use super::meter::Probe;
use super::savings::Saving;
use crate::audit::tool_meter;
use crate::base::fs::JsonFile;
use crate::base::text::shell_join;
use crate::base::time::Time;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::filter::Filter;
use crate::ledger::lines::{LineRange, LineSet};
use crate::ledger::scan::Analysis;
use crate::project::policy::Grants;
use crate::project::register::{Column, RegisterRow, Status};
use crate::report::grouping::Grouper;
use crate::report::{self, CommandFigures, Counting, Grouping, Report, Settings, Tallying};

/// How many commands are listed when no threshold says which are costly.
const COSTLIEST: usize = 10;

/// What a review looks at.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReviewOptions {
    /// Where the window starts. By default it is the whole ledger.
    pub(crate) since: Option<Time>,
    /// The total time from which a command is costly. Without one, no row is over it, and the ten
    /// costliest commands without a row are listed.
    pub(crate) threshold_ms: Option<u64>,
    /// How the commands that have no row are grouped.
    pub(crate) grouping: Grouping,
    /// The logs of passive readers.
    pub(crate) call_logs: Vec<CallLog>,
}

/// The outcome of [`Register::review`]. It serialises as `need review --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Review {
    /// The ledger's verdict. With a finding, all lists are empty.
    pub(crate) chain: Verdict,
    /// Where the window starts.
    pub(crate) since: Option<Time>,
    pub(crate) threshold_ms: Option<u64>,
    /// Waiting rows whose cited commands have reached the threshold in the window.
    pub(crate) over_threshold: Vec<OverThreshold>,
    /// Costly repeated commands that no row cites, costliest first.
    pub(crate) commands_without_row: Vec<CostlyCommand>,
    /// Built grants whose agent has no run and no write in the window.
    pub(crate) idle_grants: Vec<Grant>,
    /// Built passive readers whose call log was not given. They never reach the ledger, so only that
    /// shows their use.
    pub(crate) call_logs_needed: Vec<Grant>,
    /// The tools that the brief grants and that left no row in the window, and those of a row that
    /// have no call in its log.
    pub(crate) unused_tools: Vec<UnusedTool>,
    /// The agents whose direct grant would be void without those tools.
    pub(crate) voids_grants_of: Vec<String>,
    /// What each built row that has citations has saved.
    pub(crate) savings: Vec<Saving>,
    /// About the register, the brief and the call logs.
    pub(crate) warnings: Vec<String>,
}

/// A waiting row that is worth deciding again.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct OverThreshold {
    pub(crate) id: String,
    pub(crate) agent: String,
    /// The runs of its cited commands in the window.
    pub(crate) count: u64,
    pub(crate) total_ms: u128,
}

/// A command that may deserve a row.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct CostlyCommand {
    pub(crate) agent: String,
    /// Its figures in the window.
    #[serde(flatten)]
    pub(crate) command: CommandFigures,
}

/// A row whose server is built.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Grant {
    pub(crate) id: String,
    pub(crate) agent: String,
    pub(crate) capability: String,
    pub(crate) tools: String,
}

impl Grant {
    fn of(row: &RegisterRow) -> Self {
        let cell = |column| row.cell(column).to_owned();
        Self {
            id: cell(Column::Id),
            agent: row.agent().to_owned(),
            capability: cell(Column::Capability),
            tools: cell(Column::Tools),
        }
    }
}

impl Register {
    /// Sets the register beside the ledger's recent rows, in one scan. It decides nothing.
    pub(crate) fn review(&self, ledger: &Ledger, options: &ReviewOptions) -> Result<Review> {
        let file = self.read()?;
        let (rows, mut warnings) = (&file.sheet.rows, file.warnings.clone());

        let grants: Grants =
            from_brief(&self.team, &mut warnings, JsonFile::parse)?.unwrap_or_default();
        let calls = Calls::read(self, &file, &options.call_logs, options.since)?;
        let case_set = CaseSet::new(rows, options.since).by_day();
        let window = Counting {
            filter: Filter { since: options.since, ..Filter::default() },
            grouping: options.grouping.clone(),
            ..Counting::default()
        };
        let settings = Settings::new(&window, None)?;

        let tools =
            Analysis::if_any((!grants.by_agent.is_empty()).then(|| tool_meter(&settings.filter)));
        let tally = Analysis::of(Tallying(settings.rules()));
        let measured = case_set.measure(ledger, &[&tally, &tools])?;
        let mut review = Review {
            chain: measured.verdict.clone(),
            since: options.since,
            threshold_ms: options.threshold_ms,
            over_threshold: Vec::new(),
            commands_without_row: Vec::new(),
            idle_grants: Vec::new(),
            call_logs_needed: Vec::new(),
            unused_tools: Vec::new(),
            voids_grants_of: Vec::new(),
            savings: Vec::new(),
            warnings: [&warnings, settings.grouping.warnings(), &calls.warnings(rows)].concat(),
        };
        if review.chain.is_consistent() {
            for (row, case) in case_set.cases.iter().enumerate() {
                review.consider(case, &measured, calls.has_log_of(row));
            }
            let of_runner = tools.finish().unused_tools(&grants).into_iter();
            review.unused_tools.extend(
                of_runner.map(|right| UnusedTool { agent: right.agent, tool: right.subject }),
            );
            review.voids_grants_of =
                grants.direct_among(review.unused_tools.iter().map(|one| &one.agent));
            review.unused_tools.extend(calls.unused_tools(rows));
            let counted =
                report::Measured::new(measured.verdict, tally.finish().unwrap_or_default());
            review.list_commands(
                Report::of(ledger, counted, &settings),
                &Covered::by_agent(&case_set.cases, &settings),
            );
        }
        Ok(review)
    }
}

impl Review {
    fn consider(&mut self, case: &Case, measured: &Measurements, has_call_log: bool) {
        let row = case.row;
        if row.status() == Some(Status::Built) {
            self.savings.extend(Saving::of(case, &measured.meter, self.since));
        }
        match row.status() {
            Some(Status::Waiting) => {
                // A cited command is measured in the whole window, and not only on the cited lines.
                // A typed citation names no command, so it keeps its lines.
                let everywhere = LineRange { first: 1, last: u64::MAX };
                let widen = |probe| match probe {
                    Probe { words: [], .. } => probe,
                    _ => Probe { lines: everywhere, ..probe },
                };
                let probes: Vec<_> = case.probes().into_iter().map(widen).collect();
                let now = measured.meter.measure_window(row.agent(), &probes);
                if now.runs > 0
                    && self.threshold_ms.is_some_and(|threshold| now.total_ms >= threshold.into())
                {
                    let (id, agent) = (row.id().to_owned(), row.agent().to_owned());
                    self.over_threshold.push(OverThreshold {
                        id,
                        agent,
                        count: now.runs,
                        total_ms: now.total_ms,
                    });
                }
            }
            Some(Status::Built) if row.cell(Column::Kind).starts_with('1') => {
                self.call_logs_needed.extend((!has_call_log).then(|| Grant::of(row)))
            }
            Some(Status::Built) if !measured.meter.is_active_in_window(row.agent()) => {
                self.idle_grants.push(Grant::of(row))
            }
            _ => {}
        }
    }

    fn list_commands(&mut self, report: Report, covered: &HashMap<&str, Covered>) {
        let threshold = self.threshold_ms.map_or(1, u128::from);
        let commands = report.agents.into_iter().flat_map(|(agent, figures)| {
            let costly =
                figures.commands.into_iter().filter(|command| command.total_ms >= threshold);
            costly.map(move |command| CostlyCommand { agent: agent.clone(), command })
        });
        let mut commands: Vec<_> = commands.collect();
        commands.sort_by_key(|costly| Reverse(costly.command.total_ms));
        let without_row = commands.into_iter().filter(|costly| {
            !covered.get(costly.agent.as_str()).is_some_and(|covered| covered.has(&costly.command))
        });
        let limit = if self.threshold_ms.is_some() { usize::MAX } else { COSTLIEST };
        self.commands_without_row = without_row.take(limit).collect();
    }
}

/// The commands that one agent's rows are about.
#[derive(Default)]
struct Covered {
    /// Each cited command twice: as it was cited, and as the name of its group.
    words: BTreeSet<Vec<String>>,
    typed_lines: LineSet,
    capabilities: HashSet<String>,
}

impl Covered {
    fn by_agent<'a>(cases: &[Case<'a>], settings: &Settings) -> HashMap<&'a str, Self> {
        let mut grouper = Grouper::new(&settings.grouping);
        let mut agents: HashMap<_, (Self, Vec<LineRange>)> = HashMap::new();
        for case in cases {
            let (covered, typed) = agents.entry(case.row.agent()).or_default();
            covered.capabilities.insert(as_key(case.row.cell(Column::Capability)));
            for probe in case.probes() {
                if probe.words.is_empty() {
                    typed.push(probe.lines);
                } else if covered.words.insert(probe.words.to_vec()) {
                    covered.words.insert(grouper.group_name(case.row.agent(), probe.words).words);
                }
            }
        }
        let with_lines = |(agent, (covered, typed))| {
            (agent, Self { typed_lines: LineSet::new(typed), ..covered })
        };
        agents.into_iter().map(with_lines).collect()
    }

    /// Whether a row cites the command, types the line of its first or last run, or names it as
    /// its capability.
    fn has(&self, command: &CommandFigures) -> bool {
        let prefix = &command.prefix;
        self.words.range(prefix.clone()..).next().is_some_and(|words| words.starts_with(prefix))
            || (1..prefix.len()).any(|length| self.words.contains(&prefix[..length]))
            || self.typed_lines.contains(command.first_line)
            || self.typed_lines.contains(command.last_line)
            || self.capabilities.contains(&as_key(&shell_join(prefix)))
    }
}
