//! A catalogue entry: a server's definition, and to whom it is offered.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use super::server::{CATALOGUE_KEYS, Effect, Server, TrustTier, typed};
use crate::base::fs::JsonFile;
use crate::error::{Error, Result};

/// One entry. It serialises as its file's JSON.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) server: Server,
    /// Whether a team gets it without opting in.
    pub(crate) catalog_default: bool,
    /// The roles that it is for. `@workstream-experts` stands for the team's experts.
    pub(crate) role_scope: Vec<String>,
    /// The release of a third party's server that was looked at.
    pub(crate) pin: Option<Pin>,
    json: Map<String, Value>,
}

/// A release of a third party's server.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Pin {
    pub(crate) package: String,
    pub(crate) version: String,
    /// Where it is published.
    pub(crate) source: String,
    /// Its checksum, if one was recorded.
    #[serde(rename = "digest")]
    _digest: Option<String>,
    /// The day on which this was checked.
    pub(crate) verified_at: String,
    /// Any further keys, such as `note`.
    #[serde(flatten)]
    pub(crate) further: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Offer {
    catalog_default: bool,
    role_scope: Vec<String>,
    pin: Option<Pin>,
}

impl Entry {
    pub(super) fn from_file(file: &JsonFile) -> Result<Self> {
        let invalid =
            |problem: String| Error::invalid(file.path(), format!("{problem}; correct the entry"));
        let json: Map<String, Value> = file.parse()?;
        let server = Server::from_json(&definition_of(&json).into()).map_err(invalid)?;
        let Offer { catalog_default, role_scope, pin } =
            typed(&json.clone().into()).map_err(invalid)?;
        if file.path().file_stem() != Some(server.server_id.as_ref()) {
            return Err(invalid(format!(
                "server_id is {:?}, which is not the file's name",
                server.server_id
            )));
        }
        if !server.scope.is_empty() {
            return Err(invalid(
                "scope must be [] in the catalogue, where role_scope names the roles".to_owned(),
            ));
        }
        if server.trust_tier != TrustTier::FirstParty
            && !json.get("pin").is_some_and(Value::is_object)
        {
            return Err(invalid("a third party's server needs a pin".to_owned()));
        }
        Ok(Self { server, catalog_default, role_scope, pin, json })
    }

    /// The definition that goes into a manifest.
    pub(super) fn bound_to(&self, scope: Vec<String>) -> Value {
        let mut definition = definition_of(&self.json);
        definition.insert("scope".to_owned(), scope.into());
        definition.into()
    }

    /// A value as the file spells it, such as `trust_tier`.
    pub(crate) fn text_of(&self, key: &str) -> &str {
        self.json.get(key).and_then(Value::as_str).unwrap_or_default()
    }

    /// What an operator must know before making the server live.
    pub(crate) fn cautions(&self) -> Vec<String> {
        let server = &self.server;
        let review = &server.security_review;
        let credential = server.credential().map(|name| {
            format!(
                "It needs the credential {name}. Give that no more rights than these tools use."
            )
        });
        let cautions = [
            (
                review.required && review.authorized_by.is_none(),
                "It needs a security review, and nobody has authorized it yet.",
            ),
            (
                server.has_tool(Effect::Write) || server.has_tool(Effect::Destructive),
                "It writes without going through the runner. Making it live relaxes one of \
                 the team's constraints.",
            ),
            (
                self.pin.as_ref().is_some_and(|pin| pin.package == "github-mcp-server")
                    && server.tools.iter().any(|tool| tool.name == "get_repository"),
                "get_repository is not a tool of github-mcp-server v1.10.1, which does not start when \
                 --tools names an unknown one. Check the list against the release in use.",
            ),
            (
                server.server_id == "fetch",
                "It does not block private or link-local addresses, so it must run behind an \
                 egress proxy that does.",
            ),
        ];
        cautions
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, caution)| caution.to_owned())
            .chain(credential)
            .collect()
    }
}

fn definition_of(entry: &Map<String, Value>) -> Map<String, Value> {
    let mut definition = entry.clone();
    definition.retain(|key, _| !CATALOGUE_KEYS.contains(&key.as_str()));
    definition
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}
