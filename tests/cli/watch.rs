//! `watch`. Most tests poll through the library, so that they need not wait.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use ledgerscan::internals::poll_at;
use ledgerscan::render::{Style, ToText};
use ledgerscan::watch::{AlertKind, WatchOptions, Watcher};
use ledgerscan::{Ledger, Project, Time};
use serde_json::{Value, json};

use crate::support::*;

fn started(scratch: &Scratch, choose: impl FnOnce(&mut WatchOptions)) -> Watcher {
    let mut options = WatchOptions::default();
    choose(&mut options);
    let mut watcher = Watcher::new(Ledger::of(&Project::open(&scratch.root).unwrap()), options);
    assert_eq!(kinds(&mut watcher, 0), [AlertKind::Started]);
    watcher
}

/// The alerts of a poll that comes so many seconds from now.
fn kinds(watcher: &mut Watcher, seconds: u64) -> Vec<AlertKind> {
    let now = SystemTime::now() + Duration::from_secs(seconds);
    poll_at(watcher, Time::try_from(now).unwrap()).iter().map(|alert| alert.alert).collect()
}

#[test]
fn a_burst_is_one_episode() {
    let scratch = Scratch::team();
    let mut watcher = started(&scratch, |options| {
        options.max_refusals = Some(5);
        options.max_repeats = Some(5);
    });
    let refusal = json!({"action": "run-request-refused", "agent": "a", "reason": "no"});
    for (row, kind) in [(refusal, AlertKind::Refusals), (run("again", 1), AlertKind::Loop)] {
        for (rows, expected) in [(5, &[][..]), (1, &[kind]), (300, &[])] {
            scratch.append(&vec![row.clone(); rows]);
            assert_eq!(kinds(&mut watcher, 0), expected);
        }
    }
    scratch.append(&[with(run("x", 1), json!({"undeclared_writes": [".env"]}))]);
    assert_eq!(kinds(&mut watcher, 0), [AlertKind::Incident]);
}

#[test]
fn a_hung_run_and_a_silence_are_told_once() {
    let scratch = Scratch::with_rows(&[]);
    let mut watcher = started(&scratch, |options| {
        options.stuck = "5m".parse().ok();
        options.silent = "1h".parse().ok();
    });
    scratch.append(&[start("done"), run("done", 1), start("hung")]);
    for (seconds, expected) in [
        (0, &[][..]),
        (290, &[]),
        (310, &[AlertKind::Stuck]),
        (3700, &[AlertKind::Silent]),
        (3800, &[]),
    ] {
        assert_eq!(kinds(&mut watcher, seconds), expected, "{seconds}");
    }
}

#[test]
fn a_replaced_ledger_is_told_at_once_and_an_edit_in_place_within_a_day() {
    let scratch = Scratch::with_rows(&vec![run("old", 1); 5]);
    let mut watcher = started(&scratch, |_| {});
    scratch.fill(&vec![run("new", 1); 50]);
    assert_eq!(kinds(&mut watcher, 0), [AlertKind::Rewritten]);
    scratch.edit_lines(|lines| lines[3] = lines[3].replace("new", "wen"));
    assert_eq!(kinds(&mut watcher, 90_000), [AlertKind::Rewritten, AlertKind::Finding]);
}

#[test]
fn a_watchers_report_lists_the_findings_that_it_counts() {
    let scratch = Scratch::with_rows(&[run("x", 1)]);
    let mut watcher = started(&scratch, |options| options.keeps_figures = true);
    let torn = scratch.tear(&[run("x", 1)]) as u64;
    assert_eq!(kinds(&mut watcher, 0), [AlertKind::Finding]);

    // Half a row is no finding until it has stayed so, and then neither is the head before it.
    scratch.put(LEDGER, scratch.text(LEDGER) + "{\"half");
    for (seconds, lines) in [(0, vec![Some(torn)]), (40, vec![Some(torn), Some(torn + 2), None])] {
        kinds(&mut watcher, seconds);
        let report = watcher.report().unwrap();
        let listed: Vec<_> = report.verdict.findings.iter().map(|finding| finding.line).collect();
        assert_eq!((report.verdict.findings_total, &listed), (lines.len() as u64, &lines));
        assert!(!report.to_text(&Style::default()).contains("not shown"));
    }
}

#[test]
fn damage_is_still_raised_after_more_findings_than_are_listed() {
    let scratch = Scratch::with_rows(&[run("x", 1)]);
    let mut watcher = started(&scratch, |options| options.keeps_figures = true);
    scratch.put(LEDGER, scratch.text(LEDGER) + &"\ntorn\n".repeat(600));
    scratch.append(&[run("x", 1)]);
    assert_eq!(kinds(&mut watcher, 0).len(), 20);
    scratch.tear(&[run("x", 1)]);
    assert_eq!(kinds(&mut watcher, 100), [AlertKind::Finding]);
    assert_eq!(watcher.report().unwrap().verdict.findings_total, 1201);
}

#[test]
fn a_start_is_stuck_only_while_it_is_its_agents_last_row() {
    let scratch = Scratch::with_rows(&[]);
    let mut watcher = started(&scratch, |options| options.stuck = "5m".parse().ok());
    scratch.append(&[start("abandoned"), run("other", 1)]);
    assert_eq!(kinds(&mut watcher, 400), []);
    scratch.append(&[start("abandoned"), with(run("x", 1), json!({"agent": "another"}))]);
    assert_eq!(kinds(&mut watcher, 400), [AlertKind::Stuck]);
}

#[test]
fn a_writer_under_the_runners_lock_raises_nothing() {
    let scratch = Scratch::with_rows(&[run("x", 1)]);
    let mut watcher = started(&scratch, |_| {});
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (0..300).for_each(|_| scratch.append(&[run("x", 1)])));
        while !writer.is_finished() {
            assert_eq!(kinds(&mut watcher, 0), []);
        }
    });
    assert_eq!((kinds(&mut watcher, 0), watcher.rows()), (vec![], 301));
}

#[test]
fn the_command_prints_alerts_and_ends_well_on_a_signal() {
    let scratch = Scratch::team();
    let mut child =
        scratch.command("watch --json --metrics ../m.prom").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next = || lines.next().unwrap().unwrap().parse::<Value>().unwrap();
    assert_eq!(next()["rows"], 900);
    let torn = scratch.tear(&[run("x", 1)]);
    let finding = std::iter::repeat_with(next).find(|alert| alert["line"] == torn).unwrap();
    assert_eq!(finding["alert"], "finding");
    scratch.shell(&format!("kill {}", child.id())).exits(0);
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_has(&scratch.text("../m.prom"), "ledgerscan_rows");
}

#[test]
fn exit_on_alert_tells_a_finding_from_other_trouble() {
    let scratch = Scratch::team();
    scratch.run("watch --silent 1s --exit-on-alert", 3);
    scratch.tear(&[run("x", 1)]);
    scratch.run("watch --exit-on-alert", 1);
}
