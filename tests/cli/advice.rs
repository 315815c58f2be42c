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
        json!([{"kind": "gate", "runs": 5, "saves_ms": null, "glob": "src/deep/*.py", "voids_grants_of": []}])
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

#[test]
fn no_entry_is_suggested_that_would_not_work_or_could_do_harm() {
    let scratch = Scratch::new();
    let root = scratch.root.display();
    let refused = [
        "['./check.sh']",
        &format!("['{root}/check.sh']"),
        "['cat', '--file=../x']",
        "['cat', 'Keys/a']",
        &format!("['cat', '{root}/keys/a']"),
        "['git', 'show', 'HEAD:./keys/a']",
        "['cat', '.agentteams/brief.json']",
        "['lake', 'env', 'own.key']",
        "['git', 'log', '5']",
        "['lake', 'build', 'Other']",
        "['/usr/bin/ruff', 'check', '.']",
    ];
    scratch.fill(&refused.map(|argv| refusals(argv, 3)).concat());
    let commands = json!([{"prefix": ["lake", "build"], "cwd": "lean"}, {"prefix": ["git", "log"], "args": ["\\d"]}]);
    let brief = json!({"protected_paths": ["keys", "lean/own.key"], "agent_policies": {"prover": {"commands": commands}}});
    scratch.put("brief.json", brief.to_string());
    assert_eq!(
        each(&scratch.json("need advise", 0)["entries"], "entry"),
        json!([{"prefix": ["/usr/bin/ruff", "check", "."]}, {"prefix": ["lake", "build", "Other"], "cwd": "lean"}])
    );
    assert_has(&scratch.run("need advise", 0).out, r#""Other"], "cwd": "lean"}"#);
}

#[test]
fn a_run_in_the_next_task_is_no_gate_and_a_costly_command_without_a_fix_is_named() {
    let task = |agent: &str, number: u32| {
        let dispatch = json!({"action": "issue-dispatch", "agent": agent, "id": "d"});
        [dispatch, run("git diff", 40), write(&format!("{number}.md"), "", "1")]
    };
    let tasks =
        |agent| Scratch::with_rows(&(0..8).flat_map(|n| task(agent, n)).collect::<Vec<_>>());
    let (own, others) = (tasks("prover"), tasks("another"));
    let advice = own.json("need advise", 0);
    assert_eq!(
        [&advice["commands"], &each(&advice["without_fix"], "total_ms")],
        [&json!([]), &json!([320])]
    );
    assert_has(&own.run("need advise", 0).out, "Q4 is no");
    assert_has(&own.run("report --format html", 0).out, "No gate, batch or prebuild would help");
    assert_eq!(others.json("need advise", 0)["commands"][0]["fixes"][0]["runs"], 7);
}

#[test]
fn advice_that_would_void_a_direct_grant_says_so() {
    let edit = |number| [write(&format!("src/{number}.py"), "", "1"), run("mypy", 500)];
    let scratch = Scratch::with_rows(&(0..5).flat_map(edit).collect::<Vec<_>>());
    scratch.put(REGISTER, format!("{COLUMNS}\n"));
    for (approval, is_said) in [("direct", true), ("staged", false)] {
        let brief = json!({
            "agent_policies": {"prover": {"write_scopes": ["src/", "docs/"], "commands": [{"prefix": ["mypy"]}]}},
            "mcp_grants": {"prover": {"tools": ["delete_file"], "approval": approval}},
        });
        scratch.put("brief.json", brief.to_string());
        for job in ["need advise", "report --format html", "audit", "need review"] {
            let words = scratch.run(job, 0).out.split_whitespace().collect::<Vec<_>>().join(" ");
            assert_eq!(words.contains("voids the direct grant of prover"), is_said, "{job}");
        }
    }
}
