//! Checkpoints, changes of key and resets.

use super::*;

#[test]
fn a_checkpoint_is_renewed_only_over_rows_that_verified() {
    let scratch = Scratch::configured_and_busy();
    scratch.run("status", 0);
    let (backup, kept) = (scratch.backup(), scratch.text(&format!("{FOLDER}/checkpoint.json")));
    scratch.append_signed(&[run("make", 1)], NEW_KEY);
    assert_eq!(scratch.attention(1), ["signatures"]);
    scratch.run("team reset project --reason 'wishful thinking'", 1);
    assert_eq!(scratch.text(&format!("{FOLDER}/checkpoint.json")), kept);
    scratch.restore(&backup);
    scratch.run("status", 0);
}

#[test]
fn a_new_key_applies_from_the_line_of_the_change() {
    let scratch = Scratch::configured_and_busy();
    scratch.put_key("../new.key", NEW_KEY);
    scratch.run("team rekey project --key-file ../.config/agentteams/keys/own.key", 2);
    scratch.put(
        ".agentteams/runner.heartbeat",
        (SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 5).to_string(),
    );
    assert_has(&scratch.run("team rekey project --key-file ../new.key", 2).err, "is alive");
    scratch.put(".agentteams/runner.heartbeat", "0");

    scratch.run("team rekey project --key-file ../new.key", 0);
    assert_eq!(scratch.checks(0)["checkpoint"]["state"], "ok");
    let backup = scratch.backup();
    scratch.append(&[run("make", 1)]);
    assert_eq!(scratch.attention(1), ["signatures"]);
    scratch.put_key("../third.key", &NEW_KEY[1..]);
    scratch.run("team rekey project --key-file ../third.key", 1);
    assert!(!scratch.text(CONFIG).contains("third"));
    scratch.restore(&backup);
    scratch.append_signed(&[run("make", 1)], NEW_KEY);
    scratch.run("status", 0);
}

#[test]
fn a_reset_sets_aside_only_what_no_longer_holds() {
    let scratch = Scratch::configured_and_busy();
    let explain_trouble = || {
        let torn = scratch.tear(&[incident("a")]);
        scratch.run(&format!("accept {torn} --reason crash"), 0);
        scratch.run("status", 3);
        scratch.run("ack --team project --reason seen", 0);
    };
    explain_trouble();
    let backup = scratch.backup();
    explain_trouble();
    scratch.put_key("../new.key", NEW_KEY);
    scratch.run("team rekey project --key-file ../new.key", 0);
    let old = ["checkpoint.json", "accepted.json", "acknowledgements.json"]
        .map(|name| (name, scratch.text(&format!("{FOLDER}/{name}"))));

    scratch.restore(&backup);
    assert_has(&scratch.follow(&scratch.checks(1)["checkpoint"], 1).out, "team reset");
    let reset = scratch.json("team reset project --reason 'disk failure'", 0);
    assert_eq!([&reset["acceptances_set_aside"], &reset["acknowledgements_set_aside"]], [1, 1]);
    assert_has(&scratch.text(CONFIG), "key_changed_after = [32]");
    for (name, text) in old {
        assert_eq!(scratch.text(&format!("{}/{name}", reset["set_aside"].as_str().unwrap())), text);
    }
    scratch.append_signed(&[run("make", 1)], NEW_KEY);
    assert_has(&scratch.run("status", 0).out, ": disk failure");

    let resets = format!("{FOLDER}/resets.json");
    let mut stored: Value = serde_json::from_str(&scratch.text(&resets)).unwrap();
    stored["entries"][0] = hours_ago(31 * 24, stored["entries"][0].take());
    scratch.put(&resets, stored.to_string());
    assert!(!scratch.run("status", 0).out.contains("disk failure"));
}

#[test]
fn a_team_that_is_added_again_is_held_to_its_history() {
    let scratch = Scratch::configured_and_busy();
    let backup = scratch.backup();
    scratch.append(&[run("make", 1)]);
    scratch.run("status", 0);
    assert_has(&scratch.run("team remove project", 0).out, "state/ledgerscan/project");

    // A copy that continues the history is the same team, and another project of the name is not.
    copy_folder(&scratch.root, &scratch.root.join("../moved/project"));
    scratch.run("sample ../new/project --rows 5", 0);
    for (folder, own) in [("moved", "/project"), ("new", "/project-2")] {
        let added = scratch.json(&format!("team add ../{folder}"), 0);
        assert!(added["teams"][0]["folder"].as_str().unwrap().ends_with(own));
        assert_eq!(added["warnings"].to_string().contains("does not match"), folder == "new");
        scratch.run("team remove project", 0);
    }
    scratch.run("team add .", 0);
    scratch.run("team remove project", 0);
    scratch.restore(&backup);
    scratch.run("team add .", 0);
    assert_eq!(scratch.attention(1), ["checkpoint"]);
}

