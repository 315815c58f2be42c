//! No output loses a file.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::support::*;

#[test]
fn no_output_replaces_what_is_read_or_what_the_team_keeps() {
    let scratch = Scratch::team();
    scratch.put("copy.jsonl", scratch.bytes(LEDGER));
    scratch.put("copy.head", scratch.bytes(HEAD));
    scratch.put("accepted.json", r#"{"version": 1, "entries": []}"#);
    scratch.shell("ln -s brief.json link; ln references/mcp-needs.csv hard-link").exits(0);
    for command in ["report", "export", "checkpoint"] {
        for (options, file) in [
            ("", "brief.json"),
            ("", "link"),
            ("", "hard-link"),
            ("", REGISTER),
            ("", "references/build-log.json"),
            ("--ledger copy.jsonl", "copy.head"),
            ("--ledger - < copy.jsonl", "copy.jsonl"),
            ("--key-file sample.key", "sample.key"),
            ("--accepted accepted.json", "accepted.json"),
        ] {
            let before = scratch.bytes(file);
            assert_has(
                &scratch
                    .shell(&format!("ledgerscan {command} {options} --output {file}"))
                    .exits(1)
                    .err,
                "refused",
            );
            assert_eq!(scratch.bytes(file), before, "{command} {file}");
        }
    }
}

#[test]
fn an_open_stream_is_written_to_at_its_own_offset() {
    let scratch = Scratch::with_rows(&[run("x", 1)]);
    for (output, stream) in [("/dev/stdout", 1), ("/dev/fd/3", 3), ("log", 1)] {
        let script = format!(
            "{{ echo before >&{stream}; ledgerscan report --output {output}; echo after >&{stream}; }} {stream}> log"
        );
        scratch.shell(&script).exits(0);
        let log = scratch.text("log");
        assert!(log.starts_with("before\nchain/head") && log.ends_with("\nafter\n"), "{log}");
    }
}

#[test]
fn a_slow_reader_of_a_non_blocking_pipe_gets_everything() {
    let scratch = Scratch::team();
    let (mut reader, writer) = std::io::pipe().unwrap();
    rustix::io::ioctl_fionbio(&writer, true).unwrap();
    let mut child =
        scratch.command("export --json").stdout(writer).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    let mut records = String::new();
    reader.read_to_string(&mut records).unwrap();
    assert_eq!((child.wait().unwrap().code(), records.lines().count()), (Some(0), 900));
}

#[test]
fn a_full_disk_names_the_file_and_leaves_the_old_one() {
    let scratch = Scratch::team();
    scratch.put("rows.out", "old");
    for format in ["csv", "parquet", "arrow"] {
        let output =
            scratch.shell(&format!("ulimit -f 4; ledgerscan export --format {format} -o rows.out"));
        assert_has(&output.exits(2).err, "cannot write rows.out");
        assert_eq!(scratch.text("rows.out"), "old");
    }
}

#[test]
fn csv_shows_its_quotes_early_and_says_what_it_leaves_out() {
    let scratch = Scratch::with_rows(&[run("make", 1000), run("make", 1000), run("migrate", 6000)]);
    let report = scratch.run("report --format csv --bom", 0);
    assert!(
        report.out.starts_with("\u{feff}agent,") && report.out.contains("\n\"prover\",\"make\",2,")
    );
    assert_has(&report.err, "1 one-off run that took 6.0s (75% of all run time)");
    assert!(scratch.run("export", 0).out.lines().next().unwrap().ends_with(",\"dispatch\""));
    scratch.run("export --format jsonl --bom", 2);
}

#[test]
fn an_export_keeps_what_an_investigation_needs() {
    let gates = json!([{"gate": "lint", "exit": 1, "duration_ms": 7}, {"gate": "é"}]);
    let scratch = Scratch::with_rows(&[
        with(run("a b", 4), json!({"undeclared_writes": ["x.env", 5], "purpose": "why"})),
        json!({"action": "apply-proposal", "gates": gates, "rationale": "because"}),
    ]);
    let records: Vec<serde_json::Value> =
        scratch.run("export --json", 0).out.lines().map(|line| line.parse().unwrap()).collect();
    let records = json!(records);
    assert_eq!(each(&records, "argv"), json!([["a", "b"], null]));
    assert_eq!(each(&records, "undeclared_writes"), json!([["x.env", "5"], null]));
    assert_eq!(each(&records, "purpose"), json!(["why", "because"]));
    assert_eq!(
        records[1]["gates"],
        json!([gates[0], {"gate": "é", "exit": null, "duration_ms": null}])
    );
}

#[test]
fn parquet_holds_typed_records_and_an_empty_result_has_its_columns() {
    use parquet::file::reader::{FileReader, SerializedFileReader};

    let gates = json!([{"gate": "lint", "exit": 1}, {"gate": "b", "duration_ms": 7}]);
    let scratch = Scratch::with_rows(&[
        with(run("a é", 4), json!({"exit": u64::MAX, "undeclared_writes": []})),
        json!({"action": "apply-proposal", "gates": gates, "time": "soon"}),
    ]);
    let read = |options: &str| {
        scratch.run(&format!("export --format parquet -o rows.parquet {options}"), 0);
        let file = SerializedFileReader::new(
            std::fs::File::open(scratch.root.join("rows.parquet")).unwrap(),
        )
        .unwrap();
        assert_eq!(file.metadata().file_metadata().schema().get_fields().len(), 22);
        file.into_iter().map(|row| row.unwrap().to_string()).collect::<Vec<_>>()
    };
    let rows = read("");
    assert_has(&rows[0], "time: 2026-10-01 00:00:00");
    assert_has(&rows[0], "exit: null, duration_ms: 4, failed: true");
    assert_has(&rows[0], r#"argv: ["a", "é"], undeclared_writes: []"#);
    assert_has(&rows[1], r#"line: 2, time: null, agent: "?""#);
    assert_has(
        &rows[1],
        r#"gates: [{gate: "lint", exit: 1, duration_ms: null}, {gate: "b", exit: null, duration_ms: 7}]"#,
    );
    assert_eq!(read("--agent nobody"), [""; 0]);
}

#[test]
fn columns_are_chosen_in_order_and_a_wrong_name_gets_advice() {
    let scratch = Scratch::with_rows(&[run("a b", 4), dispatch("a")]);
    assert_eq!(
        scratch.run("export --columns command,Line --columns line", 0).out,
        "command,\"line\"\na b,1\n,2\n"
    );
    assert_eq!(scratch.run("export --columns duration_ms", 0).out, "\"duration_ms\"\n4\n\"\"\n");
    assert_eq!(
        scratch.run("export --json --columns argv --lines 1", 0).out,
        "{\"argv\":[\"a\",\"b\"]}\n"
    );
    for (name, advice) in [
        ("duraton_ms", "did you mean duration_ms?"),
        ("team", "several teams"),
        ("line,", "choose among line, time"),
    ] {
        assert_has(&scratch.run(&format!("export -o rows.csv --columns {name}"), 2).err, advice);
    }
    assert!(!scratch.root.join("rows.csv").exists());
}

#[test]
fn a_column_that_is_left_out_still_names_a_secret_for_the_others() {
    let rows = [
        run("login --password vq83-Lw2x-1", 1),
        with(run("a", 1), json!({"purpose": "try vq83-Lw2x-1"})),
    ];
    assert_has(&Scratch::with_rows(&rows).run("export --columns purpose", 0).out, "try [masked]");
}

#[test]
fn an_extension_of_another_format_gets_a_warning() {
    let scratch = Scratch::team();
    for command in
        ["report -o r.html", "export -o r.PARQUET", "export -o r.arrows", "changes --json -o r.md"]
    {
        assert_has(&scratch.run(command, 0).err, "and its format is");
    }
    for command in ["report -o r.txt", "report -o r.log", "export --json -o r.ndjson"] {
        assert_eq!(scratch.run(command, 0).err, "");
    }
}
