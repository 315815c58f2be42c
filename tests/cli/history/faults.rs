//! `archive` with a failure or a kill at each system call that writes. `strace` injects them.

use std::collections::BTreeMap;

use ledgerscan::internals::KEY;
use serde_json::json;

use super::*;

/// Those with a `?` do not exist on every architecture.
const CALLS: &str =
    "?mkdir,mkdirat,openat,write,fsync,ftruncate,linkat,?renameat,renameat2,unlinkat,flock";

/// What the archive is like before the run that fails.
#[derive(Clone, Copy, Debug)]
enum Start {
    NoArchive,
    OneSegment,
    /// An earlier run was cut short, and the ledger has grown since.
    StandIn,
}

/// The project, and all the text of its history.
fn prepare(start: Start) -> (Scratch, Vec<u8>) {
    let (scratch, mut history) = (Scratch::with_rows(&runs("one", 40)), Vec::new());
    let first = scratch.bytes(LEDGER);
    match start {
        Start::NoArchive => {}
        Start::OneSegment => {
            scratch.archive();
            scratch.fill(&runs("two", 30));
            history = first;
        }
        Start::StandIn => {
            scratch.archive();
            scratch.put(LEDGER, first);
            scratch.append(&runs("later", 30));
        }
    }
    history.extend(scratch.bytes(LEDGER));
    scratch.put("../key", KEY);
    (scratch, history)
}

fn traced(scratch: &Scratch, options: &str) -> Output {
    scratch.shell(&format!(
        "strace -f -o ../trace -e trace='{CALLS}' {options} ledgerscan {ARCHIVE} --key-file ../key --threads 1"
    ))
}

/// Each call that an undisturbed run makes from its first look at the ledger on, as its name and its
/// number among the calls of that name. An `openat` counts only if it is for writing.
fn calls_from(start: Start) -> Vec<(String, u32)> {
    let (scratch, _) = prepare(start);
    traced(&scratch, "").exits(0);
    let (mut counts, mut calls, mut has_begun) = (BTreeMap::new(), Vec::new(), false);
    for line in scratch.text("../trace").lines() {
        let Some((before, _)) = line.split_once('(') else { continue };
        let name = before.split_whitespace().last().unwrap().to_owned();
        let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        has_begun |= line.contains("proposal-ledger.jsonl");
        if has_begun && (name != "openat" || line.contains("O_WRONLY")) {
            calls.push((name, *count));
        }
    }
    calls
}

fn assert_survives(start: Start, injection: &str) {
    let (scratch, history) = prepare(start);
    let (rows, case) =
        (history.iter().filter(|byte| **byte == b'\n').count(), format!("{start:?} {injection}"));
    let outcome = traced(&scratch, &format!("-e inject={injection}"));
    let trace = scratch.text("../trace");
    assert!(trace.contains("(INJECTED)") || trace.contains("killed by SIGKILL"), "{case}");
    assert!(!outcome.err.contains("panicked"), "{case}: {}", outcome.err);
    assert!(outcome.code != Some(0) || scratch.text(LEDGER).is_empty(), "{case}");

    // Only the note tells this command of the archive.
    let verdict = Output::of(&mut scratch.command("verify --key-file ../key --json"), b"").json();
    assert_eq!(
        (&verdict["chain_problems"], &verdict["rows"]),
        (&json!([]), &json!(rows)),
        "{case}"
    );
    if !scratch.text(LEDGER).is_empty() {
        scratch.run(ARCHIVE, 0);
        let names = [scratch.files_in("../archive"), scratch.files_in(".agentteams")].concat();
        assert!(!names.iter().any(|name| name.ends_with(".tmp")), "{case}: {names:?}");
    }
    let segments = (1..).take_while(|number| scratch.has(&segment(*number)));
    assert_eq!(
        segments.flat_map(|number| scratch.unpacked(number)).collect::<Vec<_>>(),
        history,
        "{case}"
    );
    assert_eq!(scratch.json(VERIFY, 0)["rows"], rows, "{case}");
}

#[test]
#[ignore = "needs strace"]
fn every_row_is_there_once_after_a_failure_or_a_kill_at_any_call() {
    let mut cases = Vec::new();
    for start in [Start::NoArchive, Start::OneSegment, Start::StandIn] {
        let calls = calls_from(start);
        assert!(calls.len() > 25, "{calls:?}");
        for (name, number) in calls {
            // With the `+`, every later call fails too, as on a disk that stays full.
            for fault in [
                format!("error=EIO:when={number}"),
                format!("error=ENOSPC:when={number}+"),
                format!("signal=KILL:when={number}"),
            ] {
                cases.push((start, format!("{name}:{fault}")));
            }
        }
    }
    std::thread::scope(|scope| {
        for share in cases.chunks(cases.len().div_ceil(4)) {
            scope.spawn(move || {
                share.iter().for_each(|(start, injection)| assert_survives(*start, injection))
            });
        }
    });
}

/// A kill cannot show this, because the kernel keeps what a dead process wrote.
#[test]
#[ignore = "needs strace"]
fn each_file_is_durable_before_the_next_step() {
    let (scratch, _) = prepare(Start::NoArchive);
    traced(&scratch, "-y").exits(0);
    let home = scratch.root.parent().unwrap().display().to_string();
    let step_of = |line: &str| match line.split_once('(')?.0.split_whitespace().last()? {
        "fsync" if line.contains("/archive>") => Some("sync archive"),
        "fsync" if line.contains("/.agentteams>") => Some("sync project"),
        "fsync" if line.contains(&format!("<{home}>")) => Some("sync parent"),
        "fsync" => Some("sync file"),
        "ftruncate" => Some("empty"),
        "openat" => None,
        _ => [
            "000001.jsonl.zst",
            "000001.head",
            "index.json",
            "ledgerscan-archive.json",
            "proposal-ledger.head",
        ]
        .into_iter()
        .find(|name| line.contains(&format!(", \"{name}\""))),
    };
    let written = |name| ["sync file", name, "sync archive"];
    let expected = [
        &["sync parent"][..],
        &written("000001.jsonl.zst"),
        &written("000001.head"),
        &written("index.json"),
        &["sync file", "ledgerscan-archive.json", "sync project"],
        &["empty", "sync file"],
        &["sync file", "proposal-ledger.head", "sync project"],
    ];
    assert_eq!(
        scratch.text("../trace").lines().filter_map(step_of).collect::<Vec<_>>(),
        expected.concat()
    );
}
