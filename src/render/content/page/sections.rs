//! The sections of a project's page that come from its ledger.

use std::cmp::Reverse;

use super::{ROWS_SHOWN, Section};
use crate::base::text::{clipped, counted, units};
use crate::next_step::{NextStep, RowChoice};
use crate::render::charts::{CostChart, TimeAxis};
use crate::render::content::incidents::IncidentTable;
use crate::render::content::overview::{Overview, lapses, nonzero_time};
use crate::render::content::report::{one_off_hint, runner_path_advice};
use crate::render::content::{changes, tables};
use crate::render::document::Tone;
use crate::render::grid::{Cell, Grid, Look};
use crate::report::{AgentFigures, Report};

const CHANGES_SHOWN: usize = 20;

pub(super) fn changes(report: &Report) -> Option<Section> {
    let found = report.changes.as_ref()?;
    let intro = match found.changes.len() {
        0 if found.commands_tested == 0 => "No command could be tested for a change.".to_owned(),
        0 => "Of what could be tested, nothing changed by enough to tell it from noise.".to_owned(),
        _ => format!(
            "Changes that are too large and too clear to be noise: {}.",
            changes::summary(found)
        ),
    };
    let mut section = Section::new("changes", "What got worse", intro);
    if found.changes.len() > CHANGES_SHOWN {
        section
            .body
            .note(format!("These are the first {CHANGES_SHOWN}. The JSON report has the others."));
    }
    for change in found.changes.iter().take(CHANGES_SHOWN) {
        let mut item = changes::item(change, None, &report.verdict.inputs);
        // On a page the figures are a sentence of their own.
        item.details[0].push('.');
        section.body.item(item);
    }
    changes::coverage(found).into_iter().for_each(|note| section.body.note(note));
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
    let intro = "The time that all agents' runs took, by day in UTC.";
    let mut section = Section::new("days", "Cost per day", intro);
    section.chart = Some(CostChart::new(&report.days, peak));
    section
        .with_table(Grid { is_folded: true, ..grid.with_bars().captioned("The days as a table") })
}

pub(super) fn agent_grid(summed: &Overview, limit: usize) -> Grid {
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
    Grid::new(&headers, agents, limit, cells).with_bars()
}

pub(super) fn agents(report: &Report, summed: &Overview) -> Section {
    let grid = agent_grid(summed, ROWS_SHOWN);
    let intro = if grid.rows.is_empty() {
        "No agent has done anything."
    } else {
        "A gate is a check that a write must pass. An unfinished run was started, and its end was \
         never recorded."
    };
    let mut section = Section::new("agents", "Agents", intro).with_table(grid);
    let hints = summed.agents.iter().filter_map(|(name, agent)| {
        Some(format!("{}: {}", clipped(name), one_off_hint(agent, report)?))
    });
    for hint in hints.take(5) {
        section.body.note(hint);
    }
    section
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
        "spread",
        "failed",
        "what went wrong",
    ];
    let shown = summed.commands.iter().take(ROWS_SHOWN);
    let axis = TimeAxis::spanning(shown.filter_map(|family| family.figures().command.spread));
    let cells = |family: &crate::report::families::Family| {
        let command = &family.figures().command;
        let mut spread = Cell::new(Look::Spread, String::new());
        spread.value = command.spread.map(|spread| u128::from(spread.max - spread.min));
        spread.plot = command.spread.map(|spread| Box::new(axis.plot(spread)));
        vec![
            Cell::command(&command.prefix),
            Cell::total_if_timed(command.total_ms, command.median_ms),
            Cell::agents(&family.agents()),
            Cell::share(command.total_ms, summed.runs.total_ms),
            Cell::count(command.count),
            Cell::time(command.median_ms),
            Cell::time(command.p95_ms),
            spread,
            Cell::count(command.failed),
            Cell::prose(tables::troubles(command).join(", ")),
        ]
    };
    let grid = Grid::new(&headers, &summed.commands, ROWS_SHOWN, cells).with_bars();

    let intro = "Those that were repeated, and each agent's costliest one-offs. The share is of the \
        agent's run time. Half of the runs are quicker than the median, and 95% than the p95.";
    let mut section = Section::new("commands", "Commands", intro).with_table(grid);
    if axis.longest_ms > 0 {
        let [shortest, longest] = [axis.shortest_ms, axis.longest_ms].map(units::duration);
        section.body.note(format!(
            "A spread shows the range, the middle half and the median, on a logarithmic scale \
             from {shortest} to {longest}."
        ));
    }
    if report.agents.values().any(|agent| !agent.commands.is_empty()) {
        section.body.note(runner_path_advice(report));
    }
    section
}

