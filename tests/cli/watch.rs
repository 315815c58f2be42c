//! `watch`. Most tests poll through the library, so that they need not wait.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::Path;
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
    started_on(ledger_of(&scratch.root), options)
}

fn ledger_of(project: &Path) -> Ledger {
    Ledger::of(&Project::open(project).unwrap())
}

fn incident(paths: &[&str]) -> Value {
    with(run("make", 1), json!({"undeclared_writes": paths}))
}

fn started_on(ledger: Ledger, options: WatchOptions) -> Watcher {
    let mut watcher = Watcher::new(ledger, options);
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
fn an_alert_masks_the_credentials_of_rows_that_raised_nothing() {
    let [old, new] = ["vq83-Lw2x-7731k", "zt19-Hp4c-2208m"];
    let scratch = Scratch::with_rows(&[run(&format!("deploy --password {old}"), 1)]);
    let mut watcher = started(&scratch, |_| {});
    let incident =
        with(run(&format!("signin {old} {new}"), 1), json!({"undeclared_writes": ["a"]}));
    scratch.append(&[run(&format!("deploy --password {new}"), 1), incident]);
    let alerts = json!(watcher.poll().unwrap());
    assert_eq!(alerts[0]["argv"], json!(["signin", "[masked]", "[masked]"]));
    assert_has(alerts[0]["message"].as_str().unwrap(), "signin '[masked]' '[masked]'");
}

#[test]
fn unconfined_runs_and_grant_problems_are_told_once_and_masked() {
    let unconfined = |command| with(run(command, 1), json!({"confined": "unconfined-opt-out"}));
    let grants =
        |problems: &[&str]| json!({"action": "direct-grants-loaded", "problems": problems});
    let scratch = Scratch::with_rows(&[unconfined("old"), grants(&["old"])]);
    let mut watcher = started(&scratch, |_| {});
    scratch.append(&[unconfined("deploy --password hunter2"), unconfined("make"), grants(&[])]);
    let alerts = watcher.poll().unwrap();
    assert_eq!(each(&json!(alerts), "alert"), json!(["unconfined"]));
    assert!(!json!(alerts).to_string().contains("hunter2"));
    scratch.append(&[grants(&["a"]), grants(&["a"]), grants(&["b"])]);
    assert_eq!(kinds(&mut watcher, 0), [AlertKind::Grant; 2]);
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
fn a_replaced_ledger_and_an_edit_in_place_are_told_at_once() {
    let scratch = Scratch::with_rows(&vec![run("old", 1); 5]);
    let mut watcher = started(&scratch, |_| {});
    scratch.fill(&vec![run("new", 1); 50]);
    assert_eq!(kinds(&mut watcher, 0), [AlertKind::Rewritten]);
    assert_eq!(kinds(&mut watcher, 90_000), []);
    scratch.edit_lines(|lines| lines[3] = lines[3].replace("new", "wen"));
    assert_eq!(kinds(&mut watcher, 90_001), [AlertKind::Rewritten, AlertKind::Finding]);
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
        let listed: Vec<_> = report.verdict.findings().iter().map(|finding| finding.line).collect();
        assert_eq!((report.verdict.findings_total(), &listed), (lines.len() as u64, &lines));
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
    assert_eq!(watcher.report().unwrap().verdict.findings_total(), 1201);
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
    scratch.shell(&format!("kill -HUP {}", child.id())).exits(0);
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

#[test]
fn exit_on_alert_is_1_for_a_wrong_head_and_needs_no_listener() {
    let scratch = Scratch::team();
    let unheard = |options: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        scratch.command(&format!("watch {options}")).stdout(writer).status().unwrap().code()
    };
    assert_eq!(unheard("--silent 1s --exit-on-alert"), Some(3));
    assert_eq!(unheard("--silent 1s"), Some(3));
    scratch.edit_lines(|lines| lines.truncate(10));
    assert_eq!(unheard("--exit-on-alert"), Some(1));
    assert_has(&scratch.run("watch --silent 1s --exit-on-alert", 1).out, "truncated");
}

#[test]
fn a_json_error_is_one_line() {
    for options in ["--project gone", "--no-such-option"] {
        assert_eq!(
            Scratch::new().run(&format!("watch --json {options}"), 2).out.lines().count(),
            1
        );
    }
}

#[test]
fn each_harm_that_an_episode_has_not_named_is_a_new_incident() {
    let scratch = Scratch::with_rows(&[]);
    scratch.append(&[incident(&[".coverage"])]);
    let mut watcher = started(&scratch, |_| {});
    let many: Vec<_> = (0..30).map(|number| format!(".coverage.{number}")).collect();
    let many: Vec<_> = many.iter().map(String::as_str).collect();
    for (row, named) in [
        (incident(&[".coverage"]), Some("wrote .coverage")),
        (incident(&[".coverage"]), None),
        (incident(&many), Some("and 10 more")),
        (incident(&[&many[..], &[".ssh/authorized_keys"]].concat()), Some("wrote .ssh/auth")),
        (with(incident(&[".coverage"]), json!({"survivors_killed": true})), Some("left processes")),
        (incident(&[".ssh/authorized_keys", ".coverage"]), None),
    ] {
        scratch.append(&[row]);
        let messages: Vec<_> =
            watcher.poll().unwrap().into_iter().map(|alert| alert.message).collect();
        assert_eq!(messages.len(), named.iter().count(), "{messages:?}");
        assert_has(&messages.concat(), named.unwrap_or_default());
    }
}

#[test]
fn after_a_rewrite_only_rows_that_were_not_seen_are_raised() {
    use AlertKind::{Finding, Incident, Loop, Rewritten, Stuck};
    let scratch = Scratch::with_rows(&[run("first", 1), incident(&["before the start"])]);
    let mut watcher = started(&scratch, |options| {
        options.max_repeats = Some(3);
        options.stuck = "0s".parse().ok();
        options.keeps_figures = true;
    });
    scratch.tear(&[vec![incident(&["seen"]); 5], vec![start("hung")]].concat());
    assert_eq!(kinds(&mut watcher, 0), [Incident, Loop, Stuck, Finding]);

    let [here, away] = [".agentteams", "away"].map(|name| scratch.root.join(name));
    fs::rename(&here, &away).unwrap();
    assert_eq!(kinds(&mut watcher, 0), [Rewritten]);
    fs::rename(&away, &here).unwrap();
    assert_eq!(kinds(&mut watcher, 0), []);

    // The old incident has another line and another hash now.
    let old = with(incident(&["before the start"]), json!({"time": "2026-10-01T01:00:00+00:00"}));
    scratch.fill(&[old, incident(&["unseen"])]);
    let alerts = watcher.poll().unwrap();
    assert_eq!(alerts.iter().map(|alert| alert.alert).collect::<Vec<_>>(), [Rewritten, Incident]);
    assert_has(&alerts[1].message, "unseen");
    assert_eq!(json!(watcher.report())["not_in_doubt"], json!([]));
    assert_eq!(
        (watcher.report().unwrap().verdict.findings_total(), watcher.findings_total()),
        (1, Some(1))
    );
}

#[test]
fn a_switched_link_and_a_replaced_file_are_read_again_at_once() {
    let (old, new) =
        (Scratch::with_rows(&[run("old", 1)]), Scratch::with_rows(&vec![run("new", 1); 3]));
    let link = old.home.path().join("current");
    symlink(&old.root, &link).unwrap();
    let mut watcher = started_on(ledger_of(&link), WatchOptions::default());
    fs::remove_file(&link).unwrap();
    symlink(&new.root, &link).unwrap();
    assert_eq!(kinds(&mut watcher, 0), [AlertKind::Rewritten]);
    new.append(&[incident(&["x"])]);
    assert_eq!(kinds(&mut watcher, 0), [AlertKind::Incident]);

    let replace = |text: String| {
        new.put("copy", text);
        fs::rename(new.root.join("copy"), new.root.join(LEDGER)).unwrap();
    };
    replace(new.text(LEDGER));
    assert_eq!(kinds(&mut watcher, 0), []);
    replace(new.text(LEDGER).replacen("new", "wen", 1));
    assert_eq!(kinds(&mut watcher, 0), [AlertKind::Rewritten, AlertKind::Finding]);
}

#[test]
fn a_copy_that_does_not_exist_yet_is_awaited() {
    let scratch = Scratch::with_rows(&[incident(&["x"])]);
    let ledger = ledger_of(&scratch.root).copy(scratch.root.join("copy"));
    let mut watcher = started_on(ledger, WatchOptions::default());
    assert_eq!(kinds(&mut watcher, 5), []);
    scratch.put("copy", scratch.bytes(LEDGER));
    assert_eq!(kinds(&mut watcher, 5), [AlertKind::Incident]);
}

#[test]
fn accepted_findings_are_taken_up_and_an_edit_between_them_is_seen() {
    let scratch = Scratch::with_rows(&vec![run("true", 1); 5]);
    scratch.put("../a.json", r#"{"version": 1, "entries": []}"#);
    let ledger = ledger_of(&scratch.root).accepted_from(scratch.root.join("../a.json")).unwrap();
    let mut watcher = started_on(ledger, WatchOptions::default());
    for _ in 0..2 {
        scratch.tear(&[run("true", 1), run("true", 1)]);
    }
    assert_eq!(kinds(&mut watcher, 0), [AlertKind::Finding; 2]);
    for (line, remaining) in [(6, 1), (9, 0)] {
        scratch.run(&format!("accept {line} --reason crash -o ../a.json"), 0);
        assert_eq!((kinds(&mut watcher, 100), watcher.findings_total()), (vec![], Some(remaining)));
    }
    scratch.put("../a.json", "{");
    assert_eq!((kinds(&mut watcher, 100), watcher.take_warnings().len()), (vec![], 1));

    // Only the second entry's pin holds the line between the two tears.
    scratch.edit_lines(|lines| lines[7] = lines[7].replace("true", "fake"));
    assert_eq!(kinds(&mut watcher, 100)[..2], [AlertKind::Rewritten, AlertKind::Finding]);
}

#[test]
fn a_start_that_is_dated_in_the_future_gets_stuck_all_the_same() {
    let scratch =
        Scratch::with_rows(&[with(start("hung"), json!({"time": "2199-01-01T00:00:00Z"}))]);
    let mut watcher = started(&scratch, |options| options.stuck = "5m".parse().ok());
    assert_eq!(kinds(&mut watcher, 400), [AlertKind::Stuck]);
}
