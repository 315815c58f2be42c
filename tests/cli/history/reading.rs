//! `--archive`: one history, and all that can be wrong with it.

use ledgerscan::internals::{KEY, appended};
use serde_json::json;

use super::*;

const INDEX: &str = "../archive/index.json";
const NOTE: &str = ".agentteams/ledgerscan-archive.json";

impl Scratch {
    fn edit_index(&self, edit: impl FnOnce(&mut Vec<Value>)) {
        let mut index: Value = serde_json::from_str(&self.text(INDEX)).unwrap();
        edit(index["segments"].as_array_mut().unwrap());
        self.put(INDEX, index.to_string());
    }

    fn repack(&self, number: u64, edit: impl FnOnce(String) -> String) {
        let text = edit(String::from_utf8(self.unpacked(number)).unwrap());
        self.put(&segment(number), zstd::encode_all(text.as_bytes(), 9).unwrap());
    }

    fn flip(&self, name: &str, place: impl FnOnce(usize) -> usize) {
        let mut bytes = self.bytes(name);
        let place = place(bytes.len());
        bytes[place] ^= 0x40;
        self.put(name, bytes);
    }
}

#[test]
fn lines_keep_their_numbers_across_more_segments_than_are_open_at_once() {
    let scratch = Scratch::new();
    for number in 0..35 {
        scratch.fill(&runs(&format!("job-{number}"), 60));
        scratch.archive();
    }
    scratch.remove(&segment(3));
    scratch.repack(7, |text| text.split_inclusive('\n').take(50).collect());
    scratch.remove(&segment(32));
    let is_lost = |line: &u64| matches!(line, 121..=180 | 411..=420 | 1861..=1920);
    let lines: String = (1..=2100)
        .filter(|line| !is_lost(line))
        .map(|line| format!("{{\"line\":{line}}}\n"))
        .collect();
    let verdicts = [1, 4].map(|threads| {
        assert_eq!(
            scratch.run(&format!("export --json --columns line --threads {threads}"), 1).out,
            lines
        );
        scratch.json(&format!("verify --threads {threads}"), 1)
    });
    assert_eq!(verdicts[0], verdicts[1]);
}

#[test]
fn every_scanning_command_reads_the_archive() {
    let scratch = Scratch::team();
    scratch.archive();
    scratch.fill(&runs("make", 10));
    let commands = [
        "report",
        "verify",
        "checkpoint",
        "log --last 1",
        "show 905",
        "export",
        "changes",
        "compare --at line:900",
        "check --max-incidents 99",
        "files",
        "need audit",
        "need review",
        "need advise",
        "--mcp-need-report",
        "need cite N-1 -- python3 query.py",
    ];
    for command in commands {
        let (command, words) = command
            .split_once(" -- ")
            .map_or((command, String::new()), |(start, words)| (start, format!("-- {words}")));
        let named = scratch.run(&format!("{command} --archive ../archive {words}"), 0).out;
        let noted = scratch.run(&format!("{command} {words}"), 0).out;
        assert_eq!(named.contains("910"), noted.contains("910"), "{command}");
        assert_has(
            &scratch.run(&format!("{command} --archive ../nowhere {words}"), 2).err,
            "nowhere",
        );
    }
    assert_eq!(scratch.json("audit --archive ../archive", 3)["rows"], 910);

    let fleet =
        |options| scratch.json(&format!("fleet .. {options}"), 0)["projects"][0]["rows"].take();
    scratch.shell("mkdir ../archives; mv ../archive ../archives/project").exits(0);
    assert_has(&scratch.run("fleet ..", 2).out, "is gone");
    assert_eq!(fleet("--archive ../archives"), 910);
    scratch.run("fleet .. --archive ../archives --output ../archives/project/index.json", 1);
    let piped = "gzip < .agentteams/proposal-ledger.jsonl | ledgerscan show 905 --ledger - --archive ../archives/project";
    assert_has(&scratch.shell(piped).exits(0).out, "line 905 (line 5 of the live ledger)");
}

