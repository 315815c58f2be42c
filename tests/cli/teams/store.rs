//! The store under kills, a full disk, damage and commands at the same time.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Instant;

use super::*;

fn checkpoint_line(scratch: &Scratch) -> u64 {
    let checkpoint: Value =
        serde_json::from_str(&scratch.text(&format!("{FOLDER}/checkpoint.json"))).unwrap();
    checkpoint["count"].as_u64().unwrap()
}

fn lines_sent(scratch: &Scratch) -> Vec<u64> {
    serde_json::from_value(each(&scratch.sent(), "line")).unwrap()
}

#[test]
fn it_is_for_its_owner_alone() {
    let scratch = Scratch::configured_and_busy();
    scratch.shell("umask 0; ledgerscan status").exits(0);
    for folder in [FOLDER, "../.local/state/ledgerscan"] {
        assert_eq!(
            scratch.root.join(folder).metadata().unwrap().permissions().mode() & 0o777,
            0o700
        );
    }
}

#[test]
fn kills_at_random_points_lose_nothing() {
    let scratch = Scratch::configured(&[incident("first")]);
    scratch.set_notifier();
    scratch.run("ack --team project --reason first --through 1", 0);
    scratch.append(&[incident("timed")]);
    let started = Instant::now();
    scratch.run("status --notify", 3);
    let (whole_run, mut random) = (started.elapsed(), fastrand::Rng::with_seed(1));

    for line in 3..60 {
        let kept = checkpoint_line(&scratch);
        scratch.append(&[incident(&line.to_string())]);
        // This one acknowledges only a row whose alert has been sent.
        let ack = format!(
            "ack --team project --reason killed --through {}",
            lines_sent(&scratch).last().unwrap()
        );
        let command = ["status --notify", "status --notify", "status", &ack][line % 4];
        let mut child = scratch.command(command).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_run.mul_f64(random.f64()));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(checkpoint_line(&scratch) >= kept);
        if line % 8 == 0 {
            scratch.run("status --notify", 3);
        }
    }
    scratch.run("status --notify", 3);
    assert_eq!(checkpoint_line(&scratch), 59);
    assert_eq!(BTreeSet::from_iter(lines_sent(&scratch)), (2..60).collect());
    assert_has(&scratch.text(&format!("{FOLDER}/acknowledgements.json")), "\"first\"");
}

#[test]
fn commands_at_the_same_time_send_each_alert_once_and_keep_each_acknowledgement() {
    let scratch = Scratch::configured(&unlike_incidents(0..10));
    scratch.set_notifier();
    let at_once = |commands: &[&str]| {
        let each = commands.iter().map(|command| format!("ledgerscan {command} > /dev/null & "));
        assert_eq!(scratch.shell(&(each.collect::<String>() + "wait")).err, "");
    };
    at_once(&["status --notify"; 5]);
    assert_eq!(lines_sent(&scratch), Vec::from_iter(1..=10));

    let torn = [scratch.tear(&[run("make", 1)]), scratch.tear(&[run("make", 1)])];
    let [first, second] = torn.map(|line| format!("accept {line} --reason crash"));
    let [early, late] =
        [3, 10].map(|line| format!("ack --team project --reason seen --through {line}"));
    at_once(&[&first, "status", &late, &second, "status", &early]);
    scratch.run("status", 0);
    assert_eq!(checkpoint_line(&scratch), 14);
}

#[test]
fn a_full_disk_changes_no_file_and_silences_no_alert() {
    let scratch = Scratch::configured(&[incident("a")]);
    scratch
        .put(CONFIG, format!("notify = [\"sh\", \"-c\", \"cat >&2\"]\n{}", scratch.text(CONFIG)));
    scratch.run("status --notify", 3);
    scratch.run("ack --team project --reason seen --through 1", 0);
    scratch.append(&[incident("b")]);
    scratch.put_key("../new.key", NEW_KEY);
    let evidence = || {
        let names = ["checkpoint", "acknowledgements", "alerts"]
            .map(|name| format!("{FOLDER}/{name}.json"));
        (names.map(|name| scratch.text(&name)), scratch.text(CONFIG))
    };
    let before = evidence();

    // No file may grow, and a pipe still may. A full disk sends no signal, and this one would kill
    // qemu, which writes a file of its own before the program starts.
    let when_full = |command: &str| {
        scratch.shell(&format!("trap '' XFSZ; ulimit -f 0; ledgerscan {command}")).exits(2)
    };
    assert_has(&when_full("status --notify").err, "\"undeclared_writes\":[\"b\"]");
    when_full("ack --team project --reason seen --through 2");
    when_full("team reset project --reason full");
    when_full("team rekey project --key-file ../new.key");
    when_full("team remove project");
    assert_eq!(evidence(), before);
    assert_eq!(scratch.json("status --notify", 3)["alerts_sent"], 1);
}

#[test]
fn damaged_evidence_is_an_error_until_a_reset_and_a_damaged_cache_is_not() {
    for name in
        ["checkpoint.json", "accepted.json", "acknowledgements.json", "alerts.json", "resets.json"]
    {
        let scratch = Scratch::configured_and_busy();
        scratch.set_notifier();
        scratch.run("status", 0);
        let path = format!("{FOLDER}/{name}");
        scratch.put(&path, "{\"version\": 1, \"entr");
        let output = scratch.run("status --notify", 2);
        assert_has(&(output.out + &output.err), name);
        assert_eq!(scratch.text(&path), "{\"version\": 1, \"entr");
        scratch.run("team reset project --reason damage", 0);
        scratch.run("status --notify", 0);
    }
    let scratch = Scratch::configured_and_busy();
    for name in ["state", "shown.json"] {
        scratch.put(&format!("{FOLDER}/{name}"), "anything");
    }
    scratch.run("status", 0);
    assert!(scratch.bytes(&format!("{FOLDER}/state")).starts_with(b"ledgerscan state"));
}
