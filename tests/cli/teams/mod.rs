//! Configured teams: the configuration, `status`, alerts and the store.

mod acknowledging;
mod agreement;
mod alerts;
mod brief;
mod choosing;
mod configuration;
mod defaults;
mod evidence;
mod following;
mod history;
mod items;
mod life;
mod resets;
mod status;
mod store;
mod tasks;
mod watch;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use ledgerscan::Time;
use ledgerscan::internals::KEY;
use serde_json::{Value, json};

use crate::support::*;

const CONFIG: &str = "../.config/ledgerscan/config.toml";
const FOLDER: &str = "../.local/state/ledgerscan/project";
const NEW_KEY: &[u8] = b"another-key-0123456789-abcdefghijklmnop";

fn incident(path: &str) -> Value {
    with(run("make", 1), json!({"undeclared_writes": [path]}))
}

fn unlike_incidents(numbers: std::ops::Range<u32>) -> Vec<Value> {
    numbers.map(|number| incident(&format!("file-{number}"))).collect()
}

fn unconfined(command: &str) -> Value {
    with(run(command, 1), json!({"confined": "unconfined-opt-out"}))
}

fn hours_ago(hours: u64, row: Value) -> Value {
    let time = Time::try_from(SystemTime::now() - Duration::from_secs(3600 * hours)).unwrap();
    with(row, json!({"time": time}))
}

/// Ten runs a day of `command`, from so many days ago. Each day has its duration.
fn history(command: &str, days_ago: u64, durations: &[u64]) -> Vec<Value> {
    let day = |(index, ms): (u64, &u64)| {
        let ms = *ms;
        (0..10).map(move |number| hours_ago(24 * (days_ago - index), run(command, ms + number)))
    };
    (0..).zip(durations).flat_map(day).collect()
}

impl Scratch {
    /// The team `project`, with these rows and its key.
    fn configured(rows: &[Value]) -> Self {
        let scratch = Self::with_rows(rows);
        scratch.put_key("../.config/agentteams/keys/own.key", KEY);
        scratch.run("team add .", 0);
        scratch
    }

    /// The same with thirty runs of the last hours.
    fn configured_and_busy() -> Self {
        Self::configured(&vec![hours_ago(2, run("make", 1000)); 30])
    }

    fn put_key(&self, name: &str, key: &[u8]) {
        self.put(name, key);
        fs::set_permissions(self.root.join(name), fs::Permissions::from_mode(0o600)).unwrap();
    }

    /// Adds settings to the last team.
    fn set(&self, settings: &str) {
        self.put(CONFIG, format!("{}{settings}\n", self.text(CONFIG)));
    }

    /// Sets a command that appends each alert to a file, and fails while the file `down` exists.
    fn set_notifier(&self) {
        let notify = r#"notify = ["sh", "-c", "test ! -e down && cat >> sent"]"#;
        self.put(CONFIG, format!("{notify}\n{}", self.text(CONFIG)));
    }

    fn beside_config(&self, name: &str) -> PathBuf {
        self.root.join(CONFIG).with_file_name(name)
    }

    fn sent(&self) -> Value {
        let text = fs::read_to_string(self.beside_config("sent")).unwrap_or_default();
        text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
    }

    #[track_caller]
    fn checks(&self, code: i32) -> Value {
        self.json("status", code)["projects"][0]["checks"].take()
    }

    /// The exit code must agree with them.
    #[track_caller]
    fn items(&self) -> Value {
        let Output { out, code, .. } = Output::of(&mut self.command("status --json"), b"");
        let items = out.parse::<Value>().unwrap()["items"].take();
        assert_eq!(code == Some(0), items == json!([]), "{out}");
        items
    }

    /// Acknowledges an item or an alert by its id.
    #[track_caller]
    fn ack(&self, item: &Value, options: &str, code: i32) -> Output {
        self.run(&format!("ack {} --reason seen {options}", item["id"].as_str().unwrap()), code)
    }

    /// The names of the first team's checks that need attention.
    #[track_caller]
    fn attention(&self, code: i32) -> Vec<String> {
        let Value::Object(checks) = self.checks(code) else { panic!("no checks") };
        checks
            .into_iter()
            .filter(|(_, check)| check["state"] == "attention")
            .map(|(name, _)| name)
            .collect()
    }

    /// Runs the command that a check suggests.
    #[track_caller]
    fn follow(&self, check: &Value, code: i32) -> Output {
        let words: Vec<_> =
            check["next"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
        assert_eq!(words[0], "ledgerscan");
        Output::of(self.command("").args(&words[1..]), b"").exits(code)
    }

    /// The ledger and its head, to be put back later.
    fn backup(&self) -> [Vec<u8>; 2] {
        [LEDGER, HEAD].map(|name| self.bytes(name))
    }

    fn restore(&self, backup: &[Vec<u8>; 2]) {
        self.put(LEDGER, &backup[0]);
        self.put(HEAD, &backup[1]);
    }

    /// Adds the sample team `other`, whose key is the same.
    fn add_other_team(&self) {
        self.run("sample ../other --rows 40", 0);
        self.run("team add ../other --key-file ../other/sample.key", 0);
    }
}
