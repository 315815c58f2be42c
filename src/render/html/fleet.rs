//! A fleet's page: trouble first, and each project's detail one click away.

use super::page::Page;
use super::parts::{Card, Level, ROWS_SHOWN, Section, Table, Tile};
use super::sections;
use crate::base::text::{clipped, counted, thousands};
use crate::fleet::{Fleet, FleetProject, ProjectStatus};
use crate::render::content::overview::{Overview, nonzero_time, time_in_runs};
use crate::render::content::{fleet as content, tables};
use crate::render::document::shown_warnings;

/// How many agents and incidents a project's detail has.
const DETAIL_ROWS: usize = 5;

/// A page for a reviewer with no terminal. A project has its own tables if the fleet was scanned
/// with its details, and is among the first 200.
pub fn fleet_html(fleet: &Fleet) -> String {
    let mut cards: Vec<_> = content::by_urgency(fleet)
        .into_iter()
        .enumerate()
        .map(|(rank, project)| card(project, rank < ROWS_SHOWN))
        .collect();
    let troubled =
        fleet.projects.iter().filter(|project| project.status != ProjectStatus::Ok).count();
    let sound = cards.split_off(troubled);

    let warnings =
        shown_warnings(&fleet.warnings).into_iter().map(|warning| format!("Warning: {warning}"));
    let lines =
        [content::headline(fleet)].into_iter().chain(content::coverage(fleet)).chain(warnings);
    let (level, title) = match troubled {
        0 if fleet.warnings.is_empty() => {
            (Level::Good, "Every project's record is intact".to_owned())
        }
        0 => (Level::Caution, "Every project's record is intact, with warnings".to_owned()),
        1 => (Level::Bad, "1 project needs attention".to_owned()),
        _ => (Level::Bad, format!("{troubled} projects need attention")),
    };
    let attention = "A finding means that a ledger is damaged, was changed or is gone. An error means that it could not be \
        read. A silent project has had no row for too long.";
    let sections = [
        Section {
            cards,
            ..Section::new(
                "attention",
                "Needs attention",
                if troubled > 0 { attention } else { "No project does." },
            )
        },
        Section {
            cards: sound,
            ..Section::new(
                "projects",
                "Sound projects",
                "Any that got worse come first, and then the costliest.",
            )
        },
        Section::new(
            "commands",
            "Commands",
            "The repeated commands of all agents and projects together. The medians are exact.",
        )
        .with(Table::with_bars("", content::command_grid(fleet, ROWS_SHOWN))),
    ];
    let activity = fleet.totals.activity;
    Page {
        kind: "Fleet report",
        title: counted(fleet.totals.projects, "project"),
        subtitle: counted(fleet.totals.rows, "row"),
        verdict: Card::new(level, "", &title, lines),
        findings: Vec::new(),
        tiles: vec![
            Tile::count(troubled as u64, "need attention", "attention", Level::Bad),
            Tile {
                value: nonzero_time(activity.total_ms).text,
                label: "run time",
                section: "commands",
                level: Level::Plain,
            },
            Tile::count(activity.runs, "runs", "commands", Level::Plain),
            Tile::count(activity.failed, "failed", "commands", Level::Plain),
            Tile::count(activity.incidents, "incidents", "projects", Level::Bad),
            Tile::count(activity.refused, "refusals", "projects", Level::Plain),
        ],
        lead: Vec::new(),
        sections: sections.into(),
        sources: vec![("Commands grouped by", fleet.group_by.to_owned())],
    }
    .finish()
}

fn card(project: &FleetProject, has_tables: bool) -> Card {
    let (activity, mut lines) = (project.activity, content::remarks(project));
    let level = match project.status {
        ProjectStatus::Finding | ProjectStatus::Error => Level::Bad,
        ProjectStatus::Ok if lines.is_empty() => Level::Good,
        ProjectStatus::Ok | ProjectStatus::Silent => Level::Caution,
    };
    if project.verdict.as_ref().is_some_and(|verdict| verdict.rows > 0) {
        let figures = [
            time_in_runs(activity.total_ms, activity.runs),
            format!("{} failed", thousands(activity.failed)),
            counted(activity.incidents, "incident"),
            counted(activity.refused, "refusal"),
            counted(project.open_needs, "open need"),
        ];
        let last_row = project.last_time.map(|time| format!("last row on {}", time.day()));
        lines.push(figures.into_iter().chain(last_row).collect::<Vec<_>>().join(" · "));
    }
    let mut card =
        Card::new(level, content::status_name(project.status), &clipped(&project.name), lines);
    if let Some(report) = project.details.as_ref().filter(|_| has_tables) {
        let summed = Overview::of(report);
        card.tables = vec![
            sections::agent_table(&summed, DETAIL_ROWS),
            Table::unranked("", summed.top_commands()),
            Table::ranked("Latest incidents", tables::incident_grid(report, DETAIL_ROWS)),
        ];
        card.tables.retain(|table| !table.rows.is_empty());
    }
    card
}
