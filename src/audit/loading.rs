//! What the runner would refuse in a brief.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::paths::{FoldedPath, Scope, WILDCARDS};
use crate::base::fs::JsonFile;
use crate::base::text::clipped;
use crate::error::Result;
use crate::project::policy::{Grants, RUNNER_TOOLS, WriteRules};
use crate::project::resolve;
use crate::project::team::{Team, null_as_default};
use crate::report::grouping::{Admission, runs_a_shell};

/// The runner tries each pattern on words like these, and refuses it if it admits one. Each start is
/// tried with each name.
const FORBIDDEN_STARTS: [(&str, &str); 6] = [
    ("-", "an option"),
    ("--", "an option"),
    ("../", "a path with .."),
    ("a/../", "a path with .."),
    ("/", "an absolute path"),
    ("~/", "a path in the home folder"),
];
const NAMES: [&str; 7] = ["x", "1", "x.py", "x.md", "x.txt", "x.json", "x.lean"];
const MAX_TIMEOUT_SECONDS: u64 = 7200;

#[derive(Deserialize)]
struct Allowlists {
    #[serde(default, deserialize_with = "null_as_default")]
    agent_policies: BTreeMap<String, Option<Commands>>,
}

#[derive(Default, Deserialize)]
struct Commands {
    #[serde(default, deserialize_with = "null_as_default")]
    commands: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    prefix: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    args: Vec<String>,
    timeout: Option<Value>,
}

/// Why the runner would not start a command with this first word, with what it allows.
pub(crate) fn objection_to_program(program: Option<&str>, root: &Path) -> Option<String> {
    let Some(program) = program.filter(|program| !program.is_empty()) else {
        return Some("names no program; give the words that its command starts with".to_owned());
    };
    let (what, allowed) = if runs_a_shell(&[program.to_owned()]) {
        ("a shell", "name the program that it would start")
    } else if program.contains('/') && !program.starts_with('/') {
        ("a relative program", "name one on the PATH, such as an interpreter for this script")
    } else if root.parent().is_some() && root.is_absolute() && Path::new(program).starts_with(root)
    {
        (
            "a program inside the project",
            "name one outside it, such as an interpreter for this script",
        )
    } else {
        return None;
    };
    Some(format!("starts with {what}, `{}`; {allowed}", clipped(program)))
}

/// A warning for each thing in the brief that the runner refuses. `admission` is the brief's.
pub(crate) fn objections(
    team: &Team,
    brief: &JsonFile,
    admission: Option<&Admission>,
) -> Result<Vec<String>> {
    let (root, mut found) = (team.project().root(), Vec::new());
    let mut object = |place: String, objection: Option<String>| {
        let warning =
            |why| format!("The runner would not accept the brief: {} {why}.", clipped(&place));
        found.extend(objection.map(warning));
    };
    let forbidden = FORBIDDEN_STARTS
        .iter()
        .flat_map(|(start, what)| NAMES.map(|name| (format!("{start}{name}"), *what)));
    let forbidden: Vec<_> = forbidden.collect();
    let broad = admission.map(|own| own.patterns_admitting(&forbidden)).unwrap_or_default();
    for (agent, own) in brief.parse::<Allowlists>()?.agent_policies {
        for (index, entry) in own.unwrap_or_default().commands.iter().enumerate() {
            let place = || format!("agent_policies.{agent}.commands[{index}]");
            object(place(), objection_to_program(entry.prefix.first().map(String::as_str), root));
            object(place(), entry.timeout.as_ref().and_then(objection_to_timeout));
            for pattern in &entry.args {
                let why = |what| {
                    format!(
                        "has the pattern `{}`, which admits {what}; begin it with a fixed folder or word, keep \
                     `..` out of it, and put options into the prefix",
                        clipped(pattern)
                    )
                };
                object(place(), broad.get(pattern.as_str()).map(why));
            }
        }
    }

    // A proposed brief is meant to take the place of the project's own.
    let briefs = [team.brief_path(), Team::of(team.project()).brief_path()].into_iter().flatten();
    let inside = |path: std::path::PathBuf| {
        FoldedPath::new(resolve(&path).strip_prefix(root).ok()?.to_str()?)
    };
    let briefs: Vec<_> = briefs.filter_map(inside).collect();
    let rules: WriteRules = brief.parse()?;
    for (agent, own) in rules.agent_policies {
        for scope in own.unwrap_or_default().write_scopes {
            let why = |why| format!("has `{}`, which {why}", clipped(&scope));
            object(
                format!("agent_policies.{agent}.write_scopes"),
                objection_to_scope(&scope, &briefs).map(why),
            );
        }
    }
    for (name, gate) in rules.proposal_gates.iter().filter(|(_, gate)| !gate.argv.is_null()) {
        object(format!("proposal_gates.{name}"), objection_to_program(gate.argv[0].as_str(), root));
    }
    for (agent, grant) in brief.parse::<Grants>()?.by_agent {
        let place = || format!("mcp_grants.{agent}");
        let why = "is for an orchestrator, which runs commands itself; take it out";
        object(place(), (agent == "orchestrator").then(|| why.to_owned()));
        for tool in grant.tools.iter().filter(|tool| !RUNNER_TOOLS.contains(&tool.as_str())) {
            let (tool, own) = (clipped(tool), RUNNER_TOOLS.join(", "));
            object(
                place(),
                Some(format!(
                    "grants `{tool}`; only the runner's own tools can be granted, spelled {own}"
                )),
            );
        }
    }
    Ok(found)
}

fn objection_to_timeout(timeout: &Value) -> Option<String> {
    let is_allowed =
        timeout.as_u64().is_some_and(|seconds| (1..=MAX_TIMEOUT_SECONDS).contains(&seconds));
    (!is_allowed).then(|| {
        format!("has a timeout that is no whole number of seconds from 1 to {MAX_TIMEOUT_SECONDS}")
    })
}

fn objection_to_scope(scope: &str, briefs: &[FoldedPath]) -> Option<&'static str> {
    let mut segments = scope.strip_suffix('/').unwrap_or(scope).split(['/', '\\']);
    if scope.contains("**") {
        Some("uses `**`; a `*` matches one segment, and a scope that ends in `/` all below it")
    } else if segments.clone().next().is_some_and(|first| first.contains(WILDCARDS)) {
        Some("has a wildcard in its first segment; begin it with a fixed folder")
    } else if scope.contains(WILDCARDS)
        && segments.any(|name| matches!(name, "" | "." | ".." | "~"))
    {
        Some("is no plain path from the project's root; leave out `.`, `..`, `~` and a leading `/`")
    } else if briefs.iter().any(|brief| Scope::new(scope).covers(brief)) {
        Some("covers the brief itself; name only other files")
    } else {
        None
    }
}
