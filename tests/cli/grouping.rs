use serde_json::{Value, json};

use crate::support::*;

fn allow(scratch: &Scratch, commands: Value) {
    scratch.put(
        "brief.json",
        json!({"agent_policies": {"prover": {"commands": commands}}}).to_string(),
    );
}

#[test]
fn the_first_entry_that_matches_in_full_takes_the_run() {
    let scratch = Scratch::new();
    allow(
        &scratch,
        json!([
            {"prefix": ["t"]},
            {"prefix": ["t"], "args": ["a|ab"]},
            {"prefix": ["t"], "args": ["-v", "(?!-).+"], "variadic": true},
            {"prefix": ["t", "a"], "variadic": true},
        ]),
    );
    let cases = [
        ("t", json!(0)),
        ("t ab", json!(1)),
        ("t a", json!(1)),
        ("t -v x y", json!(2)),
        ("t -v a..b", json!(2)),
        ("t abc", Value::Null),
        ("t -v", Value::Null),
        ("t -v x -y", Value::Null),
        ("t -v x/../y", Value::Null),
        (r"t -v ..\y", Value::Null),
        ("t a b", Value::Null),
        ("tt", Value::Null),
    ];
    for (command, entry) in cases {
        scratch.fill(&[run(command, 1), with(run(command, 1), json!({"agent": "other"}))]);
        let agents = &scratch.json("report --group-by allowlist --min-repeats 1", 0)["agents"];
        assert_eq!(
            [&agents["prover"]["commands"][0]["entry"], &agents["other"]["commands"][0]["entry"]],
            [&entry, &Value::Null],
            "{command}"
        );
    }
}

#[test]
fn a_bad_brief_or_pattern_is_named() {
    let scratch = Scratch::with_rows(&[run(&format!("t {}!", "a".repeat(60)), 1)]);
    assert_has(&scratch.run("report --group-by allowlist", 2).err, "--brief");
    allow(&scratch, json!([{"prefix": ["t"], "args": ["(a"]}]));
    assert_has(
        &scratch.run("report --group-by allowlist", 2).err,
        "agent_policies.prover.commands[0]: the pattern `(a`",
    );
    allow(&scratch, json!([{"prefix": "t"}]));
    assert_has(
        &scratch.run("report --group-by allowlist", 2).err,
        "commands[0].prefix: invalid type",
    );
    allow(&scratch, json!([{"prefix": ["t"], "args": [r"((?=a)a|a|aa)+\1b"]}]));
    assert_has(&scratch.run("report --group-by allowlist", 0).out, "backtracking limit");
}

#[test]
fn groups_stay_whole_when_the_cache_is_emptied() {
    let long = "x".repeat(5000);
    let rows: Vec<_> =
        (0..900).map(|number| run(&format!("python3 q.py {long}{number}"), 1)).collect();
    let scratch = Scratch::with_rows(&rows);
    assert_has(&scratch.run("report", 0).out, "--group-by shape");
    let report = scratch.json("report --group-by shape --threads 1", 0);
    let commands = &report["agents"]["prover"]["commands"];
    assert_eq!(
        (each(commands, "prefix"), each(commands, "count")),
        (json!([["python3", "q.py", "ARG"]]), json!([900]))
    );
}

#[test]
fn the_first_entry_wins_however_the_patterns_of_an_allowlist_start() {
    let entries = [
        (vec!["job12"], "job12"),
        (vec!["job1+", "é\\\"."], "job11 é\"x"),
        (vec!["jobx?"], "job"),
        (vec!["job3|other"], "other"),
        (vec!["(?i)job4"], "JOB4"),
        (vec!["^job5/(a|b)$"], "job5/b"),
        (vec!["job6", r"a\\b"], r"job6 a\b"),
        (vec![r"job\d"], "job7"),
    ];
    let rows = entries.each_ref().map(|(_, words)| run(&format!("make {words}"), 1));
    let scratch = Scratch::with_rows(&rows);
    let mut commands =
        Vec::from(entries.map(|(args, _)| json!({"prefix": ["make"], "args": args})));
    commands.push(json!({"prefix": ["make", "job7"]}));
    scratch.put(
        "brief.json",
        json!({"agent_policies": {"prover": {"commands": commands}}}).to_string(),
    );
    let report = scratch.json("report --group-by allowlist --min-repeats 1", 0);
    assert_eq!(
        each(&report["agents"]["prover"]["commands"], "entry"),
        json!([0, 1, 2, 3, 4, 5, 6, 7])
    );
}
