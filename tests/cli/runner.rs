//! Beside a real runner: its sandbox hides the ledger, and it blames our writes on its commands.

use std::fs;
use std::io::Write;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::json;

use crate::support::*;

const HEARTBEAT: &str = ".agentteams-status/heartbeat";

/// Leaves a heartbeat that is so many seconds old.
fn beat(scratch: &Scratch, file: &str, age: f64) {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64();
    scratch.put(file, format!("{}\n", now - age));
}

#[test]
fn a_hidden_ledger_is_never_one_that_is_not_there_yet() {
    let scratch = Scratch::team_with_a_case();
    beat(&scratch, HEARTBEAT, 9999.0);
    fs::remove_dir_all(scratch.root.join(".agentteams")).unwrap();
    for _missing_and_then_empty in 0..2 {
        for command in ["report", "--mcp-need-report", "verify", "log", "need audit", "watch"] {
            assert_has(&scratch.run(command, 2).err, "hidden or gone");
        }
        for key in ["", "--key-file sample.key"] {
            let output = scratch.run(&format!("--verify-proposal-ledger {key}"), 1);
            assert_has(&output.err, "sandbox");
            assert_eq!(output.out, "");
        }
        scratch.run("need note --agent prover --capability c --text t", 0);
        fs::create_dir_all(scratch.root.join(".agentteams")).unwrap();
    }
    scratch.put(".agentteams/runner.lock", "");
    assert_eq!(scratch.run("--verify-proposal-ledger", 0).out, "Proposal ledger: OK\n");
}

#[test]
fn writing_inside_a_project_warns_while_its_runner_is_alive() {
    let scratch = Scratch::team();
    scratch.append(&[run("make", 1)]);
    let commands = [
        "export -o X",
        "report -o X",
        "changes -o X",
        "checkpoint -o X.json",
        "report --state X.state",
        "check --max-refused 999 --state X.state",
        "fleet . -o X",
        "sample X.demo --rows 5",
        "watch --silent 1s --exit-on-alert --metrics X",
    ];
    let warns = |command: &str, place: &str| {
        let output = scratch.shell(&format!("ledgerscan {}", command.replace('X', place)));
        output.err.contains("whose runner is alive")
    };
    beat(&scratch, HEARTBEAT, 16.0);
    assert!(!warns(commands[0], "inside"));
    for command in commands {
        beat(&scratch, ".agentteams/runner.heartbeat", -10.0);
        assert!(warns(command, "references/inside") && !warns(command, "../outside"), "{command}");
    }
    assert_has(&scratch.run("fleet . --state states", 0).out, "runner is alive");
    assert_eq!(warns("report > X", "inside"), cfg!(target_os = "linux"));
    assert_has(&scratch.json("report --state s", 0)["warnings"].to_string(), "runner is alive");
}

#[test]
fn nothing_is_written_inside_a_project_during_a_command() {
    let scratch = Scratch::team_with_a_case();
    let warnings = |command| scratch.json(command, 0)["warnings"].clone();
    let note = "need note --agent prover --capability c --text t";
    scratch.append(&[start("make")]);
    assert_eq!(warnings(note), json!([]));
    beat(&scratch, HEARTBEAT, -10.0);
    let before = (scratch.text(REGISTER), scratch.files_in("."));
    for command in
        [note, "need decide N-2 --writes yes --save", "report -o page", "report --state state"]
    {
        assert_has(&scratch.run(command, 2).err, "in the middle of a command");
    }
    assert_eq!((scratch.text(REGISTER), scratch.files_in(".")), before);
    scratch.append(&[run("make", 1)]);
    assert_eq!(warnings(note), json!([]));
}

#[test]
fn a_change_of_the_register_waits_for_a_writer_that_has_locked_the_file() {
    let scratch = Scratch::team_with_a_case();
    let mut register = fs::File::options().append(true).open(scratch.root.join(REGISTER)).unwrap();
    register.lock().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| scratch.run("need note --agent prover --capability ours --text t", 0));
        // Only so that a change that ignored the lock would get far enough to lose the row.
        std::thread::sleep(Duration::from_millis(500));
        register.write_all(b"N-3,prover,theirs,runtime-gap,no,,,,,,open,\n").unwrap();
        register.unlock().unwrap();
    });
    let capabilities = each(&scratch.json("need list", 0)["rows"], "capability");
    assert_has(&capabilities.to_string(), r#""theirs","ours""#);
}
