use serde_json::{Value, json};

use crate::support::*;

const HARMLESS: &str = "--writes no --reaches-network no --trust first-party --side-effects read";

/// Lines 1, 4 and 7 are `lake env`, 2, 5 and 8 `lake build`, and the others another agent's writes.
fn rounds(count: usize) -> Vec<Value> {
    let round = [
        run("lake env x", 1000),
        run("lake build", 10),
        json!({"action": "apply-direct", "agent": "writer"}),
    ];
    round.iter().cycle().take(3 * count).cloned().collect()
}

fn with_cases(rows: &str) -> Scratch {
    let scratch = Scratch::with_rows(&rounds(3));
    scratch.put(REGISTER, format!("id,agent,status,verified,evidence,tools,kind\n{rows}\n"));
    scratch
}

#[test]
fn init_seeds_rows_only_under_the_policy() {
    let scratch = Scratch::new();
    let hint = |name, tier, effect, users| {
        json!({
            "integration": name,
            "trust_tier": tier,
            "max_side_effect": effect,
            "used_by_components": users,
        })
    };
    let hints = [
        hint(
            "Lean LSP!",
            "first-party",
            "read",
            json!([" lean ", "orchestrator", "lean-expert", "nobody"]),
        ),
        hint("=lean lsp", "first-party", "destructive", json!(["lean"])),
        hint("Web", "first-party", "unknown", json!(["navigator"])),
    ];
    let log = json!({
        "framework": "goose",
        "components": ["lean"],
        "agent_slug_list": ["orchestrator", "navigator", "lean-expert"],
    });
    scratch.put(".goose/references/build-log.json", log.to_string());
    let brief = |frameworks| {
        json!({
            "write_policy": "orchestrator-only",
            "write_policy_frameworks": frameworks,
            "mcp_hints": hints,
        })
        .to_string()
    };
    scratch.put("brief.json", brief(["claude"]));
    scratch.run("need init", 2);
    scratch.run("need list", 2);

    scratch.put("brief.json", brief(["goose"]));
    let planned = scratch.json("need init --dry-run --today 2026-10-07", 0);
    assert_eq!(scratch.files_in(".goose/references"), ["build-log.json"]);
    assert_eq!(
        each(&planned["rows"], "id"),
        json!(["lean-lsp-lean-expert", "lean-lsp-lean-expert-2", "web-navigator"])
    );
    assert_eq!(each(&planned["rows"], "status"), json!(["waiting", "refused", "open"]));
    assert_has(&planned["warnings"].to_string(), "nobody");

    scratch.run("need init --today 2026-10-07", 0);
    assert_eq!(scratch.json("need list --all", 0)["rows"], planned["rows"]);
    assert_eq!(each(&scratch.json("need list", 0)["rows"], "status"), json!(["waiting", "open"]));
    assert_has(&scratch.text(".goose/references/mcp-needs.csv"), ",'=lean lsp,");
    assert_eq!(
        scratch.text(".goose/references/mcp-need.reference.md"),
        scratch.run("need reference", 0).out
    );
    scratch.put(".goose/references/mcp-needs.csv", "mine");
    assert_eq!(scratch.json("need init", 0)["created"], false);
    assert_eq!(scratch.text(".goose/references/mcp-needs.csv"), "mine");
}

#[test]
fn each_role_gets_its_part_of_the_procedure() {
    let scratch = Scratch::new();
    assert_has(&scratch.run("need reference", 0).out, "| Q6 |");
    assert_has(&scratch.run("need reference --for agent", 0).out, "do not propose a server");
    assert_has(
        scratch.json("need reference --for orchestrator", 0)["markdown"].as_str().unwrap(),
        "skills too",
    );
}

#[test]
fn a_note_is_never_a_citation() {
    let scratch = with_cases("A,prover,open,yes,,,");
    scratch.run("need cite A -- lake", 0);
    let forged = format!(
        "\"; {} \x1b[2J",
        scratch.json("need list", 0)["rows"][0]["evidence"].as_str().unwrap()
    );
    scratch.put(REGISTER, "id,agent,capability,status,verified\nA,prover,c,open,yes\n");
    Output::of(scratch.command("need note --agent prover --capability c --text").arg(forged), b"")
        .exits(0);
    assert!(!scratch.text(REGISTER).contains('\x1b'));
    assert_has(&scratch.run("need audit", 3).out, "cites no ledger line");
}

