//! `archive`: what it writes, and when it refuses.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use ledgerscan::Time;
use ledgerscan::internals::{KEY, appended, hash};
use serde_json::json;

use super::*;

#[test]
fn a_segment_has_the_exact_bytes_and_is_as_private_as_the_ledger() {
    let scratch = Scratch::with_rows(&runs("make", 3000));
    let text = format!("\u{feff}{}", scratch.text(LEDGER).replace('\n', "\r\n").trim_end());
    scratch.put(LEDGER, &text);
    scratch.put(DISPATCHES, "one\n");
    fs::set_permissions(scratch.root.join(LEDGER), fs::Permissions::from_mode(0o600)).unwrap();
    let (head, last) = (scratch.bytes(HEAD), scratch.json("verify", 0)["last_hash"].take());

    let archived = scratch.json(ARCHIVE, 0);
    assert_eq!(
        (&archived["segment_rows"], &archived["archived_rows"]),
        (&json!(3000), &json!(3000))
    );
    assert_eq!(scratch.files_in(".agentteams"), ["dispatches.jsonl"]);
    assert_eq!(scratch.files_in("../archive"), ["000001.head", "000001.jsonl.zst", "index.json"]);
    assert_eq!((scratch.unpacked(1), scratch.bytes("../archive/000001.head")), (text.into(), head));
    for name in ["../archive", &segment(1), "../archive/index.json"] {
        assert_eq!(scratch.root.join(name).metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    let index: Value = serde_json::from_str(&scratch.text("../archive/index.json")).unwrap();
    let period = ["2026-10-01T00:00:00+00:00", "2026-10-28T23:00:00+00:00"];
    assert_eq!(
        ["count", "last", "first_time", "last_time", "dispatches"]
            .map(|key| &index["segments"][0][key]),
        [&json!(3000), &last, &json!(period[0]), &json!(period[1]), &json!(hash(b"one\n"))]
    );

    // The segment's last line has no line end, and still does not fuse with the next.
    scratch.fill(&runs("next", 2));
    for state in ["", "--state ../state", "--state ../state"] {
        let report = scratch.json(&format!("report --archive ../archive {state}"), 0);
        assert_eq!(report["agents"]["prover"]["runs"]["count"], 3002);
    }
}

#[test]
fn the_commands_that_it_suggests_work() {
    let scratch = Scratch::with_rows(&runs("make", 3));
    let text = scratch.run(ARCHIVE, 0).out;
    let commands: Vec<_> = text.split('`').skip(1).step_by(2).collect();
    assert_eq!(commands.len(), 2, "{text}");
    for command in commands {
        assert_has(&scratch.shell(command).exits(0).out, "3");
    }
}

#[test]
fn what_would_do_harm_is_refused_and_changes_nothing() {
    let scratch = Scratch::with_rows(&runs("make", 5));
    let before = scratch.bytes(LEDGER);
    symlink(&scratch.root, scratch.home.path().join("link")).unwrap();
    for folder in [".", "inside", ".agentteams/old", "../link/inside", "../nowhere/../project/x"] {
        scratch.run(&format!("archive --to {folder}"), 2);
    }
    for options in
        ["--ledger .agentteams/proposal-ledger.jsonl", "--head x", "--archive ..", "--require-key"]
    {
        scratch.run(&format!("{ARCHIVE} {options}"), 2);
    }
    assert_has(&scratch.run("archive", 2).err, "--to");
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    for heartbeat in [".agentteams-status/heartbeat", ".agentteams/runner.heartbeat"] {
        scratch.put(heartbeat, (now + 600).to_string());
        assert_has(&scratch.run(ARCHIVE, 2).err, "is alive");
        scratch.put(heartbeat, (now - 16).to_string());
    }
    scratch.put("../other.key", "not-the-key-0123456789-abcdefghijklmnop");
    assert_eq!(
        scratch.json(&format!("{ARCHIVE} --key-file ../other.key"), 1)["segment"],
        json!(null)
    );
    assert!(
        scratch.bytes(LEDGER) == before && !scratch.has("../archive") && !scratch.has("inside")
    );

    // A runner that wants to start is not kept from its lock.
    scratch.put(".agentteams/runner.lock", "");
    let runner_lock = File::open(scratch.root.join(".agentteams/runner.lock")).unwrap();
    runner_lock.lock().unwrap();
    scratch.run(ARCHIVE, 0);
    assert_has(&scratch.run(ARCHIVE, 2).err, "no ledger");
}

#[test]
fn a_finding_comes_with_a_command_that_works_before_there_is_an_archive() {
    let scratch = Scratch::with_rows(&runs("make", 5));
    scratch.tear(&runs("make", 1));
    let text = scratch.run(ARCHIVE, 1).out;
    scratch.shell(&text.split('`').nth(1).unwrap().replace("FILE", "../accepted.json")).exits(0);
    scratch.run(&format!("{ARCHIVE} --accepted ../accepted.json"), 0);
    assert_eq!(kinds(&scratch.json(VERIFY, 1)), json!(["unreadable_row"]));
}

#[test]
fn only_the_last_list_of_grants_counts_and_only_for_thirty_days() {
    let grants = |days_ago: u64, active: Value| {
        let time = Time::try_from(SystemTime::now() - Duration::from_secs(86_400 * days_ago - 60));
        json!({"action": "direct-grants-loaded", "active": active, "time": time.unwrap()})
    };
    let cases = [
        (vec![grants(30, json!(["g"])), run("x", 1)], "", 2),
        (vec![grants(30, json!(["g"]))], "--reset-grant-counts", 0),
        (vec![grants(31, json!(["g"]))], "", 0),
        (vec![grants(2, json!(["g"])), grants(1, json!([]))], "", 0),
        (vec![grants(2, json!([])), grants(1, json!(["g"]))], "", 2),
    ];
    std::thread::scope(|scope| {
        for (rows, options, code) in &cases {
            scope.spawn(move || {
                Scratch::with_rows(rows).run(&format!("{ARCHIVE} {options}"), *code)
            });
        }
    });
}

#[test]
fn a_stand_in_replaces_its_segment_whether_the_index_has_that_or_not() {
    for is_listed in [true, false] {
        let scratch = Scratch::with_history();
        let (index, live) = (
            scratch.bytes("../archive/index.json"),
            [LEDGER, HEAD].map(|name| scratch.bytes(name)),
        );
        scratch.archive();
        scratch.put(LEDGER, &live[0]);
        scratch.put(HEAD, &live[1]);
        if !is_listed {
            scratch.put("../archive/index.json", index);
        }
        scratch.append(&runs("later", 5));
        let verdict = scratch.json(VERIFY, 0);
        assert_eq!((&verdict["rows"], &verdict["archived_rows"]), (&json!(65), &json!(50)));
        assert_has(verdict["warnings"][0].as_str().unwrap(), "cut short");

        let text = scratch.bytes(LEDGER);
        scratch.archive();
        assert_eq!(
            (scratch.json(VERIFY, 0)["rows"].take(), scratch.unpacked(3)),
            (json!(65), text)
        );
    }
}

#[test]
fn a_segment_with_other_rows_is_never_overwritten() {
    let scratch = Scratch::with_rows(&runs("make", 5));
    let short = [LEDGER, HEAD].map(|name| scratch.bytes(name));
    scratch.archive();
    let index = scratch.bytes("../archive/index.json");
    scratch.put(LEDGER, &short[0]);
    scratch.append(&runs("later", 2));
    scratch.archive();
    let longer = scratch.bytes(&segment(1));

    // The index is that of the shorter ledger, which so seems to stand in for the longer segment.
    scratch.put("../archive/index.json", index);
    scratch.put(LEDGER, &short[0]);
    scratch.put(HEAD, &short[1]);
    assert_has(&scratch.run(ARCHIVE, 2).err, "lacks some of its bytes");
    scratch.remove("../archive/index.json");
    assert_eq!(kinds(&scratch.json(ARCHIVE, 1)), json!(["archive_mismatch"]));
    assert_eq!(scratch.bytes(&segment(1)), longer);
}

#[test]
fn the_rows_of_a_writer_that_waited_for_the_lock_are_saved() {
    let scratch = Scratch::with_rows(&runs("make", 5));
    let before = scratch.bytes(LEDGER);
    let (late, head) = appended(&before, [run("late", 1).to_string()], KEY);
    let mut writer = File::options().append(true).open(scratch.root.join(LEDGER)).unwrap();
    let child =
        scratch.command(ARCHIVE).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !scratch.has("../archive/index.json") {
        std::thread::sleep(Duration::from_millis(1));
    }
    writer.lock().unwrap();
    writer.write_all(&late).unwrap();
    scratch.put(HEAD, head);
    writer.unlock().unwrap();

    let done = child.wait_with_output().unwrap();
    assert_eq!(done.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&done.stderr), "000001.late-1.jsonl");
    assert_eq!(
        (scratch.unpacked(1), scratch.bytes("../archive/000001.late-1.jsonl")),
        (before, late)
    );
    assert_has(&scratch.run(VERIFY, 1).out, "000001.late-1.jsonl");

    // The manual's way to get them into the history.
    scratch.put(
        LEDGER,
        [scratch.unpacked(1), scratch.bytes("../archive/000001.late-1.jsonl")].concat(),
    );
    scratch.archive();
    assert_eq!(scratch.json(VERIFY, 0)["archived_rows"], 6);
}

#[test]
fn scans_and_a_second_archiving_beside_it_see_each_row_once() {
    let scratch = Scratch::new();
    scratch.run("sample . --rows 20000", 0);
    fs::create_dir(scratch.home.path().join("archive")).unwrap();
    let archive =
        || Output::of(&mut scratch.command(&format!("{ARCHIVE} --reset-grant-counts")), b"").code;
    std::thread::scope(|scope| {
        let archivers = [scope.spawn(archive), scope.spawn(archive)];
        while !archivers.iter().all(|archiver| archiver.is_finished()) {
            assert_eq!(scratch.json(VERIFY, 0)["rows"], 20000);
        }
        let mut codes = archivers.map(|archiver| archiver.join().unwrap());
        codes.sort_unstable();
        assert_eq!(codes, [Some(0), Some(2)]);
    });
}

#[test]
fn a_segment_that_finds_no_room_leaves_nothing_behind() {
    let scratch = Scratch::with_rows(&runs("make", 3000));
    let failed = scratch.shell(&format!("ulimit -f 64; ledgerscan {ARCHIVE}")).exits(2);
    assert_has(&failed.err, "000001.jsonl.zst");
    assert_eq!(scratch.files_in("../archive"), [""; 0]);
    assert_eq!(scratch.json(VERIFY, 0)["rows"], 3000);
}
