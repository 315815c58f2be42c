//! `changes`, and `compare` with a baseline.

use serde_json::{Value, json};

use crate::support::*;

/// A day's runs of `build`, around `median_ms` and with a long tail. Every `failing`th fails.
fn day(day: u64, median_ms: u64, failing: Option<u64>) -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(day);
    let row = |index: u64| {
        let noise = (0.15 * (random.f64() / random.f64()).ln()).exp();
        let time = format!("2026-10-{day:02}T{index:02}:00:00+00:00");
        let exit = u8::from(failing.is_some_and(|every| index.is_multiple_of(every)));
        with(run("build", (median_ms as f64 * noise) as u64), json!({"time": time, "exit": exit}))
    };
    (0..20).map(row).collect()
}

fn history(of_day: impl Fn(u64) -> Vec<Value>) -> Scratch {
    Scratch::with_rows(&(1..=24).flat_map(of_day).collect::<Vec<_>>())
}

#[test]
fn a_slowdown_is_dated_and_its_rows_are_one_command_away() {
    let scratch = history(|at| day(at, if at < 15 { 1000 } else { 2000 }, None));
    let changes = scratch.json("changes", 0)["changes"].take();
    assert_eq!(
        [each(&changes, "time"), each(&changes, "worse")],
        [json!(["2026-10-15T00:00:00+00:00"]), json!([true])]
    );
    let text = scratch.run("changes --fail-on-regression", 3).out;
    let log = text.lines().find_map(|line| line.split_once("ledgerscan log")).unwrap().1;
    assert_eq!(scratch.run(&format!("log --json {log}"), 0).out.lines().count(), 200);
    assert_eq!(scratch.json("report --changes", 0)["changes"], changes);
    assert_has(&scratch.run("report --format html", 0).out, "2026-10-15");
}

#[test]
fn noise_one_bad_day_an_improvement_and_a_mended_regression_pass_the_gate() {
    let medians: [fn(u64) -> u64; 4] = [
        |_| 1000,
        |at| if at == 9 { 3000 } else { 1000 },
        |at| if at < 12 { 2000 } else { 1000 },
        |at| if (8..16).contains(&at) { 3000 } else { 1000 },
    ];
    for median in medians {
        history(|at| day(at, median(at), Some(10))).run("changes --fail-on-regression", 0);
    }
}

#[test]
fn a_branch_is_compared_with_its_baseline() {
    let main = Scratch::with_rows(&day(1, 1000, None));
    let command = format!("compare --baseline {} --fail-on-regression", main.root.display());
    Scratch::with_rows(&day(2, 1050, None)).run(&command, 0);
    for (rows, figure) in
        [(day(2, 2000, None), "duration_ms"), (day(2, 1000, Some(1)), "failure_rate")]
    {
        let branch = Scratch::with_rows(&rows);
        assert_eq!(each(&branch.json(&command, 3)["changes"], "figure"), json!([figure]));
        assert_has(&branch.run(&format!("{command} --format markdown"), 3).out, "build");
    }
    main.edit_lines(|lines| drop(lines.remove(3)));
    Scratch::with_rows(&day(2, 1000, None)).run(&command, 1);
}

#[test]
fn too_few_runs_are_no_silent_pass() {
    let main = Scratch::with_rows(&[run("build", 1), run("build", 1)]);
    let branch = Scratch::with_rows(&[run("build", 900), run("build", 900)]);
    let comparison =
        branch.json(&format!("compare --baseline {} --fail-on-regression", main.root.display()), 0);
    assert_ne!(comparison["warnings"], json!([]));
}
