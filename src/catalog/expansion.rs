//! Binds catalogue servers to a manifest's agents.

use std::collections::HashSet;

use serde::Serialize;

use super::manifest::Keys;
use super::selection::without_repeats;
use super::{Catalog, Entry, Manifest};
use crate::error::Result;
use crate::project::team::{EXPERT_SUFFIX, ORCHESTRATOR_ONLY};

pub(super) const HOW_TO_GRANT: &str = "No row of the need register changes that: under the policy \
    an agent gets only the agentteams_runner server, through the brief's mcp_grants.";
const ALL_EXPERTS: &str = "@workstream-experts";

/// The frameworks that differ in how they are configured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Host {
    Goose,
    Codex,
    Grok,
    /// Claude, and every other framework.
    Claude,
}

impl Host {
    fn of(framework: &str) -> Self {
        match framework.to_ascii_lowercase().as_str() {
            "goose" => Self::Goose,
            "codex" => Self::Codex,
            "grok" => Self::Grok,
            _ => Self::Claude,
        }
    }

    /// Whether every agent gets every server that is configured.
    pub(super) fn ignores_scope(self) -> bool {
        matches!(self, Self::Codex | Self::Grok)
    }

    /// The host features of which any turns MCP on.
    pub(super) fn mcp_tokens(self) -> &'static [&'static str] {
        match self {
            Self::Goose => &["goose:mcp"],
            Self::Codex => &["codex:mcp"],
            Self::Grok => &["grok:mcp"],
            Self::Claude => &["claude:mcp", "bridge:copilot-vscode-to-claude:mcp"],
        }
    }
}

/// A manifest with its catalogue servers. It serialises as `catalog expand`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Expansion {
    /// With the added servers after its own, and otherwise unchanged.
    pub(crate) manifest: Manifest,
    /// Why each withheld server is withheld, and what to do about it.
    pub(crate) notices: Vec<String>,
    #[serde(skip)]
    pub(super) host: Host,
}

impl Expansion {
    pub(super) fn is_mcp_on(&self) -> bool {
        let features = &self.manifest.keys.host_features;
        features.iter().any(|feature| self.host.mcp_tokens().contains(&feature.as_str()))
    }

    pub(super) fn is_under_write_policy(&self) -> bool {
        self.manifest.keys.write_policy.as_deref() == Some(ORCHESTRATOR_ONLY)
    }

    fn add(&mut self, entry: &Entry) {
        let (keys, id) = (&self.manifest.keys, &entry.server.server_id);
        let scope = scope_of(entry, keys);
        if keys.mcp_servers.iter().any(|declared| declared["server_id"] == *id) {
            self.notices.push(format!(
                "{id}: the manifest declares this server itself, and its \
                own wins. Remove that to use the catalogue's."
            ));
        } else if self.is_under_write_policy() {
            let why = if entry.catalog_default {
                "the defaults are not needed"
            } else {
                "opt-in servers wait for signed per-agent grants"
            };
            self.notices.push(format!(
                "{id}: withheld under the write policy {ORCHESTRATOR_ONLY}, where {why}. \
                 {HOW_TO_GRANT}"
            ));
        } else if scope.is_empty() {
            let roles = entry.role_scope.join(", ");
            self.notices.push(format!(
                "{id}: dropped, because the roster has none of its roles ({roles}). Add one, \
                 or put the server in mcp_catalog_exclude."
            ));
        } else {
            self.manifest.add_server(entry.bound_to(scope));
        }
    }
}

fn scope_of(entry: &Entry, keys: &Keys) -> Vec<String> {
    let mut experts = keys.workstream_expert_slugs.clone();
    experts.retain(|slug| slug.ends_with(EXPERT_SUFFIX));
    let roster: HashSet<_> = keys.agent_slug_list.iter().collect();
    let agents = entry.role_scope.iter().flat_map(|role| match role.as_str() {
        ALL_EXPERTS => experts.as_slice(),
        _ => std::slice::from_ref(role),
    });
    without_repeats(agents.filter(|agent| roster.contains(agent)).cloned())
}

impl Catalog {
    /// Adds the default servers, if MCP is on for `framework`, and those that the manifest opts in
    /// to.
    ///
    /// # Errors
    ///
    /// If the manifest names a server that the catalogue lacks.
    pub fn expand(&self, manifest: Manifest, framework: &str) -> Result<Expansion> {
        let choices = self.read_choices(&manifest.file)?;
        let mut expansion = Expansion { manifest, notices: Vec::new(), host: Host::of(framework) };
        let is_mcp_on = expansion.is_mcp_on();
        if !is_mcp_on && choices.opt_ins.is_empty() {
            return Ok(expansion);
        }
        self.require_known(&choices, &expansion.manifest.file)?;

        let defaults = self
            .entries()
            .filter(|entry| is_mcp_on && entry.catalog_default)
            .map(|entry| entry.server.server_id.clone());
        let is_kept = |id: &String| !expansion.host.ignores_scope() || choices.opt_ins.contains(id);
        let (kept, withheld): (Vec<_>, Vec<_>) = defaults.partition(is_kept);
        if !withheld.is_empty() {
            expansion.notices.push(format!(
                "{}: withheld, because {:?} ignores scope and would give a default to every \
                 agent. Opt in through mcp_catalog if that is fine.",
                withheld.join(", "),
                expansion.host
            ));
        }
        for id in without_repeats(kept.iter().chain(&choices.opt_ins)) {
            if !choices.excludes.contains(id) {
                expansion.add(self.entry(id)?);
            }
        }
        Ok(expansion)
    }
}
