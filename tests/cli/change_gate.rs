//! What fails a regression check, and what it says of that which it did not test.

use serde_json::{Value, json};

use crate::support::*;
use crate::workload::*;

const BOTH: [&str; 2] = ["changes", "compare --at 2026-10-15"];

#[test]
fn an_ignored_change_is_listed_and_fails_nothing() {
    let scratch = TEAM.ledger(|run| {
        run.slow_if(run.is_late(), 1.6);
        if run.command == 0 {
            run.argv[1] = "the docs".to_owned();
            run.slow_if(run.is_late(), 3.0);
        }
    });
    for command in BOTH {
        let gate = |options: &str, code| {
            scratch
                .shell(&format!("ledgerscan {command} --fail-on-regression {options}"))
                .exits(code)
        };
        gate("--ignore-team", 3);
        gate("--ignore make", 3);
        gate("--ignore-team --ignore 'make the docs' --ignore mak", 3);
        let text = gate(r#"--ignore-team --ignore other --ignore "make 'the docs'""#, 0).out;
        assert_has(&text, "changes: 2 worse, ignored");
        let result = gate("--ignore-team --ignore make --json", 0).json();
        assert_eq!(
            (each(&result["changes"], "ignored"), &result["ok"]),
            (json!([true, true]), &json!(true))
        );

        let too_long = gate(r#"--ignore-team --ignore "make 'the docs' all""#, 3).out;
        assert_has(&too_long, "--ignore cannot pick");
        assert_has(&gate("--ignore ''", 2).err, "give a command's first words");
        assert_has(&gate(r#"--ignore "make 'the""#, 2).err, "a quote is not closed");
    }
}

#[test]
fn a_least_change_that_is_given_holds_for_long_and_short_ledgers_alike() {
    let slower = |run: &mut Run| run.slow_if(run.is_late(), 1.3);
    let month = MONTH.ledger(slower);
    month.run("changes --fail-on-regression", 3);
    month.run("changes --fail-on-regression --min-change 40", 0);
    let hour = Workload { day_seconds: 60, ..MONTH }.ledger(slower);
    hour.run("compare --at line:169 --fail-on-regression", 0);
    hour.run("compare --at line:169 --fail-on-regression --min-change 20", 3);
}

#[track_caller]
fn assert_untested(scratch: &Scratch, command: &str, reason: &str, words: &str) {
    scratch.run(&format!("{command} --fail-on-regression"), 0);
    let result = scratch.json(&format!("{command} --fail-on-untested"), 3);
    assert_eq!(result["untested"][reason], 1, "{:#}", result["untested"]);
    assert_eq!(
        [&result["commands_tested"], &result["untested"]["time_share"]],
        [&json!(0), &json!(1.0)]
    );
    let text = scratch.run(command, 0).out;
    assert_has(&text, "changes: no command could be tested");
    assert_has(&text, words);
}

#[test]
fn each_untested_command_has_its_true_reason() {
    let [changes, compare] = BOTH;
    let rare = Workload { days: 5, runs_a_day: 2, ..MONTH }.ledger(|_| {});
    assert_untested(&rare, changes, "too_few_runs", "1 with too few runs");
    assert_untested(&rare, "compare --at line:6", "too_few_runs", "1 with too few runs");

    let failing = MONTH.ledger(|run| run.failed = true);
    assert_untested(&failing, changes, "too_few_passes", "too few timed runs that passed");

    let at_once =
        Workload { day_seconds: 0, ..MONTH }.ledger(|run| run.slow_if(run.is_late(), 9.0));
    assert_untested(&at_once, changes, "too_brief", "too close together");
    at_once.run("compare --at line:169 --fail-on-regression", 3);

    let rows = MONTH.rows(|run| run.slow_if(run.is_late(), 9.0));
    let undated: Vec<_> = rows.into_iter().map(|row| with(row, json!({"time": "soon"}))).collect();
    let undated = Scratch::with_rows(&undated);
    assert_untested(&undated, changes, "undated", "have no time");
    undated.run("compare --at line:169 --fail-on-regression", 3);

    let renamed = MONTH.ledger(|run| run.argv[1] = run.is_late().to_string());
    assert_untested(&renamed, compare, "new", "not tested: make true (builder)");
    let moved = MONTH.ledger(|run| run.with_argument(run.is_late()));
    assert_untested(&moved, compare, "other_arguments", "with other arguments than before");
}

#[test]
fn it_is_the_time_of_the_untested_commands_that_fails_and_not_their_number() {
    let with_one_offs = |factor: f64| {
        Workload { commands: 2, ..MONTH }.ledger(|run| {
            if run.command == 1 {
                run.argv = vec!["once".to_owned(), format!("{} {}", run.day, run.index)];
                (run.factor, run.times) = (factor, (run.index == 0).into());
            }
        })
    };
    for command in BOTH.map(|command| format!("{command} --fail-on-untested")) {
        with_one_offs(5.0).run(&command, 0);
        let costly = with_one_offs(50.0);
        assert_has(&costly.run(&command, 3).out, "most of the time could not be tested");
        costly.run(&format!("{command} --ignore once"), 0);
    }
}

#[test]
fn commands_that_never_repeat_are_forgotten_and_still_counted() {
    let workload = Workload { commands: 2, runs_a_day: 600, ..MONTH };
    let scratch = workload.ledger(|run| {
        run.slow_if(run.is_late(), 2.0);
        run.times = (run.command == 1 || run.index % 50 == 0).into();
        if run.command == 1 {
            run.argv[1] = format!("{} {}", run.day, run.index);
        }
    });
    let result = scratch.json("changes", 0);
    assert_eq!(told(&result), ["worse make 0 duration_ms"]);
    assert_eq!(result["commands_with_too_few_runs"], 28 * 600);
    assert!(result["untested"]["time_share"].as_f64() > Some(0.97));
}

/// A ledger of `shared` rows, which then goes on with `own`.
fn continuing(shared: &[Value], own: &[Value]) -> Scratch {
    Scratch::with_rows(&[shared, own].concat())
}

/// So many runs on the day after [`MONTH`].
fn sitting(runs: u64, factor: f64, seed: u64) -> Vec<Value> {
    let workload = Workload { days: 29, runs_a_day: runs, seed, ..MONTH };
    workload.rows(|run| (run.factor, run.times) = (factor, (run.day == 28).into()))
}

fn only_new(baseline: &Scratch) -> String {
    format!("compare --baseline {} --only-new --fail-on-regression", baseline.root.display())
}

#[test]
fn a_branch_is_judged_by_its_own_rows_even_if_its_base_has_moved_on() {
    let shared = MONTH.rows(|_| {});
    let branch = continuing(&shared, &sitting(20, 3.0, 2));
    for (moved_on, words) in [(0, "after 336 rows that the baseline has too"), (30, "diverged")] {
        let main = continuing(&shared, &sitting(30, 1.0, 3)[..moved_on]);
        let result = branch.json(&only_new(&main), 3);
        assert_eq!(
            result["fork"],
            json!({"shared_rows": 336, "new_rows": 20, "diverged": moved_on > 0})
        );
        let totals = &result["totals"];
        assert_eq!([&totals["before"]["count"], &totals["after"]["count"]], [336 + moved_on, 20]);

        let text = branch.run(&only_new(&main), 3).out;
        assert_has(&text, words);
        let log = text.lines().find_map(|line| line.trim().strip_prefix("ledgerscan ")).unwrap();
        assert_eq!(branch.run(log, 0).out.lines().count(), 20);
        continuing(&shared, &sitting(20, 1.0, 2)).run(&only_new(&main), 0);
    }
}

#[test]
fn a_branch_without_new_rows_or_a_base_without_a_ledger_passes_and_says_so() {
    let (main, empty) = (MONTH.ledger(|_| {}), Scratch::new());
    let behind = Scratch::with_rows(&MONTH.rows(|_| {})[..100]);
    let result = behind.json(&only_new(&main), 0);
    assert_eq!(result["fork"], json!({"shared_rows": 100, "new_rows": 0, "diverged": false}));
    assert_has(&result["warnings"].to_string(), "nothing was compared");

    assert_has(&main.run(&only_new(&empty), 0).out, "the baseline has no ledger");
    main.run(&format!("{} --fail-on-untested", only_new(&empty)), 3);
    main.run(&only_new(&empty).replace(" --only-new", ""), 2);
    main.run("compare --baseline no-such-folder --only-new", 2);
    main.run("compare --at line:5 --only-new", 2);
    empty.run(&only_new(&main), 2);
}

#[test]
fn only_new_still_checks_both_chains_and_reads_a_copy_with_other_line_ends() {
    let shared = MONTH.rows(|_| {});
    let (main, branch) = (Scratch::with_rows(&shared), continuing(&shared, &sitting(20, 1.0, 2)));
    branch.put("../base.jsonl", main.text(LEDGER).replace('\n', "\r\n"));
    let result = branch.json("compare --baseline ../base.jsonl --only-new", 0);
    assert_eq!(result["fork"]["shared_rows"], 336);
    main.edit_lines(|lines| drop(lines.remove(3)));
    branch.run(&only_new(&main), 1);
}

#[test]
fn a_branch_is_held_to_what_its_base_is_like_now() {
    for (base_factor, branch_factor, code) in [(3.0, 3.0, 0), (0.2, 0.6, 3)] {
        let shared = MONTH.rows(|run| run.slow_if(run.day >= 22, base_factor));
        let branch = continuing(&shared, &sitting(20, branch_factor, 2));
        branch.run(&only_new(&Scratch::with_rows(&shared)), code);
    }
}

#[test]
fn a_short_baseline_is_not_taken_for_a_cache() {
    let mut shared = sitting(9, 1.0, 1);
    for cold_start in [None, Some(0), Some(4)] {
        if let Some(index) = cold_start {
            shared[index]["duration_ms"] = json!(15_000);
        }
        continuing(&shared, &sitting(30, 10.0, 2)).run(&only_new(&Scratch::with_rows(&shared)), 3);
    }
}

#[test]
fn a_state_gives_the_same_changes_wherever_it_was_cut() {
    let rows = Workload { runs_a_day: 140, days: 9, commands: 2, ..MONTH }.rows(|run| {
        run.agent = format!("agent{}", run.command);
        run.slow_if(run.command == 0 && run.day >= 5, 2.0);
        run.failed = run.command == 1 && (run.day, run.index) >= (8, 100);
    });
    let scratch = Scratch::with_rows(&[]);
    // The buckets widen between the first cuts, and the last cut lies inside a streak.
    for part in [0, 30, 400, 1500, 2480, rows.len()].windows(2) {
        scratch.append(&rows[part[0]..part[1]]);
        for filter in ["", "--agent agent0", "--lines 20-"] {
            let changes = |options: &str| {
                let report = scratch.json(&format!("report --changes {filter} {options}"), 0);
                (report["changes"].clone(), report["untested"].clone())
            };
            assert_eq!(changes("--state ../state"), changes("--threads 1"));
        }
    }
    let result = scratch.json("changes", 0);
    assert_eq!(told(&result), ["worse make 0 duration_ms", "worse make 1 failure_rate"]);
}
