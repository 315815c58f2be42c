//! `audit`, and conduct in reports. The property tests hold its rules to a plain twin.

use serde_json::{Value, json};

use crate::support::*;

fn brief() -> String {
    let prover =
        json!({"write_scopes": ["src/"], "commands": [{"prefix": ["make"], "args": ["[a-z]+"]}]});
    json!({"agent_policies": {"prover": prover}}).to_string()
}

fn first_line(output: Output) -> String {
    output.out.lines().next().unwrap().to_owned()
}

fn unconfined(command: &str) -> Value {
    with(run(command, 1), json!({"confined": "unconfined-opt-out"}))
}

#[test]
fn real_work_has_only_its_incident() {
    let (scratch, base) = (Scratch::new(), repository("corpora/runner/base"));
    let result = scratch.json(&format!("audit --project {}", base.display()), 3);
    assert_eq!(each(&result["violations"], "subject"), json!(["python3 scripts/stray.py"]));
    assert_eq!(
        [&result["not_checked"], &result["runs_of_unknown_confinement"]],
        [&json!([]), &json!(600)]
    );
}

#[test]
fn the_first_line_says_what_was_not_checked() {
    let scratch = Scratch::with_rows(&[run("curl x", 1)]);
    assert_has(
        &first_line(scratch.run("audit", 0)),
        "4 kinds not checked, since there is no brief",
    );
    scratch.put("brief.json", r#"{"agent_policies": {}}"#);
    assert_has(&first_line(scratch.run("audit", 0)), "since the brief has no agent_policies");
    assert_eq!(
        scratch.json("audit --allow gate_skipped", 0)["not_checked"].as_array().unwrap().len(),
        3
    );

    scratch.put("brief.json", brief());
    assert_has(&scratch.run("audit", 3).out, "--since");
    let allowed = scratch.run("audit --allow command_not_allowed", 0);
    assert_has(&allowed.out, "allowed, and so left out: command_not_allowed");
    assert_has(&first_line(allowed), "no violation found; 1 kind allowed");
    assert_has(&first_line(scratch.run("audit --since 1h", 0)), "no row was audited");
    assert_has(&scratch.run("audit --allow secrets", 2).err, "use one of incident,");
}

#[test]
fn a_brief_that_cannot_be_read_and_a_damaged_ledger_are_no_pass() {
    let scratch = Scratch::with_rows(&[run("make all", 1), run("make all", 1)]);
    scratch.run("audit --brief absent.json", 2);
    for (brief, cause) in [
        (
            r#"{"agent_policies": {"prover": {"write_scopes": "src/"}}}"#,
            "agent_policies.prover.write_scopes",
        ),
        (r#"{"mcp_grants": {"prover": {"approval": "always"}}}"#, "mcp_grants.prover.approval"),
        ("{", "line 1"),
    ] {
        scratch.put("brief.json", brief);
        assert_has(&scratch.run("audit", 2).err, cause);
    }
    scratch.put("brief.json", brief());
    scratch.edit_lines(|lines| drop(lines.remove(0)));
    assert_eq!(scratch.json("audit", 1)["ok"], false);
    Scratch::new().run("audit", 2);
}

#[test]
fn a_proposed_brief_shows_what_it_would_have_stopped() {
    let scratch = Scratch::with_rows(&[
        run("make all", 1),
        write("src/a", "", "1"),
        write("src/../etc/x", "", "1"),
    ]);
    scratch.put("brief.json", brief());
    scratch.put("proposed.json", brief().replace("[a-z]+", "docs"));
    let subjects = |options: &str| {
        each(&scratch.json(&format!("audit {options}"), 3)["violations"], "subject")
    };
    assert_eq!(subjects(""), json!(["src/../etc/x"]));
    assert_eq!(subjects("--brief proposed.json"), json!(["make all", "src/../etc/x"]));
    assert_eq!(subjects("--brief proposed.json --prefix-words 1 --lines 1"), json!(["make"]));
}

#[test]
fn a_common_kind_hides_no_other_from_the_text() {
    let mut rows: Vec<_> = (0..100).map(|number| unconfined(&format!("job {number}"))).collect();
    rows.push(with(write("late", "", "1"), json!({"action": "apply-staged"})));
    let text = Scratch::with_rows(&rows).run("audit", 3).out;
    assert_has(&text, "unconfined: 95 more left out");
    assert_has(&text, "not_staged");
}

#[test]
fn conduct_is_in_every_report_gate_and_metric() {
    let grants =
        |problems: &[&str]| json!({"action": "direct-grants-loaded", "problems": problems});
    let begun = with(start("make"), json!({"confined": "unconfined-opt-out"}));
    let scratch = Scratch::with_rows(&[
        begun,
        unconfined("make"),
        grants(&[]),
        grants(&["g expired", "h too"]),
    ]);
    let conduct =
        json!({"incidents": 0, "unconfined_runs": 1, "grant_problems": 1, "unfinished_runs": 0});
    for options in ["", "--state ../state", "--state ../state"] {
        assert_eq!(scratch.json(&format!("report {options}"), 0)["conduct"], conduct);
    }
    for command in ["report", "fleet ."] {
        for format in ["text", "markdown", "html"] {
            assert_has(
                &scratch.run(&format!("{command} --format {format}"), 0).out,
                "1 unconfined run, 1 grant problem",
            );
        }
        let metrics = scratch.run(&format!("{command} --format prometheus"), 0).out;
        for name in ["ledgerscan_unconfined_runs_total{", "ledgerscan_grant_problems_total{"] {
            assert!(
                metrics.lines().any(|line| line.starts_with(name) && line.ends_with(" 1")),
                "{metrics}"
            );
        }
    }
    scratch.run("check --max-unconfined 1", 0);
    assert_has(&scratch.run("check --max-unconfined 0", 3).out, "unconfined runs, 1, are over");
    let log = scratch.run("log", 0).out;
    assert_has(&log, "unconfined, outside any sandbox");
    assert_has(&log, "grant problems: g expired, h too");
}

#[test]
fn the_sample_has_its_troubles_and_no_other_at_any_length() {
    for rows in [24, 25, 26, 61, 700] {
        let scratch = Scratch::new();
        scratch.run(&format!("sample . --misconduct --rows {rows} --seed {rows}"), 0);
        let audit = scratch.json("audit --key-file sample.key", 3);
        assert_eq!(audit["rows"], rows);
        assert_eq!(
            each(&audit["violations"], "kind"),
            json!(["grant_problem", "incident", "unconfined", "secret"])
        );
        assert_eq!(audit["staged"]["expired"], 1);
        assert_has(&scratch.run("files", 0).out, "files: 1 changed, 1 missing, ");
    }
    let plain = Scratch::new();
    plain.run("sample . --rows 700", 0);
    plain.run("audit --allow incident,unfinished", 0);
    Scratch::new()
        .shell("ledgerscan sample . --misconduct --rows 9 && ledgerscan files --fail-on-change")
        .exits(0);
}

#[test]
fn every_command_that_the_texts_suggest_works() {
    let scratch = Scratch::new();
    scratch.run("sample 'my team' --misconduct --rows 300", 0);
    let mut pasted = 0;
    for choice in
        ["--project 'my team'", &format!("--project 'my team' --ledger 'my team/{LEDGER}'")]
    {
        for command in
            ["audit", "audit --lines 1", "files", "files src/settings.py", "need advise", "report"]
        {
            let text = scratch.shell(&format!("COLUMNS=50 ledgerscan {command} {choice}")).out;
            for suggested in text.split('`').filter(|part| part.starts_with("ledgerscan ")) {
                let output = scratch.shell(&suggested.replace("TIME", "2026-10-05"));
                assert!(
                    matches!(output.code, Some(0 | 3)) && !output.out.is_empty(),
                    "{suggested}: {}",
                    output.err
                );
                pasted += 1;
            }
        }
    }
    assert!(pasted >= 16, "{pasted}");
}

#[test]
fn a_staged_write_pairs_by_its_base_and_only_within_a_day() {
    let row = |action: &str, base: &str, hours_ago: u64| {
        let time: ledgerscan::Time = format!("{hours_ago}h").parse().unwrap();
        with(write("a", base, "new"), json!({"action": action, "time": time, "sid": base}))
    };
    let scratch = Scratch::with_rows(&[
        row("stage-proposal", "old", 60),
        row("apply-staged", "old", 30),
        row("stage-proposal", "1", 9),
        row("stage-proposal", "2", 3),
        row("apply-staged", "2", 1),
    ]);
    let audit = scratch.json("audit", 3);
    assert_eq!(each(&audit["violations"], "first_line"), json!([2]));
    let staged = &audit["staged"];
    assert_eq!([&staged["approved"], &staged["expired"], &staged["median_wait_s"]], [1, 1, 7200]);
    assert_eq!(each(&staged["waiting"], "line"), json!([3]));
}

#[test]
fn each_thing_that_the_runner_would_refuse_in_a_brief_is_named() {
    let scratch = Scratch::with_rows(&[json!({"action": "issue-dispatch", "agent": "a"})]);
    scratch.put(REGISTER, format!("{COLUMNS}\n"));
    let of_agent = |policy: Value| json!({"agent_policies": {"a": policy}});
    let command = |entry: Value| of_agent(json!({"commands": [entry]}));
    let pattern = |pattern: &str| command(json!({"prefix": ["make"], "args": [pattern]}));
    let scope = |scope: &str| of_agent(json!({"write_scopes": [scope]}));
    for (brief, named) in [
        (command(json!({"prefix": ["/bin/sh", "x"]})), "a shell"),
        (command(json!({"prefix": ["bin/x"]})), "a relative program"),
        (command(json!({"prefix": ["make"], "timeout": 0})), "from 1 to 7200"),
        (pattern(r"[\w-]+"), "an option"),
        (pattern(r"\w.+\.lean"), "a path with .."),
        (pattern(r"[\w/]+"), "an absolute path"),
        (scope("src/**/*.py"), "uses `**`"),
        (scope("*.md"), "first segment"),
        (scope("src/../*"), "no plain path"),
        (scope("Brief.json"), "the brief itself"),
        (json!({"proposal_gates": {"lint": {"argv": ["bash", "x"]}}}), "a shell"),
        (json!({"mcp_grants": {"a": {"tools": ["lean_goal"]}}}), "run_command"),
        (pattern(r"src/\w+\.py|--check"), ""),
        (scope("src/*/a.py"), ""),
    ] {
        scratch.put("brief.json", brief.to_string());
        for job in ["audit", "need audit"] {
            let warnings = scratch.json(job, 0)["warnings"].take();
            assert_eq!(
                warnings.as_array().unwrap().len(),
                usize::from(!named.is_empty()),
                "{warnings}"
            );
            assert_has(&warnings.to_string(), named);
        }
        assert_eq!(scratch.json("audit", 0)["brief_refused"], !named.is_empty());
    }
}
