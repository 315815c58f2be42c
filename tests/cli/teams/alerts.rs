//! `status --notify`.

use super::*;

#[test]
fn each_item_is_sent_once_the_gravest_first_and_masked() {
    let scratch = Scratch::configured_and_busy();
    assert_has(&scratch.run("status --notify", 2).err, "no `notify`");
    scratch.set_notifier();
    let grant = json!({"action": "direct-grants-loaded", "problems": ["expired"]});
    let secret = unconfined("deploy --password hunter2");
    scratch.append(&[incident("a"), incident("a"), secret.clone(), secret.clone(), grant.clone()]);
    for _ in 0..2 {
        scratch.run("status --notify", 3);
        scratch.append(&[secret.clone(), grant.clone()]);
    }
    assert_eq!(each(&scratch.sent(), "line"), json!([33, 31, 33, 35]));
    assert_eq!(
        each(&scratch.sent(), "alert"),
        json!(["secret", "incident", "unconfined", "grant"])
    );
    assert!(!scratch.sent().to_string().contains("hunter2"));

    // After an acknowledgement, an equal one is news again.
    scratch.run("status", 3);
    scratch.run("ack --team project --reason seen", 0);
    scratch.append(&[secret]);
    assert_eq!(scratch.json("status --notify", 3)["alerts_sent"], 2);
    assert_eq!(scratch.sent()[4]["line"], 40);
}

#[test]
fn a_condition_is_sent_when_it_begins_and_when_it_comes_back() {
    let scratch = Scratch::configured(
        &[history("make", 20, &[1000; 8]), history("make", 12, &[3000; 8])].concat(),
    );
    scratch.set("silent = \"3d\"\nbudgets = { max_median_ms = 2000 }");
    scratch.set_notifier();
    let backup = scratch.backup();
    for _ in 0..2 {
        scratch.run("status --notify", 3);
    }
    assert_eq!(each(&scratch.sent(), "alert"), json!(["regressions", "budgets", "activity"]));

    for round in 1..=2 {
        scratch.put(HEAD, "x");
        scratch.run("status --notify", 1);
        scratch.run("status --notify", 1);
        scratch.restore(&backup);
        scratch.run("status", 3);
        assert_eq!(each(&scratch.sent(), "alert").as_array().unwrap()[3..], vec!["record"; round]);
    }
}

#[test]
fn an_alert_waits_for_the_command_even_if_its_cause_has_passed() {
    let scratch = Scratch::configured_and_busy();
    scratch.set_notifier();
    fs::write(scratch.beside_config("down"), "").unwrap();
    let backup = scratch.backup();
    scratch.put(HEAD, "x");
    assert_has(&scratch.run("status --notify", 1).err, "wait to be sent again");
    scratch.restore(&backup);
    assert!(scratch.run("status --notify", 2).out.starts_with("status: ALERTS FAILED"));
    scratch.append(&[incident("a")]);
    fs::remove_file(scratch.beside_config("down")).unwrap();
    scratch.run("status --notify", 3);
    assert_eq!(each(&scratch.sent(), "alert"), json!(["record", "incident"]));
}

#[test]
fn past_twenty_the_last_sums_up_the_rest_and_the_gravest_are_not_among_those() {
    let scratch = Scratch::configured(&unlike_incidents(0..20));
    scratch.set_notifier();
    scratch.run("status --notify", 3);
    assert_eq!(each(&scratch.sent(), "sums_up"), json!(vec![Value::Null; 20]));

    fs::write(scratch.beside_config("down"), "").unwrap();
    scratch.append(&unlike_incidents(20..70));
    scratch.run("status --notify", 2);
    scratch.tear(&[incident(".git/config")]);
    fs::remove_file(scratch.beside_config("down")).unwrap();
    assert_eq!(scratch.json("status --notify", 1)["alerts_sent"], 20);
    let sent = scratch.sent();
    assert_eq!(
        json!([sent[37]["alert"], sent[38]["undeclared_writes"]]),
        json!(["record", [".git/config"]])
    );
    assert_eq!(
        json!([sent[39]["severity"], sent[39]["sums_up"]]),
        json!(["normal", {"incident": 33}])
    );
}

#[test]
fn an_alert_is_short_and_one_that_is_refused_holds_up_no_other() {
    let files: Vec<_> =
        (0..4000).map(|number| format!("{number}/{}", "\u{1}é".repeat(200))).collect();
    let long =
        json!({"undeclared_writes": files, "argv": ["x".repeat(9000)], "agent": "ü".repeat(9000)});
    let scratch =
        Scratch::configured(&[incident("refused"), with(run("make", 1), long), incident("last")]);
    scratch.put(
        CONFIG,
        format!("notify = [\"sh\", \"-c\", \"grep -v refused >> sent\"]\n{}", scratch.text(CONFIG)),
    );
    for sent in [2, 0] {
        assert_eq!(scratch.json("status --notify", 2)["alerts_sent"], sent);
    }
    assert!(
        fs::read_to_string(scratch.beside_config("sent"))
            .unwrap()
            .lines()
            .all(|line| line.len() < 4000)
    );
    assert_has(scratch.sent()[0]["message"].as_str().unwrap(), "line 2: üü");
}

