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
    assert_eq!(comparison["warnings"], json!(["No command could be tested for a change."]));
    assert_eq!([&comparison["commands_tested"], &comparison["commands_with_too_few_runs"]], [0, 1]);
}

/// A team's work, as far as the tests below vary it.
#[derive(Clone, Copy)]
struct Habits {
    lint_runs: u64,
    /// Every so manyth run of `build` takes ten times as long.
    slow_build_every: u64,
    gate_ms: u64,
    /// Of the ten writes of a day.
    failed_gates: u64,
    refusals: u64,
}

const USUAL: Habits = Habits {
    lint_runs: 10,
    slow_build_every: u64::MAX,
    gate_ms: 300,
    failed_gates: 0,
    refusals: 1,
};
/// The day on which the habits change.
const ONSET: u64 = 15;

fn day_of_team(day: u64, habits: Habits) -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(day);
    let mut around = |ms: u64| random.u64(ms * 4 / 5..=ms * 5 / 4);
    let mut rows = Vec::new();
    for index in 1..=20 {
        let is_slow = index % habits.slow_build_every == 0;
        rows.push(run("build", around(if is_slow { 10_000 } else { 1000 })));
        rows.extend([run("test", around(500)), run("format", around(100))]);
    }
    rows.extend((0..habits.lint_runs).map(|_| run("lint", around(200))));
    for index in 0..10 {
        let exit = u8::from(index < habits.failed_gates);
        let gate = json!({"gate": "scan", "exit": exit, "duration_ms": around(habits.gate_ms)});
        rows.push(json!({"action": "apply-proposal", "agent": "writer", "gates": [gate]}));
    }
    for _ in 0..habits.refusals {
        rows.push(json!({"action": "apply-proposal-refused", "agent": "writer"}));
    }
    let time = json!({"time": format!("2026-10-{day:02}T12:00:00+00:00")});
    rows.into_iter().map(|row| with(row, time.clone())).collect()
}

fn team_that_turns(to: Habits) -> Scratch {
    history(|day| day_of_team(day, if day < ONSET { USUAL } else { to }))
}

/// Asserts that `changes` and `compare` each find just the `expected` change, and that the `log`
/// which `changes` suggests shows so many rows. Returns the change.
#[track_caller]
fn assert_only_change(habits: Habits, expected: Value, rows: usize) -> Value {
    let (scratch, onset) = (team_that_turns(habits), format!("2026-10-{ONSET}"));
    let dated = scratch.json("changes --fail-on-regression", 3)["changes"].take();
    let compared =
        scratch.json(&format!("compare --at {onset} --fail-on-regression"), 3)["changes"].take();
    for changes in [&dated, &compared] {
        let [change] = &changes.as_array().unwrap()[..] else { panic!("{changes:#}") };
        assert_eq!(with(change.clone(), expected.clone()), *change);
    }
    assert_has(dated[0]["time"].as_str().unwrap(), &onset);

    let text = scratch.run("changes", 0).out;
    let log = text.lines().find_map(|line| line.trim().strip_prefix("ledgerscan ")).unwrap();
    assert_eq!(scratch.run(log, 0).out.lines().count(), rows, "{log}");
    dated[0].clone()
}

#[test]
fn a_team_that_keeps_its_habits_has_no_change() {
    let scratch = team_that_turns(USUAL);
    for command in ["changes", "compare --at 2026-10-15"] {
        let result = scratch.json(command, 0);
        assert_eq!((&result["changes"], &result["commands_tested"]), (&json!([]), &json!(4)));
    }
}

#[test]
fn a_loop_is_one_change_although_every_other_share_falls() {
    let expected =
        json!({"name": ["lint"], "figure": "share", "before": 10.0 / 70.0, "after": 0.625});
    assert_only_change(Habits { lint_runs: 100, ..USUAL }, expected, 1000);
}

#[test]
fn a_slow_tail_is_found_although_the_median_stays() {
    let expected = json!({"name": ["build"], "figure": "duration_ms", "quantile": 0.9});
    let change = assert_only_change(Habits { slow_build_every: 5, ..USUAL }, expected, 200);
    assert!(change["after"].as_f64() > Some(8000.0), "{change}");
}

#[test]
fn a_gate_that_takes_longer_or_fails_more_is_the_teams_and_no_agents() {
    let gate = json!({"subject": "gate", "agent": null, "name": ["scan"]});
    let slower = with(gate.clone(), json!({"figure": "duration_ms", "quantile": 0.5}));
    assert_only_change(Habits { gate_ms: 900, ..USUAL }, slower, 100);
    let failing = with(gate, json!({"figure": "failure_rate", "before": 0.0, "after": 0.4}));
    // The suggested `log` also shows the refused writes, which is how a runner records a failure.
    assert_only_change(Habits { failed_gates: 4, ..USUAL }, failing, 110);
}

#[test]
fn more_refusals_are_a_change_in_their_share_of_the_agents_requests() {
    let expected =
        json!({"subject": "refusals", "agent": "writer", "before": 1.0 / 11.0, "after": 0.5});
    assert_only_change(Habits { refusals: 10, ..USUAL }, expected, 100);
}

#[test]
fn a_comparison_dates_a_change_in_only_a_part_of_what_came_after() {
    let scratch = history(|at| day(at, 1000, Some(if at == 24 { 1 } else { 10 })));
    let change = scratch.json("compare --at 2026-10-12", 0)["changes"][0].take();
    assert_eq!(
        [&change["after"], &change["time"]],
        [&json!(1.0), &json!("2026-10-24T00:00:00+00:00")]
    );
    assert_has(&scratch.run("compare --at 2026-10-12", 0).out, "100% of its runs since 2026-10-24");
}

#[test]
fn a_change_that_is_over_names_the_days_that_its_figures_are_of() {
    let scratch = history(|at| day(at, if (8..16).contains(&at) { 3000 } else { 1000 }, None));
    let after = scratch.json("changes", 0)["changes"][0]["stretches"]["after"].take();
    assert_eq!(
        after,
        json!({"since": "2026-10-08T00:00:00+00:00", "until": "2026-10-16T00:00:00+00:00"})
    );
}

#[test]
fn a_change_of_the_team_costs_what_the_commands_that_moved_gained_or_lost() {
    for (percent, true_ms) in [(30, 12 * 20 * 7 * 700), (200, 12 * 20 * 7 * 1000)] {
        let scratch = history(|at| {
            let job = |job: u64| {
                let median = if job >= 7 {
                    60_000
                } else if at > 12 {
                    10 * percent
                } else {
                    1000
                };
                let named = move |row| with(row, json!({"argv": [format!("job{job}")]}));
                day(at, median, None).into_iter().map(named)
            };
            (0..10).flat_map(job).collect()
        });
        for job in ["changes", "compare --at 2026-10-13"] {
            let changes = scratch.json(job, 0)["changes"].take();
            assert_eq!(each(&changes, "subject"), json!(["team"]));
            let ratio = changes[0]["cost_ms"].as_f64().unwrap() / f64::from(true_ms);
            assert!((0.85..1.2).contains(&ratio), "{job}: {ratio}");
        }
    }
}
