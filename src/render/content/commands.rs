//! The columns of every table of commands. Each table picks some.

use crate::base::text::{counted, thousands};
use crate::render::grid::{Cell, Column};
use crate::report::CommandFigures;
use crate::report::families::FamilyFigures;

/// Like commands, and the time in milliseconds that theirs is a share of.
pub(super) struct Row(pub(super) FamilyFigures, pub(super) u128);

impl Row {
    /// One agent's command.
    pub(super) fn own(agent: &str, command: &CommandFigures, whole_ms: u128) -> Self {
        let command = command.clone();
        Self(FamilyFigures { command, agents: vec![agent.to_owned()], variants: 1 }, whole_ms)
    }

    /// `19 like commands`, if it stands for more than one.
    fn variants(&self) -> Option<String> {
        (self.0.variants > 1)
            .then(|| format!("{} like commands", thousands(self.0.variants as u64)))
    }
}

pub(super) const NAME: Column<Row> = ("command", |row| Cell {
    notes: Vec::from_iter(row.variants()),
    ..Cell::command(&row.0.command.prefix)
});
pub(super) const RUNS: Column<Row> = ("runs", |row| Cell::count(row.0.command.count));
pub(super) const TOTAL: Column<Row> =
    ("total", |row| Cell::total_if_timed(row.0.command.total_ms, row.0.command.median_ms));
pub(super) const SHARE: Column<Row> = ("share", |row| Cell::share(row.0.command.total_ms, row.1));
pub(super) const MEDIAN: Column<Row> = ("median", |row| Cell::time(row.0.command.median_ms));
pub(super) const P95: Column<Row> = ("p95", |row| Cell::time(row.0.command.p95_ms));
pub(super) const MAX: Column<Row> = ("max", |row| Cell::time(row.0.command.max_ms));
pub(super) const FAILED: Column<Row> = ("failed", |row| Cell::count(row.0.command.failed));
pub(super) const FAILURE_RATE: Column<Row> =
    ("of its runs", |row| Cell::share(row.0.command.failed.into(), row.0.command.count.into()));
pub(super) const AGENTS: Column<Row> = ("agents", |row| Cell::agents(&row.0.agents));
pub(super) const AGENT: Column<Row> = ("agent", AGENTS.1);
pub(super) const LINES: Column<Row> =
    ("lines", |row| Cell::lines(row.0.command.first_line, row.0.command.last_line));
pub(super) const TROUBLES: Column<Row> =
    ("what went wrong", |row| Cell::prose(troubles(&row.0.command).unwrap_or_default()));
pub(super) const DETAILS: Column<Row> = ("details", |row| {
    let details = row.variants().into_iter().chain(troubles(&row.0.command));
    Cell::prose(Vec::from_iter(details).join("; "))
});

/// How a command's runs failed, and how many have no duration.
fn troubles(command: &CommandFigures) -> Option<String> {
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
