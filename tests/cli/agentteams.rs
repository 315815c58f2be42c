//! Agreement with agentteams: its own figures, its files and its flags.

use serde_json::{Value, json};

use crate::support::*;

/// Whether `ours` has all that `theirs` has. It may have further keys.
fn covers(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => {
            theirs.iter().all(|(key, value)| ours.get(key).is_some_and(|own| covers(own, value)))
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(own, value)| covers(own, value))
        }
        _ => ours == theirs,
    }
}

#[test]
fn a_ledger_of_real_commands_gives_the_figures_of_agentteams_on_every_back_end() {
    let scratch = Scratch::new();
    copy_folder(&repository("corpora/runner/base"), &scratch.root);
    scratch.put("key", ledgerscan::internals::KEY);
    let theirs: Value = scratch.text("agentteams-report.json").parse().unwrap();
    for backend in ledgerscan::internals::Backend::available() {
        let script = format!(
            "LEDGERSCAN_BACKEND={} ledgerscan report --key-file key --json",
            backend.name()
        );
        let ours = scratch.shell(&script).exits(0).json();
        assert_eq!(ours["signatures_verified"], true);
        for key in ["agents", "chain_problems", "unreadable_rows"] {
            assert!(covers(&ours[key], &theirs[key]), "{key}");
        }
    }
    assert_eq!(ledgerscan::internals::lines_off_the_tuned_path(&scratch.bytes(LEDGER)), 0);
}

#[test]
fn the_drop_in_ignores_two_flags_and_says_when_the_runner_holds_the_key() {
    let scratch = Scratch::team();
    scratch.run("--mcp-need-report --description brief.json --wait-timeout 2.5", 0);
    assert!(!scratch.run("--verify-proposal-ledger", 1).err.contains("--keyless"));
    scratch.put(".agentteams/runner.heartbeat", "");
    assert_has(&scratch.run("--verify-proposal-ledger", 1).err, "ledgerscan verify --keyless");
    let in_home = "AGENTTEAMS_PROPOSAL_LEDGER_KEY_FILE='~/project/sample.key' ledgerscan --verify-proposal-ledger";
    assert_eq!(scratch.shell(in_home).exits(0).out, "Proposal ledger: OK\n");
}

#[test]
fn the_brief_under_the_runners_folder_comes_first_and_a_stub_is_named() {
    let scratch = Scratch::new();
    scratch.put(".github/agents/_build-description.json", "{}");
    assert_has(&scratch.run("catalog select", 0).err, "stub");
    scratch.put("brief.json", r#"{"mcp_catalog": ["github-read"]}"#);
    scratch.put(".agentteams/brief.json", r#"{"mcp_catalog": ["fetch"]}"#);
    assert_eq!(scratch.json("catalog select", 0)["opt_ins"], json!(["fetch"]));
}

#[test]
fn each_framework_has_its_own_build_log_and_write_policy() {
    let scratch = Scratch::new();
    scratch.put("brief.json", "{}");
    let goose = json!({"framework": "goose", "agent_slug_list": ["security"]});
    let grok = json!({"framework": "grok", "write_policy": "orchestrator-only"});
    scratch.put(".goose/recipes/references/build-log.json", goose.to_string());
    scratch.put(".grok/agents/references/build-log.json", grok.to_string());
    let recipe = scratch
        .run("catalog emit --framework goose --host-feature a,goose:mcp --agent security", 0);
    assert_has(&recipe.out, "agentteams_gitread");
    assert!(!recipe.err.contains("several"));
    scratch.run("need init --framework goose", 2);
    assert_has(&scratch.run("need init", 0).out, "several build logs");
    assert!(scratch.root.join(".grok/agents/references/mcp-needs.csv").exists());
}

fn emit(framework: &str, server: Value, manifest: Value) -> Output {
    let declared = json!({
        "artifact_type": "mcp-server", "server_id": "db", "domain": "data", "trust_tier": "first-party",
        "transport": "stdio", "command": "db-mcp", "scope": ["analyst", "orchestrator"],
        "tools": [{"name": "query", "side_effects": "read"}],
        "progressive_disclosure": "lazy", "security_review": {"required": false},
    });
    let usual = json!({"host_features": ["goose:mcp", "codex:mcp", "grok:mcp"], "mcp_servers": [with(declared, server)]});
    let scratch = Scratch::new();
    scratch.put("m.json", with(usual, manifest).to_string());
    scratch.run(&format!("catalog emit --manifest m.json --framework {framework}"), 0)
}

#[test]
fn each_framework_gets_the_keys_that_it_needs() {
    let plain = |framework| emit(framework, json!({}), json!({})).out;
    assert_has(&plain("codex"), "default_tools_approval_mode = \"prompt\"");
    assert_eq!(plain("grok"), "[mcp_servers.db]\ncommand = \"db-mcp\"\n");
    assert_has(&plain("goose --agent analyst"), "    args: []\n");

    let http = |mechanism| json!({"transport": "http", "auth": {"mechanism": mechanism, "url": "https://db", "credential_ref": "TOKEN"}});
    assert_has(
        &emit("goose --agent analyst", http("env"), json!({})).out,
        "headers: {Authorization: \"Bearer ${TOKEN}\"}",
    );
    assert!(!emit("codex", http("none"), json!({})).out.contains("TOKEN"));
    assert!(!emit("grok", http("env"), json!({})).out.contains("[mcp_servers"));
}

#[test]
fn under_the_write_policy_only_the_orchestrators_recipe_gets_a_server() {
    let strict =
        |framework| emit(framework, json!({}), json!({"write_policy": "orchestrator-only"}));
    let refused = strict("goose --agent analyst");
    assert!(!refused.out.contains("db-mcp") && refused.err.contains("the brief's mcp_grants"));
    assert_has(&strict("goose --agent orchestrator").out, "db-mcp");
    assert_has(&strict("codex").err, "every agent gets these servers");
}

#[test]
fn the_experts_group_holds_only_experts_and_github_has_its_caution() {
    let scratch = Scratch::new();
    let agents = json!(["a-expert", "pr-notifier"]);
    let manifest = json!({"host_features": ["claude:mcp"], "agent_slug_list": agents, "workstream_expert_slugs": agents});
    scratch.put("m.json", manifest.to_string());
    let expanded = scratch.json("catalog expand --manifest m.json --framework claude", 0);
    assert_eq!(
        each(&expanded["manifest"]["mcp_servers"], "scope"),
        json!([["a-expert"], ["a-expert"]])
    );
    assert_has(&scratch.run("catalog show github-write", 0).out, "caution: get_repository");
}
