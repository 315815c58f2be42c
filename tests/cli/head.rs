//! How a head that disagrees with its ledger is diagnosed.

use serde_json::{Value, json};

use crate::support::*;

fn three_runs() -> Scratch {
    Scratch::with_rows(&vec![run("x", 1); 3])
}

#[test]
fn a_head_is_behind_only_if_it_matches_the_line_that_it_counts() {
    let scratch = three_runs();
    let second_row: Value =
        serde_json::from_str(scratch.text(LEDGER).lines().nth(1).unwrap()).unwrap();
    let first_hash = &second_row["prev"];
    for (head, cause) in [
        (json!({"count": 0}), json!("head_behind")),
        (json!({"count": 0, "last": ""}), json!("head_behind")),
        (json!({"count": 1, "last": first_hash}), json!("head_behind")),
        (json!({"count": 0, "last": first_hash}), Value::Null),
        (json!({"count": 2, "last": first_hash}), Value::Null),
        (json!({"count": 2, "last": ""}), Value::Null),
    ] {
        scratch.put(HEAD, head.to_string());
        let finding = &scratch.json("verify", 1)["findings"][0];
        assert_eq!((&finding["kind"], &finding["cause"]), (&json!("head_count"), &cause), "{head}");
    }
}

#[test]
fn removing_lines_is_advised_only_if_no_row_is_among_them() {
    let advice = "remove the lines after that one";
    let scratch = three_runs();
    let head = scratch.bytes(HEAD);
    scratch.edit_lines(|lines| lines.extend(["x\n", "y\n"].map(String::from)));
    assert_has(&scratch.run("verify", 1).out, advice);

    scratch.append(&[run("x", 1)]);
    scratch.edit_lines(|lines| lines.push("z\n".to_owned()));
    scratch.put(HEAD, head);
    let text = scratch.run("verify", 1).out;
    assert_has(&text, "as after a crash");
    assert!(!text.contains(advice), "{text}");
}

#[test]
fn a_head_past_the_size_limit_is_called_so() {
    let scratch = three_runs();
    scratch.put(HEAD, scratch.text(HEAD) + &" ".repeat(64 << 10));
    assert_has(&scratch.run("verify", 1).out, "larger than the limit of 64 KiB");
}

#[test]
fn a_sound_ledger_is_not_split_by_doubt() {
    let verdict = three_runs().json("verify", 0);
    assert_eq!((&verdict["in_doubt"], &verdict["not_in_doubt"]), (&Value::Null, &json!([])));
}
