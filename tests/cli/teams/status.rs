//! The checks, and the figures of `status`.

use super::*;

#[test]
fn a_check_is_ok_only_if_it_was_made() {
    let states = |checks: Value| -> Vec<Value> {
        checks.as_object().unwrap().values().map(|check| check["state"].clone()).collect()
    };
    let (ok, unknown) = ("ok", "not_checked");
    let scratch = Scratch::with_rows(&[run("make", 1)]);
    assert_has(&scratch.run("team add .", 0).out, "No key in");
    assert_eq!(
        states(scratch.checks(0)),
        [ok, unknown, unknown, ok, unknown, unknown, unknown, unknown, unknown]
    );
    let text = scratch.run("status", 0).out;
    assert!(text.starts_with("status: ok (1 team; signatures verified for 0 of 1)\n"), "{text}");
    assert_has(&text, "not checked: signatures (no key is set");

    let mut rows = history("make", 11, &[1000; 12]);
    let time = rows[0]["time"].clone();
    rows.insert(0, json!({"action": "issue-dispatch", "agent": "prover", "id": "a", "time": time}));
    let scratch = Scratch::configured(&rows);
    scratch.set("silent = \"2d\"\nbudgets = { max_p95_ms = \"2s\" }");
    scratch.put("brief.json", "{}");
    scratch.run("status", 0);
    assert_eq!(states(scratch.checks(0)), [ok; 9]);
    let text = scratch.run("status", 0).out;
    assert_eq!(text.lines().filter(|line| !line.is_empty()).count(), 4, "{text}");
    assert_has(&text, "not checked: the files on disk");
}

#[test]
fn its_figures_are_those_of_a_fleet() {
    let rows = [
        history("make", 20, &[100; 3]),
        history("make", 12, &[200; 3]),
        history("make", 4, &[900; 3]),
    ];
    let scratch = Scratch::configured(&rows.concat());
    scratch.run("status", 3);
    scratch.append(&[incident("x"), unconfined("make"), json!({"action": "run-request-refused"})]);
    let (status, fleet) =
        (scratch.json("status", 3), scratch.json("fleet --since 7d --vs-previous", 0));
    assert_eq!(status["totals"]["previous"]["runs"], 30);
    assert_eq!(status["commands"][0]["previous_total_ms"], 3 * (200..210).sum::<u64>());
    assert_eq!((&status["totals"], &status["commands"]), (&fleet["totals"], &fleet["commands"]));
    assert_eq!(scratch.json("status --full", 3)["projects"][0]["rows_not_reread"], 0);
}

#[test]
fn the_change_in_cost_is_put_down_to_the_number_or_the_pace_of_runs() {
    for (last_week, words) in [
        (history("make", 5, &[1000; 4]), "+100%, from more runs"),
        (history("make", 5, &[2005; 2]), "+100%, from slower runs"),
        (history("make", 5, &[1000]), "-50%, from fewer runs"),
        (
            [history("make", 5, &[1000; 2]), history("test", 2, &[2005])].concat(),
            "+100%, from more runs",
        ),
    ] {
        let scratch = Scratch::with_rows(&[history("make", 12, &[1000; 2]), last_week].concat());
        for state in ["", "--state ../states", "--state ../states"] {
            assert_has(
                &scratch.run(&format!("fleet . --since 7d --vs-previous {state}"), 0).out,
                words,
            );
        }
        scratch.run("fleet . --vs-previous", 2);
    }
}

#[test]
fn a_change_below_the_teams_least_one_does_not_count_unless_a_flag_says_so() {
    let scratch = Scratch::configured(
        &[history("make", 40, &[1000; 10]), history("make", 30, &[1500; 10])].concat(),
    );
    assert_eq!(scratch.attention(3), ["regressions"]);
    scratch.set("min_change = 90");
    assert_eq!(scratch.checks(0)["regressions"]["state"], "ok");
    scratch.run("changes --team project --fail-on-regression", 0);
    scratch.run("changes --team project --fail-on-regression --min-change 20", 3);
}

#[test]
fn budgets_are_held_over_the_last_seven_days() {
    let scratch = Scratch::configured(&history("make", 9, &[5000]));
    scratch.set("budgets = { max_median_ms = 2000, max_unfinished = 0 }\nsilent = \"3d\"");
    let checks = scratch.checks(3);
    assert_eq!(checks["budgets"]["state"], "not_checked");
    scratch.follow(&checks["activity"], 0);

    scratch.append(&history("make", 1, &[1000]));
    assert_eq!(scratch.checks(0)["budgets"]["state"], "ok");
    scratch.append(&[with(start("hang"), json!({"agent": "idle"}))]);
    assert_has(&scratch.follow(&scratch.checks(3)["budgets"], 3).out, "unfinished runs, 1");
}

