//! The regression checks under each kind of noise that real work has.

use serde_json::{Value, json};

use crate::support::*;
use crate::workload::*;

const SEEDS: [u64; 3] = [1, 2, 3];
const SLOWER: &str = "worse make 0 duration_ms";
const FAILING: &str = "worse make 0 failure_rate";
const SLOWER_TEAM: &str = "worse team duration_ms";

fn standing(result: &Value) -> Vec<String> {
    let mut worse: Vec<_> =
        told(result).into_iter().filter(|one| one.starts_with("worse")).collect();
    worse.sort();
    worse
}

/// Asserts what fails the gate, both in `changes` and in a `compare` at the onset.
#[track_caller]
fn assert_worse(workload: Workload, expected: &[&str], scenario: impl Fn(&mut Run)) {
    for seed in SEEDS {
        let scratch = Workload { seed, ..workload }.ledger(&scenario);
        for command in ["changes".to_owned(), format!("compare --at {ONSET_DATE}")] {
            let code = if expected.is_empty() { 0 } else { 3 };
            let result = scratch.json(&format!("{command} --fail-on-regression"), code);
            assert_eq!(standing(&result), expected, "{command}, seed {seed}");
        }
    }
}

/// Asserts that the noise alone passes, and that a slowdown in it is found.
#[track_caller]
fn assert_sees_through(workload: Workload, factor: f64, noise: impl Fn(&mut Run)) {
    assert_worse(workload, &[], &noise);
    assert_worse(workload, &[SLOWER], |run| {
        noise(run);
        run.slow_if(run.command == 0 && run.is_late(), factor);
    });
}

fn changes(workload: Workload, scenario: impl FnMut(&mut Run)) -> Value {
    workload.ledger(scenario).json("changes", 0)
}

#[test]
fn a_slow_day_for_every_command_is_noise_even_if_it_is_the_last() {
    assert_sees_through(TEAM, 1.3, |run| run.slow_if([5, 27].contains(&run.day), 2.0));
}

#[test]
fn slow_afternoons_and_fast_weekends_are_noise() {
    assert_sees_through(TEAM, 1.5, |run| {
        run.slow_if(run.day % 4 == 3 && run.index >= 6, 2.5);
        run.slow_if(run.day % 7 >= 5, 0.7);
    });
}

#[test]
fn a_cache_hides_no_small_change_and_its_loss_is_one() {
    let cached = |run: &mut Run| {
        let hits = run.random.u8(..4) == 0;
        run.slow_if(hits, 0.1);
    };
    assert_sees_through(MONTH, 1.3, cached);
    assert_worse(MONTH, &[SLOWER], |run| {
        if !run.is_late() {
            cached(run);
        }
    });
}

#[test]
fn durations_that_wander_for_days_are_noise() {
    for seed in SEEDS {
        for (factor, expected) in [(1.0, vec![]), (3.0, vec![SLOWER])] {
            let mut drifts = [0.0; 8];
            let result = changes(Workload { seed, commands: 8, ..TEAM }, |run| {
                let drift = &mut drifts[run.command as usize];
                if run.index == 0 {
                    *drift = 0.7 * *drift + 0.11 * normal(&mut run.random);
                }
                run.factor = f64::exp(*drift);
                run.slow_if(run.command == 0 && run.is_late(), factor);
            });
            assert_eq!(standing(&result), expected, "seed {seed}");
        }
    }
}

#[test]
fn a_change_of_arguments_is_noise() {
    assert_sees_through(Workload { runs_a_day: 20, ..MONTH }, 1.5, |run| {
        let focus = if run.is_late() { 3 } else { 0 };
        let file = if run.random.u8(..10) < 7 { focus } else { run.random.i32(0..4) };
        run.with_argument(file);
        run.factor = 3_f64.powi(file);
    });
}

#[test]
fn an_argument_that_names_the_day_or_the_run_excuses_nothing() {
    assert_sees_through(MONTH, 1.5, |run| run.with_argument(run.day));
    assert_sees_through(MONTH, 1.5, |run| run.with_argument(run.day * 100 + run.index));
}

#[test]
fn one_argument_of_many_that_slows_down_is_found() {
    assert_worse(MONTH, &[SLOWER], |run| {
        run.with_argument(run.index % 6);
        run.slow_if(run.index % 6 == 0 && run.is_late(), 2.0);
    });
}

