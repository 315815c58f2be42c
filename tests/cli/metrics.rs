//! Prometheus metrics.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use crate::support::*;

fn awkward_team() -> Scratch {
    let scratch = Scratch::team();
    scratch.append(&[with(run("x", 1500), json!({"agent": "a\"b\\c\nd"}))]);
    scratch
}

#[test]
fn the_metrics_are_the_reports_figures() {
    let scratch = awkward_team();
    let metrics = scratch.run("report --format prometheus", 0).out;
    let sum_of = |name: &str| -> u64 {
        let samples = metrics.lines().filter(|line| line.starts_with(&format!("{name}{{")));
        samples.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    };
    let report = scratch.json("report", 0);
    let runs = report["agents"]
        .as_object()
        .unwrap()
        .values()
        .map(|agent| agent["runs"]["count"].as_u64().unwrap());
    assert_eq!(sum_of("ledgerscan_runs_total"), runs.sum::<u64>());
    assert_has(&metrics, r#"agent="a\"b\\c\\nd""#);
}

#[test]
fn a_scan_that_fails_for_any_reason_still_writes_its_metrics() {
    let scratch = Scratch::team();
    let commands = [
        "report --format prometheus -o ../m.prom",
        "fleet . --format prometheus -o ../m.prom",
        "watch --metrics ../m.prom",
    ];
    let assert_fails = |command: &str, label: &str| {
        scratch.put("../m.prom", "# HELP ledgerscan_scan_error\nledgerscan_scan_error 0\n");
        scratch.run(command, 2);
        assert_has(&scratch.text("../m.prom"), &format!("scan_error{{project=\"{label}\"}} 1\n"));
    };
    for command in commands {
        assert_fails(&format!("{command} --key-file missing"), "project");
    }
    assert_fails(&format!("{} --project gone", commands[0]), "gone");
    std::fs::remove_file(scratch.root.join(LEDGER)).unwrap();
    std::fs::create_dir(scratch.root.join(LEDGER)).unwrap();
    assert_fails(&format!("{} --label a/b", commands[0]), "a/b");
    assert_fails(commands[1], ".");
    assert_fails(&format!("{} --label a/b", commands[2]), "a/b");
    assert_has(&scratch.run("report --format prometheus", 2).out, "} 1\n");

    let key = scratch.bytes("sample.key");
    scratch.run("report --format prometheus --project gone --key-file sample.key -o sample.key", 2);
    assert_eq!(scratch.bytes("sample.key"), key);
}

#[test]
fn the_metrics_have_their_label_and_say_whether_signatures_were_verified() {
    let scratch = Scratch::team();
    let command = "report --format prometheus --label alpha/app";
    for (options, value) in [("", 0), ("--key-file sample.key", 1)] {
        let sample = format!("ledgerscan_signatures_verified{{project=\"alpha/app\"}} {value}\n");
        assert_has(&scratch.run(&format!("{command} {options}"), 0).out, &sample);
    }
    for command in [command, "fleet . --format prometheus"] {
        assert_has(&scratch.run(&format!("{command} --since 2026-10-09"), 0).err, "can fall");
    }
    scratch.run("report --label x", 2);
}

#[test]
#[ignore = "needs promtool"]
fn promtool_accepts_the_metrics_and_the_documented_rules() {
    let scratch = awkward_team();
    for command in ["report", "fleet ."] {
        scratch
            .shell(&format!(
                "set -o pipefail; ledgerscan {command} --format prometheus | promtool check metrics"
            ))
            .exits(0);
    }
    let page = std::fs::read_to_string(repository("docs/monitoring.md")).unwrap();
    let rules = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    scratch.put("rules.yml", rules);
    scratch.shell("promtool check rules rules.yml").exits(0);
    let metrics = scratch.run("report --format prometheus", 0).out;
    let words = rules.split(|character: char| !character.is_alphanumeric() && character != '_');
    words
        .filter(|word| word.starts_with("ledgerscan_"))
        .for_each(|name| assert_has(&metrics, &format!("# TYPE {name} ")));
}

#[test]
#[ignore = "needs prometheus-node-exporter"]
fn node_exporter_serves_the_file() {
    let scratch = awkward_team();
    scratch.run("report --format prometheus -o team.prom", 0);
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut exporter = Command::new("prometheus-node-exporter")
        .args(["--collector.disable-defaults", "--collector.textfile"])
        .arg(format!("--collector.textfile.directory={}", scratch.root.display()))
        .arg(format!("--web.listen-address={address}"))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let scrape = |_| {
        std::thread::sleep(Duration::from_millis(100));
        let (mut stream, mut page) = (TcpStream::connect(address).ok()?, String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").ok()?;
        stream.read_to_string(&mut page).ok().map(|_| page)
    };
    let page = (0..100).find_map(scrape).unwrap_or_default();
    exporter.kill().unwrap();
    exporter.wait().unwrap();
    assert_has(&page, "node_textfile_scrape_error 0");
    assert_has(&page, "ledgerscan_runs_total{");
}
