//! `log`, the timeline.

use serde_json::{Value, json};

use crate::support::*;

fn incident() -> Scratch {
    Scratch::with_rows(&[
        json!({"action": "apply-direct", "agent": "devops", "path": "config/prod.env", "bytes": 9}),
        start("migrate --all"),
        start("rotate"),
        with(
            run("rotate", 40),
            json!({"undeclared_writes": ["config/prod.env"], "purpose": "renew"}),
        ),
        with(run("make docs", 5), json!({"exit": 2})),
        json!({"action": "apply-proposal", "agent": "devops", "path": "config/old/x.env"}),
        start("deploy"),
    ])
}

fn lines(output: Output) -> Vec<u64> {
    output
        .out
        .lines()
        .map(|line| line.parse::<Value>().unwrap()["line"].as_u64().unwrap())
        .collect()
}

#[test]
fn filters_combine() {
    let scratch = incident();
    for (options, expected) in [
        ("", &[1, 2, 4, 5, 6, 7][..]),
        ("--path 'config/*.env'", &[1, 4]),
        ("--path 'config/**'", &[1, 4, 6]),
        ("--failed", &[4, 5]),
        ("--failed -- make", &[5]),
        ("--unfinished", &[2, 7]),
        ("--unfinished --lines 1-3", &[2]),
        ("--action run-request-start --action apply-direct", &[1, 2, 3, 7]),
        ("--lines 5- --last 2", &[6, 7]),
        ("--agent devops --last 1", &[6]),
        ("--around 2026-10-01T03:05", &[4]),
        ("--around 2026-10-01T03:05:01", &[]),
    ] {
        assert_eq!(lines(scratch.run(&format!("log --json {options}"), 0)), expected, "{options}");
    }
    assert_has(&scratch.run("log --agent nobody", 0).err, "No row matches");
    scratch.run("log --path '['", 2);
}

#[test]
fn each_row_is_told_in_one_line_also_from_a_pipe() {
    let scratch = incident();
    let text = scratch.run("log", 0).out;
    insta::assert_snapshot!(text);
    assert_eq!(
        scratch.shell(&format!("gzip < {LEDGER} | ledgerscan log --ledger -")).exits(0).out,
        text
    );
}

#[test]
fn a_path_matches_itself_however_it_is_spelled() {
    let scratch = Scratch::new();
    let root = scratch.root.display();
    let absolute = format!("{root}/src/y.py");
    let paths = ["app/[id]/page.tsx", "app/[user-id]/{a,b}.tsx", "./src/x.py", &absolute, r"a\*"];
    scratch.fill(&paths.map(|path| json!({"action": "apply-proposal", "path": path})));
    std::os::unix::fs::symlink(&scratch.root, scratch.home.path().join("link")).unwrap();
    let through_link = format!("{}/link/src/x.py", scratch.home.path().display());
    for (pattern, lines) in [
        (paths[0], &[1][..]),
        (paths[1], &[2]),
        (paths[4], &[5]),
        ("app/[id]/*.tsx", &[1]),
        ("./src/x.py", &[3]),
        ("src/[xy].py", &[3, 4]),
        (&format!("{root}/src/*.py"), &[3, 4]),
        (&through_link, &[3]),
        ("/src/x.py", &[]),
        ("app/[never-written]/page.tsx", &[]),
    ] {
        let output = scratch.run(&format!("log --json --path '{pattern}'"), 0).out;
        let line_of = |row: &str| row.parse::<serde_json::Value>().unwrap()["line"].clone();
        assert_eq!(output.lines().map(line_of).collect::<Vec<_>>(), lines, "{pattern}");
    }
    scratch.run("log --path 'src/[x'", 2);
}

#[test]
fn showing_a_line_that_was_lost_tells_of_the_truncation() {
    let scratch = Scratch::team();
    assert_has(&scratch.run("show 901", 2).err, "choose lines up to 900");
    scratch.edit_lines(|lines| lines.truncate(800));
    assert_has(&scratch.run("show 850", 2).err, "the ledger was truncated");
}

#[test]
fn an_investigation_starts_from_a_word_an_incident_or_a_dispatch() {
    let dispatch =
        |agent: &str, id: &str| json!({"action": "issue-dispatch", "agent": agent, "id": id});
    let scratch = Scratch::with_rows(&[
        dispatch("prover", "aa11"),
        with(write("Café.py", "1", "2"), json!({"rationale": "say \"hi\""})),
        dispatch("tester", "cc33"),
        with(run("make --fast", 4321), json!({"survivors_killed": true, "confined": "bwrap"})),
        dispatch("prover", "bb22"),
        start("hung"),
    ]);
    let hash = ledgerscan::internals::hash(b"2");
    for (options, expected) in [
        ("--grep café", &[2][..]),
        ("--grep É", &[]),
        ("--grep '\"hi'", &[2]),
        (&format!("--grep {}", &hash[..12]), &[2]),
        ("--grep --fast", &[4]),
        ("--grep 4321", &[4]),
        ("--grep rationale", &[]),
        ("--grep hung", &[6]),
        ("--incidents", &[4]),
        ("--dispatch aa11", &[1, 2, 4]),
        ("--dispatch bb22", &[5, 6]),
        ("--dispatch aa", &[1, 2, 4]),
    ] {
        let out =
            scratch.shell(&format!("ledgerscan log --ledger - {options} < {LEDGER}")).exits(0).out;
        let lines: Vec<u64> = out.lines().map(|line| line[..7].trim().parse().unwrap()).collect();
        assert_eq!(lines, expected, "{options}");
    }
    assert_has(&scratch.run("log --lines 1", 0).out, "was dispatched as aa11");
    let record = |line: u64| scratch.run(&format!("export --json --lines {line}"), 0).json();
    assert_eq!(
        [&record(1)["dispatch"], &record(2)["new"], &record(4)["confined"]],
        ["aa11", &hash, "bwrap"]
    );
}
