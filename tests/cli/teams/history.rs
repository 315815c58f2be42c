//! A team's archive and its seals, in the store.

use super::*;

#[test]
fn a_team_brings_its_archive_to_every_command() {
    let scratch = Scratch::configured_and_busy();
    scratch.append(&[incident("a")]);
    scratch.put(".agentteams/dispatches.jsonl", "one\n");
    assert_has(&scratch.run("archive --to ../elsewhere", 2).err, "leave out --to");
    assert_eq!(scratch.attention(3), ["conduct"]);
    let archived = scratch.json("archive --team project", 0);
    assert_eq!(archived["signatures_verified"], true);
    assert_eq!(scratch.files_in(&format!("{FOLDER}/archive")).len(), 3);

    assert_eq!(scratch.attention(3), ["conduct"]);
    scratch.run("ack --team project --reason seen", 0);
    scratch.run("team add .", 0);
    scratch.run("status", 0);
    scratch.fill(&vec![hours_ago(1, run("make", 1000)); 5]);
    let commands = [
        "report",
        "verify --team project",
        "--mcp-need-report",
        "--verify-proposal-ledger --key-file ../.config/agentteams/keys/own.key",
    ];
    for command in commands {
        assert_eq!(scratch.json(command, 0)["rows"], 36, "{command}");
    }
    for command in ["status", "status --full", "fleet"] {
        let team = scratch.json(command, 0)["projects"][0].take();
        assert_eq!((&team["rows"], &team["archived_rows"]), (&json!(36), &json!(31)), "{command}");
    }
    assert_eq!(scratch.json("report --no-config", 0)["rows"], 36);
    scratch.put(".agentteams/ledgerscan-archive.json", "A team ignores its note.");
    scratch.run("status", 0);
    scratch.run(&format!("report --output {FOLDER}/archive/index.json"), 1);
    scratch.run("report --all --archive ..", 2);
}

#[test]
fn losing_the_archive_or_the_project_shows() {
    let scratch = Scratch::configured_and_busy();
    scratch.append(&[run("make", 1000)]);
    scratch.run("archive", 0);
    scratch.run("status", 0);
    scratch.shell("mv .agentteams ../away").exits(0);
    assert_eq!(scratch.attention(1), ["record"]);
    scratch.shell(&format!("mv ../away .agentteams; rm -r {FOLDER}/archive")).exits(0);
    scratch.fill(&vec![hours_ago(1, run("other", 1000)); 40]);
    assert_eq!(scratch.attention(1), ["checkpoint"]);
    scratch.shell(&format!("ln -s /unmounted {FOLDER}/archive")).exits(0);
    assert_has(&scratch.run("verify", 2).err, "cannot open the archive");
}

#[test]
fn a_key_can_be_changed_while_all_rows_are_archived() {
    let scratch = Scratch::configured_and_busy();
    scratch.run("archive", 0);
    scratch.put_key("../new.key", NEW_KEY);
    scratch.run("team rekey project --key-file ../new.key", 0);
    scratch.run("status", 0);
    scratch.put(LEDGER, "");
    scratch.append_signed(&[run("make", 1000)], NEW_KEY);
    assert_eq!(scratch.json("verify", 0)["signatures_verified"], true);
    scratch.put(LEDGER, "");
    scratch.append(&[run("make", 1000)]);
    assert_eq!(scratch.attention(1), ["signatures", "checkpoint"]);
}

#[test]
fn a_team_signs_no_seal_against_an_earlier_one_until_that_is_set_aside() {
    let scratch = Scratch::configured_and_busy();
    scratch.run("proof keygen --name example.org/a --output ../seal.key", 0);
    let (seal, backup) = ("proof seal --signing-key ../seal.key", scratch.backup());
    let first = scratch.run(seal, 0).out;
    scratch.append(&[run("lost", 1)]);
    scratch.run(seal, 0);
    scratch.run(seal, 0);
    let kept = scratch.files_in(&format!("{FOLDER}/seals"));
    assert_eq!((kept.len(), scratch.text(&format!("{FOLDER}/seals/{}", kept[0]))), (2, first));
    scratch.run(&format!("{seal} --count 1 --output {FOLDER}/seals/{}", kept[0]), 1);

    // Without the checkpoint, only the seal can tell of the lost row.
    scratch.shell(&format!("rm {FOLDER}/checkpoint.json")).exits(0);
    scratch.restore(&backup);
    scratch.append(&[run("other", 1)]);
    scratch.run("verify", 0);
    let refused = scratch.run(seal, 1);
    assert_eq!(refused.out, "");
    assert_has(&refused.err, "team reset");

    scratch.put(&format!("{FOLDER}/seals/damaged.seal"), "x");
    assert_has(&scratch.run(seal, 2).err, "damaged.seal");
    let reset = scratch.json("team reset project --reason restored", 0);
    assert_eq!(reset["seals_set_aside"], 2);
    assert!(scratch.files_in(reset["set_aside"].as_str().unwrap()).contains(&kept[1]));
    assert_eq!(scratch.files_in(&format!("{FOLDER}/seals")), kept[..1]);
    scratch.run(seal, 0);
}
