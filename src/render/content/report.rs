//! The report: the overview, and then each agent.

use super::incidents::{self, IncidentTable};
use super::overview::{self, Overview};
use super::tables::{self, GATE_HEADERS, REFUSAL_HEADERS, WRITE_HEADERS};
use super::{Content, changes};
use crate::base::text::{counted, thousands, units};
use crate::next_step::NextStep;
use crate::project::register::{Column, RegisterRow};
use crate::render::content::commands::{
    DETAILS, FAILED, LINES, MAX, MEDIAN, NAME, P95, RUNS, Row, SHARE, TOTAL,
};
use crate::render::document::Document;
use crate::render::grid::{Cell, Grid, ROWS_SHOWN, agent_name};
use crate::report::families::Family;
use crate::report::{AgentFigures, Report};

const AGENTS_SHOWN: usize = 50;

#[derive(PartialEq, Eq)]
pub(crate) enum AgentOrder {
    ByName,
    /// For a format that may be cut off at the end.
    CostliestFirst,
}

impl Content for Report {
    fn document(&self) -> Document {
        document(self, AgentOrder::ByName)
    }
}

pub(crate) fn document(report: &Report, order: AgentOrder) -> Document {
    let mut document = report.verdict.document();
    let summed = Overview::of(report);
    document.heading("Overview");
    let mut facts = [overview::scope(report), summed.facts(report)].concat();
    if report.changes.is_none() && report.days.len() > 1 {
        facts.push("what got worse: add --changes".to_owned());
    }
    document.facts(facts);
    document.table(summed.top_agents());
    document.table(summed.top_commands());
    if let Some(found) = &report.changes {
        changes::add(&mut document, found, None, &report.verdict.inputs);
    }
    add_incidents(&mut document, report);

    let mut agents = summed.agents;
    let mut has_folded = summed.commands.iter().any(|family| family.variants > 1);
    agents.truncate(AGENTS_SHOWN);
    if order == AgentOrder::ByName {
        agents.sort_by_key(|(name, _)| *name);
    }
    document.note_left_out(report.agents.len(), agents.len(), "cheaper agent");
    for (name, agent) in &agents {
        document.heading(format!("agent {}: {}", agent_name(name), agent_summary(agent)));
        document.facts(one_off_hint(agent, report));
        let mut commands = Vec::new();
        if !agent.commands.is_empty() {
            commands = report.folding.families(report.groups[*name].members(name));
            commands.retain(|family| report.folding.is_repeated(family.runs));
        }
        has_folded |= commands.iter().any(|family| family.variants > 1);
        for grid in agent_grids(agent, &commands) {
            document.table(grid);
        }
    }
    if has_folded {
        document.note(tables::FOLDED_NOTE);
    }
    if report.agents.values().any(|agent| !agent.commands.is_empty()) {
        document.gap();
        document.advice(runner_path_advice(report));
    }
    document
}

fn add_incidents(document: &mut Document, report: &Report) {
    let all = report.incidents.count;
    if all == 0 {
        return;
    }
    let table = IncidentTable::of(report, ROWS_SHOWN);
    let runs = counted(all, "run");
    document.heading(format!("incidents: {runs} with undeclared writes or killed survivors"));
    if table.shown < all {
        document.facts([format!(
            "{} earlier left out; `{}` lists all",
            thousands(all - table.shown),
            incidents::log_command(report)
        )]);
    }
    document.table(table.grid);
}

pub(crate) fn runner_path_advice(report: &Report) -> String {
    format!(
        "Before any server, try a runner-path fix for a repeated command: a broader allowlist entry, a \
         gate, or something pre-built. This report decides nothing. To see which would help, run `{}`.",
        NextStep::Advise.typed(&report.verdict.inputs)
    )
}

fn agent_summary(agent: &AgentFigures) -> String {
    let mut parts = vec![units::time_in_runs(agent.runs.total_ms, agent.runs.count)];
    if agent.gate_ms() > 0 {
        parts.push(format!("{} in gates", units::duration(agent.gate_ms())));
    }
    for (count, what) in [
        (agent.runs.failed, "failed"),
        (agent.unfinished, "unfinished"),
        (agent.refused, "refused"),
    ] {
        if count > 0 {
            parts.push(format!("{} {what}", thousands(count)));
        }
    }
    parts.join(", ")
}

/// A hint, if most of an agent's time is in runs that no listed command holds.
pub(crate) fn one_off_hint(agent: &AgentFigures, report: &Report) -> Option<String> {
    if agent.one_off_ms() * 2 <= agent.runs.total_ms || report.group_by == "shape" {
        return None;
    }
    let share = units::share(agent.one_off_ms(), agent.runs.total_ms);
    Some(format!("{share} of the time is in one-off runs: try --group-by shape."))
}

fn agent_grids(agent: &AgentFigures, commands: &[Family]) -> [Grid; 6] {
    let name = ("repeated command", NAME.1);
    let columns = [name, RUNS, TOTAL, SHARE, MEDIAN, P95, MAX, FAILED, LINES, DETAILS];
    let case_cells = |row: &RegisterRow| {
        let verified = if row.is_labelled_verified() { "yes" } else { "no" };
        [row.id(), row.cell(Column::Status), verified, row.cell(Column::Capability)]
            .map(Cell::text)
            .to_vec()
    };
    [
        Grid::of(&columns, commands, ROWS_SHOWN, |family| {
            Row(family.figures(), agent.runs.total_ms)
        }),
        Grid::new(&WRITE_HEADERS, tables::writes(agent), ROWS_SHOWN, tables::write_cells),
        Grid::new(&GATE_HEADERS, &agent.gates, ROWS_SHOWN, tables::gate_cells),
        Grid::new(&REFUSAL_HEADERS, &agent.refusals, ROWS_SHOWN, tables::refusal_cells),
        Grid::new(
            &["not on the allowlist", "refused"],
            &agent.refused_commands,
            ROWS_SHOWN,
            |refused| vec![Cell::command(&refused.prefix), Cell::count(refused.count)],
        ),
        Grid::new(
            &["open need", "status", "verified", "capability"],
            tables::open_cases(agent),
            ROWS_SHOWN,
            case_cells,
        ),
    ]
}
