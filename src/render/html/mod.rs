//! The report as one HTML file. The template escapes all that it is given.

mod charts;

use std::cmp::Reverse;

use askama::Template;

use self::charts::{BoxPlot, CostChart, TimeAxis, percent_of};
use super::grid::{Cell, Grid};
use super::sections;
use crate::base::text::units;
use crate::base::text::{clipped, thousands};
use crate::ledger::chain::Explained;
use crate::project::register::Column;
use crate::report::Report;

/// The most rows of one table, which keeps the page small for any ledger.
const ROWS_SHOWN: usize = 200;

#[derive(Template)]
#[template(path = "report.html")]
struct Page {
    is_consistent: bool,
    headline: String,
    coverage: Vec<String>,
    findings: Vec<Explained>,
    after_findings: Vec<String>,
    warnings: Vec<String>,
    scope: Vec<String>,
    rows: String,
    last_hash: String,
    agents: Table,
    agents_with_one_offs: Vec<String>,
    cost_chart: Option<CostChart>,
    commands: Table,
    time_axis: [String; 2],
    incident_summary: String,
    incidents: Table,
    open_cases: Table,
    grants: Table,
    advice: &'static str,
}

/// A grid, and perhaps a last column with a drawing for each row.
struct Table {
    grid: Grid,
    drawing_header: Option<&'static str>,
    drawings: Vec<Drawing>,
}

enum Drawing {
    Bar(f64),
    Spread(BoxPlot),
    Nothing,
}

impl From<Grid> for Table {
    fn from(grid: Grid) -> Self {
        Self { grid, drawing_header: None, drawings: Vec::new() }
    }
}

/// A page that needs no network, with charts and sortable tables of the 200 costliest agents and
/// commands.
pub fn html(report: &Report) -> String {
    use Column::{
        Agent, Capability, Decision, Id, Kind, Security, Status, Tools, Updated, Verified,
    };
    let verdict = &report.verdict;
    let (commands, axis) = command_table(report);
    let incidents = sections::incident_grid(report, ROWS_SHOWN);
    let open_cases = report.agents.values().flat_map(sections::open_cases);
    let page = Page {
        is_consistent: verdict.is_consistent(),
        headline: verdict.headline(),
        coverage: verdict.coverage(),
        findings: sections::explained_findings(verdict),
        after_findings: verdict
            .findings_left_out()
            .into_iter()
            .chain(verdict.doubt_notes())
            .collect(),
        warnings: sections::warnings(&verdict.warnings),
        scope: sections::scope(report),
        rows: thousands(verdict.rows),
        last_hash: verdict.last_hash.clone().unwrap_or_else(|| "none".to_owned()),
        agents: agent_table(report),
        agents_with_one_offs: agents_with_one_offs(report),
        cost_chart: CostChart::new(
            &report.days.iter().map(|day| (day.day, day.total_ms)).collect(),
        ),
        commands,
        time_axis: [axis.shortest_ms, axis.longest_ms].map(units::duration),
        incident_summary: sections::incident_summary(report, &incidents),
        incidents: incidents.into(),
        open_cases: sections::register_grid(
            open_cases,
            &[Id, Agent, Capability, Status, Verified, Decision, Updated],
            ROWS_SHOWN,
        )
        .into(),
        grants: sections::register_grid(
            &report.grants,
            &[Id, Agent, Capability, Kind, Tools, Security, Updated],
            ROWS_SHOWN,
        )
        .into(),
        advice: sections::RUNNER_PATH_ADVICE,
    };
    page.render().expect("a String accepts any text") + "\n"
}

/// The costliest few.
fn agents_with_one_offs(report: &Report) -> Vec<String> {
    let agents = sections::costliest_agents(report).into_iter();
    let hinted = agents.filter(|(_, agent)| sections::one_off_hint(agent, report).is_some());
    hinted.map(|(name, _)| clipped(name)).take(5).collect()
}

fn agent_table(report: &Report) -> Table {
    let agents = sections::costliest_agents(report);
    let team_ms = agents.iter().map(|(_, agent)| agent.runs.total_ms).sum();
    let highest_ms = agents.first().map_or(0, |(_, agent)| agent.runs.total_ms);
    let headers = [
        "agent",
        "run time",
        "share",
        "runs",
        "failed",
        "unfinished",
        "refused",
        "proposed",
        "staged",
        "direct",
        "gate time",
    ];
    let mut drawings = Vec::new();
    let grid = Grid::new(&headers, agents, ROWS_SHOWN, |(name, agent)| {
        drawings.push(Drawing::Bar(percent_of(agent.runs.total_ms, highest_ms)));
        let written = |action: &str| {
            Cell::number(agent.writes.get(action).map(|writes| writes.bytes_total), units::size)
        };
        vec![
            Cell::text(name),
            Cell::total_time(agent.runs.total_ms),
            Cell::share(agent.runs.total_ms, team_ms),
            Cell::count(agent.runs.count),
            Cell::count(agent.runs.failed),
            Cell::count(agent.unfinished),
            Cell::count(agent.refused),
            Cell::number(
                agent.proposals.bytes_median.map(|_| agent.proposals.bytes_total),
                units::size,
            ),
            written("stage-proposal"),
            written("apply-direct"),
            Cell::total_time(agent.gates.iter().map(|gate| gate.total_ms).sum()),
        ]
    });
    Table { grid, drawing_header: Some("cost"), drawings }
}

fn command_table(report: &Report) -> (Table, TimeAxis) {
    let mut commands = Vec::new();
    for (name, agent) in &report.agents {
        commands.extend(agent.commands.iter().map(|command| (name, agent, command)));
    }
    commands.sort_by_key(|(_, _, command)| Reverse(command.total_ms));
    let axis = TimeAxis::spanning(
        commands.iter().take(ROWS_SHOWN).filter_map(|(_, _, command)| command.spread),
    );

    let mut headers = sections::COMMAND_HEADERS.to_vec();
    headers.insert(1, "agent");
    let mut drawings = Vec::new();
    let grid = Grid::new(&headers, commands, ROWS_SHOWN, |(name, agent, command)| {
        drawings.push(
            command.spread.map_or(Drawing::Nothing, |spread| Drawing::Spread(axis.plot(spread))),
        );
        let mut cells = sections::command_cells(command, agent);
        cells.insert(1, Cell::text(name));
        cells
    });
    (Table { grid, drawing_header: Some("spread"), drawings }, axis)
}
