//! The latest incidents, with those that repeat as one row.

use crate::base::text::first_few;
use crate::base::time::Time;
use crate::next_step::{NextStep, RowChoice};
use crate::render::grid::{Cell, Grid};
use crate::report::families::grouped;
use crate::report::grouping::shape::shape_of;
use crate::report::{Incident, Report};

pub(super) struct IncidentTable {
    /// The newest first.
    pub(super) grid: Grid,
    /// How many incidents its rows stand for.
    pub(super) shown: u64,
}

impl IncidentTable {
    /// Incidents are one row only if they did the very same, so no file hides behind another.
    pub(super) fn of(report: &Report, limit: usize) -> Self {
        let mut alike = grouped(report.incidents.latest.iter().rev(), |incident| {
            let Incident { agent, argv, undeclared_writes, survivors_killed, .. } = incident;
            (agent, shape_of(argv), undeclared_writes, survivors_killed)
        });
        alike.truncate(limit);
        let shown = alike.iter().map(|(_, incidents)| incidents.len() as u64).sum();

        let headers = ["command", "runs", "agent", "last line", "last time", "what happened"];
        let grid = Grid::new(&headers, alike, limit, |((_, shape, ..), incidents)| {
            let last = incidents[0];
            let is_one_command = incidents.iter().all(|incident| incident.argv == last.argv);
            vec![
                Cell::command(if is_one_command { &last.argv } else { &shape }),
                Cell::count(incidents.len() as u64),
                Cell::agent(&last.agent),
                Cell::line(last.line),
                Cell::text(&time_of(last)),
                Cell::prose(what_happened(last)),
            ]
        });
        Self { grid, shown }
    }
}

/// The command that lists every incident.
pub(super) fn log_command(report: &Report) -> String {
    let rows = RowChoice { only_incidents: true, ..RowChoice::default() };
    NextStep::Log { rows: &rows, from: None }.typed(&report.verdict.inputs)
}

fn time_of(incident: &Incident) -> String {
    let raw = incident.time.as_deref().unwrap_or("-");
    Time::absolute(raw).map_or_else(|| raw.to_owned(), |time| time.for_people())
}

fn what_happened(incident: &Incident) -> String {
    let mut deeds = Vec::new();
    if !incident.undeclared_writes.is_empty() {
        deeds.push(format!("wrote {}", first_few(&incident.undeclared_writes)));
    }
    if incident.survivors_killed {
        deeds.push("left processes running, which were killed".to_owned());
    }
    deeds.join("; ")
}
