//! Writes a framework's configuration for the servers that are safe to wire.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::expansion::{Expansion, Host};
use super::server::{Effect, Mechanism, Server, Transport};
use crate::base::text::{clipped, comment_text, pretty_json, quoted_scalar};
use crate::error::{Error, Result};

const INERT_NOTICE: &str = "This file describes servers and activates nothing. It belongs in \
    .claude/mcp-servers.agentteams.json, and must never be saved as .mcp.json.";
const GOOSE_TIMEOUT_SECONDS: u32 = 300;

/// A framework's configuration.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Activation {
    /// `json`, `yaml` or `toml`.
    pub format: &'static str,
    /// The text. `None` if MCP is off.
    pub configuration: Option<String>,
    /// The expansion's notices, and one for each server that is invalid or not wired.
    pub notices: Vec<String>,
}

/// How a wired server is reached.
enum Endpoint<'a> {
    Command(&'a str),
    Url(&'a str),
}

/// The valid servers of a manifest, and a line about each that is left out.
struct Servers<'a> {
    valid: Vec<(Server, &'a Value)>,
    left_out: Vec<String>,
}

impl Expansion {
    /// The configuration for the framework that this was expanded for. Goose needs the `agent`
    /// whose recipe it is.
    ///
    /// Only a first-party server that needs no review and only reads is wired. Claude's file
    /// describes all valid servers, and wires none.
    pub fn emit(&self, agent: Option<&str>) -> Result<Activation> {
        let format = match self.host {
            Host::Claude => "json",
            Host::Goose => "yaml",
            Host::Codex => "toml",
        };
        let mut notices = self.notices.clone();
        if !self.is_mcp_on() {
            let token = self.host.mcp_tokens()[0];
            notices.push(format!(
                "MCP is off, so there is nothing to configure. The host feature \
                {token} turns it on."
            ));
            return Ok(Activation { format, configuration: None, notices });
        }
        let mut servers = Servers::validate(&self.manifest.keys.mcp_servers);
        let configuration = match self.host {
            Host::Claude => servers.claude_file(),
            Host::Codex => servers.codex_tables(),
            Host::Goose => {
                let agent = agent.ok_or_else(|| {
                    Error::usage("a Goose recipe is for one agent; name it with --agent SLUG")
                })?;
                if !self.manifest.keys.agent_slug_list.iter().any(|own| own == agent) {
                    notices.push(format!(
                        "{agent:?} is not on the roster. Check the spelling of --agent."
                    ));
                }
                servers.valid.retain(|(server, _)| server.scope.iter().any(|own| own == agent));
                servers.goose_extensions()
            }
        };
        notices.extend(servers.left_out);
        Ok(Activation { format, configuration: Some(configuration), notices })
    }
}

impl<'a> Servers<'a> {
    fn validate(definitions: &'a [Value]) -> Self {
        let mut servers = Self { valid: Vec::new(), left_out: Vec::new() };
        for (index, definition) in definitions.iter().enumerate() {
            let id = &definition["server_id"];
            let is_repeat = definitions[..index].iter().any(|earlier| earlier["server_id"] == *id);
            let problem = match Server::from_json(definition) {
                Ok(_) if is_repeat => "an earlier server has the same id".to_owned(),
                Ok(server) => {
                    servers.valid.push((server, definition));
                    continue;
                }
                Err(problem) => problem,
            };
            let (name, problem) = (clipped(id.as_str().unwrap_or("(no id)")), clipped(&problem));
            servers.left_out.push(format!(
                "{name}: invalid, and never wired: {problem}. Correct mcp_servers[{index}]."
            ));
        }
        servers
    }

    fn claude_file(&self) -> String {
        let status = |(server, _): &(Server, _)| {
            (server.server_id.clone(), server.needs_authorization().into())
        };
        pretty_json(&json!({
            "_agentteams_managed": INERT_NOTICE,
            "schema_version": "1.0",
            "servers": self.valid.iter().map(|(_, definition)| definition).collect::<Vec<_>>(),
            "activation_status": self.valid.iter().map(status).collect::<Map<_, _>>(),
        }))
    }

    /// Spells each wired server, and gives the comments that name the others.
    fn wire(&mut self, spell: impl Fn(&Server, Endpoint) -> String) -> (String, Vec<String>) {
        let mut wired = Vec::new();
        for (server, _) in &self.valid {
            match endpoint_to_wire(server) {
                Ok(endpoint) => wired.push(spell(server, endpoint)),
                Err(why) => self.left_out.push(format!(
                    "{}: not wired, because {why}. Configure it by hand once that is settled.",
                    server.server_id
                )),
            }
        }
        (self.left_out.iter().map(|line| format!("# {}\n", comment_text(line))).collect(), wired)
    }

    fn goose_extensions(&mut self) -> String {
        let (comments, extensions) = self.wire(|server, endpoint| {
            let name = ("name", Some(quoted_scalar(&server.server_id.replace('-', "_"))));
            let (kind, target) = match endpoint {
                Endpoint::Command(command) => (
                    "stdio",
                    vec![("cmd", Some(quoted_scalar(command))), ("args", list(&server.args))],
                ),
                Endpoint::Url(url) => ("streamable_http", vec![("uri", Some(quoted_scalar(url)))]),
            };
            let rest = [
                ("env_keys", list(server.credential())),
                ("timeout", Some(GOOSE_TIMEOUT_SECONDS.to_string())),
            ];
            let settings = [name].into_iter().chain(target).chain(rest);
            format!("  - type: {kind}\n{}", lines(settings, "    ", ": "))
        });
        let body = if extensions.is_empty() {
            " []\n".to_owned()
        } else {
            format!("\n{}", extensions.concat())
        };
        format!("{comments}extensions:{body}")
    }

    fn codex_tables(&mut self) -> String {
        let (comments, tables) = self.wire(|server, endpoint| {
            let settings = match endpoint {
                Endpoint::Command(command) => {
                    vec![
                        ("command", Some(quoted_scalar(command))),
                        ("args", list(&server.args)),
                        ("env_vars", list(server.credential())),
                    ]
                }
                Endpoint::Url(url) => vec![
                    ("url", Some(quoted_scalar(url))),
                    ("bearer_token_env_var", server.credential().map(quoted_scalar)),
                ],
            };
            format!("[mcp_servers.{}]\n{}", server.server_id, lines(settings, "", " = "))
        });
        comments + &tables.join("\n")
    }
}

fn endpoint_to_wire(server: &Server) -> Result<Endpoint<'_>, &'static str> {
    let auth = server.auth.as_ref();
    if server.needs_authorization() {
        return Err("it is not first-party or needs a security review");
    }
    if server.tools.is_empty() || server.has_tool(Effect::Write) {
        return Err("it has no tools, or one that writes");
    }
    if auth.is_some_and(|auth| !matches!(auth.mechanism, Mechanism::None | Mechanism::Env)) {
        return Err("its credential does not come from the environment");
    }
    let is_given = |text: &&str| !text.is_empty();
    match server.transport {
        Transport::Stdio => server
            .command
            .as_deref()
            .filter(is_given)
            .map(Endpoint::Command)
            .ok_or("it has no command"),
        Transport::Http => auth
            .and_then(|auth| auth.url.as_deref())
            .filter(is_given)
            .map(Endpoint::Url)
            .ok_or("it has no URL"),
    }
}

/// A list as TOML and YAML both spell it, or `None` for an empty one.
fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    let items: Vec<_> = items.into_iter().map(|item| quoted_scalar(item.as_ref())).collect();
    (!items.is_empty()).then(|| format!("[{}]", items.join(", ")))
}

/// A line for each setting that has a value.
fn lines(
    settings: impl IntoIterator<Item = (&'static str, Option<String>)>,
    indent: &str,
    equals: &str,
) -> String {
    settings
        .into_iter()
        .filter_map(|(key, value)| Some(format!("{indent}{key}{equals}{}\n", value?)))
        .collect()
}
