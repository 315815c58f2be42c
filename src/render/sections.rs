//! What a report for people says, in any format.

use std::cmp::Reverse;

use super::grid::{Cell, Grid, ROWS_SHOWN};
use crate::base::text::units;
use crate::base::text::{clipped, counted, printable, thousands};
use crate::base::time::Time;
use crate::ledger::chain::{Explained, Verdict};
use crate::project::register::{Column, RegisterRow};
use crate::report::{AgentFigures, CommandFigures, Incident, Report, WriteFigures};

pub(super) const RUNNER_PATH_ADVICE: &str = "Before any server, try a runner-path fix for a \
    repeated command: a broader allowlist entry, a gate, or something \
    pre-built. This report decides nothing.";
pub(super) const COMMAND_HEADERS: [&str; 9] =
    ["repeated command", "runs", "total", "share", "median", "p95", "max", "failed", "lines"];

pub(super) fn explained_findings(verdict: &Verdict) -> Vec<Explained> {
    let escape = |finding: Explained| Explained {
        sentence: printable(&finding.sentence).into_owned(),
        ..finding
    };
    verdict.explained_findings().into_iter().map(escape).collect()
}

/// The warnings, printable and capped.
pub(super) fn warnings(warnings: &[String]) -> Vec<String> {
    let shown = warnings.iter().take(ROWS_SHOWN).map(|warning| printable(warning).into_owned());
    let left_out = warnings.len().saturating_sub(ROWS_SHOWN) as u64;
    shown
        .chain(
            (left_out > 0).then(|| {
                format!("{} left out; --json has them.", counted(left_out, "more warning"))
            }),
        )
        .collect()
}

/// What the figures cover.
pub(super) fn scope(report: &Report) -> Vec<String> {
    let period = report.period.first.zip(report.period.last);
    let lines = [
        period.map(|(first, last)| {
            format!("period: {} to {} UTC", first.for_people(), last.for_people())
        }),
        report.filter.description().map(|filter| format!("counted: {}", clipped(&filter))),
        (report.group_by != "prefix").then(|| format!("grouped by: {}", report.group_by)),
    ];
    lines.into_iter().flatten().collect()
}

/// Agents by their runs' total time, then by name.
pub(super) fn costliest_agents(report: &Report) -> Vec<(&String, &AgentFigures)> {
    let mut agents: Vec<_> = report.agents.iter().collect();
    agents.sort_by_key(|(_, agent)| Reverse(agent.runs.total_ms));
    agents
}

pub(super) fn agent_summary(agent: &AgentFigures) -> String {
    let mut parts = vec![counted(agent.runs.count, "run")];
    if agent.runs.count > 0 {
        parts[0] += &format!(" in {}", units::duration(agent.runs.total_ms));
    }
    for (count, what) in [
        (agent.runs.failed, "failed"),
        (agent.unfinished, "unfinished"),
        (agent.refused, "refused"),
    ] {
        parts.extend((count > 0).then(|| format!("{} {what}", thousands(count))));
    }
    parts.join(", ")
}

/// A hint, if most of an agent's time is in runs that no listed command holds.
pub(super) fn one_off_hint(agent: &AgentFigures, report: &Report) -> Option<String> {
    let one_off_ms =
        agent.runs.total_ms - agent.commands.iter().map(|command| command.total_ms).sum::<u128>();
    (one_off_ms * 2 > agent.runs.total_ms && report.group_by != "shape").then(|| {
        format!(
            "{} of the time is in one-off runs: try --group-by shape.",
            units::share(one_off_ms, agent.runs.total_ms)
        )
    })
}

/// The cells under [`COMMAND_HEADERS`].
pub(super) fn command_cells(command: &CommandFigures, agent: &AgentFigures) -> Vec<Cell> {
    vec![
        Cell::command(&command.prefix),
        Cell::count(command.count),
        Cell::total_time(command.total_ms),
        Cell::share(command.total_ms, agent.runs.total_ms),
        Cell::time(command.median_ms),
        Cell::time(command.p95_ms),
        Cell::time(command.max_ms),
        Cell::count(command.failed),
        Cell::lines(command.first_line, command.last_line),
    ]
}

