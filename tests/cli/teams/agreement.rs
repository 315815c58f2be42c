//! For random work and damage, every command and format gives one verdict and one count of each
//! kind of violation.

use fastrand::Rng;

use super::*;

/// The counts of incidents, unconfined runs, unfinished runs and grant problems.
type Counts = [u64; 4];

const KINDS: [&str; 4] = ["incident", "unconfined", "unfinished", "grant_problem"];
const KEYS: [&str; 4] = ["incidents", "unconfined_runs", "unfinished_runs", "grant_problems"];
const METRICS: [&str; 4] =
    ["incidents_total", "unconfined_runs_total", "unfinished_runs", "grant_problems_total"];

/// A few rows, and what `docs/audit.md` says of them. `command` is theirs alone.
fn episode(random: &mut Rng, command: &str) -> (Vec<Value>, Counts) {
    let free = json!({"confined": "unconfined-opt-out"});
    let (begun, ended) = (start(command), run(command, 5));
    let refusal =
        json!({"action": "run-request-refused", "agent": "prover", "reason": "no such file"});
    let gate = json!({"gates": [{"gate": "lint", "exit": 0, "confined": "unconfined-opt-out"}]});
    match random.u8(..12) {
        0 => (vec![begun, with(ended, json!({"undeclared_writes": ["x"]}))], [1, 0, 0, 0]),
        1 => (vec![with(begun, free.clone()), with(ended, free)], [0, 1, 0, 0]),
        2 => (vec![with(begun, free), ended], [0, 1, 0, 0]),
        3 => (vec![with(begun, free), run("other", 1)], [0, 1, 1, 0]),
        4 => (vec![begun, run("other", 1)], [0, 0, 1, 0]),
        5 => (vec![with(write("a", "", "b"), gate)], [0, 1, 0, 0]),
        6 => (vec![json!({"action": "direct-grants-loaded", "problems": [command]})], [0, 0, 0, 1]),
        7 => (vec![begun, refusal], [0; 4]),
        _ => (vec![begun, ended], [0; 4]),
    }
}

fn work(random: &mut Rng, counts: &mut Counts) -> Vec<Value> {
    let mut rows = Vec::new();
    for _ in 0..random.u8(2..7) {
        let command = format!("job-{}", random.u32(..));
        let (more, added) = episode(random, &command);
        rows.extend(more.into_iter().map(|row| hours_ago(5, row)));
        counts.iter_mut().zip(added).for_each(|(count, added)| *count += added);
    }
    rows
}

/// Each of these but the first is a finding, and only some parts of a team's trust can tell.
fn damage(scratch: &Scratch, kind: u64, random: &mut Rng, backup: &[Vec<u8>; 2]) -> bool {
    match kind {
        1 => scratch.edit_lines(|lines| {
            let line = random.usize(..lines.len());
            lines[line] = lines[line].replacen("\"mac\"", "\"mad\"", 1);
        }),
        2 => scratch.append_signed(&[run("forged", 1)], NEW_KEY),
        3 => scratch.restore(backup),
        4 => drop(scratch.tear(&[run("after", 1)])),
        5 => scratch.edit_lines(|lines| drop(lines.remove(random.usize(..lines.len())))),
        _ => return false,
    }
    true
}

fn counts_in(object: &Value) -> Counts {
    KEYS.map(|key| object[key].as_u64().unwrap())
}

fn metric(text: &str, name: &str) -> u64 {
    let start = format!("ledgerscan_{name}{{");
    let line = text.lines().find(|line| line.starts_with(&start)).unwrap();
    line.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn every_command_and_format_gives_the_same_verdict_and_counts() {
    for seed in 0..24 {
        let (mut random, mut expected) = (Rng::with_seed(seed), [0; 4]);
        let scratch = Scratch::configured(&work(&mut random, &mut expected));
        if random.bool() {
            scratch.run("archive", 0);
            scratch.put(LEDGER, "");
        }
        scratch.append(&work(&mut random, &mut expected));
        let backup = scratch.backup();
        scratch.append(&work(&mut random, &mut expected));
        // These leave states and a checkpoint, which the damage then falls behind.
        scratch.shell(
            "ledgerscan status; ledgerscan report --state ../s; ledgerscan audit --state ../s",
        );
        let is_damaged = damage(&scratch, seed % 8, &mut random, &backup);

        let reference = scratch.json("report --team project", is_damaged.into());
        let (findings, counts) = (&reference["findings_total"], counts_in(&reference["conduct"]));
        assert!(is_damaged || counts == expected, "{seed}: {counts:?} for {expected:?}");
        let gate = |fails: bool| if is_damaged { 1 } else { 3 * i32::from(fails) };
        let (plain, on_conduct) = (gate(false), gate(counts != [0; 4]));
        let json = |command: &str, code| {
            let mut result = scratch.json(command, code);
            if result.get("projects").is_some() {
                result = result["projects"][0].take();
            } else if result.get("teams").is_some() {
                result = result["teams"]["project"].take();
            }
            assert_eq!(&result["findings_total"], findings, "{seed}: {command}");
            result
        };

        for command in
            ["verify", "verify --all", "changes", "changes --all", "files", "need advise"]
        {
            json(command, plain);
        }
        for command in ["report", "report -p ../project", "report --state ../s"] {
            assert_eq!(counts_in(&json(command, plain)["conduct"]), counts, "{seed}: {command}");
        }
        for (command, code) in [("fleet", plain), ("fleet ..", plain), ("status", on_conduct)] {
            assert_eq!(counts_in(&json(command, code)), counts, "{seed}: {command}");
        }
        for command in ["audit", "audit --all", "audit --state ../s"] {
            let violations = json(command, on_conduct)["violations"].take();
            let count = |kind| {
                let all = violations.as_array().unwrap().iter();
                all.filter(|one| one["kind"] == kind)
                    .map(|one| one["count"].as_u64().unwrap())
                    .sum::<u64>()
            };
            assert_eq!(KINDS.map(count), counts, "{seed}: {command}");
        }
        for (figure, count) in ["incidents", "unconfined", "unfinished"].into_iter().zip(counts) {
            let check = json(&format!("check --all --max-{figure} 0"), gate(count > 0));
            let value = check["breaches"][0]["value"].as_f64().unwrap_or_default();
            assert_eq!(value, count as f64, "{seed}: {figure}");
        }
        for (command, code) in [("report", plain), ("fleet ..", plain), ("status", on_conduct)] {
            let text = scratch.run(&format!("{command} --format prometheus"), code).out;
            assert_eq!(METRICS.map(|name| metric(&text, name)), counts, "{seed}: {command}");
            assert_eq!(metric(&text, "findings"), *findings, "{seed}: {command}");
        }
        for format in ["text", "markdown", "html", "csv"] {
            let output = scratch.run(&format!("report --format {format}"), plain);
            assert_eq!(
                (output.out + &output.err).contains("NOT CONSISTENT"),
                is_damaged,
                "{seed}: {format}"
            );
            scratch.run(&format!("fleet .. --format {format}"), plain);
            scratch.run(&format!("status --format {format}"), on_conduct);
        }
        for command in ["log", "show 1", "export", "checkpoint"] {
            scratch.run(command, plain);
        }
    }
}