/// A copy of the stored samples beside their team. Its brief has no scopes, and 0.3.0 did not read it.
fn with_stored_samples() -> Scratch {
    let scratch = Scratch::new();
    copy_folder(&repository("corpora/stored"), &scratch.root.join("stored"));
    copy_folder(&repository("corpora/team"), &scratch.root.join("team"));
    scratch.put("team/brief.json", "{}");
    scratch
}

#[test]
fn the_stored_configuration_and_store_open_whole() {
    let (scratch, config) = (with_stored_samples(), "--config stored/teams-1/config.toml");
    // Its acknowledgement does not cover a kind that it did not know of.
    let status = scratch.json(&format!("status --notify {config}"), 3);
    assert_eq!(each(&status["items"], "kind"), json!(["unfinished", "unfinished"]));
    let team = &status["projects"][0];
    assert_eq!(
        (&team["checkpoint"], &team["signatures_verified"]),
        (&json!("matched"), &json!(true))
    );
    let sent = || {
        scratch
            .text("stored/teams-1/sent")
            .lines()
            .map(|line| line.parse::<Value>().unwrap())
            .collect()
    };
    assert_eq!(
        each(&sent(), "alert"),
        json!(["incident", "incident", "incident", "unfinished", "unfinished"])
    );

    // Without it, the same things are open, and are still known as sent and as shown.
    let (scratch, listed) =
        (with_stored_samples(), scratch.json(&format!("ack --list {config}"), 0));
    scratch.run(&format!("ack --undo {} {config}", listed["acknowledgements"][0]["id"]), 0);
    assert_eq!(scratch.json(&format!("status --notify {config}"), 3)["alerts_sent"], 5);
    let covered = scratch.json(&format!("ack --team sample --reason again {config}"), 0);
    assert_eq!(each(&covered["items"], "kind"), json!(["incident", "incident", "incident"]));
    scratch.run(&format!("team reset sample --reason again {config}"), 0);
    assert_has(&scratch.text("stored/teams-1/store/sample/resets.json"), "restored from a backup");
}

#[test]
fn a_change_and_the_conditions_in_files_of_version_1_stay_acknowledged_and_sent() {
    let scratch = Scratch::configured(
        &[history("make", 20, &[1000; 8]), history("make", 12, &[3000; 8])].concat(),
    );
    scratch.set("silent = \"3d\"");
    scratch.set_notifier();
    let team = scratch.json("status", 3)["projects"][0].take();
    let (through, change) = (
        json!({"line": 160, "hash": team["last_hash"]}),
        with(team["changes"][0].clone(), json!({"listed_at": 160})),
    );
    let standing = [format!("activity since {}", team["last_time"].as_str().unwrap())];
    let log = json!({"version": 1, "through": through, "changes": [change], "standing": standing, "unsent": []});
    scratch.put(&format!("{FOLDER}/alerts.json"), log.to_string());
    for _ in 0..2 {
        assert_eq!(scratch.json("status --notify", 3)["alerts_sent"], 0);
    }
    let entry =
        json!({"through": through, "reason": "seen", "date": "2026-12-30", "changes": [change]});
    scratch.put(
        &format!("{FOLDER}/acknowledgements.json"),
        json!({"version": 1, "entries": [entry]}).to_string(),
    );
    assert_eq!(scratch.attention(3), ["activity"]);
    scratch.run("ack --all --reason holidays", 0);
    scratch.run("status", 0);
}

#[test]
fn the_stored_inbox_opens_whole() {
    let (scratch, config) = (with_stored_samples(), "--config stored/teams-2/config.toml");
    scratch.put(
        "team/brief.json",
        r#"{"allow_unconfined_runs": true, "mcp_grants": {"prover": {"tools": ["write_file"]}}}"#,
    );
    let status = scratch.json(&format!("status --notify {config}"), 3);
    assert_eq!(
        json!([each(&status["items"], "kind"), status["alerts_sent"]]),
        json!([["unfinished"], 0])
    );
    scratch.run(&format!("ack --all --reason again {config}"), 0);
    scratch.run(&format!("status {config}"), 0);
}

#[test]
fn a_rewrite_that_a_log_of_version_1_has_sent_hides_none_after_a_reset() {
    for (is_reset, sent) in [(false, 0), (true, 1)] {
        let scratch = Scratch::configured_and_busy();
        scratch.set_notifier();
        let backup = scratch.backup();
        scratch.append(&[run("make", 1)]);
        scratch.run("status", 0);
        scratch.restore(&backup);
        let log = json!({"version": 1, "through": null, "changes": [], "standing": ["checkpoint checkpoint mismatch"], "unsent": []});
        scratch.put(&format!("{FOLDER}/alerts.json"), log.to_string());
        if is_reset {
            scratch.run("team reset project --reason restored", 0);
            scratch.fill(&[run("other", 1)]);
        }
        assert_eq!(scratch.json("status --notify", 1)["alerts_sent"], sent);
    }
}
