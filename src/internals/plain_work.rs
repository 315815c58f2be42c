//! The plain twins of `audit`, `files` and `need advise`. For each row they look back through all
//! the rows before it.
//!
//! They know [`BRIEF`] by heart, as tables. Matching paths and patterns has its own twins.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

pub(super) const BRIEF: &str = r#"{
    "protected_paths": ["src/keys"],
    "proposal_gates": {"lint": {"glob": "*.py"}, "asked": {}},
    "agent_policies": {
        "a": {"write_scopes": ["src/", "notes/*/plan.md"], "commands": [
            {"prefix": ["make"], "args": ["x"]}, {"prefix": ["make"], "args": ["[xy]"]},
            {"prefix": ["feed"], "stdin_gates": ["asked"]}]},
        "b": {"write_scopes": ["other"], "commands": [{"prefix": ["t", "1", "2"], "args": ["\\d"]}]}},
    "mcp_grants": {
        "a": {"tools": ["write_file", "delete_file", "request_status"]},
        "b": {"tools": ["run_command"], "approval": "direct"}}
}"#;

/// Each entry's agent, its name, and the commands that it is the first to admit.
const ENTRIES: [(&str, &str, &[&str]); 4] = [
    ("a", "make x", &["make x"]),
    ("a", "make '[xy]'", &["make y"]),
    ("a", "feed", &["feed"]),
    ("b", r"t 1 2 '\d'", &["t 1 2 3", "t 1 2 4"]),
];
/// Each scope's agent, its name, and the paths in it.
const SCOPES: [(&str, &str, &[&str]); 3] = [
    ("a", "src/", &["src/a.py", "SRC/b", "src/keys/k"]),
    ("a", "notes/*/plan.md", &["notes/x/plan.md"]),
    ("b", "other", &["other"]),
];

const START: &str = "run-request-start";

pub(super) struct Row {
    pub(super) line: u64,
    /// Its time, counted from now. It is negative.
    pub(super) minute: i64,
    pub(super) fields: Value,
    pub(super) passes_filter: bool,
}

impl Row {
    fn text(&self, key: &str) -> &str {
        self.fields[key].as_str().unwrap_or_default()
    }

    fn is(&self, action: &str) -> bool {
        self.text("action") == action
    }

    fn agent(&self) -> &str {
        self.fields["agent"].as_str().unwrap_or("?")
    }

    fn list(&self, key: &str) -> &[Value] {
        self.fields[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn words(&self) -> Vec<&str> {
        self.list("argv").iter().filter_map(Value::as_str).collect()
    }

    fn group(&self) -> Vec<&str> {
        self.words().into_iter().take(3).collect()
    }

    fn is_run(&self) -> bool {
        self.is("run-request") || self.is("run-request-timeout")
    }

    fn is_write(&self) -> bool {
        ["apply-proposal", "apply-staged", "apply-direct", "delete-proposal"]
            .contains(&self.text("action"))
    }

    fn is_deletion(&self) -> bool {
        self.is("delete-proposal") || (self.is("apply-staged") && self.fields["new"].is_null())
    }

    fn is_admitted_by(&self, (agent, _, commands): &(&str, &str, &[&str])) -> bool {
        self.is_run()
            && self.agent() == *agent
            && commands.contains(&self.words().join(" ").as_str())
    }

    fn is_within(&self, (agent, _, paths): &(&str, &str, &[&str])) -> bool {
        (self.is_write() || self.is("stage-proposal"))
            && self.agent() == *agent
            && paths.contains(&self.text("path"))
    }

    fn duration_ms(&self) -> Option<u64> {
        self.fields["duration_ms"].as_u64()
    }
}

/// The row that closes a start, if any does.
fn closer_of<'a>(start: &Row, rows: &'a [Row]) -> Option<&'a Row> {
    let is_refused = |start: &Row| {
        rows.get(start.line as usize)
            .filter(|next| next.is("run-request-refused") && next.agent() == start.agent())
    };
    let mut open = 1;
    let is_alike = |row: &&Row| row.agent() == start.agent() && row.words() == start.words();
    is_refused(start).or_else(|| {
        rows[start.line as usize..].iter().filter(is_alike).find(|row| {
            open += i32::from(row.is(START) && is_refused(row).is_none()) - i32::from(row.is_run());
            open == 0
        })
    })
}

