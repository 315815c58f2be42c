//! The sections of a project's page that come from its ledger.

use std::cmp::Reverse;

use super::charts::{CostChart, TimeAxis};
use super::parts::{Card, Field, Header, Level, ROWS_SHOWN, Section, Table};
use crate::base::text::{clipped, counted, thousands, units};
use crate::render::content::overview::{AgentCommand, Overview, nonzero_time};
use crate::render::content::report::{RUNNER_PATH_ADVICE, one_off_hint};
use crate::render::content::{changes, tables};
use crate::render::grid::{Cell, Grid};
use crate::report::{AgentFigures, CommandFigures, Report};

const CHANGES_SHOWN: usize = 20;

pub(super) fn changes(report: &Report) -> Option<Section> {
    let found = report.changes.as_ref()?;
    let intro = match found.changes.len() {
        0 => "Nothing changed by enough to tell it from noise.".to_owned(),
        _ => format!(
            "Changes that are too large and too clear to be noise: {}.",
            changes::summary(found)
        ),
    };
    let mut section = Section::new("changes", "What got worse", intro);
    for change in found.changes.iter().take(CHANGES_SHOWN) {
        let level = if change.is_regression() {
            Level::Bad
        } else if change.worse {
            Level::Caution
        } else {
            Level::Good
        };
        let mut card = Card::new(
            level,
            changes::standing(change),
            &changes::title(change),
            [changes::figures(change) + "."],
        );
        card.heights =
            change.onset.as_ref().map(|onset| changes::heights(&onset.by_day)).unwrap_or_default();
        card.command = Some(changes::log_command(change, None));
        section.cards.push(card);
    }
    section.notes.extend(
        (found.changes.len() > CHANGES_SHOWN).then(|| {
            format!("These are the first {CHANGES_SHOWN}. The JSON report has the others.")
        }),
    );
    section.notes.push(changes::coverage(found));
    Some(section)
}

pub(super) fn days(report: &Report, summed: &Overview) -> Section {
    let Some(peak) = summed.costliest_day else {
        return Section::new("days", "Cost per day", "No run has both a time and a duration.");
    };
    let mut days: Vec<_> = report.days.iter().collect();
    days.sort_by_key(|day| Reverse(day.total_ms));
    let grid =
        Grid::new(&["day", "run time", "runs", "failed", "refused"], days, ROWS_SHOWN, |day| {
            vec![
                Cell::text(&day.day.to_string()),
                nonzero_time(day.total_ms),
                Cell::count(day.runs),
                Cell::count(day.failed),
                Cell::count(day.refused),
            ]
        });
    let section = Section {
        chart: Some(CostChart::new(&report.days, peak)),
        ..Section::new(
            "days",
            "Cost per day",
            "The time that all agents' runs took, by day in UTC.",
        )
    };
    section.with(Table { is_folded: true, ..Table::with_bars("The days as a table", grid) })
}

pub(super) fn agent_table(summed: &Overview, limit: usize) -> Table {
    let has_rows = |agent: &AgentFigures| {
        agent.runs.count + agent.unfinished + agent.refused > 0
            || tables::writes(agent).next().is_some()
    };
    let mut agents: Vec<_> = summed.agents.iter().filter(|(_, agent)| has_rows(agent)).collect();
    agents.sort_by_key(|(_, agent)| Reverse(agent.runs.total_ms));
    let headers =
        ["agent", "run time", "share", "gate time", "runs", "failed", "unfinished", "refused"];
    let cells = |(name, agent): &(&str, &AgentFigures)| {
        vec![
            Cell::text(name),
            nonzero_time(agent.runs.total_ms),
            Cell::share(agent.runs.total_ms, summed.runs.total_ms),
            nonzero_time(agent.gate_ms()),
            Cell::count(agent.runs.count),
            Cell::count(agent.runs.failed),
            Cell::count(agent.unfinished),
            Cell::count(agent.refused),
        ]
    };
    Table::with_bars("", Grid::new(&headers, agents, limit, cells))
}

pub(super) fn agents(report: &Report, summed: &Overview) -> Section {
    let table = agent_table(summed, ROWS_SHOWN);
    let intro = if table.rows.is_empty() {
        "No agent has done anything."
    } else {
        "A gate is a check that a write must pass. An unfinished run was started, and its end was never recorded."
    };
    let mut section = Section::new("agents", "Agents", intro).with(table);
    let hints = summed.agents.iter().filter_map(|(name, agent)| {
        Some(format!("{}: {}", clipped(name), one_off_hint(agent, report)?))
    });
    section.notes.extend(hints.take(5));
    section
}

/// How a command's runs failed, in plain words.
fn failure_words(command: &CommandFigures) -> Cell {
    let failures = command.failures;
    let kinds = [
        (failures.exit, "ended in an error"),
        (failures.timeout, "timed out"),
        (failures.undeclared_writes, "wrote undeclared files"),
        (failures.survivors, "left processes running"),
        (command.untimed, "had no duration"),
    ];
    let present = kinds
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, kind)| format!("{} {kind}", thousands(*count)));
    Cell::prose(&present.collect::<Vec<_>>().join(", "))
}

