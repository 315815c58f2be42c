use serde_json::{Value, json};

use crate::support::*;

const HOSTILE: &str =
    "=x|</script><img src=x>[a](http://b)\x1b[2J\u{202e}\u{9b}\nchain/head: consistent";

fn hostile_project() -> Scratch {
    let row = json!({
        "agent": HOSTILE,
        "argv": [HOSTILE],
        "undeclared_writes": [HOSTILE],
        "path": HOSTILE,
        HOSTILE: 1,
    });
    let scratch = Scratch::with_rows(&vec![with(run("x", 5), row); 2]);
    let cell = format!("\"{HOSTILE}\"");
    let rows = format!("{cell},prover,{cell},,yes,,,,,,open,\nb,,,,,,,,,,{cell},");
    scratch.put(REGISTER, format!("{COLUMNS}\n{rows}\n"));
    scratch
}

fn records(csv: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_reader(csv.as_bytes()).records().map(Result::unwrap).collect()
}

#[test]
fn the_text_report_at_80_and_160_columns() {
    for columns in [80, 160] {
        let text =
            Scratch::team().shell(&format!("COLUMNS={columns} ledgerscan report")).exits(0).out;
        assert!(text.lines().all(|line| line.chars().count() <= columns));
        insta::assert_snapshot!(format!("report_at_{columns}"), text);
    }
}

#[test]
fn markdown_compare_and_show() {
    let scratch = Scratch::team();
    insta::assert_snapshot!(
        "markdown",
        scratch.run("report --format markdown --agent analyst --group-by shape", 0).out
    );
    insta::assert_snapshot!(
        "compare",
        scratch.run("compare --at 2026-10-10 --agent prover --max-slowdown 1", 3).out
    );
    insta::assert_snapshot!("show", scratch.run("show 4,1-2", 0).out);
}

#[test]
fn colour_only_when_wanted() {
    let scratch = Scratch::team();
    assert_has(&scratch.shell("CLICOLOR_FORCE=1 ledgerscan verify").out, "\x1b[33m");
    assert!(!scratch.shell("NO_COLOR=1 CLICOLOR_FORCE=1 ledgerscan verify").out.contains('\x1b'));
}

#[test]
fn no_output_holds_a_control_character_or_a_forged_verdict() {
    let scratch = hostile_project();
    let formats = ["text", "json", "markdown", "csv", "html"]
        .map(|format| format!("report --format {format}"));
    let others = [
        "fleet . --format markdown",
        "fleet . --format html",
        "report --format prometheus",
        "log",
        "log --json",
        "show 1",
        "show 1 --json",
        "export",
        "export --json",
        "compare --at line:2",
        "check --max-p95-ms 1",
        "need list --all",
        "need audit",
    ];
    for command in formats.iter().map(String::as_str).chain(others) {
        let output = scratch.shell(&format!("COLUMNS=40 ledgerscan {command}"));
        assert_has(&output.out, "img");
        let text = output.out + &output.err;
        assert!(!text.contains(['\x1b', '\u{202e}', '\u{9b}']), "{command}");
        let is_csv = command == "export" || command.ends_with("csv");
        assert!(
            is_csv || text.lines().skip(1).all(|line| !line.starts_with("chain/head")),
            "{command}"
        );
    }
}

#[test]
fn each_format_escapes_in_its_own_way() {
    let scratch = hostile_project();
    assert_eq!(scratch.json("report", 0)["agents"][HOSTILE]["commands"][0]["prefix"][0], HOSTILE);
    assert_has(
        &scratch.run("report --format markdown", 0).out,
        r"=x\|&lt;/script&gt;&lt;img src=x&gt;\[a\](http\://b)",
    );
    assert!(!scratch.run("report --format html", 0).out.contains("<img"));
    for command in ["report --format csv", "export"] {
        let records = records(&scratch.run(command, 0).out);
        assert!(
            records[0].iter().any(|cell| cell.starts_with("'=x|"))
                && records[0].iter().all(|cell| !cell.starts_with('='))
        );
    }
}

#[test]
fn sections_are_capped_and_the_page_stays_small() {
    let rows: Vec<_> =
        (0..3000).map(|number| run(&format!("tool{}", number / 2), number)).collect();
    let scratch = Scratch::with_rows(&rows);
    let text = scratch.run("report", 0).out;
    assert!(text.lines().count() < 60, "{text}");
    assert_has(&text, "1,480 more left out");
    assert!(scratch.run("report --format html", 0).out.len() < 250_000);
    assert_eq!(records(&scratch.run("report --format csv", 0).out).len(), 1500);
}

#[test]
fn exports_hold_the_same_records_and_add_up_to_the_report() {
    let scratch = Scratch::team();
    let objects: Vec<Value> = scratch
        .run("export --format jsonl", 0)
        .out
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    let records = records(&scratch.run("export --format csv", 0).out);
    assert_eq!(each(&json!(objects), "line"), json!((1..=900).collect::<Vec<_>>()));
    for (object, record) in objects.iter().zip(&records) {
        let cell = |value: &Value| {
            value.as_str().map_or_else(|| value.to_string().replace("null", ""), str::to_owned)
        };
        assert_eq!(*record, object.as_object().unwrap().values().map(cell).collect::<Vec<_>>());
    }
    let runs: Vec<_> =
        objects.iter().filter(|row| row["agent"] == "prover" && !row["failed"].is_null()).collect();
    let totals = json!({
        "count": runs.len(),
        "total_ms": runs.iter().map(|run| run["duration_ms"].as_u64().unwrap()).sum::<u64>(),
        "failed": runs.iter().filter(|run| run["failed"] == true).count(),
    });
    assert_eq!(totals, scratch.json("report", 0)["agents"]["prover"]["runs"]);
    assert_eq!(scratch.run("export --lines 5-6", 0).out.lines().count(), 3);
}

#[test]
fn show_prints_strict_json_for_any_line() {
    let scratch = Scratch::new();
    scratch
        .put("copy", "{\"a\": [NaN, \"\\udce9 NaN\", 123456789012345678901234567890]}\nnot json\n");
    let expected = r#"{"line": 1, "row": {"a": [null, "\\udce9 NaN", 123456789012345678901234567890]}}
{"line": 2, "row": null, "text": "not json"}
"#;
    assert_eq!(scratch.run("show 1-2 --json --ledger copy", 1).out, expected);
    assert_eq!(scratch.json("show 1,3 --ledger copy", 2)["error"]["kind"], "not_found");
}

#[test]
fn a_binary_export_in_a_file_leaves_room_for_the_verdict_as_json() {
    let scratch = Scratch::team();
    for format in ["parquet", "arrow"] {
        assert_eq!(scratch.json(&format!("export --format {format} -o rows"), 0)["rows"], 900);
        assert_has(
            &scratch.run("verify --ledger rows", 2).err,
            &format!("application/vnd.apache.{format}"),
        );
        let export = format!("ledgerscan export --format {format} --json");
        for (redirection, verdicts) in
            [("> piped", 0), ("-o /dev/stdout > piped", 0), ("-o /dev/fd/3 3> piped", 1)]
        {
            assert_eq!(
                scratch
                    .shell(&format!("{export} {redirection}"))
                    .exits(0)
                    .out
                    .matches("\"rows\": 900")
                    .count(),
                verdicts
            );
            assert_eq!(scratch.bytes("piped"), scratch.bytes("rows"));
        }
    }
}
