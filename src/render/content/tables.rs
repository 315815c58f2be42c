//! The tables that several formats share.

use crate::base::text::{clipped, counted, thousands, units};
use crate::project::register::{Column, RegisterRow};
use crate::render::grid::{Cell, Grid};
use crate::report::families::FamilyFigures;
use crate::report::{AgentFigures, CommandFigures, GateFigures, Refusal, WriteFigures};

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

/// What a table with a folded command says under it.
pub(crate) const FOLDED_NOTE: &str = "Repeated commands that differ only in their arguments are one \
    row, with ARG for those. The JSON report has each of them.";

/// `19 like commands`, if a row stands for more than one.
pub(crate) fn variants(count: usize) -> Option<String> {
    (count > 1).then(|| format!("{} like commands", thousands(count as u64)))
}

pub(crate) fn command_cells(family: &FamilyFigures, agent: &AgentFigures) -> Vec<Cell> {
    let command = &family.command;
    let mut details = Vec::from_iter(variants(family.variants));
    details.extend(troubles(command));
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
        Cell::prose(details.join("; ")),
    ]
}

/// How a command's runs failed, and how many have no duration.
pub(crate) fn troubles(command: &CommandFigures) -> Option<String> {
    let failures = command.failures;
    let kinds = [
        (failures.exit, "ended in an error"),
        (failures.timeout, "timed out"),
        (failures.undeclared_writes, "wrote undeclared files"),
        (failures.survivors, "left processes running"),
        (command.untimed, "had no duration"),
    ];
    let mut present = kinds.into_iter().filter(|(count, _)| *count > 0);
    let mut text =
        present.next().map(|(count, phrase)| format!("{} {phrase}", counted(count, "run")))?;
    for (count, phrase) in present {
        text += &format!(", {} {phrase}", thousands(count));
    }
    Some(text)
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
