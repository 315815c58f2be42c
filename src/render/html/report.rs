//! One project's page: the verdict and the answer first, and then the sections.

use super::page::Page;
use super::parts::{Card, Level, Tile};
use super::{needs, sections};
use crate::base::text::{clipped, counted, printable, thousands, units};
use crate::ledger::chain::Verdict;
use crate::render::content::overview::{self, Overview, nonzero_time};
use crate::render::content::verdict;
use crate::render::document::shown_warnings;
use crate::render::grid::Cell;
use crate::report::Report;

/// A page for a reviewer with no terminal. Each table has 200 rows at most. It says what got worse
/// if the report was built with [`crate::report::ReportOptions::changes`].
pub fn html(report: &Report) -> String {
    let (verdict, summed) = (&report.verdict, Overview::of(report));
    let period = overview::period(report.period).unwrap_or_else(|| "No row has a time".to_owned());
    let scope = report
        .filter
        .description()
        .map(|filter| format!(" · only {}", clipped(&filter)))
        .unwrap_or_default();
    let path = |path: &std::path::Path| printable(&path.to_string_lossy()).into_owned();
    let sources = [
        (!report.is_copy).then(|| ("Project", path(report.project.root()))),
        Some(("Ledger", verdict.ledger.as_deref().map_or("no file".to_owned(), path))),
        Some(("Rows", thousands(verdict.rows))),
        verdict.last_hash.clone().map(|hash| ("Last hash", hash)),
        needs::register(report).map(|register| ("Register", path(register))),
        Some(("Commands grouped by", report.group_by.to_owned())),
    ];
    let sections = [
        sections::changes(report),
        Some(sections::days(report, &summed)),
        Some(sections::agents(report, &summed)),
        Some(sections::commands(report, &summed)),
        Some(sections::incidents(report)),
        Some(sections::refusals(&summed)),
        sections::writes(&summed),
        Some(needs::section(report)),
    ];
    Page {
        kind: "Ledger report",
        title: overview::subject(report),
        subtitle: format!("{period} · {}{scope}", counted(verdict.rows, "row")),
        verdict: verdict_card(verdict),
        findings: finding_cards(verdict),
        tiles: tiles(report, &summed),
        lead: lead(&summed),
        sections: sections.into_iter().flatten().collect(),
        sources: sources.into_iter().flatten().collect(),
    }
    .finish()
}

/// It is green only if the whole of a ledger was checked and nothing is to be said.
fn verdict_card(verdict: &Verdict) -> Card {
    let warnings = shown_warnings(&verdict::warnings(verdict));
    let (level, title) = match verdict {
        _ if !verdict.is_consistent() => (Level::Bad, "The record is damaged, or was changed"),
        _ if !verdict.has_ledger() => {
            (Level::Caution, "There is no ledger here, so nothing was checked")
        }
        _ if !verdict.head_checked => {
            (Level::Caution, "The rows fit together, but rows may be missing from the end")
        }
        _ if !verdict.accepted.is_empty() => {
            (Level::Caution, "The record is intact, apart from damage that was explained")
        }
        _ if !warnings.is_empty() => (Level::Caution, "The record is intact, with warnings"),
        _ => (Level::Good, "The record is intact"),
    };
    let warnings = warnings.into_iter().map(|warning| format!("Warning: {warning}"));
    let lines = [verdict::headline(verdict)]
        .into_iter()
        .chain(verdict::coverage(verdict))
        .chain(verdict::doubt_notes(verdict))
        .chain(warnings);
    Card::new(level, "", title, lines.chain(verdict::findings_left_out(verdict)))
}

fn finding_cards(verdict: &Verdict) -> Vec<Card> {
    let findings = verdict::findings(verdict).into_iter();
    findings
        .map(|finding| Card::new(Level::Bad, "finding", &finding.title, finding.details))
        .collect()
}

fn tiles(report: &Report, summed: &Overview) -> Vec<Tile> {
    let regressions = report
        .changes
        .as_ref()
        .map(|found| found.changes.iter().filter(|change| change.is_regression()).count());
    let tiles = [
        Some(Tile {
            value: nonzero_time(summed.runs.total_ms).text,
            label: "run time",
            section: "days",
            level: Level::Plain,
        }),
        Some(Tile::count(summed.runs.count, "runs", "agents", Level::Plain)),
        Some(Tile::count(summed.runs.failed, "failed", "commands", Level::Plain)),
        regressions.map(|count| Tile::count(count as u64, "got worse", "changes", Level::Bad)),
        Some(Tile::count(report.incidents.count, "incidents", "incidents", Level::Bad)),
        Some(Tile::count(summed.refused, "refusals", "refusals", Level::Plain)),
        needs::register(report)
            .map(|_| Tile::count(summed.open_needs, "open needs", "needs", Level::Plain)),
    ];
    tiles.into_iter().flatten().collect()
}

fn lead(summed: &Overview) -> Vec<String> {
    let all_ms = summed.runs.total_ms;
    let Some((command_agent, _, command)) = summed.commands.first().filter(|_| all_ms > 0) else {
        return Vec::new();
    };
    let mut sentences = Vec::new();
    if let Some((name, agent)) =
        summed.agents.iter().min_by_key(|(_, agent)| std::cmp::Reverse(agent.runs.total_ms))
    {
        sentences.push(format!(
            "The costliest agent is {}, with {} of the run time.",
            clipped(name),
            units::share(agent.runs.total_ms, all_ms)
        ));
    }
    let cost = overview::time_in_runs(command.total_ms, command.count);
    sentences.push(format!(
        "The costliest command is “{}”, by {}: {cost}.",
        Cell::command(&command.prefix).text,
        clipped(command_agent)
    ));
    sentences.extend(summed.costliest_day.map(|day| {
        format!("The costliest day was {}, with {}.", day.day, units::duration(day.total_ms))
    }));
    sentences
}
