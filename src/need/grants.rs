//! Sets the register beside the brief's grants, and beside its servers' own logs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::json;

use super::call_log::{CallLog, called_tools};
use super::cases::Register;
use crate::base::fs::JsonFile;
use crate::base::text::{clipped, first_few};
use crate::base::time::Time;
use crate::error::Result;
use crate::project::policy::{Grants, RUNNER_TOOLS, signing_again, tool_name};
use crate::project::register::{Column, RegisterFile, RegisterRow, Status};
use crate::project::team::Team;

/// A granted tool that was not used in the window.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct UnusedTool {
    /// Who has it.
    pub(crate) agent: String,
    pub(crate) tool: String,
}

/// What `read` makes of the brief. `None` if there is no brief, or if one that was only found cannot be
/// read. The register can be judged without it, so that is a warning.
pub(super) fn from_brief<T>(
    team: &Team,
    warnings: &mut Vec<String>,
    read: impl FnOnce(&JsonFile) -> Result<T>,
) -> Result<Option<T>> {
    match team.read_any_brief().and_then(|brief| brief.as_ref().map(read).transpose()) {
        Err(error) if !team.is_brief_named() => {
            warnings.push(format!("The brief's grants were not checked: {error}."));
            Ok(None)
        }
        outcome => outcome,
    }
}

fn tools_of(row: &RegisterRow) -> impl Iterator<Item = &str> {
    row.cell(Column::Tools).split(';').map(tool_name).filter(|tool| !tool.is_empty())
}

/// What turns an approved row into a grant, as the start of a sentence.
pub(super) fn how_to_grant(row: &RegisterRow) -> String {
    let tools: Vec<_> = tools_of(row).collect();
    if row.cell(Column::Kind).starts_with('1') || tools.is_empty() {
        return "Build the server and grant its exact tools".to_owned();
    }
    let grant = |tools: &[&str]| json!({ clipped(row.agent()): { "tools": tools } });
    match cannot_be_granted(tools.iter().copied()) {
        Some(why) => format!("{why} Put {} under mcp_grants in the brief", grant(&["run_command"])),
        None => format!("Put {} under mcp_grants in the brief", grant(&tools)),
    }
}

/// What to do if the runner is to host tools that are not its own.
pub(crate) fn cannot_be_granted<'a>(tools: impl Iterator<Item = &'a str>) -> Option<String> {
    let others: Vec<_> = tools.map(tool_name).filter(|tool| !RUNNER_TOOLS.contains(tool)).collect();
    (!others.is_empty()).then(|| format!(
        "The runner has no tool {}: make that a command on the agent's allowlist, and name run_command as the row's tool.",
        first_few(others)
    ))
}

fn runner_tools_of(row: &RegisterRow) -> impl Iterator<Item = &str> {
    tools_of(row).filter(|tool| RUNNER_TOOLS.contains(tool))
}

/// A warning for each grant that no row is about, and each built row whose tools are not granted.
pub(super) fn disagreements(rows: &[RegisterRow], grants: &Grants) -> Vec<String> {
    let is_live =
        |row: &&RegisterRow| !matches!(row.status(), Some(Status::Retired | Status::Refused));
    let about_runner =
        rows.iter().filter(is_live).filter(|row| runner_tools_of(row).next().is_some());
    let recorded: BTreeSet<_> = about_runner.map(RegisterRow::agent).collect();
    let mut warnings = Vec::new();
    for (agent, grant) in &grants.by_agent {
        // Another tool cannot be granted at all, and has a warning of its own.
        let own: Vec<_> =
            grant.tools.iter().filter(|tool| RUNNER_TOOLS.contains(&tool.as_str())).collect();
        if own.is_empty() || recorded.contains(agent.as_str()) {
            continue;
        }
        warnings.push(format!(
            "The brief grants {} the runner's tools ({}), and no register row is about that: add one, \
             or take the grant away.",
            clipped(agent),
            first_few(own)
        ));
    }
    for row in rows.iter().filter(|row| row.status() == Some(Status::Built)) {
        let granted = grants.by_agent.get(row.agent()).map_or(&[][..], |grant| &grant.tools);
        let lacking: Vec<_> = runner_tools_of(row)
            .filter(|tool| !granted.iter().any(|own| tool_name(own) == *tool))
            .collect();
        if !lacking.is_empty() {
            let consequence =
                signing_again(&grants.direct_among([&row.agent().to_owned()].into_iter()));
            warnings.push(format!(
                "The row {} is built, and the brief does not grant {} its tools ({}): add them under \
                 mcp_grants, or retire the row.{}",
                clipped(row.id()),
                clipped(row.agent()),
                first_few(lacking),
                consequence.map(|sentence| format!(" {sentence}")).unwrap_or_default()
            ));
        }
    }
    warnings
}

/// The tools that each row's logs have calls of, by the row's index.
pub(super) struct Calls(BTreeMap<usize, BTreeSet<String>>);

impl Calls {
    pub(super) fn read(
        register: &Register,
        file: &RegisterFile,
        logs: &[CallLog],
        since: Option<Time>,
    ) -> Result<Self> {
        let mut by_row = BTreeMap::<_, BTreeSet<_>>::new();
        for log in logs {
            let row = register.find_row(file, &log.id)?;
            by_row.entry(row).or_default().extend(called_tools(&log.path, since)?);
        }
        Ok(Self(by_row))
    }

    pub(super) fn has_log_of(&self, row: usize) -> bool {
        self.0.contains_key(&row)
    }

    /// The rows' tools that have no call.
    pub(super) fn unused_tools(&self, rows: &[RegisterRow]) -> Vec<UnusedTool> {
        let mut unused = Vec::new();
        for (row, called) in self.0.iter().map(|(row, called)| (&rows[*row], called)) {
            for tool in tools_of(row).filter(|tool| !called.contains(*tool)) {
                unused.push(UnusedTool { agent: row.agent().to_owned(), tool: tool.to_owned() });
            }
        }
        unused
    }

    /// A warning for each row whose log has no call at all, or calls of tools that it does not name.
    pub(super) fn warnings(&self, rows: &[RegisterRow]) -> Vec<String> {
        let mut warnings = Vec::new();
        for (row, called) in self.0.iter().map(|(row, called)| (&rows[*row], called)) {
            if called.is_empty() {
                warnings.push(format!(
                    "The log of {} has no call in the window: check that its server writes to that file.",
                    clipped(row.id())
                ));
            }
            let named: BTreeSet<_> = tools_of(row).collect();
            let others: Vec<_> =
                called.iter().filter(|tool| !named.contains(tool.as_str())).collect();
            if !others.is_empty() {
                warnings.push(format!(
                    "The log of {} has calls of tools that the row does not name ({}): check what its \
                     server offers.",
                    clipped(row.id()),
                    first_few(others)
                ));
            }
        }
        warnings
    }
}