#[test]
fn damage_to_a_segment_is_a_finding_also_under_a_state() {
    type Damage = fn(&Scratch);
    let cases: [(&str, Damage); 13] = [
        ("is missing", |scratch| scratch.remove(&segment(1))),
        ("is damaged", |scratch| scratch.put(&segment(1), "")),
        ("is damaged", |scratch| scratch.flip(&segment(1), |length| length / 2)),
        ("is damaged", |scratch| scratch.flip(&segment(1), |length| length - 1)),
        ("is damaged", |scratch| scratch.put(&segment(1), &scratch.bytes(&segment(1))[..500])),
        ("is damaged", |scratch| scratch.put(&segment(1), scratch.bytes(&segment(2)))),
        ("is damaged", |scratch| scratch.repack(1, |text| text.replace(":1007", ":1008"))),
        ("is damaged", |scratch| scratch.repack(1, |text| text.replace(":1007", ":100777"))),
        ("is damaged", |scratch| scratch.repack(1, |text| text + "{}\n")),
        ("has no head", |scratch| scratch.remove("../archive/000001.head")),
        ("has no head", |scratch| scratch.put("../archive/000001.head", scratch.bytes(HEAD))),
        ("out of order", |scratch| scratch.edit_index(|segments| segments.swap(0, 1))),
        ("the index lacks", |scratch| scratch.edit_index(|segments| drop(segments.pop()))),
    ];
    for (number, (said, damage)) in cases.into_iter().enumerate() {
        let scratch = Scratch::with_history();
        let report = "report --archive ../archive --state ../state";
        scratch.run(report, 0);
        scratch.shell("cp -R ../archive ../backup").exits(0);
        damage(&scratch);
        for command in [VERIFY, report, report, "log --archive ../archive", ARCHIVE] {
            let Output { out, err, .. } = scratch.run(command, 1);
            let text = out + &err;
            assert!(
                text.contains(said) && !text.contains("ledgerscan accept"),
                "case {number}, {command}: {text}"
            );
        }
        assert!(
            kinds(&scratch.json(VERIFY, 1))
                .as_array()
                .unwrap()
                .contains(&json!("archive_mismatch"))
        );
        scratch.shell("cp ../backup/* ../archive").exits(0);
        assert_eq!(scratch.json(report, 0)["agents"]["prover"]["runs"]["count"], 60);
    }
}

#[test]
fn the_lines_after_a_lost_segment_keep_their_numbers() {
    let scratch = Scratch::with_history();
    scratch.remove(&segment(1));
    scratch.put("../key", KEY);
    let verdict = scratch.json(&format!("{VERIFY} --key-file ../key"), 1);
    assert_eq!((&verdict["rows"], &verdict["signatures_verified"]), (&json!(60), &json!(false)));
    assert_eq!(["first_line", "last_line"].map(|key| &verdict["in_doubt"][key]), [1, 30]);
    assert_has(&scratch.run("show 31 --archive ../archive", 1).out, "two");
}

#[test]
fn a_segment_that_was_only_packed_anew_is_sound() {
    let scratch = Scratch::with_history();
    scratch.repack(1, |text| text);
    scratch.put("../archive/.DS_Store", "");
    scratch.put("../archive/._000001.head", "");
    assert_eq!(scratch.run("log --archive ../archive", 0).out.lines().count(), 60);
}

#[test]
fn a_damaged_index_is_an_error_that_names_it() {
    let scratch = Scratch::with_history();
    scratch.edit_index(|segments| segments[1]["count"] = json!(u64::MAX));
    assert_has(&scratch.run(VERIFY, 2).err, "index.json: segments[1]");
    scratch.put(INDEX, "{\"version\": 2}");
    assert_has(&scratch.run(ARCHIVE, 2).err, "upgrade");
}

#[test]
fn an_old_ledger_that_is_put_back_is_a_finding() {
    let scratch = Scratch::with_history();
    for (command, count) in [("one", 30), ("two", 19)] {
        scratch.fill(&runs(command, count));
        assert_eq!(kinds(&scratch.json(VERIFY, 1)), json!(["archive_mismatch"]));
    }
}

#[test]
fn an_empty_ledger_is_no_finding_after_an_archiving_and_a_missing_one_is() {
    let scratch = Scratch::with_rows(&runs("make", 5));
    let head = scratch.bytes(HEAD);
    scratch.archive();
    scratch.put(DISPATCHES, "a dry run\n");
    assert_eq!(scratch.json("verify", 0)["head_checked"], true);
    scratch.put(HEAD, head);
    assert_eq!(scratch.json("verify", 0)["warnings"], json!([]));
    scratch.put(HEAD, "{\"count\": 1}");
    assert_eq!(kinds(&scratch.json("verify", 1)), json!(["head_count"]));
    scratch.remove(LEDGER);
    assert_eq!(kinds(&scratch.json("verify", 1)), json!(["ledger_missing"]));
    scratch.remove(HEAD);
    scratch.remove(DISPATCHES);
    assert_eq!(kinds(&scratch.json("verify", 1)), json!(["ledger_removed"]));
}

