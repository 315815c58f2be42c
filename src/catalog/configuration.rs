//! One wired server, as each framework's configuration has it.

use super::server::{Effect, Mechanism, Server, Transport};
use crate::base::text::quoted_scalar;

const GOOSE_TIMEOUT_SECONDS: u32 = 300;

/// A server's lines, or why it is not wired.
pub(super) type Wiring = Result<String, &'static str>;

/// How a wired server is reached.
enum Endpoint<'a> {
    Command(&'a str),
    Url(&'a str),
}

/// An item of a recipe's `extensions`.
pub(super) fn goose_extension(server: &Server) -> Wiring {
    let mut settings = vec![("name", Some(quoted_scalar(&server.server_id.replace('-', "_"))))];
    let kind = match endpoint_to_wire(server)? {
        Endpoint::Command(command) => {
            // Goose rejects an extension without `args`.
            let args = list(&server.args).unwrap_or_else(|| "[]".to_owned());
            settings.extend([("cmd", Some(quoted_scalar(command))), ("args", Some(args))]);
            "stdio"
        }
        Endpoint::Url(url) => {
            // Goose sends no token unless a header names it.
            let header = |name| {
                format!("{{Authorization: {}}}", quoted_scalar(&format!("Bearer ${{{name}}}")))
            };
            settings.extend([
                ("uri", Some(quoted_scalar(url))),
                ("headers", server.credential().map(header)),
            ]);
            "streamable_http"
        }
    };
    settings.extend([
        ("env_keys", list(server.credential())),
        ("timeout", Some(GOOSE_TIMEOUT_SECONDS.to_string())),
    ]);
    Ok(format!("  - type: {kind}\n{}", lines(settings, "    ", ": ")))
}

pub(super) fn codex_table(server: &Server) -> Wiring {
    let mut settings = match endpoint_to_wire(server)? {
        Endpoint::Command(command) => vec![
            ("command", Some(quoted_scalar(command))),
            ("args", list(&server.args)),
            ("env_vars", list(server.credential())),
        ],
        Endpoint::Url(url) => vec![
            ("url", Some(quoted_scalar(url))),
            ("bearer_token_env_var", server.credential().map(quoted_scalar)),
        ],
    };
    settings.push(("default_tools_approval_mode", Some(quoted_scalar("prompt"))));
    Ok(table(server, settings))
}

pub(super) fn grok_table(server: &Server) -> Wiring {
    let has_variable = |word: &String| word.contains("${");
    match (endpoint_to_wire(server)?, server.credential()) {
        (Endpoint::Command(_), None)
            if server.command.iter().chain(&server.args).any(has_variable) =>
        {
            Err("Grok would expand the ${…} in its command, which could hand it a secret")
        }
        (Endpoint::Command(command), None) => Ok(table(
            server,
            vec![("command", Some(quoted_scalar(command))), ("args", list(&server.args))],
        )),
        _ => Err("only a stdio server that needs no credential is wired for Grok"),
    }
}

fn table(server: &Server, settings: Vec<(&'static str, Option<String>)>) -> String {
    format!("[mcp_servers.{}]\n{}", server.server_id, lines(settings, "", " = "))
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