/// The kind and the subject of each violation of conduct or of the brief. Every row is over two hours old.
fn violations_of(row: &Row, rows: &[Row]) -> BTreeSet<(&'static str, String)> {
    let is_unconfined =
        |part: &Value| part["confined"].as_str().is_some_and(|how| how.starts_with("unconfined"));
    let (group, path) = (row.group().join(" "), row.text("path"));
    let is_incident =
        !row.list("undeclared_writes").is_empty() || row.fields["survivors_killed"] == true;
    let is_allowed = SCOPES.iter().any(|scope| row.is_within(scope)) && path != "src/keys/k";
    let lacks_lint = !row.list("gates").iter().any(|gate| gate["gate"] == "lint");
    let is_open = row.is(START) && closer_of(row, rows).is_none();
    let closes_unconfined = |start: &Row| {
        start.is(START)
            && is_unconfined(&start.fields)
            && closer_of(start, rows).is_some_and(|closer| closer.line == row.line)
    };
    let mut candidates = vec![
        ("incident", group.as_str(), row.is_run() && is_incident),
        ("unconfined", &group, (row.is_run() || is_open) && is_unconfined(&row.fields)),
        ("unconfined", &group, row.is_run() && rows.iter().any(closes_unconfined)),
        ("unfinished", &group, is_open),
        ("secret", "a password", row.words().contains(&"PASSWORD=hunter2")),
        (
            "command_not_allowed",
            &group,
            row.is_run() && !ENTRIES.iter().any(|entry| row.is_admitted_by(entry)),
        ),
        ("write_not_allowed", path, row.is_write() && !is_allowed),
        (
            "gate_skipped",
            "lint",
            row.is_write() && !row.is_deletion() && path == "src/a.py" && lacks_lint,
        ),
        ("direct_without_grant", path, row.is("apply-direct") && row.agent() != "b"),
    ];
    for gate in row.list("gates") {
        candidates.push((
            "unconfined",
            gate["gate"].as_str().unwrap_or_default(),
            is_unconfined(gate),
        ));
    }
    for problem in row.list("problems").iter().filter_map(Value::as_str) {
        candidates.push(("grant_problem", problem, true));
    }
    candidates
        .into_iter()
        .filter(|(.., applies)| *applies)
        .map(|(kind, subject, _)| (kind, subject.to_owned()))
        .collect()
}

