//! `watch --all`. A test shows that nothing was raised by the alert that comes next.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};

use super::*;

/// It only keeps a test that fails from hanging.
const PATIENCE: Duration = Duration::from_secs(60);

struct Watch {
    child: Child,
    alerts: Receiver<Value>,
}

impl Watch {
    fn start(scratch: &Scratch, options: &str) -> Self {
        let mut command = scratch.command(&format!("watch --json {options}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let ((sender, alerts), output) =
            (mpsc::channel(), BufReader::new(child.stdout.take().unwrap()));
        let pass_on = move |line: String| sender.send(serde_json::from_str(&line).unwrap()).ok();
        std::thread::spawn(move || output.lines().map_while(Result::ok).map_while(pass_on).count());
        let watch = Self { child, alerts };
        watch.expect("started");
        watch
    }

    #[track_caller]
    fn expect(&self, kind: &str) -> Value {
        let alert = self.alerts.recv_timeout(PATIENCE).unwrap();
        assert_eq!(alert["alert"], kind, "{alert}");
        alert
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    fn stop(mut self) {
        self.signal("TERM");
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn wait_until(is_done: impl Fn() -> bool) {
    let started = std::time::Instant::now();
    while !is_done() {
        assert!(started.elapsed() < PATIENCE);
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn it_goes_on_where_it_or_a_notifying_status_stopped() {
    let scratch = Scratch::configured(&[incident("a")]);
    scratch.set_notifier();
    scratch.run("status --notify", 3);
    for line in [2, 4] {
        scratch.append(&[incident(&format!("while it was down, {line}"))]);
        let watch = Watch::start(&scratch, "--all");
        assert_eq!(watch.expect("incident")["line"], line);
        scratch.append(&[incident(&format!("live, {line}"))]);
        assert_eq!(watch.expect("incident")["team"], "project");
        wait_until(|| scratch.sent()[line]["line"] == line + 1);
        watch.stop();
    }
    assert_eq!(scratch.json("status --notify", 3)["alerts_sent"], 0);
    assert_eq!(each(&scratch.sent(), "line"), json!([1, 2, 3, 4, 5]));
}

#[test]
fn it_renews_the_checkpoint_and_holds_the_ledger_to_it() {
    let scratch = Scratch::configured_and_busy();
    let (watch, backup) = (Watch::start(&scratch, "--team project"), scratch.backup());
    scratch.append(&[incident("a")]);
    watch.expect("incident");
    scratch.restore(&backup);
    watch.expect("rewritten");
    watch.expect("checkpoint");
    assert_eq!(scratch.attention(1), ["checkpoint"]);
}

#[test]
fn an_edit_in_place_is_seen_at_once_and_a_write_in_progress_is_not_raised() {
    let scratch = Scratch::configured_and_busy();
    let before = scratch.backup();
    scratch.append(&[run("make", 1)]);
    let after = scratch.backup();
    scratch.restore(&before);
    let watch = Watch::start(&scratch, "--all");

    let mut ledger = fs::File::options().append(true).open(scratch.root.join(LEDGER)).unwrap();
    let (first_half, second_half) = after[0][before[0].len()..].split_at(50);
    std::io::Write::write_all(&mut ledger, first_half).unwrap();
    // Only so that a watch which raised half a line would get to see it.
    std::thread::sleep(Duration::from_millis(500));
    std::io::Write::write_all(&mut ledger, second_half).unwrap();
    scratch.append(&[incident("a")]);
    watch.expect("incident");

    let place = scratch.text(LEDGER).find("1000").unwrap() as u64;
    let ledger = fs::File::options().write(true).open(scratch.root.join(LEDGER)).unwrap();
    std::os::unix::fs::FileExt::write_all_at(&ledger, b"2", place).unwrap();
    assert_eq!(watch.expect("signatures")["line"], 1);
}

#[test]
fn it_takes_up_new_teams_and_settings_and_outlives_a_broken_configuration() {
    let scratch = Scratch::configured_and_busy();
    let (watch, good) = (Watch::start(&scratch, "--all"), scratch.text(CONFIG));
    scratch.put(CONFIG, "broken");
    watch.signal("HUP");
    scratch.append(&[incident("a")]);
    watch.expect("incident");

    scratch.put(CONFIG, good + "silent = \"1s\"\n");
    watch.expect("activity");
    scratch.add_other_team();
    assert_eq!(watch.expect("started")["team"], "other");
    watch.stop();
}

#[test]
fn a_command_that_fails_is_tried_again_and_delays_no_alert() {
    let scratch = Scratch::configured_and_busy();
    scratch.set_notifier();
    fs::write(scratch.beside_config("down"), "").unwrap();
    let watch = Watch::start(&scratch, "--all --max-repeats 2 --stuck 1s");
    scratch.append(&[incident("a"), run("make", 1), run("make", 1), start("hang")]);
    for kind in ["incident", "loop", "stuck"] {
        watch.expect(kind);
    }
    fs::remove_file(scratch.beside_config("down")).unwrap();
    wait_until(|| scratch.sent()[2].is_object());
    for kind in ["incident", "loop", "stuck"] {
        assert_has(&each(&scratch.sent(), "alert").to_string(), kind);
    }
    assert!(
        scratch
            .sent()
            .as_array()
            .unwrap()
            .iter()
            .all(|alert| alert["id"].is_string() && alert["severity"] == "normal")
    );
}

#[test]
fn a_ledger_that_stays_locked_delays_no_other_team() {
    let scratch = Scratch::configured_and_busy();
    scratch.add_other_team();
    let locked = fs::File::open(scratch.root.join("../other").join(LEDGER)).unwrap();
    locked.lock().unwrap();
    // The other team comes first by its name, and can start only once it is unlocked.
    let watch = Watch::start(&scratch, "--all");
    scratch.append(&[incident("a")]);
    assert_eq!(watch.expect("incident")["team"], "project");
    locked.unlock().unwrap();
    assert_eq!(watch.expect("started")["team"], "other");
}

#[test]
fn it_raises_the_items_of_status_and_each_again_after_its_acknowledgement() {
    let scratch = Scratch::configured_and_busy();
    scratch.put("brief.json", "{}");
    let watch = Watch::start(&scratch, "--all");
    scratch.append(&[incident("a"), incident("a")]);
    let first = watch.expect("incident");
    scratch.append(&[incident("a"), run("deploy --password vq83-Lw2x-7731k", 1)]);
    assert!(!watch.expect("secret").to_string().contains("vq83"));
    scratch.put("brief.json", r#"{"allow_unconfined_runs": true}"#);
    assert_eq!(watch.expect("brief")["severity"], "high");

    scratch.ack(&first, "", 0);
    assert_eq!(watch.expect("incident")["line"], 33);
}

#[test]
fn it_can_end_at_the_first_alert_and_write_metrics() {
    let scratch = Scratch::configured(&[incident("a")]);
    scratch.set_notifier();
    assert_has(
        &scratch.run("watch --all --exit-on-alert --metrics ../m.prom", 3).out,
        "project  incident: line 1",
    );
    assert_has(&scratch.text("../m.prom"), "ledgerscan_incidents_total{project=\"project\"} 1");
    scratch.tear(&[run("make", 1)]);
    scratch.run("watch --all --exit-on-alert", 1);
    assert_eq!(each(&scratch.sent(), "alert"), json!(["incident", "record"]));
}

#[test]
fn an_alert_that_nobody_took_is_raised_again() {
    let scratch = Scratch::configured(&[incident("a")]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(scratch.command("watch --all").stdout(writer).status().unwrap().code(), Some(3));
    Watch::start(&scratch, "--all").expect("incident");
}

#[test]
fn an_archiving_is_no_rewrite() {
    let scratch = Scratch::configured_and_busy();
    let watches = ["--all", ""].map(|options| Watch::start(&scratch, options));
    scratch.run("archive", 0);
    scratch.put("new.jsonl", "");
    let file = fs::File::open(scratch.root.join("new.jsonl")).unwrap();
    // The runner makes its new ledger under the lock, as it appends.
    file.lock().unwrap();
    fs::rename(scratch.root.join("new.jsonl"), scratch.root.join(LEDGER)).unwrap();
    scratch.fill(&[hours_ago(0, incident("a"))]);
    file.unlock().unwrap();
    for watch in watches {
        let alert = watch.expect("incident");
        assert_has(alert["message"].as_str().unwrap(), "line 31 (line 1 of the live ledger): ");
    }
}