#[test]
fn edit_test_loops_are_noise_and_hide_no_flakiness() {
    let workload = Workload { runs_a_day: 20, ..MONTH };
    let in_loops = |run: &mut Run| {
        if run.random.u8(..60) == 0 || (run.day, run.index) == (27, 19) {
            (run.failed, run.times) = (true, run.random.u64(4..=12));
        }
    };
    assert_worse(workload, &[], in_loops);
    assert_worse(workload, &[FAILING], |run| {
        in_loops(run);
        run.failed |= run.is_late() && run.random.u8(..10) < 3;
    });
}

#[test]
fn streaks_that_are_longer_every_day_are_a_change() {
    assert_worse(MONTH, &[FAILING], |run| {
        run.failed = run.index < if run.is_late() { 8 } else { 1 }
    });
}

#[test]
fn a_command_is_broken_after_two_days_one_busy_day_or_a_long_streak() {
    let failing_from = |runs_a_day: u64, day: u64, index: u64| {
        let workload = Workload { runs_a_day, ..MONTH };
        told(&changes(workload, |run| run.failed = (run.day, run.index) >= (day, index)))
    };
    for (runs_a_day, day, index) in [(4, 26, 0), (15, 27, 0), (50, 27, 20)] {
        assert_eq!(failing_from(runs_a_day, day, index), [FAILING], "{runs_a_day} a day");
    }
    for (runs_a_day, day, index) in [(3, 26, 0), (14, 27, 0), (50, 27, 38)] {
        assert_eq!(failing_from(runs_a_day, day, index), [""; 0], "{runs_a_day} a day");
    }
    let mended = changes(MONTH, |run| run.failed = (14..27).contains(&run.day));
    assert_eq!(told(&mended), ["undone make 0 failure_rate", "better make 0 failure_rate"]);
    let twice = changes(MONTH, |run| run.failed = (5..12).contains(&run.day) || run.day >= 26);
    assert_eq!(told(&twice), [FAILING, "undone make 0 failure_rate", "better make 0 failure_rate"]);
}

#[test]
fn a_new_machine_is_one_change_and_hides_no_other() {
    let machine = |run: &mut Run| run.slow_if(run.is_late(), 1.5 + 0.04 * run.command as f64);
    assert_worse(TEAM, &[SLOWER_TEAM], machine);
    assert_worse(TEAM, &[SLOWER, SLOWER_TEAM], |run| {
        machine(run);
        run.slow_if(run.command == 0 && run.is_late(), 2.0);
    });
    assert_worse(TEAM, &[SLOWER_TEAM], |run| run.slow_if(run.is_late(), 1.25));
    assert_eq!(told(&changes(TEAM, |run| run.slow_if(run.day == 27, 10.0))), [SLOWER_TEAM]);
}

#[test]
fn a_command_that_a_faster_machine_leaves_as_it_was_is_not_worse() {
    assert_worse(TEAM, &[], |run| run.slow_if(run.command > 0 && run.is_late(), 0.5));
}

#[test]
fn half_of_the_commands_or_one_that_many_agents_run_are_not_the_team() {
    let three = [SLOWER, "worse make 1 duration_ms", "worse make 2 duration_ms"];
    assert_worse(TEAM, &three, |run| run.slow_if(run.command < 3 && run.is_late(), 2.0));
    assert_worse(TEAM, &[SLOWER; 4], |run| {
        if run.command < 4 {
            (run.argv[1], run.agent) = ("0".to_owned(), format!("agent {}", run.command));
            run.slow_if(run.is_late(), 2.0);
        }
    });
}

#[test]
fn creep_is_gradual_and_a_step_is_not() {
    for seed in SEEDS {
        let workload = Workload { seed, days: 60, ..MONTH };
        let creep = changes(workload, |run| run.factor = 1.01_f64.powi(run.day as i32));
        let step = changes(workload, |run| run.slow_if(run.day >= 30, 1.8));
        for (result, is_gradual) in [(creep, true), (step, false)] {
            assert_eq!(told(&result), [SLOWER]);
            assert_eq!(result["changes"][0]["gradual"], is_gradual);
        }
    }
}

