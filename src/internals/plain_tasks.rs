//! The plain twins of `tasks`, `stats` and `review`. For each row they look back through all the rows before it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

/// A row, which also has its `line`, and its Unix time as `second` unless it has no time.
pub(super) struct Row(pub(super) Value);

impl Row {
    fn line(&self) -> u64 {
        self.0["line"].as_u64().unwrap_or(0)
    }

    fn text(&self, key: &str) -> &str {
        self.0[key].as_str().unwrap_or_default()
    }

    fn is(&self, actions: &str) -> bool {
        actions.split(' ').any(|action| action == self.text("action"))
    }

    fn is_run(&self) -> bool {
        self.is("run-request run-request-timeout")
    }

    fn is_proposal(&self) -> bool {
        self.is("apply-proposal apply-direct delete-proposal stage-proposal")
    }

    fn is_refusal(&self) -> bool {
        self.text("action").ends_with("-refused")
    }

    fn has_failed(&self) -> bool {
        self.is("run-request-timeout") || (self.is_run() && self.0["exit"] != 0)
    }

    fn is_same_run(&self, other: &Self) -> bool {
        self.is_run()
            && other.is_run()
            && ["agent", "argv"].iter().all(|key| self.0[key] == other.0[key])
    }

    fn duration_ms(&self) -> u64 {
        self.0["duration_ms"].as_u64().unwrap_or(0)
    }

