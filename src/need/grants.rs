//! Sets the register beside the brief's grants, and beside its servers' own logs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::call_log::{CallLog, called_tools};
use super::cases::Register;
use crate::base::fs::JsonFile;
use crate::base::text::{clipped, first_few};
use crate::base::time::Time;
use crate::error::Result;
use crate::project::policy::{Grants, RUNNER_TOOLS};
use crate::project::register::{Column, RegisterFile, RegisterRow, Status};
use crate::project::team::Team;

/// A granted tool that was not used in the window.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct UnusedTool {
    /// Who has it.
    pub(crate) agent: String,
    pub(crate) tool: String,
}

/// The brief's grants. `None` if there is no brief, or if one that was only found cannot be read.
/// The register can be judged without it, so that is a warning.
pub(super) fn read_grants(team: &Team, warnings: &mut Vec<String>) -> Result<Option<Grants>> {
    match team.read_any_brief().and_then(|brief| brief.as_ref().map(JsonFile::parse).transpose()) {
        Err(error) if !team.is_brief_named() => {
            warnings.push(format!("The brief's grants were not checked: {error}."));
            Ok(None)
        }
        grants => grants,
    }
}

fn tools_of(row: &RegisterRow) -> impl Iterator<Item = &str> {
    row.cell(Column::Tools).split(';').map(str::trim).filter(|tool| !tool.is_empty())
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
    for (agent, grant) in
        grants.by_agent.iter().filter(|(agent, _)| !recorded.contains(agent.as_str()))
    {
        warnings.push(format!(
            "The brief grants {} the runner's tools ({}), and no register row is about that: add one, \
             or take the grant away.",
            clipped(agent),
            first_few(&grant.tools)
        ));
    }
    for row in rows.iter().filter(|row| row.status() == Some(Status::Built)) {
        let granted = grants.by_agent.get(row.agent()).map_or(&[][..], |grant| &grant.tools);
        let lacking: Vec<_> =
            runner_tools_of(row).filter(|tool| !granted.iter().any(|own| own == tool)).collect();
        if !lacking.is_empty() {
            warnings.push(format!(
                "The row {} is built, and the brief does not grant {} its tools ({}): add them under \
                 mcp_grants, or retire the row.",
                clipped(row.id()),
                clipped(row.agent()),
                first_few(lacking)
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
