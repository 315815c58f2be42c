use serde_json::{Value, json};
use yaml_rust2::{Yaml, YamlLoader};

use crate::support::*;

const AWKWARD: &str = "a \"b\": 'c' #d\n- e: [f]\\\t\x7f\u{85}\u{2028}\u{ffff}é🚀";

fn server(id: &str, changes: Value) -> Value {
    let reader = json!({
        "artifact_type": "mcp-server",
        "mcp_server_schema_version": "1.0",
        "server_id": id,
        "domain": "own",
        "trust_tier": "first-party", "transport": "stdio", "command": "own", "scope": ["navigator"],
        "tools": [{"name": "t", "side_effects": "read"}],
        "progressive_disclosure": "eager",
        "security_review": {"required": false},
    });
    with(reader, changes)
}

fn expand(manifest: Value, framework: &str) -> (Value, Vec<String>) {
    let scratch = Scratch::new();
    scratch.put("m.json", manifest.to_string());
    let expansion =
        scratch.json(&format!("catalog expand --manifest m.json --framework {framework}"), 0);
    let servers = expansion["manifest"]
        .get("mcp_servers")
        .map_or(json!([]), |servers| each(servers, "server_id"));
    (servers, serde_json::from_value(expansion["notices"].clone()).unwrap())
}

#[test]
fn expansion_follows_each_rule() {
    let (git, recall) = ("agentteams-gitread", "agentteams-recall");
    let team =
        json!({"agent_slug_list": ["navigator"], "host_features": ["claude:mcp", "codex:mcp"]});
    for (framework, more, servers, notices) in [
        ("goose", json!({"mcp_catalog_exclude": ["unknown"]}), json!([]), vec![]),
        ("goose", json!({"mcp_catalog": ["github-read"]}), json!(["github-read"]), vec![]),
        (
            "copilot",
            json!({"mcp_catalog": ["github-read", recall], "mcp_catalog_exclude": [git]}),
            json!([recall, "github-read"]),
            vec![],
        ),
        (
            "copilot",
            json!({"host_features": ["bridge:copilot-vscode-to-claude:mcp"]}),
            json!([git, recall]),
            vec![],
        ),
        (
            "codex",
            json!({"mcp_catalog": [recall], "mcp_catalog_exclude": [git]}),
            json!([recall]),
            vec!["Codex ignores scope"],
        ),
        (
            "claude",
            json!({"mcp_catalog": ["fetch"]}),
            json!([git, recall]),
            vec!["none of its roles"],
        ),
        (
            "claude",
            json!({"mcp_servers": [{"server_id": recall}], "write_policy": "orchestrator-only"}),
            json!([recall]),
            vec!["not needed", "its own wins"],
        ),
    ] {
        let (got_servers, got_notices) = expand(with(team.clone(), more.clone()), framework);
        assert_eq!((got_servers, got_notices.len()), (servers, notices.len()), "{more}");
        got_notices.iter().zip(notices).for_each(|(notice, part)| assert_has(notice, part));
    }
}

#[test]
fn a_manifest_keeps_its_other_keys_their_order_and_their_digits() {
    let scratch = Scratch::new();
    let manifest = r#"{"z":123456789012345678901234567890,"mcp_servers":null,"agent_slug_list":["security"],"host_features":["goose:mcp"],"a":{"y":0.10,"x":1}}"#;
    scratch.put("m.json", utf16(manifest, u16::to_le_bytes));
    let output = scratch.run("catalog expand --manifest m.json --framework goose --json", 0);
    assert_eq!(each(&output.json()["manifest"]["mcp_servers"], "scope"), json!([["security"]]));
    let compact: String = output.out.split_whitespace().collect();
    for part in manifest.split("null") {
        assert_has(&compact, part);
    }
}

#[test]
fn a_team_on_disk_gets_its_experts_and_pr_agents() {
    let scratch = Scratch::team();
    let brief = json!({"mcp_catalog": ["github-read", "github-read"], "mcp_catalog_exclude": null});
    scratch.put("brief.json", format!("\u{feff}{brief:#}").replace('\n', "\r\n"));
    assert_eq!(
        scratch.json("catalog select", 0),
        json!({"opt_ins": ["github-read"], "excludes": [], "wants_pr_agents": true})
    );
    let servers =
        &scratch.json("catalog expand --host-feature claude:mcp", 0)["manifest"]["mcp_servers"];
    let scopes = json!([
        ["orchestrator", "security", "pr-manager", "api-expert"],
        ["orchestrator", "api-expert"],
        ["orchestrator", "security", "pr-manager", "pr-notifier"],
    ]);
    assert_eq!(each(servers, "scope"), scopes);
    assert_eq!(scratch.run("catalog emit", 0).out, "");
}

