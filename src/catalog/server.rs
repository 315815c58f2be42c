//! A server's definition, and the rules that every definition obeys.

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// Keys that an entry has and a definition in a manifest has not.
pub(super) const CATALOGUE_KEYS: [&str; 3] = ["catalog_default", "role_scope", "pin"];

/// The description of an MCP server. The fields are named as the JSON keys.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Server {
    artifact_type: String,
    mcp_server_schema_version: String,
    /// Lower-case letters, digits and hyphens.
    pub(crate) server_id: String,
    /// The area that it serves.
    pub(crate) domain: String,
    /// What it does.
    #[serde(default, deserialize_with = "never_null")]
    pub(crate) description: Option<String>,
    /// Who makes it.
    pub(crate) trust_tier: TrustTier,
    pub(crate) transport: Transport,
    /// The program that starts it.
    #[serde(default, deserialize_with = "never_null")]
    pub(crate) command: Option<String>,
    #[serde(default)]
    pub(crate) args: Vec<String>,
    #[serde(default, deserialize_with = "never_null")]
    pub(crate) auth: Option<Auth>,
    /// What it offers.
    pub(crate) tools: Vec<Tool>,
    #[serde(default, rename = "resources")]
    _resources: Vec<Map<String, Value>>,
    #[serde(default, rename = "prompts")]
    _prompts: Vec<Map<String, Value>>,
    /// The agents that may use it. It is empty in the catalogue.
    pub(crate) scope: Vec<String>,
    /// When its tools are shown to an agent.
    #[serde(rename = "progressive_disclosure")]
    _disclosure: Disclosure,
    /// Whether security must review it, and who has.
    pub(crate) security_review: SecurityReview,
}

/// Who makes a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TrustTier {
    /// The team's own tooling.
    FirstParty,
    /// Someone else, whose release was looked at.
    ThirdPartyVetted,
    /// Someone else.
    ThirdPartyUntrusted,
}

/// How a server is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Transport {
    /// As a child process.
    Stdio,
    /// At the URL in its `auth`.
    Http,
}

/// When a server's tools are shown to an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Disclosure {
    /// From the start.
    Eager,
    /// On request.
    Lazy,
}

/// How a server authenticates.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Auth {
    /// Where its credential comes from.
    pub(crate) mechanism: Mechanism,
    /// Where an HTTP server is.
    #[serde(default, deserialize_with = "never_null")]
    pub(crate) url: Option<String>,
    /// The credential's name, never its value.
    #[serde(default, deserialize_with = "never_null")]
    pub(crate) credential_ref: Option<String>,
}

/// Where a server's credential comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Mechanism {
    /// It needs none.
    None,
    /// An environment variable.
    Env,
    /// A secret store.
    SecretStore,
    /// An OAuth flow.
    Oauth,
}

/// One of a server's tools.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tool {
    /// Its exact name.
    pub(crate) name: String,
    /// The most that it does.
    pub(crate) side_effects: Effect,
    /// What it is for.
    #[serde(default, deserialize_with = "never_null")]
    pub(crate) description: Option<String>,
    #[serde(default, rename = "input_schema")]
    _input_schema: Map<String, Value>,
}

/// The most that a tool does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Effect {
    /// It only reads.
    Read,
    /// It changes something.
    Write,
    /// It deletes or overwrites something.
    Destructive,
}

/// Whether security must review a server, and who has.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SecurityReview {
    /// Always true for a third party or a destructive tool.
    pub(crate) required: bool,
    pub(crate) authorized_by: Option<String>,
    #[serde(rename = "authorized_at")]
    _authorized_at: Option<String>,
}

/// For a key that may be absent, but must not be null.
fn never_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Reads a typed value, and names the key of what is wrong.
pub(super) fn typed<'a, T: Deserialize<'a>>(json: &'a Value) -> Result<T, String> {
    serde_path_to_error::deserialize(json).map_err(|cause| cause.to_string())
}

impl Server {
    /// The error says which rule is broken, and never quotes `auth`, which may hold a secret.
    pub(super) fn from_json(json: &Value) -> Result<Self, String> {
        check_shapes(json)?;
        let server: Self = typed(json)?;
        let credential = server.auth.as_ref().and_then(|auth| auth.credential_ref.as_deref());
        let is_risky =
            server.trust_tier != TrustTier::FirstParty || server.has_tool(Effect::Destructive);
        let rules = [
            (server.artifact_type == "mcp-server", "artifact_type must be \"mcp-server\""),
            (
                server.mcp_server_schema_version == "1.0",
                "mcp_server_schema_version must be \"1.0\"",
            ),
            (is_server_id(&server.server_id), "server_id must match [a-z0-9][a-z0-9-]*"),
            (
                server.transport != Transport::Http || server.auth.is_some(),
                "the transport http needs auth",
            ),
            (
                credential.is_none_or(is_credential_name),
                "auth.credential_ref must be a name of 128 characters at most, never a \
                 secret or a URL",
            ),
            (
                server.security_review.required || !is_risky,
                "security_review.required must be true for a third party or a destructive tool",
            ),
        ];
        match rules.iter().find(|(holds, _)| !holds) {
            Some((_, rule)) => Err((*rule).to_owned()),
            None => Ok(server),
        }
    }

    /// The environment variable that holds its credential.
    pub(super) fn credential(&self) -> Option<&str> {
        self.auth
            .as_ref()
            .filter(|auth| auth.mechanism == Mechanism::Env)?
            .credential_ref
            .as_deref()
    }

    pub(crate) fn has_tool(&self, effect: Effect) -> bool {
        self.tools.iter().any(|tool| tool.side_effects == effect)
    }

    /// Whether it is not first-party, needs a review, or has a destructive tool.
    pub(crate) fn needs_authorization(&self) -> bool {
        self.trust_tier != TrustTier::FirstParty
            || self.security_review.required
            || self.has_tool(Effect::Destructive)
    }
}

/// Rejects the shapes that serde would wrongly accept: a list for a struct, and an object for an
/// enum. It also keeps serde from quoting a malformed `auth`, which may hold a secret.
fn check_shapes(json: &Value) -> Result<(), String> {
    let tools = json["tools"].as_array().map_or(&[][..], Vec::as_slice);
    let parts = [
        ("the definition", json),
        ("auth", &json["auth"]),
        ("security_review", &json["security_review"]),
    ];
    for (name, part) in parts.into_iter().chain(tools.iter().map(|tool| ("each of tools", tool))) {
        if !part.is_object() && !part.is_null() {
            return Err(format!("{name} must be an object"));
        }
        let words =
            ["trust_tier", "transport", "progressive_disclosure", "mechanism", "side_effects"];
        if let Some(key) = words.iter().find(|key| part[key].is_object()) {
            return Err(format!("{key} must be text"));
        }
    }
    Ok(())
}

fn is_server_id(id: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    !id.is_empty() && !id.starts_with('-') && id.bytes().all(is_allowed)
}

fn is_credential_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:/-".contains(&byte))
        && name.len() <= 128
        && !name.contains("://")
}
