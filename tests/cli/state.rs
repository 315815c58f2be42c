//! `--state`, and the ways in which resuming is known to go wrong.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

const RESUME: &str = "report --state ../state";

/// Resumes, holds the figures to a full scan's, and gives the resumed report.
#[track_caller]
fn resumed(scratch: &Scratch, options: &str, code: i32) -> Value {
    let report = scratch.json(&format!("{RESUME} {options}"), code);
    let full = scratch.json(&format!("report {options}"), code);
    for key in ["rows", "agents", "days", "findings", "incidents"] {
        assert_eq!(report[key], full[key], "{key}");
    }
    report
}

#[test]
fn only_new_rows_are_read_and_a_half_written_one_counts_once() {
    let scratch = Scratch::team();
    assert_eq!(resumed(&scratch, "", 0)["rows_not_reread"], 0);
    scratch.append(&[run("x", 1), run("x", 2)]);
    let whole = scratch.bytes(LEDGER);
    scratch.put(LEDGER, &whole[..whole.len() - 30]);
    resumed(&scratch, "", 1);
    scratch.put(LEDGER, whole);
    assert_eq!(resumed(&scratch, "", 0)["rows_not_reread"], 901);
    assert_eq!(scratch.run(RESUME, 0).out, scratch.run("report", 0).out);
}

#[test]
fn a_replaced_ledger_that_outgrew_the_offset_is_scanned_in_full() {
    let scratch = Scratch::with_rows(&vec![run("old", 1); 5]);
    resumed(&scratch, "", 0);
    scratch.fill(&vec![run("new", 1); 50]);
    let report = resumed(&scratch, "", 0);
    assert_eq!(report["rows_not_reread"], 0);
    assert_has(&report["warnings"].to_string(), "replaced or rewritten");
}

#[test]
fn a_state_that_is_damaged_or_made_otherwise_is_dropped() {
    let scratch = Scratch::team();
    resumed(&scratch, "", 0);
    let state = scratch.bytes("../state");
    let mut flipped = state.clone();
    flipped[state.len() / 2] ^= 1;
    for damaged in [&flipped, &state[..state.len() / 2], &state[..3], &[], &[0; 99]] {
        scratch.put("../state", damaged);
        assert_eq!(resumed(&scratch, "", 0)["rows_not_reread"], 0);
    }
    for options in ["--group-by shape", "--prefix-words 1", "--key-file sample.key"] {
        scratch.put("../state", &state);
        assert_eq!(resumed(&scratch, options, 0)["rows_not_reread"], 0, "{options}");
    }
}

#[test]
fn a_state_that_was_moved_serves_the_same_rows_and_no_others() {
    let (scratch, copy, other) =
        (Scratch::team(), Scratch::team(), Scratch::with_rows(&[run("x", 1)]));
    resumed(&scratch, "", 0);
    for (project, spared) in [(copy, 900), (other, 0)] {
        project.put("../state", scratch.bytes("../state"));
        assert_eq!(resumed(&project, "", 0)["rows_not_reread"], spared);
    }
}

#[test]
fn a_file_that_is_no_state_is_left_alone() {
    let scratch = Scratch::team();
    for name in [LEDGER, REGISTER, "brief.json"] {
        let before = scratch.bytes(name);
        assert_has(&scratch.shell(&format!("ledgerscan report --state {name}")).err, "refused");
        assert_eq!(scratch.bytes(name), before);
    }
    scratch.run("report --state s --output s", 1);
}

#[test]
fn scans_at_once_and_kills_leave_a_state_that_is_right() {
    let scratch = Scratch::team();
    for round in 0..12 {
        scratch.append(&[run("x", round)]);
        let spawn = |()| scratch.command(RESUME).stdout(Stdio::null()).spawn().unwrap();
        let [mut killed, mut first, mut second] = [(); 3].map(spawn);
        std::thread::sleep(std::time::Duration::from_millis(2 * round));
        killed.kill().unwrap();
        killed.wait().unwrap();
        assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
        assert_eq!(resumed(&scratch, "", 0)["rows_not_reread"], json!(901 + round));
    }
    fs::remove_file(scratch.root.join(LEDGER)).unwrap();
    resumed(&scratch, "", 1);
}

