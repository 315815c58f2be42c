use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::support::*;

#[test]
fn a_check_waits_for_the_runner_to_replace_the_head() {
    let scratch = Scratch::with_rows(&[run("x", 1), run("x", 2)]);
    let (ledger, head) = (scratch.bytes(LEDGER), scratch.bytes(HEAD));
    scratch.fill(&[run("x", 1)]);

    let mut file = File::options().append(true).open(scratch.root.join(LEDGER)).unwrap();
    file.lock().unwrap();
    file.write_all(&ledger[scratch.bytes(LEDGER).len()..]).unwrap();
    let verdict = std::thread::scope(|scope| {
        let check = scope.spawn(|| scratch.json("verify", 0));
        // Only so that a check that ignored the lock would get far enough to fail.
        std::thread::sleep(Duration::from_millis(300));
        scratch.put("new.head", head);
        fs::rename(scratch.root.join("new.head"), scratch.root.join(HEAD)).unwrap();
        file.unlock().unwrap();
        check.join().unwrap()
    });
    assert_eq!((&verdict["rows"], &verdict["warnings"]), (&json!(2), &json!([])));
}

#[test]
#[ignore = "waits for 30 seconds"]
fn a_lock_that_is_never_released_ends_in_a_warning() {
    let scratch = Scratch::team();
    let ledger = File::open(scratch.root.join(LEDGER)).unwrap();
    ledger.lock().unwrap();
    assert_has(&scratch.run("verify", 0).out, "without its lock");
}

/// Runs `interfere` in the middle of a scan: an export cannot finish until its pipe is read.
fn during_export(options: &str, interfere: impl FnOnce(File)) -> (Option<i32>, String) {
    let scratch = Scratch::new();
    scratch.run("sample . --rows 60000", 0);
    let mut command = scratch.command(&format!("export --threads 2 {options}"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    interfere(File::options().append(true).open(scratch.root.join(LEDGER)).unwrap());
    let done = child.wait_with_output().unwrap();
    (done.status.code(), String::from_utf8(done.stderr).unwrap())
}

#[test]
fn the_runner_may_append_during_a_scan() {
    for options in ["", "--no-mmap"] {
        let outcome = during_export(options, |mut ledger| {
            ledger.try_lock().unwrap();
            ledger.write_all(b"{\"half\": ").unwrap();
        });
        assert_eq!(outcome, (Some(0), String::new()));
    }
}

#[test]
fn a_ledger_that_shrinks_ends_in_a_message() {
    for options in ["", "--no-mmap"] {
        for kept in [|_| 1000, |length| length - 1] {
            let (code, message) = during_export(options, |ledger| {
                ledger.set_len(kept(ledger.metadata().unwrap().len())).unwrap()
            });
            assert_eq!(code, Some(2));
            assert_has(&message, "shrank");
        }
    }
}