#[test]
fn a_brief_incident_is_listed_and_a_mended_regression_is_undone_on_its_first_day() {
    let incident = changes(MONTH, |run| run.slow_if(run.day == 9, 3.0));
    assert_eq!(told(&incident), ["undone make 0 duration_ms"]);
    let mended = changes(MONTH, |run| run.slow_if((14..27).contains(&run.day), 10.0));
    assert_eq!(told(&mended), ["undone make 0 duration_ms", "better make 0 duration_ms"]);
    let half_mended = changes(MONTH, |run| {
        run.slow_if(run.day >= 10, 2.0);
        run.slow_if((10..20).contains(&run.day), 3.0);
    });
    assert_eq!(told(&half_mended), [SLOWER, "better make 0 duration_ms"]);
    assert_eq!(told(&changes(MONTH, |run| run.slow_if(run.day == 27, 2.0))), [SLOWER]);
}

#[test]
fn a_steep_rise_is_found_even_after_the_first_day_or_two() {
    for (days, onset) in [(6, 1), (7, 2), (28, 1), (28, 2)] {
        let workload = Workload { days, ..MONTH };
        let result = changes(workload, |run| run.slow_if(run.day >= onset, 10.0));
        assert_eq!(told(&result), [SLOWER], "{days} days");
        assert_eq!(result["changes"][0]["line"], onset * 12 + 1, "{days} days");
    }
    assert_eq!(told(&changes(MONTH, |run| run.slow_if(run.day == 0, 0.6))), [""; 0]);
    assert_eq!(told(&changes(MONTH, |run| run.slow_if(run.day == 0, 10.0))), [""; 0]);
}

#[test]
fn one_figure_hides_no_other() {
    let result = changes(MONTH, |run| {
        run.failed = !run.is_late() && run.index % 3 == 0;
        run.slow_if(run.is_late(), 100.0);
    });
    assert_eq!(told(&result), [SLOWER, "better make 0 failure_rate"]);
}

#[test]
fn a_costly_newcomer_is_a_change_unlike_a_cheap_one_a_new_name_or_a_weekly_job() {
    let newcomer = |factor: f64, is_day: fn(u64) -> bool| {
        move |run: &mut Run| {
            if run.command == 0 {
                (run.factor, run.times) = (factor, is_day(run.day).into());
            }
        }
    };
    assert_worse(TEAM, &["worse make 0 time_share"], newcomer(5.0, |day| day >= ONSET));
    assert_worse(TEAM, &[], newcomer(0.5, |day| day >= ONSET));
    assert_worse(TEAM, &[], newcomer(50.0, |day| day % 7 == 6));
    assert_worse(Workload { commands: 2, ..TEAM }, &[], |run| {
        if run.command == 0 && run.is_late() {
            run.argv[1] = "renamed".to_owned();
        }
    });
}

#[test]
fn a_short_ledger_is_dated_by_the_hour_or_minute() {
    for (day_seconds, time) in [(3600, "2026-10-01 14:00:00"), (60, "2026-10-01 00:14:00")] {
        let workload = Workload { day_seconds, days: 24, ..MONTH };
        assert_eq!(told(&changes(workload, |run| run.slow_if(run.is_late(), 1.2))), [""; 0]);
        let scratch = workload.ledger(|run| run.slow_if(run.is_late(), 2.0));
        assert_eq!(scratch.json("changes", 0)["changes"][0]["line"], ONSET * 12 + 1);
        assert_has(&scratch.run("changes", 0).out, &format!("since {time}"));
    }
}

#[test]
fn old_days_with_thinned_samples_still_show_a_small_step_and_a_bad_day() {
    let workload = Workload { days: 2000, runs_a_day: 15, ..MONTH };
    let result = changes(workload, |run| {
        run.slow_if(run.day >= 300, 1.25);
        run.slow_if(run.day == 900, 4.0);
    });
    assert_eq!(told(&result), [SLOWER, "undone make 0 duration_ms"]);
    assert_eq!(each(&result["changes"], "line"), json!([300 * 15 + 1, 900 * 15 + 1]));
    let (cost_ms, true_ms) =
        (result["changes"][0]["cost_ms"].as_f64().unwrap(), 1700.0 * 15.0 * 500.0);
    assert!((cost_ms / true_ms - 1.0).abs() < 0.2, "{cost_ms}");
}

#[test]
fn years_of_steps_are_each_found_and_only_the_last_stands() {
    let workload = Workload { days: 1100, runs_a_day: 2, ..MONTH };
    let result = changes(workload, |run| run.slow_if(run.day / 50 % 2 == 1, 2.0));
    let count = |kind: &str| told(&result).iter().filter(|one| one.starts_with(kind)).count();
    assert_eq!([count("worse"), count("undone"), count("better")], [1, 10, 10]);
}