#[test]
fn a_citation_survives_appends_and_no_edit_of_it_or_of_history() {
    let scratch = with_cases("A,prover,open,no,,,");
    scratch.run("need cite A -- nothing", 2);
    scratch.run("need cite B -- lake", 2);
    for _ in 0..2 {
        scratch.run("need cite A --since 2026-10-01T01:00 -- lake env", 0);
    }
    let cited = scratch.text(REGISTER);
    assert_eq!(cited.matches("lines 4-7 @").count(), 1);
    assert_has(&cited, r#"[""lake"", ""env""] x2 2000 ms"#);
    scratch.fill(&rounds(9));
    scratch.run("need audit", 0);
    for (honest, edited) in [
        ("x2", "x3"),
        ("2000 ms", "2001 ms"),
        ("4-7", "1-7"),
        ("env", "build"),
        ("prover", "writer"),
        (" ms", ""),
    ] {
        scratch.put(REGISTER, cited.replace(honest, edited));
        scratch.run("need audit", 3);
    }
    scratch.put(REGISTER, &cited);
    scratch.fill(&[vec![run("other", 1)], rounds(9)[1..].to_vec()].concat());
    assert_has(&scratch.run("need audit", 3).out, "history was rewritten");
}

#[test]
fn a_citation_made_from_times_out_of_order_still_holds() {
    let scratch = with_cases("A,prover,open,no,,,");
    scratch.fill(&[run("x", 1), with(run("x", 10), json!({"time": "2020-01-01"})), run("x", 100)]);
    assert_has(&scratch.run("need cite A --since 2026-01-01 -- x", 0).out, "not in order");
    assert_eq!(scratch.json("need audit", 0)["rows"][0]["cost_ms"], 111);
}

#[test]
fn audit_judges_every_row_and_counts_each_run_once() {
    let cases = [
        ("A,prover,retired,yes,lines 1-5; L4; rows 2–4,,", json!(["supported", 2020])),
        ("B,writer,open,yes,line 3,,", json!(["supported", 0])),
        ("C,prover,open,yes,line 1 and 3,,", json!(["unsupported", null])),
        ("D,prover,open,yes,lines 1-10,,", json!(["unsupported", null])),
        ("E,prover,open,no,line 99,,", json!(["unclaimed", null])),
        ("F,prover,open,no,,lean_*,", json!(["unsupported", null])),
        ("G,prover,open,no,,,", json!(["unsupported", null])),
        ("G,writer,open,no,,,", json!(["unsupported", null])),
    ];
    let scratch = with_cases(&cases.each_ref().map(|(row, _)| *row).join("\n"));
    scratch.run("need cite A --lines 1-4 -- lake env", 0);
    let audit = scratch.json("need audit", 3);
    for (index, (row, expected)) in cases.iter().enumerate() {
        assert_eq!(
            json!([audit["rows"][index]["verdict"], audit["rows"][index]["cost_ms"]]),
            *expected,
            "{row}"
        );
    }
    assert_has(&scratch.run("need set G --status refused", 2).err, "line 8 and line 9");
    std::fs::remove_dir_all(scratch.root.join(".agentteams")).unwrap();
    assert_has(&scratch.run("need audit", 3).out, "there is no ledger");
}

#[test]
fn nothing_is_judged_or_written_on_a_broken_chain() {
    let scratch = with_cases("A,prover,open,yes,line 1,,");
    let before = scratch.text(REGISTER);
    scratch.edit_lines(|lines| drop(lines.pop()));
    for command in ["audit", "review", "cite A -- lake", "decide A --writes yes --save"] {
        assert_has(&scratch.run(&format!("need {command}"), 1).out, "Nothing was measured");
    }
    assert_eq!(scratch.text(REGISTER), before);
}

#[test]
fn decide_asks_for_each_missing_answer_and_saves_only_when_told() {
    let scratch = with_cases("A,prover,open,yes,line 1,,");
    let mut decide = "need decide A --threshold-ms 1000".to_owned();
    for (question, flag, answer) in [
        ("Q1", "--writes", "no"),
        ("Q1", "--reaches-network", "no"),
        ("Q2", "--trust", "first-party"),
        ("Q2", "--side-effects", "read"),
        ("Q4", "--runner-fix", "no"),
        ("Q5", "--runs-code", "no"),
        ("Q6", "--passive-read", "yes"),
        ("Q6", "--tools", "'find; peek'"),
    ] {
        let message = scratch.run(&decide, 2).err;
        assert!(message.contains(question) && message.contains(flag), "{message}");
        decide += &format!(" {flag} {answer}");
    }
    let before = scratch.text(REGISTER);
    assert_eq!(scratch.json(&decide, 0)["decision"], "PROPOSE_KIND_1");
    scratch.run(&format!("{decide} --tools '*' --save"), 2);
    assert_eq!(scratch.text(REGISTER), before);
    let row = || {
        json!(
            ["decision", "status", "kind", "tools"]
                .map(|key| scratch.json("need list", 0)["rows"][0][key].clone())
        )
    };
    scratch.run(&format!("{decide} --save"), 0);
    assert_eq!(row(), json!(["PROPOSE_KIND_1", "proposed", "1", "find;peek"]));
    scratch.run(&format!("need decide A {HARMLESS} --threshold-ms 1001 --save"), 0);
    assert_eq!(row(), json!(["USE_RUNNER_PATH", "waiting", "", ""]));
}

#[test]
fn set_needs_a_review_to_grant_and_a_reason_to_retire() {
    let scratch = with_cases("A,prover,proposed,no,,find,");
    scratch.run(&format!("need decide A {HARMLESS} --save"), 0);
    for (status, flag) in [
        ("approved", "--security"),
        ("built", "--security"),
        ("retired", "--reason"),
        ("gone", "--status"),
    ] {
        assert_has(&scratch.run(&format!("need set A --status {status}"), 2).err, flag);
    }
    scratch.run("need set A --status approved --security 'review 4'", 0);
    scratch.run("need set A --status built", 0);
    let row =
        &scratch.json("need set A --status retired --reason unused --today 2026-11-01", 0)["row"];
    let cells = ["decision", "security", "status", "updated"].map(|key| &row[key]);
    assert_eq!(cells, ["USE_RUNNER_PATH; retired: unused", "review 4", "retired", "2026-11-01"]);
}

#[test]
fn review_follows_cited_commands_into_the_window() {
    let scratch = with_cases(
        "A,prover,waiting,,,,\nB,writer,built,,,x,3\nC,gone,built,,,x,3\nD,gone,built,,,x,1",
    );
    scratch.run("need cite A -- lake env", 0);
    scratch.fill(&[rounds(10), vec![run("make", 5000); 2]].concat());
    let review = |options: &str| {
        let review = scratch.json(&format!("need review {options}"), 0);
        let lists = [
            ("over_threshold", "total_ms"),
            ("commands_without_row", "prefix"),
            ("idle_grants", "id"),
            ("call_logs_needed", "id"),
        ];
        json!(lists.map(|(list, key)| each(&review[list], key)))
    };
    assert_eq!(review("--threshold-ms 10000"), json!([[10_000], [["make"]], ["C"], ["D"]]));
    assert_eq!(
        review("--threshold-ms 2000 --since 2026-10-02"),
        json!([[2000], [["make"]], ["C"], ["D"]])
    );
    assert_eq!(
        review("--threshold-ms 10001 --since 2026-10-02T06:00"),
        json!([[], [], ["B", "C"], ["D"]])
    );
    assert_eq!(review(""), json!([[], [["make"], ["lake", "build"]], ["C"], ["D"]]));
    assert_has(&scratch.run("need review", 0).out, "Passive readers that need a --call-log");
}

#[test]
fn a_grant_that_skipped_the_protocol_is_unsupported() {
    let scratch = Scratch::with_rows(&[run("x", 1)]);
    let reasons = |agent: &str, decision: &str, tools: &str, status: &str, code| {
        let row = format!("N-1,{agent},search,runtime-gap,no,,{decision},1,{tools},seen,{status},");
        scratch.put(REGISTER, format!("{COLUMNS}\n{row}\n"));
        scratch.json("need audit", code)["rows"][0]["reasons"].to_string()
    };
    for status in ["approved", "built"] {
        assert_eq!(reasons("prover", "PROPOSE_KIND_1", "find", status, 0), "[]");
        for (agent, decision, tools, reason) in [
            ("bridge-orchestrator", "PROPOSE_KIND_1", "find", "needs no server"),
            ("prover", "", "find", "never decided"),
            ("prover", "approved: urgent", "find", "never decided"),
            ("prover", "PROPOSE_KIND_1", " ; ", "names no tool"),
        ] {
            assert_has(&reasons(agent, decision, tools, status, 3), reason);
        }
    }
    assert_eq!(reasons("prover", "", "", "open", 0), "[]");
    assert_has(
        &scratch.run("need set N-1 --status approved", 0).out,
        "An audit will fail this row",
    );
}

#[test]
fn saving_a_decision_prints_the_operators_text_that_it_replaces() {
    let scratch = Scratch::team();
    let thoughts = "wait for the audit; ".repeat(20) + "ask again in May";
    let noisy_rows: String =
        (0..30).map(|id| format!("X-{id},prover,x,,no,,,,,,unsure,\n")).collect();
    let decide = "need decide N-1 --writes yes --save";
    for status in ["open", "waiting", "built", "on hold"] {
        let row = format!("N-1,prover,lean,,no,,{thoughts},maybe 3,goal;hover,,{status},");
        scratch.put(REGISTER, format!("{COLUMNS}\n{noisy_rows}{row}\n"));
        let printed = scratch.run(decide, 0).out;
        for text in [&thoughts, "maybe 3", "goal;hover"] {
            assert_has(&printed, &format!("It held: {text}\n"));
        }
        let is_the_operators = matches!(status, "built" | "on hold");
        assert_eq!(printed.contains(&format!("It held: {status}\n")), is_the_operators);
    }

    scratch
        .put(REGISTER, format!("{COLUMNS}\nN-1,prover,lean,,no,,PROPOSE_KIND_3,3,,,proposed,\n"));
    assert_eq!(scratch.json(decide, 0)["warnings"], json!([]));
}
