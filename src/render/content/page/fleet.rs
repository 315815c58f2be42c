//! A fleet's page: trouble first, and each project's detail one click away.

use super::project_card::{self, Card};
use super::{Page, ROWS_SHOWN, Section, Tile, ToPage, qualified, verdict_item};
use crate::base::text::counted;
use crate::fleet::{Checks, Fleet, ProjectStatus};
use crate::render::content::tables::FOLDED_NOTE;
use crate::render::content::verdict::reservations;
use crate::render::content::{fleet as content, inbox, projects, status};
use crate::render::document::Document;
use crate::render::grid::Grid;
use crate::render::tone::Tone;

impl ToPage for Fleet {
    fn to_page(&self) -> Page {
        self.masks.apply();
        page(self)
    }
}

/// The first 200 projects have tables of their own, unless only totals were kept.
fn page(fleet: &Fleet) -> Page {
    let cards = project_card::all_of(fleet);
    let mut subtitle = counted(fleet.totals.rows, "row");
    let (kind, noun, opening, sections) = if fleet.has_checks() {
        subtitle += "; the figures are of the last seven days";
        ("Status", "team", status_opening(fleet, &cards), status_sections(fleet, &cards))
    } else {
        ("Fleet report", "project", fleet_opening(fleet), fleet_sections(fleet, &cards))
    };
    Page {
        kind,
        title: counted(fleet.totals.projects, noun),
        subtitle,
        opening,
        tiles: tiles(fleet),
        lead: Vec::from_iter(content::cost_before(fleet).map(|cost| format!("Beside {cost}."))),
        sections,
        sources: vec![("Commands grouped by", fleet.group_by.to_owned())],
    }
}

fn tiles(fleet: &Fleet) -> Vec<Tile> {
    let (activity, troubled) = (fleet.totals.activity, content::troubled_count(fleet) as u64);
    let mut tiles =
        vec![Tile::of_trouble(troubled, ["needs attention", "need attention"], "attention")];
    if has_worse_section(fleet) {
        let worse = content::with_regressions(fleet).count();
        tiles.push(Tile::got_worse(
            worse,
            fleet.projects.iter().any(projects::was_tested),
            "worse",
        ));
    }
    tiles.push(Tile::of_trouble(activity.conduct.incidents, ["incident", "incidents"], "projects"));
    tiles.extend(Tile::of_lapses(activity.conduct, "projects"));
    tiles.extend([
        Tile::count(activity.failed, ["failed"; 2], "projects"),
        Tile::count(activity.runs, ["run", "runs"], "commands"),
        Tile::run_time(activity.total_ms, "commands"),
        Tile::count(activity.refused, ["refusal", "refusals"], "projects"),
    ]);
    tiles
}

/// A configured team's regressions are one of its checks instead.
fn has_worse_section(fleet: &Fleet) -> bool {
    !fleet.has_checks() && fleet.projects.iter().any(|project| project.changes.is_some())
}

fn status_opening(fleet: &Fleet, cards: &[Card]) -> Document {
    let meaning = match content::troubled_count(fleet) {
        0 => "Nothing that was checked needs attention",
        1 => "1 team needs attention",
        troubled => &format!("{troubled} teams need attention"),
    };
    let mut item = verdict_item(
        status::tone(fleet),
        meaning,
        vec![status::headline(fleet)],
        &status::warnings(fleet),
    );
    item.add_advice(status::coverage(fleet));
    let mut opening = Document::default();
    opening.item(item);
    opening.table(check_grid(cards).captioned("Checks"));
    opening
}

/// A row for each team, and a column for each check.
fn check_grid(cards: &[Card]) -> Grid {
    let headers = [&["team"][..], &Checks::names()].concat();
    Grid::new(&headers, cards, usize::MAX, |card| {
        let checks = card.project.checks.iter().flat_map(Checks::iter);
        [card.link()]
            .into_iter()
            .chain(checks.map(|(_, check)| status::state_cell(check)))
            .collect()
    })
}

