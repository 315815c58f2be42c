use serde_json::json;

use crate::support::*;

#[test]
fn figures_of_a_small_ledger() {
    let start = json!({"action": "run-request-start", "agent": "prover"});
    let mut rows = vec![
        run("a b c 1", 10),
        with(run("a b c 2", 21), json!({"exit": -9, "undeclared_writes": ["x.py"]})),
        json!({"action": "run-request-timeout", "agent": "prover", "argv": ["a", "b", "c"]}),
        run("once", 500),
        json!({
            "action": "apply-proposal",
            "agent": "prover",
            "bytes": 7,
            "gates": [{"gate": "lint", "duration_ms": 3}],
        }),
        json!({"action": "reject-staged", "agent": "prover"}),
        json!({
            "action": "run-request-refused",
            "agent": "prover",
            "reason": "['git', 'log'] is not on prover's command allowlist",
        }),
        json!({"action": "issue-dispatch", "agent": "idle"}),
    ];
    rows.extend(vec![start; 5]);
    let report = Scratch::with_rows(&rows).json("report", 0);
    let command = json!({
        "prefix": ["a", "b", "c"],
        "entry": null,
        "count": 3,
        "total_ms": 31,
        "median_ms": 15,
        "p95_ms": 21,
        "max_ms": 21,
        "failed": 2, "failures": {"exit": 1, "timeout": 1, "undeclared_writes": 1, "survivors": 0},
        "untimed": 1, "first_line": 1, "last_line": 3,
    });
    let prover = json!({
        "commands": [command], "unfinished": 1, "refused": 1,
        "proposals": {"count": 1, "bytes_total": 7, "bytes_median": 7},
        "register": {"verified": [], "unverified": []},
        "runs": {"count": 4, "total_ms": 531, "failed": 2},
        "writes": {"reject-staged": {"count": 1, "bytes_total": 0, "bytes_median": null}},
        "gates": [{"gate": "lint", "count": 1, "total_ms": 3, "median_ms": 3, "failed": 0}],
        "refused_commands": [{"prefix": ["git", "log"], "count": 1}],
        "refusals": [{
            "action": "run-request-refused",
            "count": 1,
            "reason": "['git', 'log'] is not on prover's command allowlist",
            "line": 7,
        }],
    });
    assert_eq!(report["agents"], json!({"prover": prover}));
    assert_eq!(
        report["period"],
        json!({"first": "2026-10-01T00:00:00+00:00", "last": "2026-10-01T12:00:00+00:00"})
    );
    let incident = json!({
        "line": 2,
        "time": "2026-10-01T01:00:00+00:00",
        "agent": "prover",
        "argv": ["a", "b", "c", "2"],
        "undeclared_writes": ["x.py"], "survivors_killed": false,
    });
    assert_eq!(report["incidents"], json!({"count": 1, "latest": [incident]}));
}

#[test]
fn sums_pass_64_bits_and_only_the_latest_incidents_are_kept() {
    let scratch =
        Scratch::with_rows(&vec![with(run("x", 1 << 53), json!({"survivors_killed": true})); 2050]);
    let output = scratch.run("report --json --threads 2", 0);
    assert_has(&output.out, &format!("\"total_ms\": {}", 2050_u128 << 53));
    assert_eq!(
        each(&output.json()["incidents"]["latest"], "line"),
        json!((1951..=2050).collect::<Vec<_>>())
    );
}

#[test]
fn one_warning_counts_the_values_of_the_wrong_type() {
    let rows = [
        run("x", 1),
        with(run("x", (1 << 53) + 1), json!({"exit": "1"})),
        with(run("x", 1), json!({"agent": 7})),
    ];
    let warning = "3 values of the wrong type or range counted as absent, the first in line 2.";
    assert_eq!(Scratch::with_rows(&rows).json("report", 0)["warnings"], json!([warning]));
}