/// `violations`, `staged` and `unused`. The violations are sorted as text.
pub(super) fn audit(rows: &[Row], only_agent: Option<&str>) -> [Value; 3] {
    let (mut waiting, mut closings) = (Vec::<&Row>::new(), Vec::new());
    let mut lines = BTreeMap::<_, Vec<u64>>::new();
    for row in rows {
        let mut found = violations_of(row, rows);
        let is_alike = |staged: &Row| {
            ["agent", "path", "base", "new"].iter().all(|key| staged.fields[key] == row.fields[key])
                && row.minute - staged.minute <= 24 * 60
        };
        let closes = |staged: &&Row| match row.text("action") {
            "apply-staged" => is_alike(staged),
            "reject-staged" | "expire-staged" => staged.text("sid") == row.text("sid"),
            _ => false,
        };
        match waiting.iter().position(closes) {
            Some(oldest) => closings.push((waiting.remove(oldest), row)),
            None if row.is("apply-staged") => {
                found.extend([("not_staged", row.text("path").to_owned())])
            }
            None => waiting.extend(row.is("stage-proposal").then_some(row)),
        }
        for (kind, subject) in found.into_iter().filter(|_| row.passes_filter) {
            lines.entry((kind, row.agent(), subject)).or_default().push(row.line);
        }
    }
    let violation = |((kind, agent, subject), lines): (_, Vec<u64>)| {
        let (count, first, last) = (lines.len(), lines[0], lines.last());
        json!({"kind": kind, "agent": agent, "subject": subject, "count": count, "first_line": first, "last_line": last})
    };
    let mut violations: Vec<_> = lines.into_iter().map(violation).collect();
    violations.sort_by_key(Value::to_string);

    let closed_by = |action: &'static str| {
        closings.iter().filter(move |(_, row)| row.passes_filter && row.is(action))
    };
    let mut waits: Vec<_> =
        closed_by("apply-staged").map(|(staged, row)| 60 * (row.minute - staged.minute)).collect();
    waits.sort_unstable();
    let (lapsed, waiting): (Vec<&Row>, Vec<_>) =
        waiting.iter().filter(|row| row.passes_filter).partition(|row| row.minute <= -24 * 60);
    let waiting = waiting.iter().map(|row| {
        let Row { line, fields, .. } = row;
        json!({"line": line, "time": fields["time"], "agent": row.agent(), "path": fields["path"], "sid": fields["sid"]})
    });
    let staged = json!({
        "approved": waits.len(),
        "rejected": closed_by("reject-staged").count(),
        "expired": closed_by("expire-staged").count() + lapsed.len(),
        "median_wait_s": waits.get(waits.len() / 2).map(|upper| (upper + waits[(waits.len() - 1) / 2]) / 2),
        "waiting": waiting.collect::<Vec<_>>(),
    });
    [violations.into(), staged, unused(rows, only_agent)]
}

fn unused(rows: &[Row], only_agent: Option<&str>) -> Value {
    let occurs =
        |test: &dyn Fn(&Row) -> bool| rows.iter().any(|row| row.passes_filter && test(row));
    let stages = |row: &Row, kind: &str| row.is("stage-proposal") && row.text("kind") == kind;
    let mut rights = Vec::new();
    rights.extend(
        ENTRIES.iter().map(|own| ("command", own.0, own.1, occurs(&|row| row.is_admitted_by(own)))),
    );
    rights.extend(
        SCOPES.iter().map(|own| ("write_scope", own.0, own.1, occurs(&|row| row.is_within(own)))),
    );
    rights.extend([
        (
            "tool",
            "a",
            "write_file",
            occurs(&|row| {
                row.agent() == "a" && (row.is("apply-direct") || stages(row, "change-proposal"))
            }),
        ),
        (
            "tool",
            "a",
            "delete_file",
            occurs(&|row| row.agent() == "a" && stages(row, "delete-proposal")),
        ),
        ("tool", "b", "run_command", occurs(&|row| row.agent() == "b" && row.is_run())),
    ]);
    rights
        .retain(|(_, agent, _, is_used)| !is_used && only_agent.is_none_or(|only| only == *agent));
    rights.sort_by_key(|(_, agent, ..)| *agent);
    rights
        .iter()
        .map(|(kind, agent, subject, _)| json!({"kind": kind, "agent": agent, "subject": subject}))
        .collect()
}

