//! A brief, ready to be held against each row.

use super::paths::{Glob, Scope};
use crate::base::byte_map::ByteMap;
use crate::base::fs::JsonFile;
use crate::error::Result;
use crate::ledger::json::string;
use crate::project::policy::{Approval, Grants, WriteRules};
use crate::report::grouping::Admission;

/// The names of agents and gates are in canonical form.
pub(crate) struct Policy {
    /// A digest of the brief.
    pub(super) fingerprint: blake3::Hash,
    pub(super) admission: Admission,
    pub(super) agents: ByteMap<AgentPolicy>,
    pub(super) protected: Vec<Glob>,
    /// The gates that have a glob.
    pub(super) gates: Vec<(Vec<u8>, Glob)>,
}

#[derive(Default)]
pub(super) struct AgentPolicy {
    /// Each with its text in the brief.
    pub(super) scopes: Vec<(String, Scope)>,
    pub(super) may_write_directly: bool,
}

impl Policy {
    /// `None` if the brief has no `agent_policies`.
    pub(super) fn of(brief: &JsonFile, grants: &Grants) -> Result<Option<Self>> {
        let WriteRules { agent_policies, protected_paths, proposal_gates } = brief.parse()?;
        if agent_policies.is_empty() {
            return Ok(None);
        }
        let mut agents = ByteMap::<AgentPolicy>::default();
        for (agent, policy) in agent_policies {
            let scopes = policy.unwrap_or_default().write_scopes.into_iter();
            agents.entry(&string::encode(&agent)).scopes =
                scopes.map(|text| (text.clone(), Scope::new(&text))).collect();
        }
        for (agent, grant) in &grants.by_agent {
            agents.entry(&string::encode(agent)).may_write_directly =
                grant.approval == Approval::Direct;
        }
        let gates = proposal_gates.iter().filter(|(_, gate)| !gate.glob.is_empty());
        Ok(Some(Self {
            fingerprint: blake3::hash(brief.text().as_bytes()),
            admission: Admission::of(brief)?,
            agents,
            protected: protected_paths.iter().map(|path| Glob::protecting(path)).collect(),
            gates: gates
                .map(|(name, gate)| (string::encode(name), Glob::of_gate(&gate.glob)))
                .collect(),
        }))
    }
}