#[test]
fn what_python_writes_verifies_and_counts_alike_in_any_spelling() {
    let scratch = Scratch::team();
    copy_folder(&repository("corpora/python"), &scratch.root);
    let [canonical, respelled] = ["canonical", "other-spellings"].map(|name| {
        assert_eq!(
            scratch.json(
                &format!("verify --key-file sample.key --ledger {name}.jsonl"),
                0
            )["signatures_verified"],
            true
        );
        scratch.json(
            &format!("report --min-repeats 1 --prefix-words 4 --ledger {name}.jsonl"),
            0,
        )["agents"]["prover"]
            .clone()
    });
    assert_eq!(canonical, respelled);
    assert_eq!(each(&canonical["commands"], "prefix")[0], json!(["cat", r"caf\udce9"]));
    assert_eq!(
        canonical["refused_commands"][0]["prefix"],
        json!(["it's", "\"q\"'", "\x1b\u{202e}\\", "é"])
    );
}

#[test]
fn filters_choose_rows_and_leave_the_chain_whole() {
    let mut rows = vec![run("x", 1); 48];
    rows[30] = with(run("x", 1), json!({"time": "yesterday"}));
    rows[31] = with(run("x", 1), json!({"agent": ""}));
    let scratch = Scratch::with_rows(&rows);
    for (filter, runs) in [
        ("--agent prover", 47),
        ("--agent prover --agent ?", 48),
        ("--since 2026-10-02", 23),
        ("--until 2026-10-02", 24),
        ("--since '2026-10-01 05:00' --until 2026-10-01T10:00:00+02:00", 3),
        ("--since 5200w", 47),
        ("--lines 30-32", 3),
    ] {
        let report = scratch.json(&format!("report {filter}"), 0);
        let counted = report["agents"]
            .as_object()
            .unwrap()
            .values()
            .map(|agent| agent["runs"]["count"].as_u64().unwrap());
        assert_eq!(counted.sum::<u64>(), runs, "{filter}");
    }
    assert_has(
        &scratch.run("report --agent prover --agent provr", 0).out,
        "\"provr\": check its spelling",
    );
    scratch.edit_lines(|lines| drop(lines.remove(0)));
    scratch.run("report --lines 40-45", 1);
}

#[test]
fn every_back_end_gives_the_same_bytes() {
    let scratch = Scratch::team();
    let expected = scratch.run("report --json --no-mmap", 0).out;
    for name in ledgerscan::internals::Backend::available().iter().map(|backend| backend.name()) {
        assert_eq!(
            scratch.shell(&format!("LEDGERSCAN_BACKEND={name} ledgerscan report --json")).out,
            expected
        );
        assert_has(
            &scratch.shell(&format!("LEDGERSCAN_BACKEND={name} ledgerscan --version")).out,
            name,
        );
    }
    assert_has(&scratch.shell("LEDGERSCAN_BACKEND=mmx ledgerscan report").exits(2).err, "portable");
}

#[test]
fn agentteams_flag_is_the_report() {
    let scratch = Scratch::team();
    let flag = format!("--mcp-need-report --project . --mcp-need-register {REGISTER}");
    assert_eq!(scratch.json(&flag, 0), scratch.json("report", 0));
}

#[test]
fn a_sample_is_signed_repeatable_and_overwrites_nothing() {
    let scratch = Scratch::new();
    scratch.put("b/brief.json", "mine");
    for arguments in ["a --rows 300", "b --rows 300", "c --rows 300 --seed 2"] {
        scratch.run(&format!("sample {arguments}"), 0);
    }
    scratch.run("sample a --rows 5", 2);
    let verdict = scratch.json("verify --project a --key-file a/sample.key", 0);
    assert_eq!(
        [&verdict["rows"], &verdict["signatures_verified"], &verdict["warnings"]],
        [&json!(300), &json!(true), &json!([])]
    );
    let [a, b, c] = ["a", "b", "c"].map(|folder| scratch.bytes(&format!("{folder}/{LEDGER}")));
    assert!(a == b && a != c);
    assert_eq!(scratch.text("b/brief.json"), "mine");
}

#[test]
fn the_last_day_of_the_year_9999_is_a_day_like_any_other() {
    let times = ["9999-12-31T00:00:00+00:00", "9999-12-31T23:59:59+00:00"];
    let scratch = Scratch::with_rows(&times.map(|time| with(run("x", 1), json!({"time": time}))));
    for _full_and_then_resumed in 0..2 {
        let report = scratch.json("report --since 9999-12-31 --state ../s", 0);
        assert_eq!(report["period"], json!({"first": times[0], "last": times[1]}));
        assert_eq!(each(&report["days"], "runs"), json!([2]));
    }
    assert_has(&scratch.run("report --format html", 0).out, "9999-12-31");
}
