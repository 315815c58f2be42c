//! Seeded synthetic histories for the regression checks.

use std::time::{Duration, SystemTime};

use ledgerscan::Time;
use serde_json::{Value, json};

use crate::support::*;

/// The first day after a planted change, counted from 0.
pub const ONSET: u64 = 14;
pub const ONSET_DATE: &str = "2026-10-15";

/// A team that runs `make 0`, `make 1` and so on in turn.
#[derive(Clone, Copy)]
pub struct Workload {
    pub commands: u64,
    pub days: u64,
    /// Of each command.
    pub runs_a_day: u64,
    /// A short ledger has "days" of less than a day.
    pub day_seconds: u64,
    pub seed: u64,
}

pub const MONTH: Workload =
    Workload { commands: 1, days: 28, runs_a_day: 12, day_seconds: 86_400, seed: 1 };
pub const TEAM: Workload = Workload { commands: 6, ..MONTH };

/// One run, which a scenario may alter.
pub struct Run {
    pub command: u64,
    pub day: u64,
    /// Among the command's runs of that day.
    pub index: u64,
    /// How many times its usual two seconds it takes, before its own noise.
    pub factor: f64,
    pub failed: bool,
    pub argv: Vec<String>,
    pub agent: String,
    /// How often it happens, at once.
    pub times: u64,
    pub random: fastrand::Rng,
}

impl Run {
    pub fn is_late(&self) -> bool {
        self.day >= ONSET
    }

    pub fn slow_if(&mut self, condition: bool, factor: f64) {
        if condition {
            self.factor *= factor;
        }
    }

    /// Gives it a fourth word, which leaves it in its group.
    pub fn with_argument(&mut self, argument: impl ToString) {
        self.argv.extend(["--".to_owned(), argument.to_string()]);
    }
}

/// A value from the standard normal distribution, nearly.
pub fn normal(random: &mut fastrand::Rng) -> f64 {
    (0..12).map(|_| random.f64()).sum::<f64>() - 6.0
}

impl Workload {
    pub fn rows(self, mut scenario: impl FnMut(&mut Run)) -> Vec<Value> {
        let first = SystemTime::from("2026-10-01".parse::<Time>().unwrap());
        let (mut random, mut rows) = (fastrand::Rng::with_seed(self.seed), Vec::new());
        for slot in 0..self.days * self.runs_a_day {
            let elapsed = Duration::from_secs(slot * self.day_seconds / self.runs_a_day);
            let time = Time::try_from(first + elapsed).unwrap().to_string();
            for command in 0..self.commands {
                let mut one = Run {
                    command,
                    day: slot / self.runs_a_day,
                    index: slot % self.runs_a_day,
                    factor: 1.0,
                    failed: false,
                    argv: vec!["make".to_owned(), command.to_string()],
                    agent: "builder".to_owned(),
                    times: 1,
                    random: random.fork(),
                };
                scenario(&mut one);
                for _ in 0..one.times {
                    let ms = 2000.0 * one.factor * (0.15 * normal(&mut random)).exp();
                    let (argv, exit) = (&one.argv, u8::from(one.failed));
                    let own = json!({"time": time, "agent": one.agent, "argv": argv, "exit": exit});
                    rows.push(with(run("make", ms as u64), own));
                }
            }
        }
        rows
    }

    pub fn ledger(self, scenario: impl FnMut(&mut Run)) -> Scratch {
        Scratch::with_rows(&self.rows(scenario))
    }
}

/// Each change in a few words, such as `worse make 0 duration_ms`.
pub fn told(result: &Value) -> Vec<String> {
    let tell = |change: &Value| {
        let standing = match (change["worse"] == true, change["undone"] == true) {
            (true, true) => "undone",
            (true, false) => "worse",
            (false, _) => "better",
        };
        let name = change["name"].as_array().unwrap().iter().take(2);
        let mut words = vec![standing];
        words.extend(name.map(|word| word.as_str().unwrap()));
        words.extend((change["subject"] == "team").then_some("team"));
        words.push(change["figure"].as_str().unwrap());
        words.join(" ")
    };
    result["changes"].as_array().unwrap().iter().map(tell).collect()
}