#[test]
fn the_brief_is_the_named_one_or_the_first_found() {
    let scratch = Scratch::new();
    let wants_pr_agents = |command| scratch.json(command, 0)["wants_pr_agents"].take();
    let generated = ".github/agents/_build-description.json";
    scratch.put(generated, json!({"pr_management": true}).to_string());
    assert_eq!(wants_pr_agents("catalog select"), true);

    scratch.put("brief.json", "{}");
    assert_eq!(wants_pr_agents("catalog select"), false);
    let named = format!("catalog select --brief {generated}");
    assert_eq!(wants_pr_agents(&named), true);
}

#[test]
fn a_named_build_log_gives_the_roster_and_the_framework() {
    let scratch = Scratch::team();
    scratch.put("brief.json", "{}");
    let log = json!({"framework": "goose", "agent_slug_list": ["navigator"]});
    scratch.put("log.json", log.to_string());
    let expansion = scratch.json("catalog expand --build-log log.json --host-feature goose:mcp", 0);
    assert_eq!(
        each(&expansion["manifest"]["mcp_servers"], "scope"),
        json!([["navigator"], ["navigator"]])
    );
}

#[test]
fn a_bad_brief_is_named_with_its_place() {
    let scratch = Scratch::team();
    for (brief, parts) in [
        ("{\n\"mcp_catalog\": [,]}", ["brief.json", "line 2"]),
        ("{\n\n\"mcp_catalog\": \"fetch\"}", ["mcp_catalog: invalid type", "line 3"]),
        (
            "{\"mcp_catalog_exclude\": [\"fetch\", \"x\"]}",
            ["mcp_catalog_exclude[1]", "github-write"],
        ),
        ("[]", ["brief.json", "a JSON object"]),
    ] {
        scratch.put("brief.json", brief);
        let message = scratch.run("catalog select", 2).err;
        parts.iter().for_each(|part| assert_has(&message, part));
    }
}

#[test]
fn entries_show_their_cautions_and_a_folder_is_held_to_every_rule() {
    let scratch = Scratch::new();
    assert_has(&scratch.run("catalog show fetch", 0).out, "egress proxy");
    assert_has(&scratch.json("catalog show github-write", 0)["cautions"].to_string(), "relaxes");
    assert_has(&scratch.run("catalog show nothing", 2).err, "agentteams-recall");
    copy_folder(&repository("src/catalog/entries"), &scratch.root.join("own"));
    assert_eq!(
        scratch.run("catalog list --catalog-dir own", 0).out,
        scratch.run("catalog list", 0).out
    );

    let entry = with(
        server("mine", json!({"scope": []})),
        json!({"catalog_default": true, "role_scope": []}),
    );
    scratch.put("own/mine.json", entry.to_string());
    scratch.run("catalog show mine --catalog-dir own", 0);
    for (change, named) in [
        (json!({"server_id": "other"}), "file's name"),
        (json!({"server_id": "Mine"}), "server_id must match"),
        (json!({"artifact_type": "x"}), "artifact_type"),
        (json!({"mcp_server_schema_version": "2.0"}), "schema_version"),
        (json!({"surprise": 1}), "surprise"),
        (json!({"command": null}), "command"),
        (json!({"transport": "http"}), "needs auth"),
        (json!({"transport": {"stdio": null}}), "transport"),
        (
            json!({"auth": {"mechanism": "env", "credential_ref": "https://secret"}}),
            "credential_ref",
        ),
        (json!({"auth": "secret"}), "auth"),
        (
            json!({"tools": [{"name": "t", "side_effects": "destructive"}]}),
            "security_review.required",
        ),
        (json!({"tools": [["t", "read"]]}), "tools"),
        (json!({"resources": [1]}), "resources[0]"),
        (json!({"scope": ["a"]}), "scope"),
        (json!({"trust_tier": "third-party-vetted", "security_review": {"required": true}}), "pin"),
    ] {
        scratch.put("own/mine.json", with(entry.clone(), change).to_string());
        let message = scratch.run("catalog list --catalog-dir own", 2).err;
        assert!(
            message.contains("mine.json")
                && message.contains(named)
                && !message.contains("/secret")
                && !message.contains("\"secret"),
            "{message}"
        );
    }
}

