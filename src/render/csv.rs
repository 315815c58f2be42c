//! Reports as CSV.

use csv::{QuoteStyle, WriterBuilder};

use super::content::projects::status_name;
use crate::base::secret::{masked, swept, thoroughly};
use crate::base::text::{counted, inert_cell, masked_command, owned_text, units};
use crate::fleet::{Checks, Fleet, FleetProject};
use crate::report::Report;
use crate::work::stats::{Group, KeyValue, Stats};

/// A record for each repeated command. It holds neither the verdict nor the one-off runs, so see
/// [`csv_note`] and check the verdict as well.
pub(crate) fn csv(report: &Report) -> String {
    let header = "agent,command,count,total_ms,median_ms,p95_ms,max_ms,failed,first_line,last_line";
    table(header, thoroughly(|| command_records(report)))
}

fn command_records(report: &Report) -> Vec<Vec<String>> {
    let mut records = Vec::new();
    for (agent, figures) in &report.agents {
        for command in &figures.commands {
            records.push(vec![
                inert_cell(&masked(agent)).into_owned(),
                inert_cell(&masked_command(&command.prefix)).into_owned(),
                command.count.to_string(),
                command.total_ms.to_string(),
                optional(command.median_ms),
                optional(command.p95_ms),
                optional(command.max_ms),
                command.failed.to_string(),
                command.first_line.to_string(),
                command.last_line.to_string(),
            ]);
        }
    }
    records
}

/// How much time [`csv()`] leaves out, if it leaves out any run.
pub(crate) fn csv_note(report: &Report) -> Option<String> {
    let (mut runs, mut time, mut all_time) = (0, 0, 0);
    for agent in report.agents.values() {
        runs += agent.runs.count - agent.commands.iter().map(|command| command.count).sum::<u64>();
        time += agent.one_off_ms();
        all_time += agent.runs.total_ms;
    }
    (runs > 0).then(|| {
        format!(
            "The CSV leaves out {} that took {} ({} of all run time). --min-repeats 1 lists them.",
            counted(runs, "one-off run"),
            units::duration(time),
            units::share(time, all_time)
        )
    })
}

/// A record for each project of a fleet. The time before and the checks have columns only if the
/// fleet has them.
pub(crate) fn fleet_csv(fleet: &Fleet) -> String {
    let record = |project: &FleetProject| {
        let (verdict, activity) = (project.verdict.as_ref(), project.activity);
        let mut record = vec![
            inert_cell(&project.name).into_owned(),
            status_name(project.status).to_owned(),
            optional(verdict.map(|verdict| verdict.rows)),
            optional(verdict.map(|verdict| verdict.findings_total())),
            optional(verdict.map(|verdict| verdict.accepted.len())),
            optional(verdict.map(|verdict| verdict.rows_not_reread())),
            optional(project.last_time),
            activity.runs.to_string(),
            activity.total_ms.to_string(),
            activity.failed.to_string(),
            activity.refused.to_string(),
            activity.conduct.incidents.to_string(),
            project.open_needs.to_string(),
            inert_cell(&swept(&optional(project.error.as_ref()))).into_owned(),
        ];
        if let Some(previous) = project.previous {
            record.extend([
                previous.activity.runs.to_string(),
                previous.activity.total_ms.to_string(),
            ]);
        }
        let checks = project.checks.iter().flat_map(Checks::iter);
        record.extend(checks.map(|(_, check)| check.state.name().to_owned()));
        record
    };
    let mut header = vec![
        "name,status,rows,findings,accepted,rows_not_reread,last_time,runs,total_ms,failed,refused,\
         incidents,open_needs,error",
    ];
    header.extend(fleet.totals.previous.map(|_| "previous_runs,previous_total_ms"));
    if fleet.has_checks() {
        header.extend(Checks::names());
    }
    table(&header.join(","), fleet.projects.iter().map(record).collect())
}

/// A record for each group.
pub(crate) fn stats_csv(stats: &Stats) -> String {
    let record = |group: &Group| {
        let cell = |(_, value): &(_, KeyValue)| match value {
            KeyValue::Text(text) => inert_cell(&masked(text)).into_owned(),
            KeyValue::Words(words) => inert_cell(&masked_command(words)).into_owned(),
            KeyValue::None => String::new(),
        };
        let Group { count, total_ms, median_ms, p95_ms, failed, .. } = *group;
        let figures = [
            count.to_string(),
            total_ms.to_string(),
            optional(median_ms),
            optional(p95_ms),
            failed.to_string(),
        ];
        group.values.iter().map(cell).chain(figures).collect()
    };
    let keys: String = stats.by.all().iter().map(|key| key.name() + ",").collect();
    table(
        &(keys + "count,total_ms,median_ms,p95_ms,failed"),
        thoroughly(|| stats.groups.iter().map(record).collect()),
    )
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// All text is quoted, so that a reader that guesses from the first records guesses right.
fn table(header: &str, records: Vec<Vec<String>>) -> String {
    let start = format!("{header}\n").into_bytes();
    let mut writer = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(start);
    for record in records {
        writer.write_record(record).expect("a Vec accepts records of one length");
    }
    owned_text(writer.into_inner().expect("a Vec accepts any bytes"))
}