#[test]
fn an_archive_that_is_gone_or_only_a_mount_point_is_an_error() {
    let scratch = Scratch::with_history();
    scratch.shell("mv ../archive ../away; mkdir ../archive").exits(0);
    for command in
        ["verify", "check --max-incidents 0", "--mcp-need-report", "log", ARCHIVE, "archive"]
    {
        assert_has(&scratch.run(command, 2).err, "is gone");
    }
    assert_eq!(scratch.json("verify --archive ../away", 0)["rows"], 60);
    scratch.put(NOTE, "{");
    assert_has(&scratch.run("verify", 2).err, "ledgerscan-archive.json");
}

#[test]
fn a_part_is_told_by_its_first_readable_line() {
    let scratch = Scratch::with_history();
    scratch.put(LEDGER, [b"{torn\n".to_vec(), scratch.unpacked(1)].concat());
    assert!(
        kinds(&scratch.json("verify", 1)).as_array().unwrap().contains(&json!("archive_mismatch"))
    );
}

#[test]
fn the_workflows_of_the_manual_survive_an_archiving() {
    let scratch = Scratch::with_rows(&runs("make", 30));
    scratch.put("../key", KEY);
    scratch.run("checkpoint --output ../kept.json", 0);
    scratch.run(&format!("{ARCHIVE} --key-file ../key"), 0);
    copy_folder(&scratch.root, &scratch.root.join("../base"));
    scratch.shell("mv ../archive ../upload").exits(0);

    let uploaded = "gzip -c .agentteams/proposal-ledger.jsonl > ../upload/ledger.jsonl.gz && \
        cp .agentteams/proposal-ledger.head ../upload/ledger.head && cd ../upload && \
        ledgerscan checkpoint --ledger ledger.jsonl.gz --archive . --key-file ../key --against ../kept.json";
    assert_eq!(scratch.shell(uploaded).exits(0).json()["count"], 30);
    scratch.append(&runs("make", 30));
    assert_eq!(scratch.shell(uploaded).exits(0).json()["count"], 60);
    let compared = scratch.json("compare --baseline ../base --only-new --archive ../upload", 0);
    assert_eq!([&compared["fork"]["shared_rows"], &compared["fork"]["new_rows"]], [30, 30]);
}

/// A project as 0.3.0 left it, which removed the ledger.
fn with_stored_archive(name: &str) -> Scratch {
    let scratch = Scratch::team();
    copy_folder(
        &repository(&format!("corpora/stored/{name}")),
        &scratch.home.path().join("archive"),
    );
    scratch.remove(LEDGER);
    scratch.remove(HEAD);
    scratch
}

#[test]
fn a_folder_that_an_old_archiving_has_emptied_is_hidden_only_once_a_runner_is_back() {
    let scratch = with_stored_archive("archive-1");
    scratch.shell("rm -f .agentteams/*").exits(0);
    scratch.put(".agentteams-status/heartbeat", "1000");
    scratch.run(VERIFY, 0);
    scratch.put(".agentteams-status/heartbeat", "99999999999");
    assert_has(&scratch.run(VERIFY, 2).err, "hidden");
}

#[test]
fn the_late_rows_of_an_old_archiving_are_a_finding_until_they_are_taken_in() {
    let scratch = with_stored_archive("archive-1");
    let late = "../archive/000002.late-1.jsonl";
    scratch.put(late, fs::read(repository("corpora/stored/archive-1.late-1.jsonl")).unwrap());
    assert_eq!(kinds(&scratch.json(VERIFY, 1)), json!(["archive_mismatch"]));

    let ledger = [scratch.unpacked(2), scratch.bytes(late)].concat();
    scratch.put(HEAD, ledgerscan::internals::head_for(&ledger));
    scratch.put(LEDGER, ledger);
    scratch.archive();
    assert_eq!(scratch.json("verify --key-file sample.key", 0)["archived_rows"], 31);
}

#[test]
fn a_checkpoint_pins_each_segment() {
    let scratch = Scratch::with_history();
    let checkpoint = scratch.json("checkpoint --archive ../archive", 0);
    assert_eq!(
        (&checkpoint["count"], each(&checkpoint["cuts"], "line")),
        (&json!(60), json!([30, 50]))
    );
    scratch.put("../kept.json", checkpoint.to_string());
    let against = format!("{VERIFY} --against ../kept.json");
    scratch.run(&against, 0);

    // The archive is made again, with another first segment. Nothing in it shows that.
    fs::remove_dir_all(scratch.home.path().join("archive")).unwrap();
    scratch.remove(NOTE);
    for (command, count) in [("forged", 30), ("two", 20)] {
        scratch.fill(&runs(command, count));
        scratch.archive();
    }
    scratch.fill(&runs("three", 10));
    scratch.run(VERIFY, 0);
    assert_eq!(kinds(&scratch.json(&against, 1)), json!(["checkpoint_mismatch"]));
    scratch.put("../kept.json", json!({"count": 60, "last": checkpoint["last"]}).to_string());
    assert_eq!(kinds(&scratch.json(&against, 1)), json!(["checkpoint_mismatch"]));
}