pub(super) fn incidents(report: &Report) -> Section {
    if report.incidents.count == 0 {
        return Section::new(
            "incidents",
            "Incidents",
            "No run that was counted wrote an undeclared file, or left a process running.",
        );
    }
    let runs = counted(report.incidents.count, "run");
    let intro = format!("{runs} did more than the agent had declared.");
    let mut section = Section::new("incidents", "Incidents", intro);
    section.intro.paragraph(
        Tone::Plain,
        "An undeclared write changed a file without passing its gates: check what the file now \
         holds, and declare it or fix the command. A process that outlived its run was killed by \
         the runner: check that the command is not meant to start a server.",
    );
    let IncidentTable { grid, shown } = IncidentTable::of(report, ROWS_SHOWN);
    if report.incidents.count > shown {
        let rows = RowChoice { only_incidents: true, ..RowChoice::default() };
        let log = NextStep::Log { rows: &rows, from: None }.typed(&report.verdict.inputs);
        section
            .body
            .note(format!("These are the latest {shown}. `{log}` lists the earlier ones too."));
    }
    section.with_table(grid)
}

pub(super) fn conduct(report: &Report) -> Option<Section> {
    let intro = format!("The ledger records {}.", lapses(report.conduct)?);
    let mut section = Section::new("conduct", "Conduct", intro);
    section.intro.paragraph(
        Tone::Plain,
        format!(
            "An unconfined run was outside any sandbox, so only the allowlist bounded it. A grant \
             problem is a right to write directly that the runner would not honour. `{}` lists them.",
            NextStep::Audit.typed(&report.verdict.inputs)
        ),
    );
    Some(section)
}

/// A table of all agents' items, ranked by their main figure. The agent is the third column.
fn across_agents<'a, T, I: IntoIterator<Item = T>>(
    summed: &Overview<'a>,
    headers: &[&'static str],
    items: impl Fn(&'a AgentFigures) -> I,
    cells: impl Fn(T) -> Vec<Cell>,
) -> Grid {
    let mut rows = Vec::new();
    for (name, agent) in &summed.agents {
        for mut row in items(agent).into_iter().map(&cells) {
            row.insert(2, Cell::text(name));
            rows.push(row);
        }
    }
    rows.sort_by_key(|row| Reverse(row[1].value));
    let headers = [&headers[..2], &["agent"], &headers[2..]].concat();
    Grid::new(&headers, rows, ROWS_SHOWN, |row| row).ranked()
}

pub(super) fn refusals(summed: &Overview) -> Section {
    if summed.refused == 0 {
        return Section::new("refusals", "Refusals", "The runner refused nothing.");
    }
    let by_command = across_agents(
        summed,
        &["command", "refused"],
        |agent| &agent.refused_commands,
        |refused| vec![Cell::command(&refused.prefix), Cell::count(refused.count)],
    );
    let headers = ["request", "refused", "latest line", "its reason"];
    let by_action = across_agents(summed, &headers, |agent| &agent.refusals, tables::refusal_cells);
    let intro = "Requests that the runner turned down. A command that is refused often may belong \
        on the agent's allowlist. That is no evidence that the agent needs a server.";
    Section::new("refusals", "Refusals", intro)
        .with_table(by_command.captioned("Commands that are not on the allowlist"))
        .with_table(by_action.captioned("All refusals"))
}

pub(super) fn writes(summed: &Overview) -> Option<Section> {
    let gates =
        across_agents(summed, &tables::GATE_HEADERS, |agent| &agent.gates, tables::gate_cells);
    let writes = across_agents(summed, &tables::WRITE_HEADERS, tables::writes, tables::write_cells);
    if gates.rows.is_empty() && writes.rows.is_empty() {
        return None;
    }
    let intro = "A staged change appears when it is staged and again when it is applied, so do not \
        add the two.";
    let section = Section::new("writes", "Gates and writes", intro);
    Some(section.with_table(gates.captioned("Gates")).with_table(writes.captioned("Writes")))
}
