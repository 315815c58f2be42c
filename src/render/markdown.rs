//! The report as Markdown, for a pull request or a CI summary.

use super::grid::{Cell, Grid, ROWS_SHOWN};
use super::sections;
use crate::base::text::{clipped, counted, markdown_text};
use crate::ledger::chain::Verdict;
use crate::report::Report;

/// Hosts limit the size of a comment or a summary.
const AGENTS_SHOWN: usize = 50;

/// The verdict, the costliest agents' tables, and the latest incidents.
pub fn markdown(report: &Report) -> String {
    let verdict = &report.verdict;
    let mut blocks = vec!["# Ledger report".to_owned(), format!("**{}**", verdict.headline())];
    blocks.push(bullets(verdict.coverage().into_iter().chain(sections::scope(report))));
    blocks.extend(findings(verdict));

    let agents = sections::costliest_agents(report);
    for (name, agent) in agents.iter().take(AGENTS_SHOWN) {
        blocks.push(format!("## {}", markdown_text(&clipped(name))));
        blocks.push(sections::agent_summary(agent) + ".");
        blocks.extend(sections::one_off_hint(agent, report));
        blocks.extend(sections::agent_grids(agent).iter().map(table));
    }
    if let Some(left_out @ 1..) = agents.len().checked_sub(AGENTS_SHOWN) {
        blocks.push(format!(
            "{} left out; --json has them.",
            counted(left_out as u64, "cheaper agent")
        ));
    }
    if report.incidents.count > 0 {
        let grid = sections::incident_grid(report, ROWS_SHOWN);
        blocks.extend([
            "## Incidents".to_owned(),
            sections::incident_summary(report, &grid) + ".",
            table(&grid),
        ]);
    }
    blocks.push(sections::RUNNER_PATH_ADVICE.to_owned());
    blocks.join("\n\n") + "\n"
}

fn findings(verdict: &Verdict) -> Vec<String> {
    let mut blocks = Vec::new();
    if !verdict.is_consistent() {
        let explained = sections::explained_findings(verdict).into_iter();
        let items = explained
            .map(|finding| format!("{}. {}", finding.sentence, finding.advice.unwrap_or_default()));
        blocks
            .extend(["## Findings".to_owned(), bullets(items.chain(verdict.findings_left_out()))]);
        blocks.extend(verdict.doubt_notes());
    }
    if !verdict.warnings.is_empty() {
        blocks.extend(["## Warnings".to_owned(), bullets(sections::warnings(&verdict.warnings))]);
    }
    blocks
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    let lines: Vec<_> =
        items.into_iter().map(|item| format!("- {}", markdown_text(item.trim_end()))).collect();
    lines.join("\n")
}

fn table(grid: &Grid) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let alignment = |column| if grid.is_numeric(column) { "--:" } else { "---" }.to_owned();
    let mut lines = vec![
        line(grid.headers.iter().map(ToString::to_string).collect()),
        line((0..grid.headers.len()).map(alignment).collect()),
    ];
    lines.extend(grid.rows.iter().map(|row| line(row.iter().map(cell).collect())));
    lines.extend(grid.left_out_note().map(|note| format!("\n{note}.")));
    lines.join("\n")
}

/// `<code>` rather than backticks, inside which a renderer's table and code rules disagree about
/// escapes.
fn cell(cell: &Cell) -> String {
    let text = markdown_text(&cell.text);
    if cell.is_code() { format!("<code>{text}</code>") } else { text }
}
