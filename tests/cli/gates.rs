use serde_json::json;

use crate::support::*;

#[test]
fn compare_splits_at_a_time_as_at_its_line() {
    let scratch = Scratch::with_rows(
        &[
            vec![run("old", 1)],
            vec![run("a", 100); 23],
            vec![run("a", 150); 5],
            vec![run("old", 1)],
        ]
        .concat(),
    );
    let by_time = scratch.json("compare --at 2026-10-02", 0)["agents"].clone();
    assert_eq!(by_time, scratch.json("compare --at line:25", 0)["agents"]);
    let commands = &by_time["prover"]["commands"];
    assert_eq!(each(commands, "prefix"), json!([["a"], ["old"]]));
    assert_eq!([&commands[0]["before"]["count"], &commands[0]["after"]["median_ms"]], [23, 150]);

    scratch.run("compare --at line:25 --max-slowdown 50", 0);
    let breach = "breach: prover: a: median rose by 50.0%, over the limit of 49.5%";
    assert_has(&scratch.run("compare --at line:25 --max-slowdown 49.5%", 3).out, breach);
    assert_has(
        &scratch.run("compare --at line:25 --max-slowdown 1 --min-runs 6", 0).out,
        "checked nothing",
    );
}

#[test]
fn a_rise_from_zero_is_a_slowdown() {
    let scratch = Scratch::with_rows(&[vec![run("a", 0); 10], vec![run("a", 9); 10]].concat());
    scratch.run("compare --at line:11 --max-slowdown 1000", 3);
    scratch.run("compare --at line:6 --lines 1-10 --max-slowdown 0", 0);
}

#[test]
fn each_budget_passes_at_its_limit_and_names_a_breach() {
    let failing = with(run("make all", 900), json!({"survivors_killed": true}));
    let start = json!({"action": "run-request-start", "agent": "other"});
    let scratch = Scratch::with_rows(
        &[vec![run("make all", 400); 93], vec![failing; 7], vec![start, run("once", 9)]].concat(),
    );
    for (flag, value, named) in [
        ("--max-median-ms", 400, "prover: make all: median 400 ms is over the limit of 399 ms"),
        ("--max-p95-ms", 900, "prover: make all: p95 900 ms"),
        ("--max-failure-rate", 7, "prover: make all: failure rate 7.0%"),
        ("--max-unfinished", 1, "unfinished runs, 1,"),
        ("--max-incidents", 7, "incidents, 7,"),
    ] {
        scratch.run(&format!("check {flag} {value}"), 0);
        assert_has(&scratch.run(&format!("check {flag} {}", value - 1), 3).out, named);
    }
    assert_eq!(scratch.json("check --max-incidents 0", 3)["ok"], false);
    scratch.edit_lines(|lines| drop(lines.pop()));
    scratch.run("check --max-incidents 0", 1);
}

#[test]
fn a_window_counts_the_starts_that_no_run_anywhere_closes() {
    let scratch = Scratch::with_rows(&[
        start("build"),
        run("build", 5),
        start("migrate"),
        start("test"),
        run("test", 5),
    ]);
    scratch.run("check --lines 2-3 --max-unfinished 0", 3);
    scratch.run("check --since 2026-10-01T01:00 --max-unfinished 0", 3);
    scratch.run("check --lines 4-4 --max-unfinished 0", 0);
}

#[test]
fn a_budget_says_what_it_did_not_reach() {
    let untimed = with(run("x", 0), json!({"duration_ms": null}));
    for (rows, warning) in [
        (vec![untimed.clone()], "checked nothing"),
        (vec![untimed, run("y", 1)], "had no timed run"),
    ] {
        assert_has(&Scratch::with_rows(&rows).run("check --max-p95-ms 1000", 0).out, warning);
    }
    assert_has(&Scratch::new().run("report", 0).out, "Is it the team's root folder?");
}

#[test]
fn refusals_have_a_budget() {
    let scratch = Scratch::team();
    scratch.run("check --max-refused 26", 0);
    assert_has(&scratch.run("check --max-refused 25", 3).out, "--max-refused");
}

#[test]
fn a_run_without_a_start_does_not_cancel_a_hung_one() {
    let scratch =
        Scratch::with_rows(&[run("old", 1), start("hung"), start("done"), run("done", 1)]);
    assert_eq!(scratch.json("report", 0)["agents"]["prover"]["unfinished"], 0);
    for options in ["", "--agent prover", "--state ../s", "--state ../s"] {
        let check = scratch.json(&format!("check --max-unfinished 0 {options}"), 3);
        assert_eq!(each(&check["breaches"], "value"), json!([1.0]));
    }
    scratch.run("check --max-unfinished 0 --agent another", 2);
}

#[test]
fn a_gate_that_refused_a_write_has_failed() {
    let scratch = Scratch::new();
    copy_folder(&repository("corpora/runner/base"), &scratch.root);
    let gate = &scratch.json("report", 0)["agents"]["tester"]["gates"][0];
    assert_eq!(json!([gate["gate"], gate["count"], gate["failed"]]), json!(["syntax", 19, 3]));
}