#[test]
fn one_that_hangs_holds_up_no_other() {
    let scratch = Scratch::configured(&[incident("slow"), incident("quick")]);
    // The first ends only after the second has been sent.
    let script = "line=$(cat); case $line in *slow*) until test -s sent; do sleep 0.1; done;; esac; echo $line >> sent";
    scratch.put(CONFIG, format!("notify = ['bash', '-c', '{script}']\n{}", scratch.text(CONFIG)));
    scratch.run("status --notify", 3);
    assert_eq!(each(&scratch.sent(), "line"), json!([2, 1]));
}

#[test]
fn one_that_has_hung_stays_at_the_back() {
    let scratch = Scratch::configured(&[incident("a")]);
    scratch.set_notifier();
    fs::write(scratch.beside_config("down"), "").unwrap();
    scratch.run("status --notify", 2);
    scratch.append(&[incident("b")]);
    scratch.run("status --notify", 2);

    // This is how the log stands after the older alert has hung.
    let path = format!("{FOLDER}/alerts.json");
    let mut log: Value = serde_json::from_str(&scratch.text(&path)).unwrap();
    log["unsent"].as_array_mut().unwrap().rotate_left(1);
    scratch.put(&path, log.to_string());

    scratch.append(&[incident("c")]);
    fs::remove_file(scratch.beside_config("down")).unwrap();
    scratch.run("status --notify", 3);
    assert_eq!(each(&scratch.sent(), "line"), json!([2, 1, 3]));
}

#[test]
fn after_a_rewrite_only_what_is_new_is_sent_and_so_is_each_rewrite() {
    let scratch = Scratch::configured(&[incident("a"), incident("b")]);
    scratch.set_notifier();
    scratch.run("ack --team project --reason seen --through 1", 0);
    let backup = scratch.backup();
    scratch.append(&[incident("c")]);
    scratch.run("status --notify", 3);
    for file in ["d", "e"] {
        scratch.restore(&backup);
        scratch.append(&[incident(file)]);
        scratch.run("status --notify", 1);
        scratch.run("team reset project --reason restored", 0);
    }
    assert_eq!(
        each(&scratch.sent(), "undeclared_writes"),
        json!([["b"], ["c"], null, ["d"], null, ["e"]])
    );
}

#[test]
fn an_incident_in_a_segment_that_was_away_is_sent_when_that_is_back() {
    let scratch = Scratch::configured(&[incident("archived")]);
    scratch.set_notifier();
    scratch.run("archive", 0);
    scratch.fill(&[incident("live")]);
    let (segment, away) =
        (scratch.root.join(FOLDER).join("archive/000001.jsonl.zst"), scratch.root.join("away"));
    for _ in 0..2 {
        fs::rename(&segment, &away).unwrap();
        scratch.run("status --notify", 1);
        fs::rename(&away, &segment).unwrap();
        scratch.run("status --notify", 3);
    }
    assert_eq!(
        each(&scratch.sent(), "undeclared_writes"),
        json!([null, ["live"], ["archived"], null])
    );
}

#[test]
fn a_test_alert_is_sent_and_leaves_the_others_unsent() {
    let scratch = Scratch::configured(&[incident("a")]);
    scratch.run("status --test-alert", 2);
    scratch.set_notifier();
    fs::write(scratch.beside_config("down"), "").unwrap();
    assert_has(&scratch.run("status --test-alert", 2).err, "failed");
    fs::remove_file(scratch.beside_config("down")).unwrap();
    scratch.run("status --test-alert", 0);
    scratch.run("status --notify", 3);
    assert_eq!(each(&scratch.sent(), "alert"), json!(["test", "incident"]));
}

#[test]
#[ignore = "waits for 30 seconds"]
fn a_command_that_hangs_is_stopped_and_loses_no_alert() {
    let scratch = Scratch::configured(&[incident("a")]);
    let plain = scratch.text(CONFIG);
    scratch.put(CONFIG, format!("notify = [\"sleep\", \"600\"]\n{plain}"));
    assert_has(&scratch.run("status --notify", 2).err, "was stopped after 30 s");
    scratch.put(CONFIG, plain);
    scratch.set_notifier();
    assert_eq!(scratch.json("status --notify", 3)["alerts_sent"], 1);
}
