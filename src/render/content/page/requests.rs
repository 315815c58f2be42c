//! The sections of a project's page on what agents asked for besides runs: refusals, gates and writes.

use std::cmp::Reverse;

use super::{ROWS_SHOWN, Section};
use crate::render::content::overview::Overview;
use crate::render::content::tables;
use crate::render::grid::{Cell, Grid};
use crate::report::AgentFigures;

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
            row.insert(2, Cell::agent(name));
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
    let intro = "The files that agents wrote, and the gates that checked them. A staged change appears \
        when it is staged and again when it is applied, so do not add the two.";
    let section = Section::new("writes", "Writes", intro);
    Some(section.with_table(gates.captioned("Gates")).with_table(writes.captioned("Writes")))
}
