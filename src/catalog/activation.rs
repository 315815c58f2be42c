//! Writes a framework's configuration for the servers that are safe to wire.

use std::collections::HashSet;

use serde::Serialize;

use super::Manifest;
use super::configuration::{Wiring, codex_table, goose_extension, grok_table};
use super::exact_json::{ExactJson, Members};
use super::expansion::{Expansion, HOW_TO_GRANT, Host};
use super::server::Server;
use crate::base::text::{clipped, comment_text, pretty_json};
use crate::error::{Error, Result};
use crate::next_step::flag::AGENT;
use crate::project::team::{ORCHESTRATOR_ONLY, is_orchestrator};

const INERT_NOTICE: &str = "This file describes servers and activates nothing. It belongs in \
    .claude/mcp-servers.agentteams.json, and must never be saved as .mcp.json.";

/// A framework's configuration.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Activation {
    /// `json`, `yaml` or `toml`.
    pub(crate) format: &'static str,
    /// The text. `None` if MCP is off.
    pub configuration: Option<String>,
    /// The expansion's notices, and one for each server that is invalid or not wired.
    pub(crate) notices: Vec<String>,
}

/// The valid servers of a manifest, and a line about each that is left out.
struct Servers {
    valid: Vec<(Server, ExactJson)>,
    left_out: Vec<String>,
}

impl Expansion {
    /// The configuration for the framework that this was expanded for. Goose needs the `agent`
    /// whose recipe it is.
    ///
    /// Only a first-party server that needs no review and only reads is wired. Claude's file
    /// describes all valid servers, and wires none.
    ///
    /// # Errors
    ///
    /// If the framework is Goose and no agent is named.
    pub fn emit(&self, agent: Option<&str>) -> Result<Activation> {
        let format = match self.host {
            Host::Claude => "json",
            Host::Goose => "yaml",
            Host::Codex | Host::Grok => "toml",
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
        let mut servers = Servers::validate(&self.manifest);
        let configuration = match self.host {
            Host::Claude => servers.claude_file(),
            Host::Codex | Host::Grok => {
                let (comments, tables) =
                    servers.wire(if self.host == Host::Codex { codex_table } else { grok_table });
                if self.is_under_write_policy() && !tables.is_empty() {
                    notices.push(format!(
                        "Warning: {:?} has no scope, so every agent gets these servers despite the \
                         write policy {ORCHESTRATOR_ONLY}. {HOW_TO_GRANT}",
                        self.host
                    ));
                }
                comments + &tables.join("\n")
            }
            Host::Goose => {
                let agent = agent.ok_or_else(|| {
                    Error::usage(format!(
                        "a Goose recipe is for one agent; name it with {AGENT} SLUG"
                    ))
                })?;
                if !self.manifest.keys.agent_slug_list.iter().any(|slug| slug == agent) {
                    notices.push(format!(
                        "{agent:?} is not on the roster. Check the spelling of {AGENT}."
                    ));
                }
                servers.valid.retain(|(server, _)| server.scope.iter().any(|slug| slug == agent));
                if self.is_under_write_policy() && !is_orchestrator(agent) {
                    for (server, _) in servers.valid.drain(..) {
                        servers.left_out.push(format!(
                            "{}: not wired, because under the write policy {ORCHESTRATOR_ONLY} \
                             only the orchestrator's recipe gets a server. {HOW_TO_GRANT}",
                            server.server_id
                        ));
                    }
                }
                servers.goose_extensions()
            }
        };
        notices.extend(servers.left_out);
        Ok(Activation { format, configuration: Some(configuration), notices })
    }
}

impl Servers {
    fn validate(manifest: &Manifest) -> Self {
        let mut servers = Self { valid: Vec::new(), left_out: Vec::new() };
        let mut ids = HashSet::new();
        for (index, (definition, written)) in manifest.servers().into_iter().enumerate() {
            let id = definition["server_id"].as_str().unwrap_or("(no id)");
            let is_repeat = !ids.insert(id.to_owned());
            let problem = match Server::from_json(&definition) {
                Ok(_) if is_repeat => "an earlier server has the same id".to_owned(),
                Ok(server) => {
                    servers.valid.push((server, written));
                    continue;
                }
                Err(problem) => problem,
            };
            let (name, problem) = (clipped(id), clipped(&problem));
            servers.left_out.push(format!(
                "{name}: invalid, and never wired: {problem}. Correct mcp_servers[{index}]."
            ));
        }
        servers
    }

    fn claude_file(&self) -> String {
        #[derive(Serialize)]
        struct InertFile<'a> {
            _agentteams_managed: &'a str,
            schema_version: &'a str,
            servers: Vec<&'a ExactJson>,
            activation_status: Members<bool>,
        }

        let status =
            |(server, _): &(Server, _)| (server.server_id.clone(), server.needs_authorization());
        pretty_json(&InertFile {
            _agentteams_managed: INERT_NOTICE,
            schema_version: "1.0",
            servers: self.valid.iter().map(|(_, definition)| definition).collect(),
            activation_status: Members(self.valid.iter().map(status).collect()),
        })
    }

    /// The comments that name the servers that are not wired, and the lines of each that is.
    fn wire(&mut self, wiring_of: fn(&Server) -> Wiring) -> (String, Vec<String>) {
        let mut wired = Vec::new();
        for (server, _) in &self.valid {
            match wiring_of(server) {
                Ok(lines) => wired.push(lines),
                Err(why) => self.left_out.push(format!(
                    "{}: not wired, because {why}. Configure it by hand once that is settled.",
                    server.server_id
                )),
            }
        }
        (self.left_out.iter().map(|line| format!("# {}\n", comment_text(line))).collect(), wired)
    }

    fn goose_extensions(&mut self) -> String {
        let (comments, extensions) = self.wire(goose_extension);
        let after_key = if extensions.is_empty() { " []" } else { "" };
        format!("{comments}extensions:{after_key}\n{}", extensions.concat())
    }
}
