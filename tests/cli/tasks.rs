//! `tasks`. The property tests hold its figures and flags to a plain twin.

use serde_json::{Value, json};

use crate::support::*;

/// Rows that all have one time.
fn project(rows: &[Vec<Value>]) -> Scratch {
    let timed = |row| with(row, json!({"time": "2026-10-01T00:00:00+00:00"}));
    Scratch::with_rows(&rows.concat().into_iter().map(timed).collect::<Vec<_>>())
}

#[test]
fn the_sample_night_has_every_flag_and_its_next_steps_run() {
    let scratch = Scratch::new();
    scratch.run("sample . --night --rows 500", 0);
    let tasks = scratch.json("tasks --lines 435-", 0)["tasks"].take();
    let flags = json!([
        ["ended_failing"],
        ["loop", "deleted_to_pass"],
        ["timeouts"],
        ["refusals"],
        ["ended_failing"]
    ]);
    assert_eq!(each(&tasks, "flags"), flags);
    let mut text = scratch.run("tasks", 0).out;
    assert_has(&text, "was refused 10 times: “sqlite3 data/sales.db”");
    for expected in ["was refused 10 times", "issue-dispatch"] {
        let next = text.rsplit_once("`ledgerscan ").unwrap().1.split('`').next().unwrap();
        text = scratch.run(next, 0).out + &scratch.run(&format!("{next} --json"), 0).out;
        assert_has(&text, expected);
    }
    scratch.run("audit", 0);
}

#[test]
fn a_command_whose_entry_takes_standard_input_has_no_loop() {
    let scratch = project(&[vec![dispatch("a")], vec![failure("check"); 10]]);
    assert_eq!(scratch.json("tasks", 0)["tasks"][0]["flags"], json!(["loop"]));
    let entry = json!({"prefix": ["check"], "stdin_gates": ["lint"]});
    scratch.put(
        "brief.json",
        json!({"agent_policies": {"prover": {"commands": [entry]}}}).to_string(),
    );
    assert_eq!(scratch.json("tasks --flagged", 0)["tasks"], json!([]));
}

#[test]
fn a_story_folds_repeats_and_keeps_a_start_without_an_end() {
    let edit =
        with(write("a.py", "", "1"), json!({"rationale": "why not", "gates": [{"gate": "lint"}]}));
    let attempt = vec![start("make"), failure("make")];
    let scratch = project(&[
        vec![dispatch("ab1"), edit],
        attempt.clone(),
        attempt,
        vec![run("make", 5), start("hang")],
    ]);
    let steps = scratch.json("tasks a", 0)["tasks"][0]["steps"].take();
    assert_eq!(
        [each(&steps, "first_line"), each(&steps, "count")],
        [json!([2, 4, 7, 8]), json!([1, 2, 1, 1])]
    );
    let text = scratch.run("tasks a", 0).out;
    for part in [
        "wrote a.py; gates: lint — why not",
        "2 times in 1.8s, which failed with exit 1",
        "no end was recorded",
    ] {
        assert_has(&text, part);
    }
}

#[test]
fn the_start_of_an_id_must_fit_one_task_and_a_whole_id_wins() {
    let scratch = project(&[vec![dispatch("a10"), dispatch("a1"), run("make", 1), dispatch("b2")]]);
    for job in ["tasks", "log --dispatch"] {
        assert_has(&scratch.run(&format!("{job} a1"), 0).out, "make");
        assert_has(&scratch.run(&format!("{job} a"), 2).err, "a10");
        scratch.run(&format!("{job} b"), 0);
        scratch.run(&format!("{job} c"), 2);
    }
    scratch.tear(&[run("make", 1)]);
    ["tasks c", "log --dispatch c"].iter().for_each(|job| drop(scratch.run(job, 1)));
}

#[test]
fn a_ledger_cannot_put_a_secret_or_an_escape_into_these_outputs() {
    let hostile = "curl --password hunter2hunter2 \u{1b}[2J";
    let reason = "['curl', '--password', 'hunter2hunter2'] is not on prover's command allowlist";
    let refusal = json!({"action": "run-request-refused", "agent": "prover", "reason": reason});
    let scratch = project(&[vec![dispatch("a")], vec![failure(hostile); 10], vec![refusal; 10]]);
    for job in ["tasks", "tasks a", "stats --by command", "stats --by day,command"] {
        let formats: &[_] = if job.starts_with("stats") {
            &["", "--json", "--format csv", "--format markdown"]
        } else {
            &["", "--json"]
        };
        for format in formats {
            let out = scratch.run(&format!("{job} {format}"), 0).out;
            assert!(
                out.contains("curl") && !out.contains("hunter2") && !out.contains('\u{1b}'),
                "{out}"
            );
        }
    }
}
