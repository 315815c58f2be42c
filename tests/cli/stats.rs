//! `stats`, and time zones. The property tests hold its figures to a plain twin.

use serde_json::{Value, json};

use crate::support::*;

fn at(time: &str, agent: &str, duration_ms: u64) -> Value {
    with(run("make", duration_ms), json!({"time": time, "agent": agent}))
}

#[test]
fn groups_are_in_the_order_of_their_times_and_then_of_their_cost() {
    let scratch = Scratch::with_rows(&[
        at("never", "a", 9000),
        at("2027-01-04T00:00:00+00:00", "a", 1000),
        at("2027-01-03T23:00:00+00:00", "a", 2000),
        at("2026-12-28T00:00:00+00:00", "=b", 4000),
    ]);
    let csv = "week,agent,count,total_ms,median_ms,p95_ms,failed\n\"2026-W53\",\"'=b\",1,4000,4000,4000,0\n\
        \"2026-W53\",\"a\",1,2000,2000,2000,0\n\"2027-W01\",\"a\",1,1000,1000,1000,0\n\"\",\"a\",1,9000,9000,9000,0\n";
    assert_eq!(scratch.run("stats --by week,agent --format csv", 0).out, csv);
    let text = scratch.run("stats --by agent,week", 0).out;
    let row = |name: &str| {
        Vec::from_iter(text.lines().find(|line| line.starts_with(name)).unwrap().split_whitespace())
    };
    assert_eq!(row("  2026-W53"), ["2026-W53", "2.0s", "4.0s", "6.0s", "████████"]);
    assert_eq!(row("  total"), ["total", "12.0s", "4.0s", "16.0s"]);
    scratch.run("stats --by command,gate", 2);
}

#[test]
fn the_figures_by_command_are_those_of_a_report() {
    let scratch = Scratch::team();
    for grouping in ["prefix", "shape", "allowlist"] {
        let options = format!("--agent prover --group-by {grouping}");
        let groups = scratch.json(&format!("stats --by command {options}"), 0)["groups"].take();
        let commands = scratch.json(&format!("report --min-repeats 1 {options}"), 0)["agents"]["prover"]["commands"].take();
        assert_eq!(each(&groups, "command"), each(&commands, "prefix"));
        for key in ["count", "total_ms", "median_ms", "p95_ms", "failed"] {
            assert_eq!(each(&groups, key), each(&commands, key));
        }
    }
}

#[test]
fn a_zone_sets_days_shown_times_and_typed_dates_and_no_instant_of_the_json() {
    // Berlin's clocks go back in between, so its 25 October has 25 hours.
    let times =
        ["2026-10-24T21:30:00+00:00", "2026-10-24T22:30:00+00:00", "2026-10-25T22:30:00+00:00"];
    let scratch = Scratch::with_rows(&times.map(|time| at(time, "a", 1)));
    scratch.put("../config.toml", "time_zone = \"Europe/Berlin\"\n");
    assert_eq!(each(&scratch.json("report --state ../state", 0)["days"], "runs"), json!([2, 1]));
    for zone in ["--tz europe/berlin", "--config ../config.toml"] {
        let report = scratch.json(&format!("report --state ../state {zone}"), 0);
        assert_eq!(
            (each(&report["days"], "runs"), &report["period"]["first"]),
            (json!([1, 2]), &json!(times[0]))
        );
        assert_has(
            &scratch.run(&format!("report {zone}"), 0).out,
            "2026-10-25 23:30:00 Europe/Berlin",
        );
        let log =
            scratch.run(&format!("log --since 2026-10-25 --until 2026-10-25T23:00 {zone}"), 0).out;
        assert!(log.lines().count() == 1 && log.contains("2026-10-25 00:30:00"), "{log}");
    }
    assert_has(&scratch.run("report --config ../config.toml --tz UTC", 0).out, "22:30:00 UTC");
    let local =
        Output::of(scratch.command("stats --by hour --tz local").env("TZ", "Asia/Kathmandu"), b"");
    assert_has(&local.exits(0).out, "2026-10-25T03");
}

#[test]
fn today_and_yesterday_are_midnights() {
    let scratch = Scratch::with_rows(&[at("2026-01-01T00:00:00+00:00", "a", 1)]);
    scratch.append(&[run("make", 1)]);
    assert_eq!(
        scratch.run("log --since Yesterday --tz Pacific/Auckland", 0).out.lines().count(),
        1
    );
    assert_has(&scratch.run("stats --until today --tz Asia/Tokyo", 0).out, "T15:00:00+00:00");
}

#[test]
fn a_zone_that_cannot_be_had_is_an_error_that_says_why() {
    let scratch = Scratch::with_rows(&[run("make", 1)]);
    assert_has(&scratch.run("report --tz Mars/Olympus", 2).err, "is no time zone");
    scratch.put("../config.toml", "\ntime_zone = \"CEST\"\n");
    assert_has(&scratch.run("report --config ../config.toml", 2).err, "line 2");
}
