//! `team reset` settles every loss of an archive.

use super::*;

/// A team with two segments of 30 and 5 rows, 2 live rows, a checkpoint and a seal.
fn with_two_segments() -> Scratch {
    let scratch = Scratch::archived_team();
    scratch.append(&vec![run("second", 1); 5]);
    scratch.run("archive", 0);
    scratch.append(&vec![run("live", 1); 2]);
    scratch.run("proof keygen --name example.org/a --output ../seal.key", 0);
    scratch.run("proof seal --signing-key ../seal.key --output ../old.seal", 0);
    scratch
}

#[test]
fn each_loss_is_settled_by_the_command_that_is_suggested() {
    let cases = [
        ("rm 000001.*", 30),
        ("rm 000002.jsonl.zst", 5),
        ("echo junk > 000001.jsonl.zst", 30),
        ("cp 000002.jsonl.zst 000001.jsonl.zst", 30),
        ("rm 000001.head", 0),
        ("rm index.json", 0),
        ("rm index.json 000001.*", 30),
        ("rm -r ../archive", 35),
        ("echo '{}' > 000001.late-1.jsonl", 0),
        ("cp 000001.jsonl.zst 000003.jsonl.zst", 0),
    ];
    for (loss, dropped) in cases {
        let scratch = with_two_segments();
        scratch.shell(&format!("cd {FOLDER}/archive && {loss}")).exits(0);
        let text = scratch.run("verify", 1).out;
        let reset = text.split('`').find(|part| part.starts_with("ledgerscan team reset"));
        scratch.shell(reset.expect(loss)).exits(0);
        for command in ["status", "status"] {
            let team = scratch.json(command, 0)["projects"][0].take();
            assert_eq!([&team["rows"], &team["dropped_rows"]], [37, dropped], "{loss}");
            assert_eq!(team["signatures_verified"], dropped == 0, "{loss}");
            assert_eq!(team["checkpoint"], "matched", "{loss}");
        }
        scratch.run("proof seal --signing-key ../seal.key", if dropped > 0 { 2 } else { 0 });
        scratch.run("archive", 0);
    }
}

#[test]
fn dropped_lines_are_said_to_be_unchecked_and_count_again_if_they_come_back() {
    let scratch = with_two_segments();
    scratch.run("checkpoint --output ../old.json", 0);
    scratch.shell(&format!("mkdir ../cold; mv {FOLDER}/archive/000001.* ../cold")).exits(0);
    let reset = scratch.json("team reset project --reason 'past its retention'", 0);
    assert_eq!([&reset["segments_dropped"], &reset["seals_set_aside"]], [1, 1]);
    for command in ["verify", "report", "report --format html", "fleet", "status"] {
        assert_has(&scratch.run(command, 0).out, "dropped");
    }
    for old in ["old.json", "old.seal"] {
        assert_has(
            &scratch.run(&format!("verify --against ../{old}"), 1).out,
            "whose segment is gone",
        );
    }

    scratch.shell(&format!("mv ../cold/* {FOLDER}/archive")).exits(0);
    let team = scratch.json("status", 0)["projects"][0].take();
    assert_eq!((&team["dropped_rows"], &team["signatures_verified"]), (&json!(0), &json!(true)));
    scratch.run("verify --against ../old.json --against ../old.seal", 0);
}

#[test]
fn a_wiped_ledger_and_a_damaged_index_are_settled_too() {
    let scratch = with_two_segments();
    scratch.shell(&format!("rm {LEDGER} {HEAD}")).exits(0);
    scratch.put(&format!("{FOLDER}/archive/index.json"), "{");
    scratch.run("status", 2);
    scratch.run("team reset project --reason fire", 0);
    assert_eq!(scratch.rows_by_team(0), json!({"project": 35}));
}

#[test]
fn a_reset_that_would_leave_a_finding_changes_no_file() {
    let scratch = Scratch::configured_and_busy();
    let backup = scratch.backup();
    scratch.append(&[run("lost", 1)]);
    scratch.run("archive", 0);
    scratch.restore(&backup);
    scratch.tear(&[run("make", 1)]);
    let files = || scratch.shell("find ../.local ../.config -type f -exec cksum {} + | sort").out;
    let before = files();
    let text = scratch.run("team reset project --reason restored", 1).out;
    assert_eq!(files(), before);

    // The line has another number until the overtaken segment has left the history.
    let accept = text.split('`').nth(1).unwrap();
    assert_has(accept, "accept 62 ");
    scratch.shell(accept).exits(0);
    let reset = scratch.json("team reset project --reason restored", 0);
    assert_eq!(
        [&reset["rows"], &reset["segments_set_aside"], &reset["accepted"][0]["line"]],
        [32, 1, 31]
    );
    assert!(
        scratch
            .files_in(reset["archive_set_aside"].as_str().unwrap())
            .contains(&"000001.jsonl.zst".into())
    );
}

#[test]
fn a_change_of_key_is_never_moved_up() {
    let scratch = Scratch::configured_and_busy();
    scratch.put_key("../new.key", NEW_KEY);
    scratch.run("team rekey project --key-file ../new.key", 0);
    scratch.append(&[run("forged with the old key", 1)]);
    scratch.append_signed(&[run("make", 1)], NEW_KEY);
    scratch.run("team reset project --reason wishful", 1);
}
