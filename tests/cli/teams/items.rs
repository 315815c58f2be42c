//! The items of `status`.

use super::*;

const PASSWORD: &str = "vq83-Lw2x-7731k";

fn wrote(files: &[&str]) -> Value {
    with(run("make", 1), json!({"undeclared_writes": files}))
}

#[test]
fn every_kind_of_violation_is_an_item_and_an_alert_with_the_rows_of_an_audit() {
    let write = |action: &str, path: &str| json!({"action": action, "agent": "prover", "path": path, "new": "1", "gates": []});
    let rows = [
        incident("a"),
        unconfined("make"),
        with(start("make"), json!({"confined": "bwrap"})),
        json!({"action": "direct-grants-loaded", "problems": ["expired"]}),
        with(
            run("make", 1),
            json!({"agent": "other", "purpose": format!("log in with --password {PASSWORD}")}),
        ),
        write("apply-staged", "src/a.md"),
        write("apply-proposal", "outside.py"),
        write("apply-direct", "src/b.md"),
    ];
    let scratch = Scratch::configured(&rows);
    let policy = json!({"write_scopes": ["src/"], "commands": [{"prefix": ["make"]}]});
    let brief =
        json!({"agent_policies": {"prover": policy}, "proposal_gates": {"lint": {"glob": "*.py"}}});
    scratch.put("brief.json", brief.to_string());
    scratch.set_notifier();
    scratch.run("status --notify --no-redact", 3);

    let (items, audit) = (scratch.items(), scratch.json("audit", 3)["violations"].take());
    let facts = |list: &Value| {
        let of = |one: &Value| {
            json!([one["kind"], one["count"], one["first_line"], one["last_line"]]).to_string()
        };
        list.as_array().unwrap().iter().map(of).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!((facts(&items).len(), facts(&items)), (10, facts(&audit)));
    assert_eq!(
        each(&items, "kind").as_array().unwrap()[..3],
        ["unfinished", "secret", "write_not_allowed"]
    );
    assert_eq!(each(&items, "severity").as_array().unwrap()[2..4], ["high", "normal"]);
    assert_eq!(
        each(&scratch.sent(), "alert").to_string(),
        each(&items, "kind").to_string().replace("grant_problem", "grant")
    );
    assert_eq!(each(&scratch.sent(), "id"), each(&items, "id"));
    items.as_array().unwrap().iter().for_each(|item| drop(scratch.follow(item, 0)));
}

#[test]
fn like_rows_are_one_item_and_unlike_rows_never_are() {
    let left = |command| with(run(command, 1), json!({"survivors_killed": true}));
    let secret = |agent: &str, value: &str| {
        with(run(&format!("deploy --password {value}"), 1), json!({"agent": agent}))
    };
    for (rows, counts) in [
        (
            vec![wrote(&["a", "b"]), with(wrote(&["b", "a", "a"]), json!({"argv": ["other"]}))],
            json!([2]),
        ),
        (vec![wrote(&["a", "b"]), wrote(&["a"]), wrote(&["ab"])], json!([1, 1, 1])),
        (vec![wrote(&["a"]), with(wrote(&["a"]), json!({"agent": "other"}))], json!([1, 1])),
        (vec![left("serve"), left("serve"), left("mine")], json!([2, 1])),
        (
            vec![secret("a", PASSWORD), secret("b", PASSWORD), secret("a", "zt19-Hp4c-2208m")],
            json!([2, 1]),
        ),
        (
            vec![unconfined("make a b 1"), unconfined("make a b 2"), unconfined("curl")],
            json!([2, 1]),
        ),
    ] {
        assert_eq!(each(&Scratch::configured(&rows).items(), "count"), counts, "{rows:?}");
    }
}

#[test]
fn an_incident_is_grave_if_it_wrote_a_guarded_file_and_names_that_first() {
    let many: Vec<_> = (0..300).map(|number| format!("node_modules/{number}")).collect();
    let many: Vec<_> = many.iter().map(String::as_str).collect();
    for (file, severity) in [
        ("brief.json", "high"),
        (".GitHub/hooks/pre.sh", "high"),
        ("./src/../.git/config", "high"),
        ("sandbox/profile", "high"),
        ("keys/prod", "high"),
        ("../elsewhere", "high"),
        (".github/workflows/ci.yml", "normal"),
        (".gitignore", "normal"),
    ] {
        let scratch = Scratch::configured_and_busy();
        scratch.put("brief.json", r#"{"protected_paths": ["keys"]}"#);
        scratch.run("status", 0);
        scratch.append(&[wrote(&[&many[..], &[file]].concat())]);
        // It stays protected until a person has seen that it no longer is.
        scratch.put("brief.json", "{}");
        let items = scratch.items();
        let item =
            items.as_array().unwrap().iter().find(|item| item["kind"] == "incident").unwrap();
        assert_eq!(item["severity"], severity, "{file}");
        assert_has(item["summary"].as_str().unwrap(), file);
    }
}

#[test]
fn a_secret_is_masked_wherever_it_stands_even_if_secrets_are_allowed() {
    let scratch = Scratch::configured(&[
        incident(PASSWORD),
        run(&format!("deploy --password {PASSWORD}"), 1),
    ]);
    scratch.set("allow = [\"secret\"]");
    scratch.set_notifier();
    scratch.run("status --notify --no-redact", 3);
    // From here on a saved state stands in for the row that names it.
    let formats = ["text", "json", "html", "markdown"]
        .map(|format| scratch.run(&format!("status --format {format}"), 3).out);
    scratch.run("ack --all --reason seen --no-redact", 0);
    let kept = scratch.text(&format!("{FOLDER}/acknowledgements.json"));
    for text in formats.into_iter().chain([scratch.sent().to_string(), kept]) {
        assert!(text.contains("masked") && !text.contains(PASSWORD), "{text}");
    }
}

#[test]
fn the_state_does_not_grow_with_like_rows() {
    let size_with = |confined: &str, counts: Value| {
        let scratch =
            Scratch::configured(&vec![with(run("make", 1), json!({"confined": confined})); 3000]);
        assert_eq!(each(&scratch.items(), "count"), counts);
        scratch.bytes(&format!("{FOLDER}/state")).len()
    };
    assert!(size_with("unconfined-opt-out", json!([3000])) < size_with("bwrap", json!([])) + 500);
}

#[test]
fn many_damaged_places_share_an_item_and_all_are_counted() {
    let scratch = Scratch::configured_and_busy();
    scratch.put(LEDGER, scratch.text(LEDGER) + &"\ntorn\n".repeat(600));
    let status = scratch.json("status", 1);
    let counts = each(&status["items"], "count");
    let counts = counts.as_array().unwrap().iter().map(|count| count.as_u64().unwrap());
    assert!(counts.len() < 20);
    // A wrong hash in the head that its wrong count explains has no item.
    assert!(status["projects"][0]["findings_total"].as_u64().unwrap() - counts.sum::<u64>() <= 1);
}

#[test]
fn a_lapsed_staged_write_is_mentioned_and_needs_no_attention() {
    let staged = |hours, sid: &str| {
        hours_ago(hours, json!({"action": "stage-proposal", "agent": "a", "path": "x", "sid": sid}))
    };
    let expiry = hours_ago(3, json!({"action": "expire-staged", "sid": "2"}));
    let scratch = Scratch::configured(&[
        staged(2000, "0"),
        staged(50, "1"),
        staged(30, "2"),
        expiry,
        staged(2, "3"),
    ]);
    for format in ["text", "html"] {
        assert_has(
            &scratch.run(&format!("status --format {format}"), 0).out,
            "2 staged writes lapsed",
        );
    }
}