#[test]
fn a_line_of_the_live_ledger_is_named_by_both_its_numbers() {
    let scratch = Scratch::with_history();
    assert_has(
        &scratch.run("log --archive ../archive --lines 53", 0).out,
        "(line 3 of the live ledger)",
    );
    let head = scratch.bytes(HEAD);
    scratch.tear(&runs("make", 1));
    let verdict = scratch.json(VERIFY, 1);
    assert_eq!(each(&verdict["findings"], "line"), json!([61]));
    assert_has(
        verdict["chain_problems"][0].as_str().unwrap(),
        "line 61 (line 11 of the live ledger): ",
    );
    scratch.put(HEAD, head);
    let text = scratch.run(VERIFY, 1).out;
    assert_has(&text, "counts 10 rows and the live ledger has 12");
    assert_has(&text, "matches line 60 (line 10 of the live ledger)");
    assert_has(&text, "line 51 is line 1 of the live ledger");
}

#[test]
fn each_head_has_the_key_of_its_line_in_the_history() {
    const NEW_KEY: &[u8] = b"another-key-0123456789-abcdefghijklmnop";
    let scratch = Scratch::with_history();
    scratch.put("../old.key", KEY);
    scratch.put("../new.key", NEW_KEY);
    let verify = |options: &str, code| {
        scratch
            .json(&format!("{VERIFY} --key-file ../old.key --key-file ../new.key {options}"), code)
    };
    assert_eq!(verify("--key-changed-after 60", 0)["signatures_verified"], true);
    scratch.append_signed(&runs("later", 1), NEW_KEY);
    assert_eq!(verify("", 0)["signatures_verified"], true);

    // The old key signs the live head, whose own count is below the line of the change.
    let head_with = |text: &[u8], key: &[u8]| appended(text, [], key).1;
    let sound_head = scratch.bytes(HEAD);
    scratch.put(HEAD, head_with(&scratch.bytes(LEDGER), KEY));
    assert_eq!(kinds(&verify("--key-changed-after 60", 1)), json!(["head_signature"]));
    scratch.put(HEAD, sound_head);
    scratch.put("../archive/000001.head", head_with(&scratch.unpacked(1), NEW_KEY));
    let verdict = verify("", 1);
    assert_eq!(
        (kinds(&verdict), &verdict["signatures_verified"]),
        (json!(["head_signature"]), &json!(false))
    );
}

#[test]
fn with_a_state_a_window_skips_the_segments_outside_it() {
    let scratch = Scratch::with_history();
    let skipped = |options: &str| {
        let report = format!("report --archive ../archive --state ../state {options}");
        scratch.json(&report, 0)["rows_not_reread"].take()
    };
    assert_eq!(["", "", "--lines 51-", "--lines 31-40"].map(skipped), [0, 60, 50, 40]);
    scratch.archive();
    scratch.fill(&runs("four", 5));
    assert_eq!(["", "--lines 61-"].map(skipped), [60, 60]);
}

#[test]
fn no_output_replaces_a_file_of_the_archive() {
    let scratch = Scratch::with_history();
    for file in [INDEX, &segment(2), "../archive/000001.head"] {
        scratch.run(&format!("report --archive ../archive --output {file}"), 1);
    }
    scratch.run(&format!("report --archive ../archive --state {INDEX}"), 2);
    scratch.run(VERIFY, 0);
}

#[test]
fn the_stored_archives_open_whole() {
    for (name, code_without_ledger) in [("archive-1", 0), ("archive-1-in-place", 1)] {
        let scratch = with_stored_archive(name);
        scratch.run(VERIFY, code_without_ledger);
        scratch.fill(&runs("make", 1));
        let verdict = scratch.json(&format!("{VERIFY} --key-file sample.key"), 0);
        assert_eq!(
            (&verdict["archived_rows"], &verdict["signatures_verified"]),
            (&json!(30), &json!(true))
        );
        scratch.put(NOTE, fs::read(repository("corpora/stored/archive-note-1.json")).unwrap());
        scratch.archive();
        assert_eq!(scratch.json("verify --key-file sample.key", 0)["archived_rows"], 31);
    }
}
