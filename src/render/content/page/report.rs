//! One project's page: the verdict and the answer first, and then the sections.

use std::path::Path;

use super::{Page, Tile, needs, qualified, sections, verdict_item};
use crate::base::text::{clipped, counted, thousands, units};
use crate::ledger::chain::{Standing, Verdict};
use crate::render::content::overview::{self, Overview};
use crate::render::content::verdict as words;
use crate::render::document::Document;
use crate::render::grid::{Cell, agent_name};
use crate::report::{Conduct, Report};

pub(crate) fn report_page(report: &Report) -> Page {
    let summed = Overview::of(report);
    let period = overview::period(report.period).unwrap_or_else(|| "No row has a time".to_owned());
    let mut subtitle = format!("{period} · {}", counted(report.verdict.rows, "row"));
    if let Some(filter) = report.filter.description() {
        subtitle += &format!(" · only {}", clipped(&filter));
    }
    let sections = [
        sections::changes(report),
        Some(sections::days(report, &summed)),
        Some(sections::agents(report, &summed)),
        Some(sections::commands(report, &summed)),
        Some(sections::incidents(report)),
        sections::conduct(report),
        Some(sections::refusals(&summed)),
        sections::writes(&summed),
        Some(needs::section(report)),
    ];
    Page {
        kind: "Ledger report",
        title: overview::subject(report),
        subtitle,
        opening: opening(&report.verdict),
        tiles: tiles(report, &summed),
        lead: lead(&summed),
        sections: sections.into_iter().flatten().collect(),
        sources: sources(report),
    }
}

fn opening(verdict: &Verdict) -> Document {
    let meaning = match verdict.standing() {
        Standing::Damaged => "The record is damaged, or was changed",
        Standing::NoLedger => "There is no ledger here, so nothing was checked",
        Standing::Qualified => &qualified("The rows fit together", &[verdict]),
        Standing::IntactWithWarnings => "The record is intact, with warnings",
        Standing::Intact => "The record is intact",
    };
    let facts =
        [vec![words::headline(verdict)], words::coverage(verdict), words::doubt_notes(verdict)];
    let mut item =
        verdict_item(words::tone(verdict), meaning, facts.concat(), &words::warnings(verdict));
    item.details.extend(words::findings_left_out(verdict));

    let mut document = Document::default();
    document.item(item);
    for finding in words::findings(verdict) {
        document.item(finding);
    }
    document
}

fn sources(report: &Report) -> Vec<(&'static str, String)> {
    let (verdict, shown) = (&report.verdict, |path: &Path| path.display().to_string());
    let mut sources = Vec::new();
    if !report.is_copy {
        sources.push(("Project", shown(report.project.root())));
    }
    sources.push(("Ledger", verdict.ledger.as_deref().map_or("no file".to_owned(), shown)));
    sources.push(("Rows", thousands(verdict.rows)));
    if let Some(hash) = &verdict.last_hash {
        sources.push(("Last hash", hash.clone()));
    }
    if let Some(register) = needs::register(report) {
        sources.push(("Register", shown(register)));
    }
    sources.push(("Commands grouped by", report.group_by.to_owned()));
    sources
}

fn tiles(report: &Report, summed: &Overview) -> Vec<Tile> {
    let mut tiles = vec![
        Tile::run_time(summed.runs.total_ms, "days"),
        Tile::count(summed.runs.count, "runs", "agents"),
        Tile::count(summed.runs.failed, "failed", "commands"),
    ];
    if let Some(found) = &report.changes {
        let regressions = found.changes.iter().filter(|change| change.is_regression()).count();
        tiles.push(Tile::of_trouble(regressions as u64, "got worse", "changes"));
    }
    tiles.push(Tile::of_trouble(report.incidents.count, "incidents", "incidents"));
    let Conduct { unconfined_runs, grant_problems, .. } = report.conduct;
    for (count, label) in [(unconfined_runs, "unconfined runs"), (grant_problems, "grant problems")]
    {
        tiles.extend((count > 0).then(|| Tile::of_trouble(count, label, "conduct")));
    }
    tiles.push(Tile::count(summed.refused, "refusals", "refusals"));
    if needs::register(report).is_some() {
        tiles.push(Tile::count(summed.open_needs, "open needs", "needs"));
    }
    tiles
}

fn lead(summed: &Overview) -> Vec<String> {
    let all_ms = summed.runs.total_ms;
    let Some(command) = summed.commands.first() else { return Vec::new() };
    if all_ms == 0 {
        return Vec::new();
    }
    let mut sentences = Vec::new();
    if let Some((name, agent)) =
        summed.agents.iter().min_by_key(|(_, agent)| std::cmp::Reverse(agent.runs.total_ms))
    {
        sentences.push(format!(
            "The costliest agent is {}, with {} of the run time.",
            agent_name(name),
            units::share(agent.runs.total_ms, all_ms)
        ));
    }
    sentences.push(format!(
        "The costliest command is “{}”, with {}: {} by {}.",
        Cell::command(&command.words).text,
        units::share(command.runs.total_ms, all_ms),
        units::time_in_runs(command.runs.total_ms, command.runs.count),
        Cell::agents(&command.agents()).text
    ));
    if let Some(day) = summed.costliest_day {
        let time = units::duration(day.total_ms);
        sentences.push(format!("The costliest day was {}, with {time}.", day.day));
    }
    sentences
}