/// How a command's runs failed, and how many have no time.
pub(super) fn command_details(command: &CommandFigures) -> Cell {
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

/// An agent's tables, without the empty ones.
pub(super) fn agent_grids(agent: &AgentFigures) -> Vec<Grid> {
    let commands = Grid::new(
        &[&COMMAND_HEADERS[..], &["details"]].concat(),
        &agent.commands,
        ROWS_SHOWN,
        |command| [command_cells(command, agent), vec![command_details(command)]].concat(),
    );
    let proposals =
        Some(("apply-proposal", &agent.proposals)).filter(|(_, figures)| figures.count > 0);
    let writes = proposals
        .into_iter()
        .chain(agent.writes.iter().map(|(action, figures)| (action.as_str(), figures)));
    let writes = Grid::new(&["write", "rows", "total", "median"], writes, ROWS_SHOWN, write_cells);
    let gates = Grid::new(&["gate", "runs", "total"], &agent.gates, ROWS_SHOWN, |gate| {
        vec![Cell::text(&gate.gate), Cell::count(gate.count), Cell::total_time(gate.total_ms)]
    });
    let refused = Grid::new(
        &["not on the allowlist", "refused"],
        &agent.refused_commands,
        ROWS_SHOWN,
        |refused| vec![Cell::command(&refused.prefix), Cell::count(refused.count)],
    );
    let cases = Grid::new(
        &["open need", "status", "verified", "capability"],
        open_cases(agent),
        ROWS_SHOWN,
        |row| {
            let verified = if row.is_labelled_verified() { "yes" } else { "no" };
            [row.id(), row.cell(Column::Status), verified, row.cell(Column::Capability)]
                .map(Cell::text)
                .to_vec()
        },
    );
    [commands, writes, gates, refused, cases]
        .into_iter()
        .filter(|grid| !grid.rows.is_empty())
        .collect()
}

pub(super) fn open_cases(agent: &AgentFigures) -> impl Iterator<Item = &RegisterRow> {
    agent.register.verified.iter().chain(&agent.register.unverified)
}

fn write_cells((action, figures): (&str, &WriteFigures)) -> Vec<Cell> {
    vec![
        Cell::text(action),
        Cell::count(figures.count),
        Cell::number(figures.bytes_median.map(|_| figures.bytes_total), units::size),
        Cell::number(figures.bytes_median, units::size),
    ]
}

/// A table of some columns of the register.
pub(super) fn register_grid<'a>(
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
pub(super) fn incident_grid(report: &Report, limit: usize) -> Grid {
    let headers = ["command", "line", "agent", "time", "what happened"];
    let grid = Grid::new(&headers, report.incidents.latest.iter().rev(), limit, |incident| {
        vec![
            Cell::command(&incident.argv),
            Cell::line(incident.line),
            Cell::text(&incident.agent),
            Cell::text(&incident_time(incident)),
            Cell::text(&what_happened(incident)),
        ]
    });
    Grid { left_out: 0, ..grid }
}

pub(super) fn incident_summary(report: &Report, grid: &Grid) -> String {
    let total =
        counted(report.incidents.count, "run") + " with undeclared writes or killed survivors";
    match report.incidents.count - grid.rows.len() as u64 {
        0 => total,
        left_out => format!("{total}; {} earlier left out", thousands(left_out)),
    }
}

fn incident_time(incident: &Incident) -> String {
    let raw = incident.time.as_deref().unwrap_or("-");
    Time::absolute(raw).map_or_else(|| raw.to_owned(), |time| time.for_people())
}

fn what_happened(incident: &Incident) -> String {
    let killed = incident.survivors_killed.then(|| "survivors killed".to_owned());
    let wrote = (!incident.undeclared_writes.is_empty())
        .then(|| format!("wrote {}", incident.undeclared_writes.join(", ")));
    killed.into_iter().chain(wrote).collect::<Vec<_>>().join("; ")
}
