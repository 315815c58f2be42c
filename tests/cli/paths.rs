use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::*;

#[test]
fn links_are_refused_and_never_followed() {
    for name in [LEDGER, HEAD, REGISTER, ".agentteams", "references"] {
        for target in ["outside", "dangling"] {
            let scratch = Scratch::team();
            fs::rename(scratch.root.join(name), scratch.home.path().join("outside")).unwrap();
            symlink(scratch.home.path().join(target), scratch.root.join(name)).unwrap();
            if (name, target) == ("references", "dangling") {
                assert!(scratch.json("report", 0)["register"].is_null());
                continue;
            }
            let output = scratch.run("report --json", 1);
            assert_eq!(output.json()["error"]["kind"], "refused", "{name} {target}");
            assert_has(&output.err, "refused");
        }
    }
}

#[test]
fn the_root_and_a_folder_inside_it_may_be_links() {
    let scratch = Scratch::team();
    scratch
        .shell("mv .agentteams kept && ln -s kept .agentteams && ln -s project ../link")
        .exits(0);
    assert_eq!(scratch.json("report --project ../link", 0)["rows"], 900);
    scratch.run("report --output kept/report.txt", 1);
}

#[test]
fn a_fifo_is_an_error_and_no_hang() {
    for name in [LEDGER, HEAD, REGISTER, "brief.json"] {
        let scratch = Scratch::team();
        let script =
            format!("rm {name} && mkfifo {name} && ledgerscan report --group-by allowlist");
        assert_has(&scratch.shell(&script).exits(2).err, "not a regular file");
    }
}

#[test]
fn a_register_must_exist_and_lie_inside() {
    let scratch = Scratch::team();
    scratch.put("../outside.csv", COLUMNS);
    scratch.run("report --register ../outside.csv", 1);
    scratch.run("report --register nowhere.csv", 2);
    scratch.run("need init --register ../new/needs.csv", 1);
    assert_eq!(scratch.files_in(".."), ["outside.csv", "project"]);
    scratch.put(".goose/references/mcp-needs.csv", COLUMNS);
    assert_has(&scratch.run("report", 0).out, "several registers");
}

#[test]
fn nothing_is_written_under_the_runners_folder_or_over_an_input() {
    let scratch = Scratch::team();
    scratch.put("copy.jsonl", scratch.bytes(LEDGER));
    symlink(LEDGER, scratch.root.join("link")).unwrap();
    for command in [
        "report --output .agentteams/x",
        "report --output references/../.agentteams/x",
        "export --output link",
        "sample .agentteams/demo",
        "need init --register .agentteams/deep/needs.csv",
        "need note --agent a --capability b --text c --register .agentteams/proposal-ledger.head",
        "export --ledger copy.jsonl --output copy.jsonl",
        "report --output references/mcp-needs.csv",
    ] {
        assert_has(&scratch.run(command, 1).err, "refused");
    }
    assert_eq!(scratch.files_in(".agentteams"), ["proposal-ledger.head", "proposal-ledger.jsonl"]);
    assert_eq!(scratch.bytes("copy.jsonl"), scratch.bytes(LEDGER));
    assert!(scratch.text(REGISTER).starts_with(COLUMNS));
}

#[test]
fn output_is_replaced_whole_or_not_at_all() {
    let scratch = Scratch::team();
    scratch.put("out/report", "old");
    let path = scratch.root.join("out/report");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    scratch.run("report --output out/report --ledger nowhere", 2);
    scratch.shell("ulimit -f 6; ledgerscan report --format html --output out/report").exits(2);
    assert_eq!(
        (scratch.text("out/report").as_str(), scratch.files_in("out")),
        ("old", vec!["report".to_owned()])
    );

    assert_eq!(scratch.run("report --format markdown --output out/report", 0).out, "");
    assert_eq!(scratch.text("out/report"), scratch.run("report --format markdown", 0).out);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_has(&scratch.run("report --output nowhere/report", 2).err, "nowhere/report");
}