#[test]
fn lines_that_are_read_again_are_held_to_the_pins_of_accepted_findings() {
    let scratch = Scratch::with_rows(&vec![run("true", 1); 5]);
    scratch.tear(&[run("x", 1)]);
    scratch.run("accept 6 --reason crash -o ../a.json", 0);
    let command = "report --state ../s --accepted ../a.json --lines 1-";
    scratch.run(command, 0);
    let other = Scratch::with_rows(&vec![run("fake", 1); 5]).text(LEDGER);
    scratch.edit_lines(|lines| drop(lines.splice(..5, [other])));
    let findings = &scratch.json(command, 1)["findings"];
    assert_eq!(each(findings, "kind"), json!(["unreadable_row", "checkpoint_mismatch"]));
}

#[test]
fn jobs_with_and_without_the_history_share_one_state() {
    let scratch = Scratch::team();
    for (options, spared) in [("", 0), ("--changes", 0), ("--changes", 900), ("", 900)] {
        assert_eq!(resumed(&scratch, options, 0)["rows_not_reread"], spared, "{options}");
    }
    let changes =
        |command: &str| scratch.json(&format!("{command} --changes"), 0)["commands_tested"].clone();
    assert_eq!(changes(RESUME), changes("report"));
}

#[test]
fn a_state_is_written_at_first_and_then_only_for_new_rows() {
    let scratch = Scratch::with_rows(&[]);
    let inode = || {
        scratch.run(RESUME, 0);
        scratch.root.join("../state").metadata().unwrap().ino()
    };
    let of_no_rows = inode();
    scratch.append(&[run("x", 1)]);
    let of_one_row = inode();
    assert!(of_one_row != of_no_rows && of_one_row == inode());
}

#[test]
fn the_rows_that_a_window_reads_again_are_not_counted_as_spared() {
    let scratch = Scratch::new();
    scratch.run("sample . --rows 4000", 0);
    scratch.run(RESUME, 0);
    let spared = |lines: &str| {
        let report = scratch.json(&format!("{RESUME} --lines {lines}"), 0);
        report["rows_not_reread"].as_u64().unwrap()
    };
    assert_eq!([spared("1-"), spared("4001-")], [0, 4000]);
    let first_stretch = 4000 - spared("1");
    assert!((1..2000).contains(&first_stretch));
    assert_eq!(spared(&first_stretch.to_string()), 4000 - first_stretch);
}

#[test]
fn small_appends_do_not_each_make_the_state_larger() {
    let scratch = Scratch::new();
    scratch.run("sample . --rows 2000", 0);
    let size_after_an_append = |_| {
        scratch.append(&[run("x", 1)]);
        scratch.run(RESUME, 0);
        scratch.bytes("../state").len()
    };
    let sizes: Vec<_> = (0..12).map(size_after_an_append).collect();
    // A stretch of its own takes over 32 bytes, for its hash alone.
    assert!(sizes[11] < sizes[1] + 5 * 32, "{sizes:?}");
}

#[test]
fn changes_resumes_from_a_state_as_a_report_does() {
    let scratch = Scratch::new();
    scratch.run("sample . --regression", 0);
    let full = scratch.json("changes --state ../state", 0);
    let resumed = scratch.json("changes --state ../state --fail-on-regression", 3);
    assert_eq!((&full["rows_not_reread"], &resumed["rows_not_reread"]), (&json!(0), &json!(5000)));
    assert_eq!(resumed["changes"], full["changes"]);
    scratch.run("changes --state ../state --output ../state", 1);
}
