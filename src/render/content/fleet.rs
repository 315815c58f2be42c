//! A fleet: the projects that need attention first.

use std::cmp::Reverse;

use super::changes;
use super::overview::{nonzero_time, time_in_runs};
use crate::base::text::{clipped, counted, thousands};
use crate::fleet::{Fleet, FleetCommand, FleetProject, ProjectStatus};
use crate::ledger::chain::Topic;
use crate::render::content::verdict;
use crate::render::document::{Block, Document, Item, Tone};
use crate::render::grid::{Cell, Grid, ROWS_SHOWN};

const PROJECTS_SHOWN: usize = 50;
/// How many findings, and how many changes, are named for one project.
const REMARKS_SHOWN: usize = 3;

pub(crate) fn fleet(fleet: &Fleet) -> Document {
    let mut document = Document::default();
    document
        .blocks
        .push(Block::Headline(if fleet.ok { Tone::Good } else { Tone::Bad }, headline(fleet)));
    document.facts(facts(fleet));
    document.warnings(&fleet.warnings);

    let projects = by_urgency(fleet);
    let noted: Vec<_> = projects
        .iter()
        .map(|project| (project, remarks(project)))
        .filter(|(_, remarks)| !remarks.is_empty())
        .collect();
    let noted_count = noted.len();
    for (project, details) in noted.into_iter().take(PROJECTS_SHOWN) {
        let tone = if project.status == ProjectStatus::Ok { Tone::Caution } else { Tone::Bad };
        document.item(Item {
            details,
            ..Item::new(
                tone,
                format!("{}: {}", clipped(&project.name), status_name(project.status)),
            )
        });
    }
    document.note_left_out(noted_count, PROJECTS_SHOWN, "more such project");

    document.heading("projects");
    let headers = [
        "project",
        "rows",
        "runs",
        "total",
        "failed",
        "refused",
        "incidents",
        "needs",
        "status",
        "last row",
    ];
    document.table(Grid::new(&headers, projects, PROJECTS_SHOWN, |project| {
        let activity = project.activity;
        vec![
            Cell::text(&project.name),
            Cell::number(project.verdict.as_ref().map(|verdict| verdict.rows), thousands),
            Cell::count(activity.runs),
            nonzero_time(activity.total_ms),
            Cell::count(activity.failed),
            Cell::count(activity.refused),
            Cell::count(activity.incidents),
            Cell::count(project.open_needs),
            Cell::text(status_name(project.status)),
            Cell::text(&project.last_time.map_or("-".to_owned(), |time| time.day().to_string())),
        ]
    }));
    if !fleet.commands.is_empty() {
        document.heading("commands, over all projects");
        document.table(command_grid(fleet, ROWS_SHOWN));
    }
    document
}

pub(crate) fn status_name(status: ProjectStatus) -> &'static str {
    match status {
        ProjectStatus::Error => "error",
        ProjectStatus::Finding => "finding",
        ProjectStatus::Silent => "silent",
        ProjectStatus::Ok => "ok",
    }
}

pub(crate) fn headline(fleet: &Fleet) -> String {
    let projects = counted(fleet.totals.projects, "project");
    match fleet.projects.iter().filter(|project| project.status != ProjectStatus::Ok).count() {
        0 => format!("fleet: ok ({projects})"),
        troubled => format!("fleet: NEEDS ATTENTION ({troubled} of {projects})"),
    }
}

/// What was and was not checked.
pub(crate) fn coverage(fleet: &Fleet) -> Vec<String> {
    let verdicts = || fleet.projects.iter().filter_map(|project| project.verdict.as_ref());
    let not_reread: u64 = verdicts().map(|verdict| verdict.rows_not_reread).sum();
    let oldest_check = verdicts()
        .filter(|verdict| verdict.rows_not_reread > 0)
        .filter_map(|verdict| Some(verdict.checked.resumed?.last_full_scan))
        .min();
    let accepted = verdicts().map(|verdict| verdict.accepted.len() as u64).sum();
    let verified = verdicts().filter(|verdict| verdict.signatures_verified).count() as u64;
    let notes = [
        oldest_check.map(|time| {
            format!(
                "Saved state: {} not read again. All were last checked at {} UTC or later.",
                counted(not_reread, "row"),
                time.for_people()
            )
        }),
        Some(if verdicts().any(|verdict| verdict.key_source.is_some()) {
            format!("signatures: verified in {}", counted(verified, "project"))
        } else {
            "signatures: not checked, so forgery is not ruled out".to_owned()
        }),
        (accepted > 0).then(|| format!("not counted: {}", counted(accepted, "accepted finding"))),
        fleet.counted.as_ref().map(|filter| format!("counted: {}", clipped(filter))),
    ];
    notes.into_iter().flatten().collect()
}

