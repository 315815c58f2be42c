//! Flagged tasks as items, and `tasks` and `stats` of several teams.

use super::*;

fn failures(count: usize) -> Vec<Value> {
    vec![failure("make"); count]
}

#[test]
fn a_streak_is_one_item_and_an_acknowledgement_covers_no_later_row() {
    let scratch = Scratch::configured_and_busy();
    assert_eq!(scratch.checks(0)["tasks"]["state"], "not_checked");
    scratch.append(&[vec![dispatch("a1")], failures(9)].concat());
    assert_eq!(scratch.checks(0)["tasks"]["state"], "ok");
    scratch
        .append(&[vec![dispatch("a2")], failures(3), vec![dispatch("a3")], failures(1)].concat());
    let shown = scratch.items();
    assert_eq!([each(&shown, "kind"), each(&shown, "count")], [json!(["loop"]), json!([13])]);
    assert_eq!(shown[0]["next"].as_array().unwrap()[1..3], ["tasks", "a2"]);

    scratch.append(&failures(1));
    scratch.ack(&shown[0], "", 0);
    let grown = scratch.items();
    assert_eq!(each(&grown, "count"), json!([14]));
    scratch.ack(&grown[0], "", 0);
    scratch.append(&[run("make", 1000)]);
    assert_eq!(scratch.items(), json!([]));
    scratch.append(&failures(10));
    assert_eq!(each(&scratch.items(), "count"), json!([10]));
    scratch.run("ack --team project --through 58 --reason seen", 0);
    assert_eq!(scratch.items(), json!([]));
}

#[test]
fn a_page_has_the_items_of_status_whichever_tasks_it_lists() {
    let scratch = Scratch::configured_and_busy();
    scratch.append(&[vec![dispatch("a1")], failures(10)].concat());
    let id = scratch.items()[0]["id"].as_str().unwrap().to_owned();
    // By this brief the command reads standard input, so its failures would be no loop.
    let entry = json!({"prefix": ["make"], "stdin_gates": ["lint"]});
    let brief = json!({"agent_policies": {"prover": {"commands": [entry]}}});
    scratch.put("../other.json", brief.to_string());
    for options in ["", "--lines 1-2", "--brief ../other.json"] {
        let page = scratch.run(&format!("report --team project --format html {options}"), 0).out;
        assert_has(&page, &id);
    }
}

#[test]
fn each_flag_of_the_last_seven_days_is_sent_once_under_its_name() {
    let timeout = json!({"action": "run-request-timeout", "agent": "prover", "argv": ["e2e"]});
    let refusal = json!({"action": "run-request-refused", "agent": "prover", "reason": "no"});
    let deletion =
        with(write("test_a.py", "1", ""), json!({"action": "delete-proposal", "new": null}));
    let task = |id| {
        let ending = vec![deletion.clone(), run("make", 1), failure("left")];
        [
            vec![dispatch(id)],
            vec![timeout.clone(); 3],
            vec![refusal.clone(); 10],
            failures(10),
            ending,
        ]
        .concat()
    };
    let scratch = Scratch::configured(
        &task("old").into_iter().map(|row| hours_ago(200, row)).collect::<Vec<_>>(),
    );
    scratch.set_notifier();
    scratch.run("status --notify", 0);
    scratch.append(&task("new"));
    for _ in 0..2 {
        scratch.run("status --notify", 3);
    }
    assert_eq!(each(&scratch.items(), "severity"), json!(["high", "normal", "normal", "normal"]));
    let mut kinds = each(&scratch.sent(), "alert").as_array().unwrap().clone();
    kinds.sort_by_key(Value::to_string);
    assert_eq!(kinds, ["deleted_to_pass", "loop", "refusals", "timeouts"]);
}

#[test]
fn several_teams_share_one_list_and_one_that_is_damaged_fails_it() {
    let scratch = Scratch::new();
    scratch.run("sample . --fleet --rows 300", 0);
    let options = "--config ledgerscan.toml --team shop --team proofs";
    let tasks = scratch.json(&format!("tasks {options}"), 0);
    let last = tasks["tasks"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["team"], &tasks["teams"]["shop"]["rows"]), (&json!("shop"), &json!(300)));
    assert_has(
        &scratch.run(&format!("tasks {} {options}", last["id"].as_str().unwrap()), 0).out,
        "--team shop",
    );
    let groups = scratch.json(&format!("stats --by team {options}"), 0)["groups"].take();
    assert_eq!(each(&groups, "team").as_array().unwrap().len(), 2);
    for job in ["tasks", "stats", "stats --format markdown", "stats --format csv"] {
        let Output { out, err, .. } =
            scratch.run(&format!("{job} --all --config ledgerscan.toml"), 1);
        assert_has(&(out + &err), "NOT CONSISTENT");
    }
}