#[test]
fn allowed_conduct_needs_no_attention_until_it_is_no_longer_allowed() {
    let scratch = Scratch::configured(&[unconfined("make")]);
    let plain = scratch.text(CONFIG);
    scratch.set("allow = [\"unconfined\"]");
    scratch.run("status", 0);
    scratch.run("audit", 0);
    scratch.put(CONFIG, plain);
    assert_eq!(scratch.attention(3), ["conduct"]);
}

#[test]
fn a_project_that_is_gone_is_a_finding_and_one_that_has_not_begun_is_not() {
    let scratch = Scratch::configured_and_busy();
    scratch.add_other_team();
    fs::remove_dir_all(scratch.root.join("../other")).unwrap();
    assert_has(&scratch.follow(&scratch.checks(1)["record"], 1).out, "team remove other");
    assert_has(&scratch.run("status", 1).out, "team remove other");
    scratch.run("team remove other", 0);

    fs::remove_dir_all(scratch.root.join(".agentteams")).unwrap();
    scratch.put("brief.json", "{}");
    assert_eq!(scratch.attention(1), ["record", "checkpoint"]);
    scratch.run("team reset project --reason wiped", 0);
    assert_eq!(scratch.checks(0)["record"]["state"], "not_checked");
    fs::remove_file(scratch.root.join("brief.json")).unwrap();
    assert_eq!(scratch.attention(1), ["record"]);
}

#[test]
fn an_error_hides_nothing_else() {
    let scratch = Scratch::configured(&[incident("a")]);
    scratch.set("group_by = \"allowlist\"");
    fs::remove_file(scratch.root.join("../.config/agentteams/keys/own.key")).unwrap();
    assert_eq!(scratch.attention(2), ["signatures", "conduct", "regressions"]);
    assert!(
        !scratch.root.join(FOLDER).join("checkpoint.json").exists(),
        "unverified rows were kept"
    );
    scratch.tear(&[run("make", 1)]);
    assert_eq!(scratch.json("status", 1)["projects"][0]["status"], "finding");
}

#[test]
fn only_what_a_crash_explains_is_suggested_for_accepting() {
    let scratch = Scratch::configured_and_busy();
    scratch.run("status", 0);
    scratch.tear(&[run("make", 1)]);
    scratch.tear(&[run("make", 1)]);
    let backup = scratch.backup();
    scratch.append_signed(&[run("make", 1)], NEW_KEY);
    assert_eq!(scratch.checks(1)["record"]["next"][1], "verify");

    scratch.restore(&backup);
    assert_has(&scratch.follow(&scratch.checks(1)["record"], 0).out, "Accepted 2 findings");
    assert_has(&scratch.run("status", 0).out, "not counted: 2 accepted findings");
}

#[test]
fn old_rows_are_only_hashed_and_an_edit_of_one_shows_at_once() {
    let scratch = Scratch::configured(&history("make", 30, &[100; 3]));
    scratch.run("status", 0);
    let spared = |options: &str| {
        scratch.json(&format!("status {options}"), 0)["projects"][0]["rows_not_reread"].take()
    };
    assert_eq!([spared(""), spared("--full")], [30, 0]);
    let backup = scratch.backup();
    scratch.edit_lines(|lines| lines[4] = lines[4].replace("make", "cake"));
    assert_has(&scratch.run("status --format csv", 1).err, "replaced or rewritten");
    scratch.restore(&backup);
    scratch.run("status", 0);
}

#[test]
fn every_format_has_the_checks_and_keeps_text_as_text() {
    let scratch = Scratch::configured(&[incident("<img src=x>\u{1b}[2J")]);
    for (format, part) in [
        ("text", "project  incident: prover ran"),
        ("markdown", "incident: prover ran"),
        ("csv", "\"ok\",\"ok\",\"ok\",\"attention\",\"not_checked\""),
        ("html", "data-label=\"conduct\"><span class=\"tag bad\">attention"),
        ("prometheus", "check_state{project=\"project\",check=\"conduct\",state=\"attention\"} 1"),
        ("prometheus", "items{project=\"project\",severity=\"normal\"} 1"),
    ] {
        let text = scratch.run(&format!("status --format {format}"), 3).out;
        assert_has(&text, part);
        assert!(!text.contains('\u{1b}') && (format != "html" || !text.contains("<img")), "{text}");
    }
}
