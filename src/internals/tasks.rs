//! Holds `tasks`, `stats` and `review` to their plain twins, on a ledger that a script spells.

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::agreement::Tuning;
use super::plain_tasks::{self, Row};
use super::plain_writer::{KEY, appended};
use crate::audit::Content;
use crate::base::secret::unmasked;
use crate::base::zone::Zone;
use crate::ledger::scan::{Analysis, scan};
use crate::ledger::sha256::Digest;
use crate::project::team::Team;
use crate::report::{Counting, Settings};
use crate::work::review::{BranchFile, Stored, judge};
use crate::work::stats::{self, Key, Keys};
use crate::work::tasks::{Tracking, Wanted, tasks};
use crate::{Filter, Ledger, Time};

const COMMANDS: [&str; 4] = ["make x", "t 1 2 3", "t 1 2 4", "lean -"];
const PATHS: [&str; 3] = ["Tests/a.py", "b.py", "\tester"];
/// The seconds from one row to the next. A clock may be set back.
const PAUSES: [i64; 8] = [1, 60, 2, 3, 1200, 3599, 3601, -4000];
/// The clocks of the second go back at midnight, and those of the third by half an hour. Both do so within hours of [`START`].
const ZONES: [&str; 3] = ["UTC0", "AAA3BBB,M10.1.0,M1.1.5/0", "AAA-10:30BBB-11,M10.1.0,M1.1.5/12"];
/// Late on the last day of 2026, whose last week has days of 2027.
const START: i64 = 1_798_758_000;

fn hash(choice: usize) -> Option<String> {
    (choice % 4 < 3).then(|| (choice % 4).to_string().repeat(64))
}

/// Small bytes choose among few things, so that a script of them has many coincidences.
fn row_for([event, subject, detail]: [usize; 3]) -> Value {
    let (argv, path) = (Vec::from_iter(COMMANDS[subject % 4].split(' ')), PATHS[subject % 3]);
    let (base, gates) = (
        hash(detail / 4).unwrap_or("absent".to_owned()),
        json!([{"gate": "lint", "exit": 0, "duration_ms": detail}]),
    );
    let write = |action, new: Option<String>| json!({"action": action, "path": path, "base": base, "new": new, "gates": gates});
    let mut row = match event / 2 % 16 {
        0..3 => {
            json!({"action": "run-request", "argv": argv, "exit": 1, "duration_ms": 100 * detail})
        }
        3 => json!({"action": "run-request", "argv": argv, "exit": 0, "duration_ms": detail}),
        4 => json!({"action": "delete-proposal", "path": path, "base": base}),
        5 => json!({"action": "issue-dispatch", "id": detail.to_string()}),
        6 | 7 => write("apply-proposal", hash(detail % 3)),
        8 => json!({"action": "run-request-timeout", "argv": argv}),
        9 => write("apply-staged", hash(detail)),
        10 => write("stage-proposal", hash(detail % 3)),
        11 => json!({"action": "run-request-start", "argv": argv}),
        12 => json!({"action": "reject-staged", "path": path}),
        13 => {
            json!({"action": "apply-proposal-refused", "reason": "gate lint refused the proposed content (exit 1)"})
        }
        _ => json!({"action": "run-request-refused"}),
    };
    row["agent"] = ["a", "b"][event % 2].into();
    row
}

/// The three jobs give what their twins do. The first byte of `script` chooses a zone, the keys and what a
/// branch changed. Each three after it are a row.
pub fn assert_tasks_agree(script: &[u8], tuning: Tuning) {
    let [choice, script @ ..] = script else { return };
    let (mut second, mut rows) = (START, Vec::new());
    for (line, bytes) in (1..).zip(script.as_chunks().0) {
        let bytes = bytes.map(usize::from);
        let mut row = row_for(bytes);
        second += PAUSES[bytes[1] / 4 % PAUSES.len()];
        if bytes[2] != 0xff {
            (row["second"], row["time"]) = (second.into(), json!(Time::from_unix_seconds(second)));
        }
        row["line"] = line.into();
        rows.push(Row(row));
    }
    if rows.is_empty() {
        return;
    }
    let (text, head) = appended(b"", rows.iter().map(|row| row.0.to_string()), KEY);
    let (ledger, choice) =
        (tuning.apply(Ledger::from_bytes(text).head_bytes(head)), usize::from(*choice));
    unmasked(|| {
        assert_tasks(&ledger, &rows);
        assert_stats(&ledger, &rows, choice);
        assert_review(&ledger, &rows, choice);
    });
}

