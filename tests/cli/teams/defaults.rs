//! No option is needed for a true answer, and none of a team's evidence can be written over.

use super::*;

const KEYS: &str = "../.config/agentteams/keys";

#[test]
fn every_scan_finds_the_key_that_signed() {
    let scratch = Scratch::team_with_a_case();
    scratch.put_key(&format!("{KEYS}/a.key"), NEW_KEY);
    let foreign = scratch.run("report", 0).out;
    assert_has(&foreign, "Tried 1 key");
    scratch.put_key(&format!("{KEYS}/deep/b"), KEY);
    assert_eq!(scratch.json("report", 0)["signatures_verified"], true);

    // The head is now the forger's, so the first row tells which key it should be.
    scratch.append_signed(&[run("forged", 1)], b"a key that is nowhere");
    let cite = "need cite N-2 -- lake env lean";
    for command in ["report", "audit", "check --max-refused 999", "fleet .", "log", cite] {
        scratch.run(command, 1);
    }
    for command in ["report --keyless", "fleet . --keyless", "--mcp-need-report"] {
        scratch.run(command, 0);
    }
}

#[test]
fn only_the_commands_that_vouch_hold_a_foreign_ledger_to_the_runners_key() {
    let scratch = Scratch::team();
    let runners = format!("{KEYS}/proposal-ledger.key");
    for (key, code) in [(NEW_KEY, 1), (b"\n", 2)] {
        scratch.put_key(&runners, key);
        scratch.run("report", 0);
        for command in ["verify", "checkpoint", "archive --to ../archive"] {
            scratch.run(command, code);
        }
    }
}

#[test]
fn verify_renews_a_checkpoint_only_with_the_teams_keys() {
    let scratch = Scratch::configured_and_busy();
    let backup = scratch.backup();
    scratch.append(&[run("make", 1)]);
    let longer = scratch.backup();
    for (command, code) in [("verify --keyless", 0), ("verify", 1)] {
        scratch.restore(&longer);
        scratch.run(command, 0);
        scratch.restore(&backup);
        scratch.run("report", code);
    }
}

#[test]
fn a_gate_that_checked_nothing_does_not_pass() {
    let scratch = Scratch::with_rows(&[write("a", "", "b")]);
    scratch.put("empty.jsonl", "");
    scratch.put("bare.json", "{}");
    for (command, code) in [
        ("check", 2),
        ("check --max-incidents 0 --agent porver", 2),
        ("audit --agent prover --agent porver", 2),
        ("audit --lines 2-", 2),
        ("compare --at line:9 --fail-on-regression", 2),
        ("audit --brief bare.json", 2),
        ("checkpoint --ledger empty.jsonl", 2),
        ("audit --ledger empty.jsonl", 2),
        ("files other --fail-on-change", 3),
        ("changes --fail-on-untested", 3),
        ("check --max-incidents 0 --agent prover --since 2030-01-01", 0),
        ("report --agent porver", 0),
    ] {
        scratch.run(command, code);
    }
}

#[test]
fn commands_that_ran_once_are_held_to_budgets_by_their_shape() {
    let failed =
        |number| with(run(&format!("python3 q.py {number}.sql"), 600_000), json!({"exit": 1}));
    let scratch = Scratch::with_rows(&Vec::from_iter((0..50).map(failed)));
    for budget in ["--max-median-ms 1m", "--max-p95-ms 1m", "--max-failure-rate 50"] {
        assert_eq!(scratch.json(&format!("check {budget}"), 3)["commands_checked"], 1);
    }
    scratch.fill(&[failed(0)]);
    scratch.run("check --max-median-ms 1m", 3);
    scratch.run("check --max-failure-rate 50", 0);
}

#[test]
fn an_output_replaces_no_key_configuration_or_archive() {
    let scratch = Scratch::configured_and_busy();
    scratch.run("archive", 0);
    scratch.run("sample ../other --rows 40", 0);
    scratch.run("sample ../third --rows 40", 0);
    scratch.run("archive -p ../third --to ../old", 0);
    scratch.run("proof keygen --name example.org/a --output ../seal", 0);
    scratch.shell(&format!("ln -s {CONFIG} link")).exits(0);
    let (key, segment) = (format!("{KEYS}/own.key"), format!("{FOLDER}/archive/000001.jsonl.zst"));
    for file in
        [&key, &segment, CONFIG, "link", "../seal", "../old/index.json", "../old/000001.head"]
    {
        let before = scratch.bytes(file);
        for command in ["report -p ../other", "export -p ../other", "fleet ../other"] {
            scratch.run(&format!("{command} --output {file}"), 1);
        }
        assert_eq!(scratch.bytes(file), before, "{file}");
    }
    for file in [format!("{FOLDER}/accepted.json"), format!("{KEYS}/proposal-ledger.key")] {
        scratch.run(&format!("report --state {file}"), 1);
        assert!(!scratch.root.join(&file).exists(), "{file}");
    }
}

#[test]
fn a_new_output_has_no_permission_that_the_ledger_lacks() {
    let scratch = Scratch::team();
    let script = format!(
        "umask 022; chmod 640 {LEDGER}; ledgerscan export -o ../rows
        ledgerscan report --format prometheus -o ../metrics --state ../state"
    );
    scratch.shell(&script).exits(0);
    let mode =
        |name| fs::metadata(scratch.home.path().join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(["rows", "metrics", "state"].map(mode), [0o640, 0o644, 0o600]);
}

#[test]
fn a_fleet_misses_no_project_for_its_name() {
    let scratch = Scratch::new();
    for name in ["._x", "y"] {
        scratch.run(&format!("sample work/{name} --rows 20"), 0);
    }
    scratch.run("fleet work --checkpoints kept", 0);
    fs::remove_dir_all(scratch.root.join("work/._x")).unwrap();
    assert_has(&scratch.run("fleet work --checkpoints kept", 1).out, "._x");
}

#[test]
fn a_state_proves_the_archive_too() {
    let scratch = Scratch::configured_and_busy();
    scratch.run("archive", 0);
    scratch.run("status", 0);
    let name = format!("{FOLDER}/archive/000001.jsonl.zst");
    let (path, mut bytes) = (scratch.root.join(&name), scratch.bytes(&name));
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    scratch.put(&name, bytes);
    fs::File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
    assert_has(&scratch.attention(1).join(" "), "record");
}