/// What a format that has no room for it should say on the side. Nothing if all is plainly well.
pub fn fleet_notes(fleet: &Fleet) -> Vec<String> {
    let mut verdicts = fleet.projects.iter().filter_map(|project| project.verdict.as_ref());
    let has_remarks =
        verdicts.any(|verdict| !verdict.accepted.is_empty() || verdict.rows_not_reread > 0);
    if fleet.ok && fleet.warnings.is_empty() && !has_remarks {
        return Vec::new();
    }
    let warnings = fleet.warnings.iter().map(|warning| format!("warning: {warning}"));
    [headline(fleet)].into_iter().chain(coverage(fleet)).chain(warnings).collect()
}

fn facts(fleet: &Fleet) -> Vec<String> {
    let activity = fleet.totals.activity;
    let mut facts = coverage(fleet);
    facts.push(format!(
        "cost: {}, from {}",
        time_in_runs(activity.total_ms, activity.runs),
        counted(fleet.totals.rows, "row")
    ));
    facts.push(format!(
        "trouble: {} failed, {}, {}",
        thousands(activity.failed),
        counted(activity.incidents, "incident"),
        counted(activity.refused, "refusal")
    ));
    facts
}

/// Findings, errors, silence and regressions first, and then the costliest.
pub(crate) fn by_urgency(fleet: &Fleet) -> Vec<&FleetProject> {
    use ProjectStatus::{Error, Finding, Ok, Silent};
    let mut projects: Vec<_> = fleet.projects.iter().collect();
    projects.sort_by_key(|project| {
        let rank = [Finding, Error, Silent, Ok].iter().position(|status| *status == project.status);
        let has_regression = project.changes.as_ref().is_some_and(|found| found.has_regression());
        (rank, !has_regression, Reverse(project.activity.total_ms))
    });
    projects
}

/// What someone should know about a project. Nothing for one that is sound and unchanged.
/// A warning that the whole fleet has, as about its key, is not repeated.
pub(crate) fn remarks(project: &FleetProject) -> Vec<String> {
    let mut remarks = Vec::from_iter(project.error.as_ref().map(|error| format!("{error}.")));
    if let Some(verdict) = &project.verdict {
        for finding in verdict::findings(verdict).into_iter().take(REMARKS_SHOWN) {
            remarks.push(finding.title + ".");
            remarks.extend(finding.details);
        }
        remarks.extend(
            (verdict.findings_total > 1).then(|| {
                format!("There are {} in all.", counted(verdict.findings_total, "finding"))
            }),
        );
        remarks.extend(verdict::accepted_notes(verdict).into_iter().take(REMARKS_SHOWN));
        remarks.extend(
            verdict
                .warnings_without(&[Topic::Keys, Topic::SkippedRows])
                .iter()
                .take(REMARKS_SHOWN)
                .map(|warning| format!("warning: {warning}")),
        );
    }
    if project.status == ProjectStatus::Silent {
        remarks.push(project.last_time.map_or("It has no row with a time.".to_owned(), |time| {
            format!("Its last row is from {} UTC.", time.for_people())
        }));
    }
    let regressions = project
        .changes
        .iter()
        .flat_map(|found| &found.changes)
        .filter(|change| change.is_regression());
    remarks.extend(
        regressions.take(REMARKS_SHOWN).map(|change| {
            format!("worse: {}: {}.", changes::title(change), changes::figures(change))
        }),
    );
    remarks
}

pub(crate) fn command_grid(fleet: &Fleet, limit: usize) -> Grid {
    let cells = |command: &FleetCommand| {
        vec![
            Cell::command(&command.prefix),
            Cell::total_if_timed(command.total_ms, command.median_ms),
            Cell::share(command.total_ms, fleet.totals.activity.total_ms),
            Cell::count(command.count),
            Cell::count(command.projects),
            Cell::time(command.median_ms),
            Cell::time(command.p95_ms),
            Cell::count(command.failed),
        ]
    };
    Grid::new(
        &["command", "total", "share", "runs", "projects", "median", "p95", "failed"],
        &fleet.commands,
        limit,
        cells,
    )
}
