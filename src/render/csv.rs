//! The report as CSV.

use crate::base::text::{csv_text, shell_join};
use crate::report::Report;

const HEADER: &str =
    "agent,command,count,total_ms,median_ms,p95_ms,max_ms,failed,first_line,last_line\n";

/// A record for each repeated command. It does not hold the verdict, so check that as well.
pub fn csv(report: &Report) -> String {
    let optional = |value: Option<u64>| value.map(|value| value.to_string()).unwrap_or_default();
    let mut csv = HEADER.to_owned();
    for (agent, figures) in &report.agents {
        for command in &figures.commands {
            let cells = [
                csv_text(agent),
                csv_text(&shell_join(&command.prefix)),
                command.count.to_string(),
                command.total_ms.to_string(),
                optional(command.median_ms),
                optional(command.p95_ms),
                optional(command.max_ms),
                command.failed.to_string(),
                command.first_line.to_string(),
                command.last_line.to_string(),
            ];
            csv += &cells.join(",");
            csv.push('\n');
        }
    }
    csv
}
