//! A fleet's page: trouble first, and each project's detail one click away.

use super::{Page, ROWS_SHOWN, Section, Tile, qualified, sections, verdict_item};
use crate::base::text::units::time_in_runs;
use crate::base::text::{counted, thousands};
use crate::fleet::{Fleet, FleetProject, ProjectStatus};
use crate::render::content::incidents::IncidentTable;
use crate::render::content::overview::{Overview, lapses};
use crate::render::content::previous::change_in_words;
use crate::render::content::verdict::reservations;
use crate::render::content::{fleet as content, status};
use crate::render::document::{Document, Item, Tone};

/// How many agents and incidents a project's detail has.
const DETAIL_ROWS: usize = 5;

pub(crate) fn fleet_page(fleet: &Fleet) -> Page {
    let activity = fleet.totals.activity;
    let (kind, noun, opening, sections) = if fleet.has_checks() {
        ("Status", "team", status_opening(fleet), status_sections(fleet))
    } else {
        ("Fleet report", "project", fleet_opening(fleet), fleet_sections(fleet))
    };
    let mut subtitle = counted(fleet.totals.rows, "row");
    if fleet.has_checks() {
        subtitle += "; the figures are of the last seven days";
    }
    Page {
        kind,
        title: counted(fleet.totals.projects, noun),
        subtitle,
        opening,
        tiles: vec![
            Tile::of_trouble(content::troubled_count(fleet) as u64, "need attention", "attention"),
            Tile::run_time(activity.total_ms, "commands"),
            Tile::count(activity.runs, "runs", "commands"),
            Tile::count(activity.failed, "failed", "commands"),
            Tile::of_trouble(activity.incidents, "incidents", "projects"),
            Tile::count(activity.refused, "refusals", "projects"),
        ],
        lead: Vec::from_iter(content::cost_before(fleet).map(|cost| format!("Beside {cost}."))),
        sections,
        sources: vec![("Commands grouped by", fleet.group_by.to_owned())],
    }
}

fn status_opening(fleet: &Fleet) -> Document {
    let meaning = match content::troubled_count(fleet) {
        0 => "Nothing that was checked needs attention",
        1 => "1 team needs attention",
        troubled => &format!("{troubled} teams need attention"),
    };
    let facts = [vec![status::headline(fleet)], status::coverage(fleet)].concat();
    let mut opening = Document::default();
    opening.item(verdict_item(status::tone(fleet), meaning, facts, &status::warnings(fleet)));
    opening.table(status::check_grid(fleet, ROWS_SHOWN).captioned("Checks"));
    opening
}

fn status_sections(fleet: &Fleet) -> Vec<Section> {
    let intro = match content::troubled_count(fleet) {
        0 => "No team does.",
        _ => "Each item says what was found, since when, and the command to run next.",
    };
    let mut attention = Section::new("attention", "Needs attention", intro);
    status::add_attention(&mut attention.body, fleet);
    let intro = "Those that need attention come first. The tables of each cover its whole ledger.";
    let mut teams = Section::new("projects", "Teams", intro);
    for (rank, team) in content::by_urgency(fleet).into_iter().enumerate() {
        teams.body.item(project_item(team, rank < ROWS_SHOWN));
    }
    vec![attention, teams, command_section(fleet)]
}

fn fleet_opening(fleet: &Fleet) -> Document {
    let troubled = content::troubled_count(fleet);
    let tone = content::tone(fleet);
    let verdicts = content::verdicts(fleet);
    let meaning = match (troubled, tone) {
        (0, _) if !reservations(&verdicts).is_empty() => {
            &qualified("Every project's rows fit together", &verdicts)
        }
        (0, Tone::Good) => "Every project's record is intact",
        (0, _) => "Every project's record is intact, with warnings",
        (1, _) => "1 project needs attention",
        _ => &format!("{troubled} projects need attention"),
    };
    let facts = [vec![content::headline(fleet)], content::coverage(fleet)].concat();
    let mut opening = Document::default();
    opening.item(verdict_item(tone, meaning, facts, &fleet.warnings));
    opening
}

fn fleet_sections(fleet: &Fleet) -> Vec<Section> {
    let intro = if fleet.ok {
        "No project does."
    } else {
        "A finding means that a ledger is damaged, was changed or is gone. An error means that it \
         could not be read. A silent project has had no row for too long."
    };
    let mut attention = Section::new("attention", "Needs attention", intro);
    let intro = "Any that got worse come first, and then the costliest.";
    let mut sound = Section::new("projects", "Other projects", intro);
    for (rank, project) in content::by_urgency(fleet).into_iter().enumerate() {
        let section = if project.status == ProjectStatus::Ok { &mut sound } else { &mut attention };
        section.body.item(project_item(project, rank < ROWS_SHOWN));
    }
    vec![attention, sound, command_section(fleet)]
}

fn command_section(fleet: &Fleet) -> Section {
    let intro = "The repeated commands of all agents and projects together. The medians are exact.";
    let grid =
        content::command_grid(fleet, &content::command_families(fleet), ROWS_SHOWN).with_bars();
    Section::new("commands", "Commands", intro).with_table(grid)
}

/// What the text says about a project, with its figures and, if there is room, its tables.
fn project_item(project: &FleetProject, has_room_for_tables: bool) -> Item {
    let (mut item, activity) = (content::project_item(project), project.activity);
    if project.verdict.as_ref().is_some_and(|verdict| verdict.rows > 0) {
        let mut figures = vec![
            time_in_runs(activity.total_ms, activity.runs),
            format!("{} failed", thousands(activity.failed)),
            counted(activity.incidents, "incident"),
            counted(activity.refused, "refusal"),
            counted(project.open_needs, "open need"),
        ];
        let change =
            project.previous.and_then(|previous| change_in_words(activity.total_ms, previous));
        figures.extend(change.map(|words| format!("change in cost: {words}")));
        figures.extend(lapses(activity.conduct()));
        if let Some(time) = project.last_time {
            figures.push(format!("last row on {}", time.day()));
        }
        item.details.push(figures.join(" · "));
    }
    if has_room_for_tables && let Some(report) = &project.details {
        let summed = Overview::of(report);
        item.tables = vec![
            sections::agent_grid(&summed, DETAIL_ROWS),
            summed.top_commands(),
            IncidentTable::of(report, DETAIL_ROWS).grid.captioned("Latest incidents"),
        ];
        item.tables.retain(|grid| !grid.rows.is_empty());
    }
    item
}