fn status_sections(fleet: &Fleet, cards: &[Card]) -> Vec<Section> {
    let intro = match content::troubled_count(fleet) {
        0 => "No team does.",
        _ => "Each item says what was found, since when, and the command to run next.",
    };
    let mut attention = Section::new("attention", "Needs attention", intro);
    inbox::add_cards(&mut attention.body, fleet.items(), &fleet.inputs);
    let intro = "Those that need attention come first. The tables of each cover its whole ledger.";
    let teams = Section::new("details", "Each team", intro).with_cards(cards);
    vec![attention, project_section("Teams", cards), command_section(fleet), teams]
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
    let meaning = match content::with_regressions(fleet).count() as u64 {
        0 => meaning.to_owned(),
        worse => format!("{meaning}. Something got worse in {}", counted(worse, "project")),
    };
    let facts = [vec![content::headline(fleet)], content::coverage(fleet)].concat();
    let mut opening = Document::default();
    opening.item(verdict_item(tone, &meaning, facts, &fleet.warnings));
    opening
}

fn fleet_sections(fleet: &Fleet, cards: &[Card]) -> Vec<Section> {
    let (sound, troubled): (Vec<_>, Vec<_>) =
        cards.iter().partition(|card| card.project.status == ProjectStatus::Ok);
    let (worse, others): (Vec<_>, Vec<_>) =
        sound.into_iter().partition(|card| projects::has_regression(card.project));

    let intro = if troubled.is_empty() {
        "No project has a finding or an error, and none is known to be silent."
    } else {
        "A finding means that a ledger is damaged, was changed or is gone. An error means that it \
         could not be read. A silent project has had no row for too long."
    };
    let mut sections =
        vec![Section::new("attention", "Needs attention", intro).with_cards(troubled)];
    if has_worse_section(fleet) {
        sections.push(
            Section::new("worse", "Got worse", worse_intro(fleet, worse.len())).with_cards(worse),
        );
    }
    sections.extend([project_section("Projects", cards), command_section(fleet)]);
    if !others.is_empty() {
        let intro = "Those with an incident come first, and then the costliest.";
        sections.push(Section::new("details", "Other projects", intro).with_cards(others));
    }
    sections
}

/// `listed` projects are in that section. Any others that got worse also need attention.
fn worse_intro(fleet: &Fleet, listed: usize) -> String {
    let tested = fleet.projects.iter().filter(|project| projects::was_tested(project)).count();
    let mut intro = format!(
        "Changes that are too large and too clear to be noise. Commands could be tested in {tested} of {}.",
        counted(fleet.totals.projects, "project")
    );
    match content::with_regressions(fleet).count() {
        0 if tested > 0 => intro += " Of what could be tested, nothing got worse.",
        all if all > listed => {
            intro += &format!(
                " Something also got worse in {} of those that need attention.",
                all - listed
            );
        }
        _ => {}
    }
    intro
}

fn project_section(title: &'static str, cards: &[Card]) -> Section {
    let mut grid = Grid::of(&projects::OF_PAGE, cards, usize::MAX, |card| card.project);
    grid.rows.iter_mut().zip(cards).for_each(|(row, card)| row[0] = card.link());
    let intro = "Trouble comes first, and then the costliest. A name leads to its details.";
    Section::new("projects", title, intro).with_table(grid)
}

fn command_section(fleet: &Fleet) -> Section {
    let intro = "What all agents and projects together ran more than once, and their costliest one-offs. \
        The medians are exact.";
    let families = content::command_families(fleet);
    let grid = content::command_grid(fleet, &families, ROWS_SHOWN).with_bars();
    let mut section = Section::new("commands", "Commands", intro).with_table(grid);
    if families.iter().any(|family| family.variants > 1) {
        section.body.note(FOLDED_NOTE);
    }
    section
}

impl Section {
    fn with_cards<'a>(mut self, cards: impl IntoIterator<Item = &'a Card<'a>>) -> Self {
        let (shown, left_out): (Vec<_>, Vec<_>) =
            cards.into_iter().partition(|card| card.is_shown());
        if !left_out.is_empty() {
            let others = left_out.len();
            self.body.note(format!("{others} more are only in the table above."));
        }
        shown.into_iter().for_each(|card| self.body.item(card.item()));
        self
    }
}
