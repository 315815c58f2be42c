//! `ack`.

use super::*;

fn lines(items: &Value) -> Value {
    let of = |item: &Value| json!([item["first_line"], item["last_line"], item["count"]]);
    items.as_array().unwrap().iter().map(of).collect()
}

#[test]
fn an_id_covers_its_item_as_it_was_shown() {
    let scratch = Scratch::configured(&[incident("a"), incident("b"), incident("a")]);
    let shown = scratch.items();
    scratch.append(&[run("make", 1)]);
    assert_eq!(each(&scratch.items(), "id"), each(&shown, "id"));

    scratch.append(&[incident("a"), incident("a")]);
    assert_eq!(lines(&scratch.items()), json!([[1, 6, 4], [2, 2, 1]]));
    assert_has(&scratch.ack(&shown[0], "", 0).out, "wrote a undeclared, 2 times");
    for options in ["", "--full"] {
        assert_eq!(
            lines(&scratch.json(&format!("status {options}"), 3)["items"]),
            json!([[5, 6, 2], [2, 2, 1]])
        );
    }
    assert_has(&scratch.ack(&shown[0], "", 2).err, "no open item");
}

#[test]
fn one_wrong_id_or_a_finding_records_nothing() {
    let scratch = Scratch::configured(&[incident("a")]);
    scratch.add_other_team();
    scratch.tear(&[run("make", 1)]);
    let items = scratch.items();
    let [finding, open] = [0, 1].map(|index| items[index]["id"].as_str().unwrap());
    for wrong in [finding, "abcdef-1", "abcdef-99999999999999999999", "''", "--team other"] {
        scratch.run(&format!("ack {open} {wrong} --reason seen"), 2);
    }
    scratch.run(&format!("ack {open} --reason ' '"), 2);
    assert_eq!(scratch.items(), items);
    scratch.run(&format!("ack {} --reason seen", open.to_uppercase()), 0);
}

#[test]
fn an_id_does_not_name_a_row_that_took_the_place_of_its_own() {
    let scratch = Scratch::configured(&[incident("a")]);
    let backup = scratch.backup();
    scratch.append(&[incident("a")]);
    let shown = scratch.items();
    scratch.restore(&backup);
    scratch.append(&[with(incident("a"), json!({"purpose": "another"}))]);
    scratch.ack(&shown[0], "", 2);
}

#[test]
fn acknowledging_a_whole_item_costs_no_full_scan() {
    let scratch =
        Scratch::configured(&[incident("a"), incident("b"), incident("a"), incident("b")]);
    scratch.ack(&scratch.items()[0], "", 0);
    assert_eq!(scratch.json("status", 3)["projects"][0]["rows_not_reread"], 4);
}

#[test]
fn a_standing_one_covers_later_rows_of_that_item_alone_until_it_is_undone() {
    let scratch = Scratch::configured(&[incident("a")]);
    let shown = scratch.items();
    scratch.run("ack --team project --always --reason seen", 2);
    scratch.ack(&shown[0], "--always", 0);
    let others = [
        json!({"agent": "another"}),
        json!({"survivors_killed": true}),
        json!({"undeclared_writes": ["a", "b"]}),
    ];
    scratch.append(
        &[vec![incident("a")], others.map(|other| with(incident("a"), other)).to_vec()].concat(),
    );
    assert_eq!(each(&scratch.items(), "first_line"), json!([3, 4, 5]));

    let listed = scratch.json("ack --list", 0)["acknowledgements"].take();
    assert_eq!(
        json!([listed[0]["id"], listed[0]["always"], listed[0]["reason"]]),
        json!([shown[0]["id"], true, "seen"])
    );
    assert_has(&scratch.run("ack --list --team project", 0).out, "always, incident: prover ran");
    let undo = format!("ack --undo {}", shown[0]["id"]);
    scratch.run(&undo, 0);
    scratch.run(&undo, 2);
    assert_eq!(lines(&scratch.items())[0], json!([1, 2, 2]));
}

#[test]
fn a_team_is_acknowledged_only_as_far_as_a_person_was_shown() {
    let scratch = Scratch::configured_and_busy();
    scratch.set_notifier();
    scratch.append(&[incident("a")]);
    assert_has(&scratch.run("ack --all --reason seen", 2).err, "look first");
    assert_has(&scratch.follow(&scratch.checks(3)["conduct"], 0).out, "undeclared writes: a");

    scratch.append(&[unconfined("b"), incident("a")]);
    for unseen in
        ["--notify", "--format prometheus", "--format csv", "--format html --output ../page.html"]
    {
        scratch.run(&format!("status {unseen}"), 3);
    }
    let acknowledged = scratch.json("ack --team project --reason seen", 0);
    assert_eq!(
        (lines(&acknowledged["items"]), &acknowledged["remaining"]),
        (json!([[31, 31, 1]]), &json!(2))
    );

    scratch.run("ack --team project --reason seen --through 34", 2);
    scratch.run("ack --team project --reason seen --through 32", 0);
    assert_eq!(lines(&scratch.items()), json!([[33, 33, 1]]));
    scratch.run("ack --all --reason seen", 0);
    scratch.run("status", 0);
}

