//! Holds a ledger's figures to limits, as a gate in CI.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::build::measure_and_warn;
use super::{AgentFigures, CommandFigures, Conduct, Counting, Report, Settings};
use crate::base::text::{clipped, clipped_command, counted};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::next_step::NextStep;
use crate::next_step::flag::{Flag, GROUP_BY, MAX_FAILURE_RATE, MIN_REPEATS};

/// Limits on a ledger's figures. A figure that equals its limit passes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Budgets {
    /// For the median of each repeated command.
    pub(crate) max_median_ms: Option<u64>,
    /// For the p95 of each repeated command.
    pub(crate) max_p95_ms: Option<u64>,
    /// For the failed runs of each repeated command, in percent.
    pub(crate) max_failure_rate: Option<f64>,
    /// For the starts that no run closes, of all agents together.
    pub(crate) max_unfinished: Option<u64>,
    /// For the incidents of all agents together.
    pub(crate) max_incidents: Option<u64>,
    /// For the refusals of all agents together.
    pub(crate) max_refused: Option<u64>,
    /// For the unconfined runs of all agents together.
    pub(crate) max_unconfined: Option<u64>,
}

/// A figure that can have a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Figure {
    /// A command's median, in milliseconds.
    MedianMs,
    /// A command's p95, in milliseconds.
    P95Ms,
    /// A command's failed runs, in percent.
    FailureRate,
    /// The number of unfinished runs.
    Unfinished,
    /// The number of incidents.
    Incidents,
    /// The rise of a command's median, in percent. It is infinite, and null in JSON, from a median
    /// of 0.
    Slowdown,
    /// The number of refusals.
    Refused,
    /// The number of unconfined runs.
    Unconfined,
}

/// A figure that is over its limit.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Breach {
    /// The agent, unless the figure is a total.
    pub(crate) agent: Option<String>,
    /// The command, unless the figure is a total.
    pub(crate) prefix: Option<Vec<String>>,
    pub(crate) figure: Figure,
    pub(crate) value: f64,
    pub(crate) limit: f64,
}

/// The outcome of [`check_budgets`]. It serialises as `check --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct BudgetCheck {
    /// Whether there is neither a finding nor a breach.
    pub(crate) ok: bool,
    /// The chain's verdict, which comes before any breach.
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
    /// How many repeated commands were held to the budgets.
    pub(crate) commands_checked: u64,
    /// By agent and command, and then the totals.
    pub(crate) breaches: Vec<Breach>,
    #[serde(skip)]
    pub(crate) reach: Reach,
}

/// What the budgets were applied to. Only budgets that reached something can be called met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    NoBudget,
    Nothing,
    Something,
}

impl Budgets {
    fn limits_time(&self) -> bool {
        self.max_median_ms.is_some() || self.max_p95_ms.is_some()
    }

    fn limits_totals(&self) -> bool {
        self.max_unfinished
            .or(self.max_incidents)
            .or(self.max_refused)
            .or(self.max_unconfined)
            .is_some()
    }

    /// By agent and command, and then the totals.
    pub(crate) fn breaches(
        &self,
        agents: &BTreeMap<String, AgentFigures>,
        conduct: Conduct,
    ) -> Vec<Breach> {
        let mut breaches = Vec::new();
        for (agent, figures) in agents {
            for command in &figures.commands {
                breaches.extend(
                    command_breaches(command, self)
                        .map(|breach| breach.for_command(agent, &command.prefix)),
                );
            }
        }
        let unfinished = agents.values().map(|agent| agent.unfinished).sum();
        let refused = agents.values().map(|agent| agent.refused).sum();
        for (figure, total, limit) in [
            (Figure::Unfinished, unfinished, self.max_unfinished),
            (Figure::Incidents, conduct.incidents, self.max_incidents),
            (Figure::Refused, refused, self.max_refused),
            (Figure::Unconfined, conduct.unconfined_runs, self.max_unconfined),
        ] {
            breaches.extend(Breach::of_count(figure, Some(total), limit));
        }
        breaches
    }

    pub(crate) fn reach(&self, agents: &BTreeMap<String, AgentFigures>) -> Reach {
        let is_limited = |command: &CommandFigures| {
            self.max_failure_rate.is_some() || (self.limits_time() && command.median_ms.is_some())
        };
        let reaches =
            |agent: &AgentFigures| self.limits_totals() || agent.commands.iter().any(is_limited);
        if *self == Self::default() {
            Reach::NoBudget
        } else if agents.values().any(reaches) {
            Reach::Something
        } else {
            Reach::Nothing
        }
    }
}

/// Checks a ledger, and holds its figures to `budgets`.
///
/// `state` is a file that saves where the scan ended, as for [`super::ReportOptions::state`].
///
/// It fails if there is neither a ledger nor a finding.
pub(crate) fn check_budgets(
    ledger: &Ledger,
    counting: &Counting,
    budgets: &Budgets,
    state: Option<&Path>,
) -> Result<BudgetCheck> {
    require_percentage(MAX_FAILURE_RATE, budgets.max_failure_rate, 100.0)?;
    let mut settings = Settings::new(counting, None)?;
    // In a subtraction, any run without a start would cancel a hung one.
    settings.pairs_starts |= budgets.max_unfinished.is_some();
    let Report { mut verdict, agents, conduct, .. } =
        Report::of(ledger, measure_and_warn(ledger, &settings, state)?, &settings);
    verdict.require_ledger(ledger.project().root())?;
    let reach = budgets.reach(&agents);
    if reach == Reach::NoBudget {
        verdict.warnings.push(format!(
            "No budget was given, so only the chain was checked: see `{}`.",
            NextStep::ListBudgets.typed(&verdict.inputs)
        ));
    }

    verdict.warnings.extend(unchecked(&agents, budgets, counting.min_repeats.get()));

    let breaches = budgets.breaches(&agents, conduct);
    Ok(BudgetCheck {
        ok: verdict.is_consistent() && breaches.is_empty(),
        verdict,
        commands_checked: agents.values().map(|agent| agent.commands.len() as u64).sum(),
        breaches,
        reach,
    })
}

