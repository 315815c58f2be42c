//! The tables that several formats share.

use crate::base::text::{first_few, thousands, units};
use crate::base::time::Time;
use crate::project::register::{Column, RegisterRow};
use crate::render::grid::{Cell, Grid};
use crate::report::{
    AgentFigures, CommandFigures, GateFigures, Incident, Refusal, Report, WriteFigures,
};

pub(crate) const COMMAND_HEADERS: [&str; 10] = [
    "repeated command",
    "runs",
    "total",
    "share",
    "median",
    "p95",
    "max",
    "failed",
    "lines",
    "details",
];
pub(crate) const WRITE_HEADERS: [&str; 4] = ["write", "rows", "total", "median"];
pub(crate) const GATE_HEADERS: [&str; 5] = ["gate", "runs", "total", "median", "failed"];
pub(crate) const REFUSAL_HEADERS: [&str; 4] = ["refusal", "rows", "latest", "its reason"];

pub(crate) fn command_cells(command: &CommandFigures, agent: &AgentFigures) -> Vec<Cell> {
    vec![
        Cell::command(&command.prefix),
        Cell::count(command.count),
        Cell::total_if_timed(command.total_ms, command.median_ms),
        Cell::share(command.total_ms, agent.runs.total_ms),
        Cell::time(command.median_ms),
        Cell::time(command.p95_ms),
        Cell::time(command.max_ms),
        Cell::count(command.failed),
        Cell::lines(command.first_line, command.last_line),
        command_details(command),
    ]
}

/// How a command's runs failed, and how many have no time.
pub(crate) fn command_details(command: &CommandFigures) -> Cell {
    let failures = command.failures;
    let kinds = [
        (failures.exit, "exit"),
        (failures.timeout, "timeout"),
        (failures.undeclared_writes, "undeclared writes"),
        (failures.survivors, "survivors"),
        (command.untimed, "untimed"),
    ];
    let present = kinds.iter().filter(|(count, _)| *count > 0);
    Cell::text(
        &present
            .map(|(count, kind)| format!("{kind} {}", thousands(*count)))
            .collect::<Vec<_>>()
            .join(", "),
    )
}

/// An agent's writes, each with its action.
pub(crate) fn writes(agent: &AgentFigures) -> impl Iterator<Item = (&str, &WriteFigures)> {
    let proposals =
        Some(("apply-proposal", &agent.proposals)).filter(|(_, figures)| figures.count > 0);
    proposals
        .into_iter()
        .chain(agent.writes.iter().map(|(action, figures)| (action.as_str(), figures)))
}

pub(crate) fn write_cells((action, figures): (&str, &WriteFigures)) -> Vec<Cell> {
    vec![
        Cell::text(action),
        Cell::count(figures.count),
        Cell::number(figures.bytes_median.map(|_| figures.bytes_total), units::size),
        Cell::number(figures.bytes_median, units::size),
    ]
}

pub(crate) fn gate_cells(gate: &GateFigures) -> Vec<Cell> {
    vec![
        Cell::text(&gate.gate),
        Cell::count(gate.count),
        Cell::total_if_timed(gate.total_ms, gate.median_ms),
        Cell::time(gate.median_ms),
        Cell::count(gate.failed),
    ]
}

pub(crate) fn refusal_cells(refusal: &Refusal) -> Vec<Cell> {
    let reason = Cell::text(refusal.reason.as_deref().unwrap_or_default());
    vec![
        Cell::text(&refusal.action),
        Cell::count(refusal.count),
        Cell::line(refusal.line),
        Cell::prose(&reason.text),
    ]
}

pub(crate) fn open_cases(agent: &AgentFigures) -> impl Iterator<Item = &RegisterRow> {
    agent.register.verified.iter().chain(&agent.register.unverified)
}

/// A table of some columns of the register.
pub(crate) fn register_grid<'a>(
    rows: impl IntoIterator<Item = &'a RegisterRow>,
    columns: &[Column],
    limit: usize,
) -> Grid {
    let headers: Vec<_> = columns.iter().map(|column| column.name()).collect();
    Grid::new(&headers, rows, limit, |row| {
        columns.iter().map(|column| Cell::text(row.cell(*column))).collect()
    })
}

/// The latest incidents, newest first.
pub(crate) fn incident_grid(report: &Report, limit: usize) -> Grid {
    let headers = ["command", "line", "agent", "time", "what happened"];
    let cells = |incident: &Incident| {
        vec![
            Cell::command(&incident.argv),
            Cell::line(incident.line),
            Cell::text(&incident.agent),
            Cell::text(&incident_time(incident)),
            Cell::prose(&what_happened(incident)),
        ]
    };
    let grid = Grid::new(&headers, report.incidents.latest.iter().rev(), limit, cells);
    grid.without_note()
}

fn incident_time(incident: &Incident) -> String {
    let raw = incident.time.as_deref().unwrap_or("-");
    Time::absolute(raw).map_or_else(|| raw.to_owned(), |time| time.for_people())
}

fn what_happened(incident: &Incident) -> String {
    let wrote = (!incident.undeclared_writes.is_empty())
        .then(|| format!("wrote {}", first_few(&incident.undeclared_writes)));
    let killed =
        incident.survivors_killed.then(|| "left processes running, which were killed".to_owned());
    wrote.into_iter().chain(killed).collect::<Vec<_>>().join("; ")
}
