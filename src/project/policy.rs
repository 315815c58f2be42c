//! What a brief lets each agent write, and which of the runner's tools it grants. The allowlists are
//! read where commands are grouped.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::team::null_as_default;

#[derive(Default, Deserialize)]
pub(crate) struct WriteRules {
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) agent_policies: BTreeMap<String, Option<AgentPolicy>>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) protected_paths: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) proposal_gates: BTreeMap<String, GateRule>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an object with \"write_scopes\"")]
pub(crate) struct AgentPolicy {
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) write_scopes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with \"glob\"")]
pub(crate) struct GateRule {
    /// Without one, the gate runs only when a write asks for it.
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) glob: String,
    #[serde(default)]
    pub(crate) argv: serde_json::Value,
}

/// Who may use the `agentteams_runner` server.
#[derive(Default, Deserialize)]
pub(crate) struct Grants {
    #[serde(default, rename = "mcp_grants", deserialize_with = "null_as_default")]
    pub(crate) by_agent: BTreeMap<String, Grant>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with \"tools\"")]
pub(crate) struct Grant {
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) tools: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) approval: Approval,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Approval {
    #[default]
    Staged,
    Direct,
}

pub(crate) const RUNNER_TOOLS: [&str; 5] =
    ["write_file", "delete_file", "run_command", "request_status", "read_file_hashed"];
