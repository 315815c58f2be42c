//! What a brief lets each agent write, and which of the runner's tools it grants. The allowlists are
//! read where commands are grouped.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::team::null_as_default;
use crate::base::text::first_few;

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

impl Grants {
    /// Those of the agents that have a direct grant, once each.
    pub(crate) fn direct_among<'a>(&self, agents: impl Iterator<Item = &'a String>) -> Vec<String> {
        let is_direct = |agent: &&String| {
            self.by_agent.get(*agent).is_some_and(|own| own.approval == Approval::Direct)
        };
        BTreeSet::from_iter(agents.filter(is_direct)).into_iter().cloned().collect()
    }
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

/// What to say after advice that would change what the direct grants of these agents are signed over:
/// their own scopes and tools, and every gate of the team.
pub(crate) fn signing_again(agents: &[String]) -> Option<String> {
    (!agents.is_empty()).then(|| {
        format!(
            "That voids the direct grant of {}, which must then be signed again.",
            first_few(agents)
        )
    })
}

/// A tool's own name, which frameworks spell `mcp__SERVER__NAME`.
pub(crate) fn tool_name(spelled: &str) -> &str {
    let spelled = spelled.trim();
    let parts = spelled.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
    parts.map(|(_, name)| name).filter(|name| !name.is_empty()).unwrap_or(spelled)
}

pub(crate) const RUNNER_TOOLS: [&str; 5] =
    ["write_file", "delete_file", "run_command", "request_status", "read_file_hashed"];