pub(super) fn commands(report: &Report, summed: &Overview) -> Section {
    if summed.commands.is_empty() {
        return Section::new("commands", "Commands", "No command was run.");
    }
    let headers = [
        "command",
        "total",
        "agent",
        "share",
        "runs",
        "median",
        "p95",
        "failed",
        "what went wrong",
    ];
    let cells = |(name, agent, command): &AgentCommand| {
        vec![
            Cell::command(&command.prefix),
            Cell::total_if_timed(command.total_ms, command.median_ms),
            Cell::text(name),
            Cell::share(command.total_ms, agent.runs.total_ms),
            Cell::count(command.count),
            Cell::time(command.median_ms),
            Cell::time(command.p95_ms),
            Cell::count(command.failed),
            failure_words(command),
        ]
    };
    let mut table = Table::with_bars("", Grid::new(&headers, &summed.commands, ROWS_SHOWN, cells));
    let shown = || summed.commands.iter().take(ROWS_SHOWN).map(|(.., command)| command.spread);
    let axis = TimeAxis::spanning(shown().flatten());
    let column = headers.len() - 2;
    table.headers.insert(column, Header { name: "spread", is_number: true, order: None });
    for (row, spread) in table.rows.iter_mut().zip(shown()) {
        let width = Cell::number(spread.map(|spread| spread.max - spread.min), |_| String::new());
        row.insert(
            column,
            Field {
                class: "spread",
                plot: spread.map(|spread| axis.plot(spread)),
                ..Field::of(width)
            },
        );
    }

    let intro = "Those that were repeated, and each agent's costliest one-offs. The share is of the agent's run time. \
        Half of the runs are quicker than the median, and 95% than the p95.";
    let mut section = Section::new("commands", "Commands", intro).with(table);
    if axis.longest_ms > 0 {
        let [shortest, longest] = [axis.shortest_ms, axis.longest_ms].map(units::duration);
        section.notes.push(format!("A spread shows the range, the middle half and the median, on a logarithmic scale from {shortest} to {longest}."));
    }
    section.notes.extend(
        report
            .agents
            .values()
            .any(|agent| !agent.commands.is_empty())
            .then(|| RUNNER_PATH_ADVICE.to_owned()),
    );
    section
}

pub(super) fn incidents(report: &Report) -> Section {
    if report.incidents.count == 0 {
        return Section::new(
            "incidents",
            "Incidents",
            "No run wrote a file that it had not declared, or left a process running.",
        );
    }
    let runs = counted(report.incidents.count, "run");
    let mut section = Section::new(
        "incidents",
        "Incidents",
        format!("{runs} did more than the agent had declared."),
    );
    section.intro.push(
        "An undeclared write changed a file without passing its gates: check what the file now holds, and declare it or fix the command. \
         A process that outlived its run was killed by the runner: check that the command is not meant to start a server."
            .to_owned(),
    );
    let mut table = Table::ranked("", tables::incident_grid(report, ROWS_SHOWN));
    if report.incidents.count > table.rows.len() as u64 {
        table.left_out = Some(format!(
            "These are the latest {}. “ledgerscan log --failed” lists the earlier ones too.",
            table.rows.len()
        ));
    }
    section.with(table)
}

/// A table of all agents' items, with the largest second column first and the agent after it.
fn across_agents<'a, T, I: IntoIterator<Item = T>>(
    summed: &Overview<'a>,
    caption: &'static str,
    headers: &[&'static str],
    items: impl Fn(&'a AgentFigures) -> I,
    cells: impl Fn(T) -> Vec<Cell>,
) -> Table {
    let mut rows = Vec::new();
    for (name, agent) in &summed.agents {
        for mut row in items(agent).into_iter().map(&cells) {
            row.insert(2, Cell::text(name));
            rows.push(row);
        }
    }
    rows.sort_by_key(|row| Reverse(row[1].value));
    Table::ranked(
        caption,
        Grid::new(&[&headers[..2], &["agent"], &headers[2..]].concat(), rows, ROWS_SHOWN, |row| {
            row
        }),
    )
}

pub(super) fn refusals(summed: &Overview) -> Section {
    if summed.refused == 0 {
        return Section::new("refusals", "Refusals", "The runner refused nothing.");
    }
    let intro = "Requests that the runner turned down. A command that is refused often may belong on the agent's allowlist. \
        That is no evidence that the agent needs a server.";
    let by_command = across_agents(
        summed,
        "Commands that are not on the allowlist",
        &["command", "refused"],
        |agent| &agent.refused_commands,
        |refused| vec![Cell::command(&refused.prefix), Cell::count(refused.count)],
    );
    let headers = ["request", "refused", "latest line", "its reason"];
    let by_action = across_agents(
        summed,
        "All refusals",
        &headers,
        |agent| &agent.refusals,
        tables::refusal_cells,
    );
    Section::new("refusals", "Refusals", intro).with(by_command).with(by_action)
}

pub(super) fn writes(summed: &Overview) -> Option<Section> {
    let intro = "A staged change appears when it is staged and again when it is applied, so do not add the two.";
    let gates = across_agents(
        summed,
        "Gates",
        &tables::GATE_HEADERS,
        |agent| &agent.gates,
        tables::gate_cells,
    );
    let writes = across_agents(
        summed,
        "Writes",
        &tables::WRITE_HEADERS,
        tables::writes,
        tables::write_cells,
    );
    Some(Section::new("writes", "Gates and writes", intro).with(gates).with(writes))
        .filter(|section| !section.tables.is_empty())
}
