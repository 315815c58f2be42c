//! The tables that several formats share.

use crate::base::text::{clipped, units};
use crate::project::register::{Column, RegisterRow};
use crate::render::grid::{Cell, Grid};
use crate::report::{AgentFigures, GateFigures, Refusal, WriteFigures};

pub(crate) const WRITE_HEADERS: [&str; 4] = ["write", "rows", "total", "median"];
pub(crate) const GATE_HEADERS: [&str; 5] = ["gate", "runs", "total", "median", "failed"];
pub(crate) const REFUSAL_HEADERS: [&str; 4] = ["refusal", "rows", "latest", "its reason"];

/// What a table with a folded command says under it.
pub(crate) const FOLDED_NOTE: &str = "Commands that differ only in their arguments are one row, with ARG for \
    those, unless one outweighs the others. With --min-repeats 1, the JSON report has each of them.";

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
