//! `--team`, `--all`, and finding the project from a folder below.

use super::*;

#[test]
fn a_team_applies_to_its_folder_too_and_to_a_copy_only_by_name() {
    let scratch = Scratch::configured(&[run("test 1", 10), run("test 2", 10)]);
    scratch.set("group_by = \"shape\"\nbudgets = { max_median_ms = 5 }");
    // Only the configuration can now lead to the key.
    scratch.shell("mv ~/.config/agentteams/keys ~/.config/agentteams/moved").exits(0);
    scratch.put(CONFIG, scratch.text(CONFIG).replace("keys/own.key", "moved/own.key"));
    scratch.run("status", 0);
    for (options, is_keyed, grouping) in [
        ("--team project", true, "shape"),
        ("--team project --group-by prefix", true, "prefix"),
        ("", true, "prefix"),
        ("-p ../project", true, "prefix"),
        ("--no-config", false, "prefix"),
        (&format!("--ledger {LEDGER}"), false, "prefix"),
        (&format!("--team project --ledger {LEDGER}"), true, "shape"),
    ] {
        let report = scratch.json(&format!("report {options}"), 0);
        assert_eq!(
            (&report["signatures_verified"], &report["group_by"]),
            (&json!(is_keyed), &json!(grouping)),
            "{options}"
        );
    }
    scratch.run("check --team project", 3);
    scratch.run("check --team project --max-median-ms 1s", 0);
    scratch.put_key("../new.key", NEW_KEY);
    scratch.run("verify --team project --key-file ../new.key", 1);
    assert_eq!(scratch.json("verify --keyless", 0)["signatures_verified"], false);
    assert_eq!(scratch.json("compare --baseline .", 0)["baseline"]["signatures_verified"], false);

    scratch.fill(&[run("other", 1)]);
    for command in ["verify", "report", "log", "need advise", "fleet"] {
        scratch.run(command, 1);
    }
    scratch.run("--mcp-need-report", 0);
}

#[test]
fn several_teams_are_named_in_each_row_and_result() {
    let scratch = Scratch::configured(&[with(incident("x"), json!({"purpose": "needle"}))]);
    scratch.add_other_team();
    assert!(scratch.run("log --all --grep needle", 0).out.starts_with("project  "));
    assert_eq!(scratch.json("log --team other --team project --grep needle", 0)["team"], "project");
    assert_eq!(scratch.json("log --team project", 0).get("team"), None);
    let csv = scratch.run("export --all", 0).out;
    let teams: Vec<_> =
        csv.lines().map(|line| line.split(',').next().unwrap().trim_matches('"')).collect();
    assert_eq!(teams, [vec!["team"], vec!["other"; 40], vec!["project"]].concat());
    let audits = scratch.json("audit --all", 3);
    assert_eq!(
        [&audits["ok"], &audits["teams"]["other"]["ok"], &audits["teams"]["project"]["ok"]],
        [false, true, false]
    );
    scratch.run("log --all --ledger copy", 2);

    // One team's error stops no other, and a finding outranks it.
    fs::remove_file(scratch.root.join("../other/sample.key")).unwrap();
    let checked = scratch.json("files --all", 2);
    assert_eq!(
        (&checked["ok"], &checked["teams"]["other"]["error"]["kind"]),
        (&json!(false), &json!("not_found"))
    );
    scratch.tear(&[run("make", 1)]);
    assert_has(&scratch.run("export --all", 1).err, "team project\nchain/head: NOT CONSISTENT");
}

#[test]
fn no_output_replaces_the_configuration_or_the_evidence() {
    let scratch = Scratch::configured_and_busy();
    scratch.run("status", 0);
    let files =
        [CONFIG, &format!("{FOLDER}/checkpoint.json"), "../.config/agentteams/keys/own.key"];
    for command in ["status", "fleet", "export --all", "report", "checkpoint"] {
        for file in files {
            assert_has(&scratch.run(&format!("{command} --output {file}"), 1).err, "refused");
        }
    }
    scratch.run("status", 0);
}

#[test]
fn a_mistyped_name_gets_the_nearest_one() {
    let scratch = Scratch::configured_and_busy();
    for (command, code, meant) in [
        ("report --team projcet", 2, "project"),
        ("status --team proj", 2, "project"),
        ("report --agent provr", 0, "prover"),
        ("report --agent provr --state ../state", 0, "prover"),
        ("fleet --agent provr", 0, "prover"),
        ("export --agent provr", 0, "prover"),
        ("log --action run_request", 0, "run-request"),
    ] {
        let output = scratch.run(command, code);
        assert_has(&(output.out + &output.err), &format!("you mean \"{meant}\"?"));
    }
    assert!(!scratch.run("report --agent prover --agent nobody", 0).out.contains("you mean"));
}

#[test]
fn the_project_is_found_from_below_up_to_the_root_of_something_else() {
    let scratch = Scratch::with_rows(&[run("make", 1)]);
    scratch.put("src/deep/file", "");
    let below = |command: &str| {
        scratch.shell(&format!("cd src/deep && ledgerscan {command} --json")).exits(0)
    };
    let found = below("report");
    assert_eq!(found.json()["rows"], 1);
    assert_eq!(found.err, format!("project: {}\n", scratch.root.display()));
    assert_eq!(
        [&below("report -p .").json()["rows"], &below("--mcp-need-report").json()["rows"]],
        [0, 0]
    );

    for stop in ["src/.git", "src/brief.json", "src/deep/.git"] {
        scratch.put(stop, "{}");
        assert_eq!(below("report").json()["rows"], 0, "{stop}");
        fs::remove_file(scratch.root.join(stop)).unwrap();
    }
    // Only root can give a folder away.
    if std::os::unix::fs::chown(&scratch.root, Some(54_321), None).is_ok() {
        assert_eq!(below("report").json()["rows"], 0);
    }
}