/// Two servers that are wired, five that are valid and are not, and two that are invalid.
fn declared_servers() -> Vec<Value> {
    let token =
        |more| json!({"auth": with(json!({"mechanism": "env", "credential_ref": "TOKEN"}), more)});
    vec![
        server(
            "odd-one",
            with(json!({"command": AWKWARD, "args": [AWKWARD, "true", ""]}), token(json!({}))),
        ),
        server(
            "web",
            with(json!({"transport": "http"}), token(json!({"url": "https://example.test/#a"}))),
        ),
        server("writer", json!({"tools": [{"name": "t", "side_effects": "write"}]})),
        server(
            "reviewed",
            json!({"security_review": {"required": true, "authorized_by": "someone"}}),
        ),
        server("toolless", json!({"tools": []})),
        server("vault", json!({"auth": {"mechanism": "secret-store"}})),
        server("nowhere", with(json!({"transport": "http"}), token(json!({})))),
        server(AWKWARD, json!({})),
        server("web", json!({})),
    ]
}

fn emit(options: &str) -> String {
    let scratch = Scratch::new();
    let features = ["claude:mcp", "goose:mcp", "codex:mcp"];
    scratch.put(
        "m.json",
        json!({"host_features": features, "mcp_servers": declared_servers()}).to_string(),
    );
    let output = scratch.run(&format!("catalog emit --manifest m.json --framework {options}"), 0);
    assert_eq!(output.err.matches("invalid, and never wired").count(), 2);
    output.out
}

fn from_yaml(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::String(text) => json!(text),
        Yaml::Integer(number) => json!(number),
        Yaml::Array(items) => items.iter().map(from_yaml).collect(),
        Yaml::Hash(members) => {
            members.iter().map(|(key, value)| (key.as_str().unwrap(), from_yaml(value))).collect()
        }
        other => panic!("{other:?} was not written"),
    }
}

#[test]
fn goose_yaml_parses_back_whole() {
    let parsed = |agent| {
        from_yaml(&YamlLoader::load_from_str(&emit(&format!("goose --agent {agent}"))).unwrap()[0])
    };
    let extensions = json!([
        {
            "type": "stdio",
            "name": "odd_one",
            "cmd": AWKWARD,
            "args": [AWKWARD, "true", ""],
            "env_keys": ["TOKEN"],
            "timeout": 300,
        },
        {
            "type": "streamable_http",
            "name": "web",
            "uri": "https://example.test/#a",
    "headers": {"Authorization": "Bearer ${TOKEN}"},
            "env_keys": ["TOKEN"],
            "timeout": 300,
        },
    ]);
    assert_eq!(parsed("navigator"), json!({"extensions": extensions}));
    assert_eq!(parsed("stranger"), json!({"extensions": []}));
}

#[test]
fn codex_toml_parses_back_whole_and_names_the_rest() {
    let text = emit("codex");
    let tables = json!({
        "odd-one": {"command": AWKWARD, "args": [AWKWARD, "true", ""], "env_vars": ["TOKEN"], "default_tools_approval_mode": "prompt"},
        "web": {"url": "https://example.test/#a", "bearer_token_env_var": "TOKEN", "default_tools_approval_mode": "prompt"},
    });
    assert_eq!(json!(text.parse::<toml::Table>().unwrap()), json!({"mcp_servers": tables}));
    assert_eq!(text.lines().filter(|line| line.starts_with("# ")).count(), 7);
}

#[test]
fn grok_gets_no_server_whose_command_it_would_expand() {
    let scratch = Scratch::new();
    let servers = [
        server("plain", json!({"args": ["$1", "{a}"]})),
        server("in-args", json!({"args": ["--token=${TOKEN:-none}"]})),
        server("in-command", json!({"command": "${HOME}/own"})),
    ];
    scratch
        .put("m.json", json!({"host_features": ["grok:mcp"], "mcp_servers": servers}).to_string());
    let output = scratch.run("catalog emit --manifest m.json --framework grok", 0);
    let tables: Vec<_> = output.out.lines().filter(|line| line.starts_with('[')).collect();
    assert_eq!(tables, ["[mcp_servers.plain]"]);
    assert_has(&output.err, "in-args: not wired, because Grok would expand");
}

#[test]
fn claude_json_describes_the_valid_servers() {
    let mut file: Value = emit("claude").parse().unwrap();
    assert_has(file["_agentteams_managed"].take().as_str().unwrap(), "activates nothing");
    let status = json!({
        "odd-one": false,
        "web": false,
        "writer": false,
        "reviewed": true,
        "toolless": false,
        "vault": false,
        "nowhere": false,
    });
    let expected = json!({
        "_agentteams_managed": null,
        "schema_version": "1.0",
        "servers": declared_servers()[..7],
        "activation_status": status,
    });
    assert_eq!(file, expected);
}