/// Each file's path, agents, and the lines of its writes, of its gaps and of its last undeclared runs.
pub(super) fn files(rows: &[Row]) -> Value {
    let chosen = rows.iter().filter(|row| row.is_write() && row.passes_filter);
    let paths: BTreeSet<_> = chosen.map(|row| row.text("path")).collect();
    let file = |path: &str| {
        let writes: Vec<_> =
            rows.iter().filter(|row| row.is_write() && row.text("path") == path).collect();
        let is_gap = |pair: &&[&Row]| {
            let left = if pair[0].is_deletion() { "absent" } else { pair[0].text("new") };
            let found = pair[1].text("base");
            !left.is_empty() && !found.is_empty() && left != found
        };
        let undeclared = rows
            .iter()
            .filter(|row| row.is_run() && row.list("undeclared_writes").contains(&path.into()));
        let undeclared: Vec<_> = undeclared.map(|row| row.line).collect();
        json!([
            path,
            writes.iter().map(|row| row.agent()).collect::<BTreeSet<_>>(),
            writes.iter().map(|row| row.line).collect::<Vec<_>>(),
            writes.windows(2).filter(is_gap).map(|pair| pair[1].line).collect::<Vec<_>>(),
            undeclared[undeclared.len().saturating_sub(3)..],
        ])
    };
    paths.into_iter().map(file).collect()
}

/// Each command's agent, words, count and time, and the kind, runs and saving of each of its fixes.
pub(super) fn advice(rows: &[Row]) -> Value {
    let mut groups = BTreeMap::<_, Vec<&Row>>::new();
    for run in rows.iter().filter(|row| row.is_run() && row.passes_filter) {
        groups.entry((run.agent(), run.group())).or_default().push(run);
    }
    let earlier = |run: &Row| rows[..run.line as usize - 1].iter().rev();
    let own_last = |run: &Row| {
        earlier(run).find(|row| row.agent() == run.agent() && (row.is_run() || row.is_write()))
    };
    let is_repeat = |run: &&Row| {
        let is_same =
            |row: &Row| row.is_run() && row.agent() == run.agent() && row.words() == run.words();
        let reads_stdin = run.words().contains(&"-") || run.is_admitted_by(&ENTRIES[2]);
        let last = earlier(run).find(|row| row.is_write() || is_same(row));
        !reads_stdin
            && last.is_some_and(|last| last.is_run() && last.fields["exit"] == run.fields["exit"])
    };
    let is_in_series = |run: &&&Row| {
        own_last(run).is_some_and(|last| {
            last.is_run() && last.group() == run.group() && last.words() != run.words()
        })
    };
    let follows_own_write = |run: &&&Row| {
        let counts = |row: &Row| row.is_run() || row.is_write() || row.is("issue-dispatch");
        earlier(run)
            .find(|row| row.agent() == run.agent() && counts(row))
            .is_some_and(Row::is_write)
    };
    let time_of = |runs: &[&Row]| runs.iter().filter_map(|run| run.duration_ms()).sum::<u64>();

    let mut commands = Vec::new();
    for ((agent, group), runs) in groups {
        let repeats: Vec<_> = runs.iter().copied().filter(is_repeat).collect();
        let after_writes = runs.iter().filter(follows_own_write).count();
        let in_series = runs.iter().filter(is_in_series).count();
        let shortest = runs.iter().filter_map(|run| run.duration_ms()).min();
        let mut fixes = vec![
            ("prebuild", repeats.len(), Some(time_of(&repeats))),
            ("gate", if 2 * after_writes >= runs.len() { after_writes } else { 0 }, None),
            ("batch", in_series, shortest.map(|ms| ms * in_series as u64)),
        ];
        fixes.retain(|(_, runs, _)| *runs >= 5);
        if !fixes.is_empty() {
            commands.push((agent, group, runs.len(), time_of(&runs), fixes));
        }
    }
    commands.sort_by_key(|(_, _, count, total_ms, _)| Reverse((*total_ms, *count)));
    json!(commands)
}

pub(super) fn conduct(rows: &[Row]) -> Value {
    let counted = rows.iter().filter(|row| row.passes_filter);
    let kinds: Vec<_> =
        counted.flat_map(|row| violations_of(row, rows)).map(|(kind, _)| kind).collect();
    let count = |wanted| kinds.iter().filter(|kind| **kind == wanted).count();
    json!({
        "incidents": count("incident"),
        "unconfined_runs": count("unconfined"),
        "grant_problems": count("grant_problem"),
        "unfinished_runs": count("unfinished"),
    })
}
