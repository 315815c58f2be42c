//! Grants and call logs in `need review` and `need audit`.

use serde_json::json;

use crate::support::*;

const READER: &str =
    "N-1,prover,search,runtime-gap,no,,PROPOSE_KIND_1,1,find; open;list,reviewed,built,";

fn team(rows: &[serde_json::Value], register: &str) -> Scratch {
    let scratch = Scratch::with_rows(rows);
    scratch.put(REGISTER, format!("{COLUMNS}\n{register}\n"));
    scratch
}

#[test]
fn a_granted_tool_is_unused_if_it_left_no_row_in_the_window() {
    let staged =
        with(write("a", "", "1"), json!({"action": "stage-proposal", "kind": "change-proposal"}));
    let scratch = team(&[run("make", 1), staged], "");
    let tools = ["run_command", "write_file", "delete_file", "request_status"];
    scratch.put("brief.json", json!({"mcp_grants": {"prover": {"tools": tools}}}).to_string());
    let unused = |options: &str| {
        each(&scratch.json(&format!("need review {options}"), 0)["unused_tools"], "tool")
    };
    assert_eq!(unused(""), json!(["delete_file"]));
    assert_eq!(unused("--since 2026-10-01T01:00"), json!(["run_command", "delete_file"]));

    scratch.put("brief.json", "{");
    assert_has(&scratch.run("need review", 0).out, "grants were not checked");
    scratch.run("need review --brief brief.json", 2);
}

#[test]
fn being_dispatched_or_refused_is_still_idle() {
    let rows = ["issue-dispatch", "run-request-refused", "expire-staged"]
        .map(|action| json!({"action": action, "agent": "prover"}));
    let scratch = team(&rows, "N-1,prover,lean,,no,,PROPOSE_KIND_3,3,goal,reviewed,built,");
    assert_eq!(each(&scratch.json("need review", 0)["idle_grants"], "id"), json!(["N-1"]));
    scratch.append(&[run("make", 1)]);
    assert_eq!(scratch.json("need review", 0)["idle_grants"], json!([]));
}

#[test]
fn a_call_log_is_read_as_it_is_saved() {
    let scratch = team(&[run("make", 1)], READER);
    let log = r#"{"time": "2026-10-02T00:00:00Z", "tool": "find"}

{"jsonrpc": "2.0", "id": 1, "result": {}}
[{"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "open"}}, {"method": "tools/list"}]
{"time": "2026-10-09T00:00:00Z", "tool": "erase"}"#;
    let review = |options: &str| {
        scratch.json(&format!("need review --call-log N-1=calls.jsonl {options}"), 0)
    };
    for saved in [
        log.into(),
        format!("\u{feff}{}", log.replace('\n', "\r\n")).into(),
        utf16(log, u16::to_le_bytes),
    ] {
        scratch.put("calls.jsonl", saved);
        let result = review("");
        assert_eq!(
            [&result["unused_tools"], &result["call_logs_needed"]],
            [&json!([{"agent": "prover", "tool": "list"}]), &json!([])]
        );
        assert_has(&result["warnings"].to_string(), "does not name (erase)");
    }
    assert_eq!(
        each(&review("--since 2026-10-05")["unused_tools"], "tool"),
        json!(["find", "list"])
    );
}

#[test]
fn a_call_log_that_is_none_retires_no_tool() {
    let scratch = team(&[run("make", 1)], READER);
    for (line, cause) in [
        ("time,tool", "line 2 is not JSON"),
        (r#"{"name": "find"}"#, "line 2 has no `tool`"),
        (r#"{"method": "tools/call"}"#, "line 2 is a call without"),
        (r#"{"tool": "find", "time": "Monday"}"#, "line 2 has a `time`"),
    ] {
        scratch.put("calls.jsonl", format!("\n{line}\n"));
        assert_has(
            &scratch.run("need review --since 2026-01-01 --call-log N-1=calls.jsonl", 2).err,
            cause,
        );
    }
    scratch.put("calls.jsonl", "");
    assert_has(
        &scratch.run("need review --call-log N-1=calls.jsonl", 0).out,
        "has no call in the window",
    );
    for argument in ["N-9=calls.jsonl", "N-1=absent.jsonl", "calls.jsonl"] {
        scratch.run(&format!("need review --call-log {argument}"), 2);
    }
}

#[test]
fn need_audit_warns_where_the_register_and_the_grants_disagree() {
    let row = |tools: &str, status: &str| {
        format!("N-1,prover,edit,,no,,PROPOSE_KIND_3,3,{tools},reviewed,{status},")
    };
    for (register, expected) in [
        (row("write_file", "built"), None),
        (READER.to_owned(), Some("no register row is about that")),
        (row("write_file", "retired"), Some("no register row is about that")),
        (
            row("write_file;run_command", "built"),
            Some("does not grant prover its tools (run_command)"),
        ),
    ] {
        let scratch = team(&[run("make", 1)], &register);
        scratch.put("brief.json", r#"{"mcp_grants": {"prover": {"tools": ["write_file"]}}}"#);
        let warnings = scratch.json("need audit", 0)["warnings"].to_string();
        assert_has(&warnings, expected.unwrap_or("[]"));
    }
}

#[test]
fn a_tool_may_be_spelled_with_its_server() {
    let rows = "N-1,prover,hover,runtime-gap,no,,PROPOSE_KIND_1,1,mcp__lsp__hover;find,reviewed,built,\n\
        N-2,prover,run,runtime-gap,no,,PROPOSE_KIND_3,3,mcp__agentteams_runner__run_command,reviewed,built,";
    let scratch = team(&[run("make", 1)], rows);
    scratch.put("calls", "{\"tool\": \"hover\"}\n{\"tool\": \"mcp__lsp__find\"}\n");
    scratch.put(
        "brief.json",
        json!({"mcp_grants": {"prover": {"tools": ["run_command"]}}}).to_string(),
    );
    let review = scratch.json("need review --call-log N-1=calls", 0);
    let audit = scratch.json("need audit", 0);
    assert_eq!([&review["unused_tools"], &review["warnings"], &audit["warnings"]], [&json!([]); 3]);
}

#[test]
fn a_review_shows_what_a_grant_saved_on_each_day_of_work() {
    let on = |day: u32, row| with(row, json!({"time": format!("2026-10-{day:02}T12:00:00+00:00")}));
    let scratch = team(
        &[
            on(1, run("lean a", 9000)),
            on(2, run("lean b", 4000)),
            on(2, run("lean c", 1000)),
            on(3, run("lean d", 500)),
            on(4, run("lean e", 1000)),
            on(9, run("make", 60_000)),
        ],
        "N-1,prover,goal,runtime-gap,no,,PROPOSE_KIND_3,3,run_command,reviewed,proposed,",
    );
    scratch.run("need cite N-1 --lines 1-3 -- lean", 0);
    scratch.run("need set N-1 --status approved", 0);
    assert_has(
        scratch.json("need show N-1", 0)["next_step"].as_str().unwrap(),
        r#"{"prover":{"tools":["run_command"]}}"#,
    );
    scratch.run("need set N-1 --status built --today 2026-10-03", 0);
    let saving = scratch.json("need review", 0)["savings"][0].take();
    assert_eq!([&saving["before_ms_per_day"], &saving["after_ms_per_day"]], [7000, 500]);
    assert_eq!(each(&saving["days"], "saved_ms"), json!([6000, 7000]));
    assert_has(&scratch.run("need review", 0).out, "6.5s");
    assert_eq!(
        scratch.json("need review --since 2026-10-05", 0)["savings"][0]["after_ms_per_day"],
        0
    );
}