fn assert_tasks(ledger: &Ledger, rows: &[Row]) {
    let mut expected = plain_tasks::tasks(rows);
    for wanted in [Wanted::All, Wanted::Flagged] {
        let (_, found) =
            tasks(ledger, &Filter::default(), &Team::of(ledger.project()), wanted).expect("tasks");
        let mut found = Vec::from_iter(found.iter().map(|task| json!(task)));
        found
            .iter_mut()
            .filter_map(Value::as_object_mut)
            .for_each(|task| task.retain(|key, _| key != "reasons"));
        assert_eq!(found, expected);
        expected.retain(|task| task["flags"] != json!([]));
    }

    // A team's page takes the episodes for its inbox from the job that lists some of the tasks.
    let episodes = |filter: Filter, wanted| {
        let filter = &filter.compile().expect("a filter");
        let tracker = Analysis::of(Tracking { filter, brief: None, wanted });
        scan(ledger, None, None, &[&tracker]).expect("a scan");
        json!(tracker.finish().conclude(None))
    };
    let of_one_agent = Filter { agents: vec!["a".to_owned()], ..Filter::default() };
    assert_eq!(
        episodes(of_one_agent, Wanted::Flagged),
        episodes(Filter::default(), Wanted::NoTask)
    );
}

fn assert_stats(ledger: &Ledger, rows: &[Row], choice: usize) {
    let zone = TimeZone::posix(ZONES[choice % 3]).expect("a rule of POSIX");
    let subject = [Key::Command, Key::Gate][choice % 2];
    let others = [Key::Agent, Key::Hour, Key::Day, Key::Week, Key::Month].into_iter().enumerate();
    let chosen = others.filter(|(bit, _)| choice >> (bit + 3) & 1 == 1).map(|(_, key)| key);
    let keys = Keys::new(chosen.chain([subject])).expect("keys that go together");
    let (_, groups) = stats::groups(ledger, &Counting::default(), &keys, &Zone(zone.clone()), "")
        .expect("groups");
    let mut groups = Vec::from_iter(groups.iter().map(|group| json!(group)));
    groups.sort_by_key(Value::to_string);
    let names = Vec::from_iter(keys.all().iter().map(|key| Key::NAMES[*key as usize].1));
    assert_eq!(groups, plain_tasks::stats(rows, &names, &zone));
}

fn assert_review(ledger: &Ledger, rows: &[Row], choice: usize) {
    let sides = |file: usize| [choice + file, choice + file + 1 + choice / 4 % 3].map(hash);
    let stored = |hash: Option<String>| {
        Some(Stored::plain(
            hash.and_then(|hex| Digest::from_hex(hex.as_bytes()))
                .map_or(Content::Absent, Content::Hash),
        ))
    };
    let file = |(index, path): (usize, &&str)| {
        let ([before, after], path) =
            (sides(index).map(stored), crate::ledger::json::string::encode(path));
        BranchFile {
            path,
            is_protected: false,
            oddity: None,
            is_converted: false,
            unconverted: None,
            before,
            after,
            commits: Vec::new(),
        }
    };
    let files = Vec::from_iter(PATHS.iter().enumerate().map(file));
    let settings = Settings::new(&Counting::default(), None).expect("valid options");
    let (_, reviewed) =
        judge(ledger, &files, &[vec!["make".to_owned()]], &settings.grouping).expect("a review");
    for (index, file) in reviewed.iter().enumerate() {
        let [before, after] = sides(index).map(|hash| hash.unwrap_or("absent".to_owned()));
        let lines = Vec::from_iter(file.writes.iter().map(|write| write.line));
        assert_eq!(
            json!([file.origin, lines, file.runs_after, file.tested]),
            plain_tasks::review(rows, PATHS[index], &before, &after)
        );
    }
}
