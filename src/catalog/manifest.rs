//! A team's manifest: the keys that expansion reads, and all the others, which it keeps.

use std::path::Path;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use super::Catalog;
use super::exact_json::{ExactJson, Members};
use super::selection::without_repeats;
use crate::base::fs::{JsonFile, Origin};
use crate::base::text::pretty_json;
use crate::error::{Error, Result};
use crate::next_step::flag::{BUILD_LOG, MANIFEST};
use crate::project::team::{Roster, Team, null_as_default};

const SERVERS: &str = "mcp_servers";
const SCHEMA_VERSION: &str = "mcp_server_schema_version";
const PR_AGENTS: [&str; 2] = ["pr-manager", "pr-notifier"];

/// A manifest. It serialises as its JSON, with the keys in their order.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub(super) file: JsonFile,
    pub(super) keys: Keys,
    json: Members<ExactJson>,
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
    mcp_servers: Option<Vec<ExactJson>>,
}

impl Manifest {
    /// Reads a manifest in UTF-8, or in UTF-16 with a BOM.
    ///
    /// It fails if the file cannot be read, or is no manifest.
    pub(crate) fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_file(JsonFile::read(path.as_ref(), Origin::Named)?)
    }

    /// Reads a manifest from its JSON text.
    ///
    /// # Errors
    ///
    /// If the text is no manifest.
    pub fn parse(json: &str) -> Result<Self> {
        Self::from_file(JsonFile::new(Path::new("the manifest"), json.to_owned()))
    }

    fn from_file(file: JsonFile) -> Result<Self> {
        Ok(Self { json: file.parse()?, keys: file.parse()?, file })
    }

    /// Its `framework` key, if it has one.
    pub(crate) fn framework(&self) -> Option<&str> {
        match self.json.get("framework")? {
            ExactJson::Other(value) => value.as_str(),
            _ => None,
        }
    }

    pub(super) fn add_server(&mut self, definition: Value) {
        let mut servers = self.exact_servers().to_vec();
        servers.push(ExactJson::Other(definition.clone()));
        self.json.set(SERVERS, ExactJson::List(servers));
        self.keys.mcp_servers.push(definition);
    }

    fn exact_servers(&self) -> &[ExactJson] {
        match self.json.get(SERVERS) {
            Some(ExactJson::List(servers)) => servers,
            _ => &[],
        }
    }

    /// Each server's definition, to be checked and to be written out. One without a schema version
    /// gets the only one that there is.
    pub(super) fn servers(&self) -> Vec<(Value, ExactJson)> {
        let mut servers: Vec<_> =
            self.keys.mcp_servers.iter().cloned().zip(self.exact_servers().to_vec()).collect();
        for server in &mut servers {
            if let (Value::Object(checked), ExactJson::Object(written)) = server
                && !checked.contains_key(SCHEMA_VERSION)
            {
                checked.insert(SCHEMA_VERSION.to_owned(), "1.0".into());
                written.set(SCHEMA_VERSION, ExactJson::Other("1.0".into()));
            }
        }
        servers
    }
}

impl Serialize for Manifest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl Catalog {
    /// Builds the manifest of a team on disk for `framework`, with the PR agents if it wants them.
    ///
    /// It fails if the team's brief or build log cannot be read, or is invalid.
    pub(crate) fn manifest_of(
        &self,
        team: &Team,
        framework: &str,
        host_features: &[String],
    ) -> Result<Manifest> {
        let brief = team.read_brief()?;
        let roster = team.clone().for_framework(framework).read_roster()?.ok_or_else(|| {
            let root = team.project().root().display();
            Error::not_found(format!(
                "{root} has no build-log.json; name it with {BUILD_LOG}, or give a {MANIFEST}"
            ))
        })?;
        let selection = self.select_from(&brief)?;
        let write_policy = roster.write_policy(&brief, Some(framework))?;
        let tokens = host_features.iter().flat_map(|tokens| tokens.split(',')).map(str::trim);
        let host_features: Vec<_> = tokens.filter(|token| !token.is_empty()).collect();
        let mut agents = roster.agents;
        if selection.wants_pr_agents {
            agents.extend(PR_AGENTS.map(String::from));
        }
        let experts: Vec<_> =
            roster.components.iter().map(|component| Roster::expert_of(component)).collect();
        let mut json = json!({
            "framework": framework,
            "agent_slug_list": without_repeats(agents),
            "workstream_expert_slugs": experts,
            "host_features": host_features,
            "mcp_catalog": selection.opt_ins,
            "mcp_catalog_exclude": selection.excludes,
        });
        if let Some(policy) = write_policy {
            json["write_policy"] = policy.into();
        }
        let mut exact: Members<ExactJson> =
            JsonFile::new(brief.path(), json.to_string()).parse()?;
        if let Some(servers) = brief.parse::<DeclaredServers>()?.mcp_servers {
            exact.set(SERVERS, ExactJson::List(servers));
        }
        Manifest::from_file(JsonFile::new(brief.path(), pretty_json(&exact)))
    }
}
