//! The tables that several formats share.

use crate::base::text::{clipped, first_few, thousands, units};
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
        Cell::text(&troubles(command, |count, [name, _]| format!("{name} {count}"))),
    ]
}

/// How a command's runs failed, and how many have no duration. `word` gets each count with a short
/// name and a plain phrase for it.
pub(crate) fn troubles(command: &CommandFigures, word: fn(String, [&str; 2]) -> String) -> String {
    let failures = command.failures;
    let kinds = [
        (failures.exit, ["exit", "ended in an error"]),
        (failures.timeout, ["timeout", "timed out"]),
        (failures.undeclared_writes, ["undeclared writes", "wrote undeclared files"]),
        (failures.survivors, ["survivors", "left processes running"]),
        (command.untimed, ["untimed", "had no duration"]),
    ];
    let present = kinds.into_iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = present.map(|(count, names)| word(thousands(count), names)).collect();
    parts.join(", ")
}

/// An agent's writes, each with its action.
pub(crate) fn writes(agent: &AgentFigures) -> impl Iterator<Item = (&str, &WriteFigures)> {
    let others = agent.writes.iter().map(|(action, figures)| (action.as_str(), figures));
    let all = [("apply-proposal", &agent.proposals)].into_iter().chain(others);
    all.filter(|(_, figures)| figures.count > 0)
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
    vec![
        Cell::text(&refusal.action),
        Cell::count(refusal.count),
        Cell::line(refusal.line),
        Cell::prose(clipped(refusal.reason.as_deref().unwrap_or_default())),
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
            Cell::prose(what_happened(incident)),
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
    let mut deeds = Vec::new();
    if !incident.undeclared_writes.is_empty() {
        deeds.push(format!("wrote {}", first_few(&incident.undeclared_writes)));
    }
    if incident.survivors_killed {
        deeds.push("left processes running, which were killed".to_owned());
    }
    deeds.join("; ")
}
