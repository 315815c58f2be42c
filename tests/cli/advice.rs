//! `need advise`, and its fixes in `need decide`. The property tests hold its counts to a plain twin.

use serde_json::{Value, json};

use crate::support::*;

fn refusals(argv: &str, count: usize) -> Vec<Value> {
    let reason = format!("{argv} is not on prover's command allowlist; refused");
    vec![json!({"action": "run-request-refused", "agent": "prover", "reason": reason}); count]
}

#[test]
fn a_gate_comes_with_a_glob_that_matches_its_writes() {
    let edit = |number| [write(&format!("src/deep/{number}.py"), "", "1"), run("mypy src", 500)];
    let scratch = Scratch::with_rows(&(0..5).flat_map(edit).collect::<Vec<_>>());
    let fixes = &scratch.json("need advise", 0)["commands"][0]["fixes"];
    assert_eq!(
        *fixes,
        json!([{"kind": "gate", "runs": 5, "saves_ms": null, "glob": "src/deep/*.py"}])
    );
    assert_has(&scratch.run("need advise", 0).out, "the glob `src/deep/*.py`");
    assert_has(&scratch.run("need advise --lines 3-", 0).out, "no command has five runs");
}

#[test]
fn advice_that_resumes_from_a_state_is_that_of_a_full_scan() {
    let half = [refusals("['git', 'blame']", 2), vec![run("make", 500); 3]].concat();
    let scratch = Scratch::with_rows(&half);
    scratch.run("need advise --state ../state", 0);
    scratch.append(&half);
    for (filter, spared) in [("", 5), ("--lines 3-", 0), ("", 10)] {
        let full = scratch.json(&format!("need advise {filter}"), 0);
        let resumed = scratch.json(&format!("need advise {filter} --state ../state"), 0);
        assert_eq!(resumed, with(full, json!({"rows_not_reread": spared})));
    }
    let advice = scratch.json("need advise --state ../state", 0);
    assert_eq!([&advice["entries"][0]["count"], &advice["commands"][0]["count"]], [4, 6]);
}

#[test]
fn a_suggested_entry_can_be_pasted_and_is_never_for_a_shell() {
    let rows = [
        refusals(r#"['grep', '-e', 'é "a".*', "it's", '\x1b']"#, 3),
        refusals("['git', 'blame']", 2),
        refusals("['/bin/sh', 'x']", 9),
        refusals("['env', 'A=1', 'tcsh']", 9),
        refusals("[]", 9),
    ];
    let scratch = Scratch::with_rows(&rows.concat());
    let entry = json!({"prefix": ["grep", "-e", "é \"a\".*", "it's", "\x1b"]});
    assert_eq!(
        scratch.json("need advise", 0)["entries"],
        json!([{"agent": "prover", "count": 3, "entry": entry}])
    );
    let text = scratch.shell("COLUMNS=40 ledgerscan need advise").out;
    let shown = text.lines().find(|line| line.trim().starts_with('{')).unwrap();
    assert_eq!(serde_json::from_str::<Value>(shown).unwrap(), entry);
}

#[test]
fn decide_shows_the_fixes_of_the_cited_command_with_q4() {
    let scratch = Scratch::with_rows(
        &[vec![run("make docs", 1000); 7], vec![run("make all", 1000); 9]].concat(),
    );
    scratch.put(REGISTER, format!("{COLUMNS}\nN-1,prover,docs,,no,,,,,,open,\n"));
    scratch.run("need cite N-1 -- make docs", 0);
    let decide =
        "need decide N-1 --writes no --reaches-network no --trust first-party --side-effects read";
    let question = scratch.run(&format!("{decide} --threshold-ms 1"), 2).err;
    assert_has(&question, "Q4");
    assert_has(&question, "For `make docs`, the ledger suggests prebuild: 6 runs");
    assert!(!question.contains("make all"), "{question}");
    let decided = scratch.json(&format!("{decide} --threshold-ms 1 --runner-fix yes"), 0);
    assert_eq!(decided["advice"][0]["fixes"][0]["saves_ms"], 6000);
    assert_eq!(scratch.json(&format!("{decide} --threshold-ms 99999"), 0).get("advice"), None);
}
