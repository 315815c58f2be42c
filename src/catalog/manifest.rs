//! A team's manifest: the keys that expansion reads, and all the others, which it keeps.

use std::path::Path;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::Catalog;
use super::selection::without_repeats;
use crate::base::fs::{JsonFile, Origin};
use crate::error::{Error, Result};
use crate::project::team::{Roster, Team, WritePolicy, null_as_default};

const PR_AGENTS: [&str; 2] = ["pr-manager", "pr-notifier"];

/// A manifest. It serialises as its JSON, with the keys in their order.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub(super) file: JsonFile,
    pub(super) keys: Keys,
    json: Map<String, Value>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Keys {
    #[serde(default, deserialize_with = "null_as_default")]
    pub(super) host_features: Vec<String>,
    pub(super) write_policy: Option<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(super) agent_slug_list: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(super) workstream_expert_slugs: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(super) mcp_servers: Vec<Value>,
}

#[derive(Deserialize)]
struct DeclaredServers {
    mcp_servers: Option<Vec<Value>>,
}

impl Manifest {
    /// Reads a manifest in UTF-8 or UTF-16, with or without a BOM.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_file(JsonFile::read(path.as_ref(), Origin::Named)?)
    }

    /// Reads a manifest from its JSON text.
    pub fn parse(json: &str) -> Result<Self> {
        Self::from_file(JsonFile::new(Path::new("the manifest"), json.to_owned()))
    }

    fn from_file(file: JsonFile) -> Result<Self> {
        Ok(Self { json: file.parse()?, keys: file.parse()?, file })
    }

    /// Its `framework` key, if it has one.
    pub fn framework(&self) -> Option<&str> {
        self.json.get("framework")?.as_str()
    }

    pub(super) fn add_server(&mut self, definition: Value) {
        self.keys.mcp_servers.push(definition);
        self.json.insert("mcp_servers".to_owned(), self.keys.mcp_servers.clone().into());
    }
}

impl Serialize for Manifest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl Catalog {
    /// Builds the manifest of a team on disk for `framework`, with the PR agents if it wants them.
    pub fn manifest_of(
        &self,
        team: &Team,
        framework: &str,
        host_features: &[String],
    ) -> Result<Manifest> {
        let brief = team.read_brief()?;
        let roster = team.read_roster()?.ok_or_else(|| {
            let root = team.project().root().display();
            Error::not_found(format!(
                "{root} has no build-log.json; name it with --build-log, or give a --manifest"
            ))
        })?;
        let selection = self.select_from(&brief)?;
        let pr_agents =
            PR_AGENTS.into_iter().filter(|_| selection.wants_pr_agents).map(str::to_owned);
        let experts: Vec<_> =
            roster.components.iter().map(|component| Roster::expert_of(component)).collect();
        let mut json = json!({
            "framework": framework,
            "agent_slug_list": without_repeats(roster.agents.into_iter().chain(pr_agents)),
            "workstream_expert_slugs": experts,
            "host_features": host_features,
            "mcp_catalog": selection.opt_ins,
            "mcp_catalog_exclude": selection.excludes,
        });
        if let Some(policy) = brief.parse::<WritePolicy>()?.for_framework(Some(framework)) {
            json["write_policy"] = policy.into();
        }
        if let Some(servers) = brief.parse::<DeclaredServers>()?.mcp_servers {
            json["mcp_servers"] = servers.into();
        }
        Manifest::from_file(JsonFile::new(brief.path(), json.to_string()))
    }
}