/// What the budgets did not reach. Otherwise "all met" would say more than is known.
fn unchecked(
    agents: &BTreeMap<String, AgentFigures>,
    budgets: &Budgets,
    min_repeats: u64,
) -> Vec<String> {
    if agents.is_empty() && budgets.limits_totals() {
        return vec!["No agent's work was counted, so the budgets checked nothing.".to_owned()];
    }
    let limits_time = budgets.limits_time();
    if !limits_time && budgets.max_failure_rate.is_none() {
        return Vec::new();
    }
    let commands = || agents.values().flat_map(|agent| &agent.commands);
    let mut warnings = Vec::new();
    if commands().next().is_none() {
        warnings.push(
            "No command was repeated, so the budgets for commands checked nothing.".to_owned(),
        );
    }
    let untimed = commands().filter(|command| command.median_ms.is_none()).count() as u64;
    if limits_time && untimed > 0 {
        warnings.push(format!(
            "{} had no timed run, so the budgets for time checked nothing there.",
            counted(untimed, "repeated command")
        ));
    }
    let all_runs: u64 = agents.values().map(|agent| agent.runs.count).sum();
    let left_out = all_runs - commands().map(|command| command.count).sum::<u64>();
    if left_out > 0 {
        warnings.push(format!(
            "The budgets for commands left out {} of commands that ran fewer than {min_repeats} \
             times. Include them with {MIN_REPEATS} 1, or {GROUP_BY} shape.",
            counted(left_out, "run")
        ));
    }
    warnings
}

fn command_breaches(command: &CommandFigures, budgets: &Budgets) -> impl Iterator<Item = Breach> {
    let failure_rate = percent(command.failed.into(), command.count);
    let breaches = [
        Breach::of_count(Figure::MedianMs, command.median_ms, budgets.max_median_ms),
        Breach::of_count(Figure::P95Ms, command.p95_ms, budgets.max_p95_ms),
        budgets
            .max_failure_rate
            .and_then(|limit| Breach::if_over(Figure::FailureRate, failure_rate, limit)),
    ];
    breaches.into_iter().flatten()
}

/// `part` as a percentage of `whole`. It multiplies before it divides, because 7 / 100 * 100 is
/// slightly over a limit of 7.
pub(super) fn percent(part: i128, whole: u64) -> f64 {
    if part == 0 { 0.0 } else { (part * 100) as f64 / whole as f64 }
}

pub(super) fn require_percentage(flag: Flag, limit: Option<f64>, most: f64) -> Result<()> {
    match limit.filter(|limit| !(0.0..=most).contains(limit)) {
        Some(limit) => Err(Error::usage(format!(
            "{flag} {limit} is out of range; give a percentage such as 20"
        ))),
        None => Ok(()),
    }
}

impl Breach {
    pub(super) fn if_over(figure: Figure, value: f64, limit: f64) -> Option<Self> {
        (value > limit).then_some(Self { agent: None, prefix: None, figure, value, limit })
    }

    fn of_count(figure: Figure, value: Option<u64>, limit: Option<u64>) -> Option<Self> {
        Self::if_over(figure, value? as f64, limit? as f64)
    }

    /// What is over which limit, without a full stop.
    pub(crate) fn sentence(&self) -> String {
        let Self { value, limit, .. } = *self;
        let of_count = |noun| format!("{noun}, {value}, are over the limit of {limit}");
        let what = match self.figure {
            Figure::MedianMs => format!("median {value} ms is over the limit of {limit} ms"),
            Figure::P95Ms => format!("p95 {value} ms is over the limit of {limit} ms"),
            Figure::FailureRate => {
                format!("failure rate {value:.1}% is over the limit of {limit}%")
            }
            Figure::Unfinished => of_count("unfinished runs"),
            Figure::Incidents => of_count("incidents"),
            Figure::Refused => of_count("refusals"),
            Figure::Unconfined => of_count("unconfined runs"),
            Figure::Slowdown if value.is_infinite() => {
                format!("median rose from 0 ms, over the limit of {limit}%")
            }
            Figure::Slowdown => format!("median rose by {value:.1}%, over the limit of {limit}%"),
        };
        match self.agent.as_ref().zip(self.prefix.as_ref()) {
            Some((agent, prefix)) => {
                format!("{}: {}: {what}", clipped(agent), clipped_command(prefix))
            }
            None => format!("all agents: {what}"),
        }
    }

    pub(super) fn for_command(self, agent: &str, prefix: &[String]) -> Self {
        Self { agent: Some(agent.to_owned()), prefix: Some(prefix.to_vec()), ..self }
    }
}