#[test]
fn what_a_text_has_no_room_for_is_not_acknowledged() {
    let grave = (0..25).map(|number| incident(&format!(".git/{number}")));
    let scratch = Scratch::configured(
        &[unlike_incidents(0..30), grave.collect(), vec![unconfined("make")]].concat(),
    );
    let text = scratch.run("status", 3).out;
    assert_eq!(text.lines().filter(|line| line.starts_with("! ")).count(), 25);
    assert_has(&text, "project has 11 more items");
    assert_has(&text, "unconfined: ");
    scratch.run("ack --team project --reason seen", 0);
    assert_eq!(each(&scratch.items(), "first_line"), json!(Vec::from_iter(20..=30)));
}

#[test]
fn a_script_does_not_replace_what_a_terminal_showed() {
    let scratch = Scratch::configured(&[incident("a")]);
    let on_terminal =
        "python3 -c 'import pty; pty.spawn([\"ledgerscan\", \"status\"])' < /dev/null";
    assert_has(&scratch.shell(on_terminal).out, "incident");
    scratch.append(&[incident("b")]);
    for _ in 0..2 {
        scratch.run("status", 3);
        scratch.run("ack --team project --reason seen", 0);
    }
    assert_eq!(each(&scratch.items(), "first_line"), json!([2]));
}

#[test]
fn it_lapses_with_its_row_and_if_a_like_row_was_hidden() {
    let scratch = Scratch::configured(&[incident("a"), incident("a")]);
    let backup = scratch.backup();
    scratch.edit_lines(|lines| lines[0] = lines[0].replace("[\"a\"]", "[]"));
    scratch.run("status", 1);
    assert_eq!(
        lines(&scratch.json("ack --team project --reason seen", 0)["items"]),
        json!([[2, 2, 1]])
    );
    scratch.restore(&backup);
    assert_eq!(lines(&scratch.items()), json!([[1, 2, 2]]));

    scratch.append(&[incident("a")]);
    scratch.ack(&scratch.items()[0], "--always", 0);
    scratch.restore(&backup);
    assert_has(&scratch.run("status", 1).out, "2 times since");
}

#[test]
fn a_regression_stays_quiet_and_a_further_one_does_not() {
    let scratch = Scratch::configured(
        &[history("make", 40, &[1000; 10]), history("make", 30, &[3000; 8])].concat(),
    );
    let shown = scratch.items();
    assert_has(&scratch.follow(&shown[0], 0).out, "takes longer");
    scratch.append(&history("make", 22, &[3100; 4]));
    scratch.ack(&shown[0], "", 0);
    scratch.append(&history("make", 18, &[3100; 4]));
    assert_has(&scratch.checks(0)["regressions"]["summary"].to_string(), "1 change acknowledged");

    scratch.append(&history("make", 14, &[9000; 10]));
    assert_eq!(scratch.attention(3), ["regressions"]);
    scratch.set("ignore_changes = [\"make\"]");
    scratch.run("status", 0);
    scratch.run("changes --team project --fail-on-regression", 0);
    scratch.run("changes --team project --fail-on-regression --ignore other", 3);
}

#[test]
fn a_breach_counts_again_once_it_has_grown_by_half_of_what_was_shown() {
    let scratch = Scratch::configured(&history("make", 1, &[1000]));
    scratch.set("budgets = { max_p95_ms = 500 }");
    let shown = scratch.items();
    scratch.append(&history("make", 1, &[1300]));
    scratch.ack(&shown[0], "", 0);
    scratch.run("status", 0);

    scratch.append(&history("make", 1, &[2000]));
    let shown = scratch.items();
    scratch.append(&history("make", 1, &[9000]));
    scratch.ack(&shown[0], "", 0);
    scratch.ack(&scratch.items()[0], "--always", 0);
    scratch.append(&history("make", 1, &[90_000]));
    scratch.run("status", 0);
}

#[test]
fn a_silence_is_acknowledged_until_the_next() {
    let scratch = Scratch::configured(&history("make", 9, &[1000]));
    scratch.set("silent = \"3d\"");
    assert_eq!(scratch.json("status", 3)["projects"][0]["status"], "silent");
    scratch.run("ack --all --reason holidays", 0);
    assert_has(&scratch.run("status", 0).out, "idle");
    scratch.append(&history("make", 5, &[1000]));
    assert_eq!(scratch.attention(3), ["activity"]);
}

#[test]
fn every_suggested_one_names_ids_and_works_as_it_stands() {
    for command in [
        "status",
        "status --format markdown",
        "status --format html",
        "report --team project --format html",
    ] {
        let scratch = Scratch::configured(&[incident("a"), unconfined("make")]);
        scratch.shell(&format!("ledgerscan {command} --output ../out"));
        let text = scratch.text("../out").replace("&#39;", "'").replace("&#x27;", "'");
        let suggested = &text[text.find("ledgerscan ack ").unwrap()..];
        scratch.append(&[incident("a")]);
        scratch.shell(suggested.split(['`', '<']).next().unwrap()).exits(0);
        assert_eq!(lines(&scratch.items()), json!([[3, 3, 1]]), "{command}");
    }
}
