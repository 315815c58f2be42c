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