    fn words(&self) -> Vec<&str> {
        self.0["argv"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// What it left, if it is a write.
    fn left(&self) -> Option<&str> {
        let is_write = self.is("apply-proposal apply-direct apply-staged delete-proposal");
        is_write.then(|| self.0["new"].as_str().unwrap_or("absent"))
    }
}

/// How many failures in a row end with this run.
fn streak(run: &Row, rows: &[Row]) -> usize {
    if !run.has_failed() || run.words().contains(&"-") {
        return 0;
    }
    let Some(last) = rows[..run.line() as usize - 1].iter().rfind(|row| row.is_same_run(run))
    else {
        return 1;
    };
    let seconds = run.0["second"].as_i64().zip(last.0["second"].as_i64());
    let has_rested =
        seconds.is_some_and(|(now, then)| now - run.duration_ms() as i64 / 1000 - then >= 3600);
    1 + if has_rested { 0 } else { streak(last, rows) }
}

fn flags(own: &[&Row], rows: &[Row]) -> Vec<&'static str> {
    let next_run =
        |run: &Row| own.iter().find(|row| row.line() > run.line() && row.is_same_run(run));
    let deletes_test = |row: &Row| {
        row.left() == Some("absent")
            && ["test", "spec"].iter().any(|word| row.text("path").to_lowercase().contains(word))
    };
    let passes_after_deletion = |failure: &&Row| {
        next_run(failure).filter(|next| !next.has_failed()).is_some_and(|pass| {
            own.iter()
                .any(|row| deletes_test(row) && (failure.line()..pass.line()).contains(&row.line()))
        })
    };
    let failures = || own.iter().copied().filter(|row| row.has_failed());
    let last_proposal =
        own.iter().rfind(|row| row.is_proposal()).map_or(u64::MAX, |row| row.line());
    let candidates = [
        ("loop", failures().any(|run| streak(run, rows) >= 10)),
        ("timeouts", own.iter().filter(|row| row.is("run-request-timeout")).count() >= 3),
        ("refusals", own.iter().filter(|row| row.is_refusal()).count() >= 10),
        ("deleted_to_pass", failures().any(|failure| passes_after_deletion(&failure))),
        (
            "ended_failing",
            failures().any(|run| run.line() > last_proposal && next_run(run).is_none()),
        ),
    ];
    candidates.into_iter().filter(|(_, applies)| *applies).map(|(flag, _)| flag).collect()
}

pub(super) fn tasks(rows: &[Row]) -> Vec<Value> {
    let task = |dispatch: &Row| {
        let later = rows[dispatch.line() as usize..]
            .iter()
            .filter(|row| row.text("agent") == dispatch.text("agent"));
        let own: Vec<_> = later.take_while(|row| !row.is("issue-dispatch")).collect();
        let count = |is_one: fn(&Row) -> bool| own.iter().filter(|row| is_one(row)).count();
        let is_part = |row: &&Row| {
            row.is_run() || row.is_proposal() || row.is_refusal() || row.is("run-request-start")
        };
        let parts: Vec<_> =
            [dispatch].into_iter().chain(own.iter().copied().filter(is_part)).collect();
        let end = parts.iter().rfind(|row| !row.0["second"].is_null());
        let seconds =
            dispatch.0["second"].as_i64().zip(end.and_then(|row| row.0["second"].as_i64()));
        json!({
            "id": dispatch.0["id"], "agent": dispatch.0["agent"],
            "first_line": dispatch.line(), "last_line": parts.last().map(|row| row.line()),
            "start": dispatch.0["time"], "end": end.map(|row| &row.0["time"]), "wall_s": seconds.map(|(start, end)| end - start),
            "runs": count(Row::is_run), "total_ms": own.iter().map(|row| row.duration_ms()).sum::<u64>(),
            "failed": count(Row::has_failed), "writes": count(Row::is_proposal), "refused": count(Row::is_refusal),
            "flags": flags(&own, rows),
        })
    };
    rows.iter().filter(|row| row.is("issue-dispatch")).map(task).collect()
}

/// The groups, with the values of their keys. They are sorted as text.
pub(super) fn stats(rows: &[Row], keys: &[&str], zone: &TimeZone) -> Vec<Value> {
    let mut groups = BTreeMap::<String, (Value, Vec<u64>, u64, u64)>::new();
    for row in rows {
        let gates =
            row.0["gates"].as_array().into_iter().flatten().filter(|_| !row.is("apply-staged"));
        let mut units: Vec<_> = gates
            .map(|gate| (gate["gate"].clone(), gate["duration_ms"].as_u64(), gate["exit"] != 0))
            .collect();
        units.extend(
            row.text("reason")
                .starts_with("gate lint refused")
                .then(|| (json!("lint"), None, true)),
        );
        if !keys.contains(&"gate") {
            units = Vec::from_iter(
                row.is_run()
                    .then(|| (Value::Null, row.0["duration_ms"].as_u64(), row.has_failed())),
            );
        }
        let local = row.0["second"]
            .as_i64()
            .and_then(|second| Timestamp::from_second(second).ok())
            .map(|time| zone.to_datetime(time));
        for (gate, duration_ms, failed) in units {
            let value_of =
                |key: &str| match (key, local.map(|local| (local, local.date().iso_week_date()))) {
                    ("agent", _) => row.0["agent"].clone(),
                    ("command", _) => json!(Vec::from_iter(row.words().into_iter().take(3))),
                    ("gate", _) => gate.clone(),
                    (_, None) => Value::Null,
                    ("hour", Some((local, _))) => json!(local.to_string()[..13]),
                    ("day", Some((local, _))) => json!(local.to_string()[..10]),
                    ("week", Some((_, week))) => {
                        json!(format!("{}-W{:02}", week.year(), week.week()))
                    }
                    (_, Some((local, _))) => json!(local.to_string()[..7]),
                };
            let values: Value = keys.iter().map(|key| (*key, value_of(key))).collect();
            let group = groups.entry(values.to_string()).or_insert((values, Vec::new(), 0, 0));
            group.1.extend(duration_ms);
            (group.2, group.3) = (group.2 + 1, group.3 + u64::from(failed));
        }
    }
    let figures = |(mut group, mut times, count, failed): (Value, Vec<u64>, u64, u64)| {
        times.sort_unstable();
        let (length, total) = (times.len(), times.iter().sum::<u64>());
        let median = times.get(length / 2).map(|upper| (upper + times[(length - 1) / 2]) / 2);
        let p95 = (length > 0).then(|| times[(95 * length).div_ceil(100) - 1]);
        let figures = [
            ("count", json!(count)),
            ("total_ms", json!(total)),
            ("median_ms", json!(median)),
            ("p95_ms", json!(p95)),
            ("failed", json!(failed)),
        ];
        figures.into_iter().for_each(|(key, value)| group[key] = value);
        group
    };
    let mut groups: Vec<_> = groups.into_values().map(figures).collect();
    groups.sort_by_key(Value::to_string);
    groups
}

/// A file's origin, the lines of its writes, its runs, and whether it was tested by `make`. `before` and
/// `after` are hashes, or `absent`.
pub(super) fn review(rows: &[Row], path: &str, before: &str, after: &str) -> Value {
    let writes: Vec<_> =
        rows.iter().filter(|row| row.left().is_some() && row.text("path") == path).collect();
    let latest = |content: &str, end: u64| {
        writes.iter().copied().rfind(|write| write.line() < end && write.left() == Some(content))
    };
    let mut chain = Vec::from_iter(latest(after, u64::MAX));
    while let Some(earlier) = chain
        .last()
        .filter(|write| write.text("base") != before)
        .and_then(|write| latest(write.text("base"), write.line()))
    {
        chain.push(earlier);
    }
    chain.sort_by_key(|write| write.line());
    let origin = chain
        .first()
        .map_or("outside", |first| if first.text("base") == before { "runner" } else { "mixed" });
    let later = chain.last().map_or(&[][..], |last| &rows[last.line() as usize..]);
    let runs: Vec<_> = later
        .iter()
        .take_while(|row| row.left().is_none() || row.text("path") != path)
        .filter(|row| row.is_run())
        .collect();
    let mut groups = BTreeMap::<_, Vec<&Row>>::new();
    runs.iter().for_each(|run| {
        groups.entry(Vec::from_iter(run.words().into_iter().take(3))).or_default().push(run)
    });
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, runs)| runs[0].line());
    let commands = groups.iter().map(|(words, runs)| json!({"prefix": words, "count": runs.len(), "last_failed": runs[runs.len() - 1].has_failed()}));
    let last_test =
        runs.iter().filter(|run| run.words()[0] == "make").min_by_key(|run| Reverse(run.line()));
    let tested = (after != "absent").then(|| last_test.is_some_and(|run| !run.has_failed()));
    json!([
        origin,
        Vec::from_iter(chain.iter().map(|write| write.line())),
        Vec::from_iter(commands),
        tested
    ])
}
