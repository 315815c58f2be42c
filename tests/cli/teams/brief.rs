//! The rights that a brief has gained.

use super::*;

fn brief() -> Value {
    let commands = json!([
        {"prefix": ["make"], "args": ["[a-z]+"], "variadic": true, "writes": ["build/*", "docs/*"]},
        {"prefix": ["git", "log"], "args": ["\\d+"], "cwd": "src"},
    ]);
    json!({
        "protected_paths": ["keys/prod", "*.pem"],
        "proposal_gates": {"lint": {"glob": "src/*.py", "argv": ["ruff"]}},
        "agent_policies": {"a": {"write_scopes": ["src/", "notes/*/plan.md"], "commands": commands}},
        "mcp_grants": {"a": {"tools": ["write_file"]}},
    })
}

fn changed(mut brief: Value, pointer: &str, value: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    match brief.pointer_mut(parent).unwrap() {
        Value::Array(list) => list[key.parse::<usize>().unwrap()] = value,
        object => object[key] = value,
    }
    brief
}

fn team() -> Scratch {
    let scratch = Scratch::configured(&[json!({"action": "issue-dispatch", "agent": "a"})]);
    assert_eq!(gains(&scratch, &brief()), json!([]));
    scratch
}

fn gains(scratch: &Scratch, brief: &Value) -> Value {
    scratch.put("brief.json", brief.to_string());
    each(&scratch.items(), "summary")
}

#[test]
fn more_is_an_item_and_less_is_none() {
    let (scratch, make, log) =
        (team(), "/agent_policies/a/commands/0", "/agent_policies/a/commands/1");
    let (scope, plan) = ("/agent_policies/a/write_scopes/0", "/agent_policies/a/write_scopes/1");
    for (pointer, value, gain) in [
        ("/title", json!("Reworded"), ""),
        (&format!("{make}/timeout"), json!(9), ""),
        (&format!("{make}/variadic"), json!(false), ""),
        (&format!("{make}/args"), json!(["docs|test"]), ""),
        (&format!("{make}/writes"), json!(["docs/*"]), ""),
        (make, json!({"prefix": ["make", "docs", "all"]}), ""),
        (make, json!({"prefix": ["make"]}), "a may now run “make”"),
        (make, json!({"prefix": ["make", "-C"]}), "make -C"),
        (&format!("{make}/args"), json!([".*"]), "with arguments like .*"),
        (&format!("{make}/writes"), json!([".coverage"]), "writing .coverage"),
        (&format!("{make}/stdin_gates"), json!(["lint"]), "with input through lint"),
        (&format!("{log}/variadic"), json!(true), "and more like the last"),
        (&format!("{log}/cwd"), json!("keys"), "in keys"),
        ("/agent_policies/b", json!({"write_scopes": ["src/"]}), "b may now write src/"),
        (scope, json!("SRC/deep/"), ""),
        (scope, json!("src/*.py"), ""),
        (scope, json!("src/../keys/"), "may now write"),
        (scope, json!("src2/"), "may now write src2/"),
        (plan, json!("notes/today/plan.md"), ""),
        (plan, json!("notes/*/*.md"), "may now write"),
        (plan, json!("notes/*/plan.md/"), "may now write"),
        ("/mcp_grants/a/tools", json!([]), ""),
        ("/mcp_grants/a/tools", json!(["run_command"]), "the tool run_command"),
        ("/mcp_grants/a/approval", json!("direct"), "without an approval"),
        ("/allow_unconfined_runs", json!(false), ""),
        ("/allow_unconfined_runs", json!(true), "outside any sandbox"),
        ("/proposal_gates", json!({"renamed": {"glob": "*.py", "argv": ["ruff"]}}), ""),
        ("/proposal_gates", json!({}), "the gate “lint” of src/*.py is gone"),
        ("/proposal_gates/lint/glob", json!("src/?.py"), "the gate"),
        ("/proposal_gates/lint/glob", json!(null), "the gate"),
        ("/proposal_gates/lint/argv", json!(["true"]), "the gate"),
        ("/protected_paths/0", json!("keys/"), ""),
        ("/protected_paths/0", json!("*/prod"), "keys/prod is no longer protected"),
        ("/protected_paths/1", json!("a.pem"), "*.pem is no longer protected"),
    ] {
        let found = gains(&scratch, &changed(brief(), pointer, value.clone()));
        assert_eq!(
            found.as_array().unwrap().len(),
            usize::from(!gain.is_empty()),
            "{value}: {found}"
        );
        assert_has(found[0].as_str().unwrap_or_default(), gain);
    }
}

#[test]
fn an_acknowledgement_covers_one_right_and_the_brief_is_then_known_as_it_is() {
    let scratch = team();
    let wider = changed(brief(), "/agent_policies/a/write_scopes", json!(["docs/", "tests/"]));
    assert_eq!(gains(&scratch, &wider), json!(["a may now write docs/", "a may now write tests/"]));
    let shown = scratch.items();
    scratch.ack(&shown[0], "", 0);
    assert_eq!(scratch.items(), json!([shown[1]]));

    let scopes = |scopes| changed(brief(), "/agent_policies/a/write_scopes", scopes);
    assert_eq!(
        gains(&scratch, &scopes(json!(["docs/api/", "src/"]))),
        json!(["a may now write src/"])
    );
    scratch.run(&format!("ack --undo {}", shown[0]["id"]), 0);
    assert_eq!(each(&scratch.items(), "summary"), json!(["a may now write docs/api/"]));
}

#[test]
fn taking_the_brief_away_or_breaking_it_does_not_start_afresh() {
    let scratch = team();
    fs::remove_file(scratch.root.join("brief.json")).unwrap();
    assert_eq!(scratch.checks(0)["brief"]["state"], "not_checked");
    scratch.put("brief.json", "{");
    assert_eq!(scratch.attention(2), ["brief"]);
    scratch.run("team reset project --reason test", 0);
    let wider = changed(brief(), "/allow_unconfined_runs", json!(true));
    assert_eq!(gains(&scratch, &wider), json!(["commands may now run outside any sandbox"]));

    scratch.put(&format!("{FOLDER}/rights.json"), "{");
    assert_eq!(scratch.attention(2), ["brief"]);
    scratch.run("team reset project --reason test", 0);
    assert_eq!(scratch.checks(0)["brief"]["state"], "ok");
}
