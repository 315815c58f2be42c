//! Holds `audit`, `files` and `need advise` to their plain twins, on a ledger that a script spells.

use std::io::Write;

use serde_json::{Value, json};

use super::agreement::Tuning;
use super::plain_work::{self, BRIEF, Row};
use super::plain_writer::{KEY, appended};
use crate::audit::{self, AuditOptions, FileOptions, WrittenFile};
use crate::base::secret::unmasked;
use crate::need;
use crate::project::team::Team;
use crate::report::{self, Counting, ReportOptions};
use crate::{Ledger, LineRange, Time};

const COMMANDS: [&str; 8] =
    ["make x", "t 1 2 3", "t 1 2 4", "make y", "feed", "lean -", "make", "env PASSWORD=hunter2"];
const PATHS: [&str; 6] =
    ["src/a.py", "other", "SRC/b", "src/keys/k", "notes/x/plan.md", "notes/.x/plan.md"];
const CONFINEMENTS: [&str; 4] =
    ["bwrap", "seatbelt+wasm", "unconfined-opt-out", "unconfined-opt-out+wasm"];

/// Small bytes choose among few things, so that a script of them has many coincidences.
fn row_for([event, subject, detail]: [u8; 3]) -> Value {
    let [event, subject, detail] = [event, subject, detail].map(usize::from);
    let argv: Vec<_> = COMMANDS[subject % COMMANDS.len()].split(' ').collect();
    let (path, confined) = (PATHS[subject % PATHS.len()], CONFINEMENTS[detail % 4]);
    let hash = |choice: usize| (choice % 3 < 2).then(|| (choice % 3).to_string().repeat(64));
    let (base, new, sid) =
        (hash(detail / 3).unwrap_or("absent".to_owned()), hash(detail), (detail % 2).to_string());
    let gates = [
        json!([]),
        json!([{"gate": "lint"}]),
        json!([{"gate": "asked", "confined": confined}, {"gate": "asked", "confined": confined}]),
    ];
    let write = |action| json!({"action": action, "path": path, "base": base, "new": new, "gates": gates[subject % 3]});
    let kind = if new.is_some() { "change-proposal" } else { "delete-proposal" };
    let mut row = match event / 2 % 15 {
        0 | 2 => {
            json!({"action": "run-request", "argv": argv, "exit": detail / 2 % 2, "duration_ms": 5 + detail})
        }
        1 => write("apply-proposal"),
        3 => {
            json!({"action": "stage-proposal", "path": path, "base": base, "new": new, "sid": sid, "kind": kind})
        }
        4 => write("apply-staged"),
        5 => json!({"action": "reject-staged", "path": path, "sid": sid}),
        6 => json!({"action": "expire-staged", "path": path, "sid": sid}),
        7 => write("apply-direct"),
        8 => json!({"action": "delete-proposal", "path": path, "base": base}),
        9 => {
            json!({"action": "run-request", "argv": argv, "confined": confined, "duration_ms": 1, "survivors_killed": detail > 99})
        }
        10 => {
            json!({"action": "run-request-timeout", "argv": argv, "undeclared_writes": [path, path]})
        }
        11 => json!({"action": "run-request-start", "argv": argv, "confined": confined}),
        14 => json!({"action": "issue-dispatch", "id": sid}),
        13 => json!({"action": "run-request-refused"}),
        _ => {
            return json!({"action": "direct-grants-loaded", "problems": vec!["expired"; detail % 3]});
        }
    };
    row["agent"] = ["a", "b"][event % 2].into();
    row
}

/// The three jobs and a report's conduct give what their twins do. The first byte of `script`
/// chooses a filter, and each three after it a row.
pub fn assert_work_agrees(script: &[u8], tuning: Tuning) {
    unmasked(|| compare_work(script, tuning));
}

fn compare_work(script: &[u8], tuning: Tuning) {
    let [choice, script @ ..] = script else { return };
    let only_agent = (choice % 4 == 1).then_some("a");
    let window = LineRange::new(3, u64::from(*choice) + 3).filter(|_| choice % 4 == 2);
    // The last row is three hours old. A step of 61 minutes puts none on the brink of expiring.
    let (now, events, mut rows) = (Time::now(), script.as_chunks().0, Vec::new());
    for (line, bytes) in (1..).zip(events) {
        let mut fields = row_for(*bytes);
        let minute = 61 * (line as i64 - events.len() as i64 - 3);
        fields["time"] = json!(now.plus_seconds(60 * minute));
        let passes_filter = only_agent.is_none_or(|agent| fields["agent"] == agent)
            && window.is_none_or(|window| (window.first..=window.last).contains(&line));
        rows.push(Row { line, minute, fields, passes_filter });
    }
    if rows.is_empty() {
        return;
    }
    let (text, head) = appended(b"", rows.iter().map(|row| row.fields.to_string()), KEY);
    let ledger = tuning.apply(Ledger::from_bytes(text).head_bytes(head));
    let mut counting = Counting::default();
    counting.filter.agents.extend(only_agent.map(String::from));
    counting.filter.lines = window;

    let mut brief = tempfile::NamedTempFile::new().expect("a temporary file");
    brief.write_all(BRIEF.as_bytes()).expect("room for a brief");
    let team = Team::of(ledger.project()).brief(brief.path());
    // An audit of an agent or of lines that the ledger lacks is an error.
    let has_agent =
        only_agent.is_none_or(|agent| rows.iter().any(|row| row.fields["agent"] == agent));
    if has_agent && window.is_none_or(|window| window.first <= rows.len() as u64) {
        assert_audit(&ledger, &counting, &team, plain_work::audit(&rows, only_agent));
    }
    assert_eq!(files(&ledger, &counting), plain_work::files(&rows));
    assert_eq!(advice(&ledger, &counting, &team), plain_work::advice(&rows));
    let conduct = report::build(&ledger, &ReportOptions { counting, ..ReportOptions::default() })
        .expect("a report")
        .conduct;
    assert_eq!(json!(conduct), plain_work::conduct(&rows));
}

fn assert_audit(ledger: &Ledger, counting: &Counting, team: &Team, expected: [Value; 3]) {
    let options = AuditOptions {
        counting: counting.clone(),
        team: Some(team.clone()),
        ..AuditOptions::default()
    };
    let audit = audit::audit(ledger, &options).expect("an audit");
    assert!(audit.violations.is_sorted_by_key(|violation| violation.first_line));
    let mut violations: Vec<_> =
        audit.violations.iter().map(|violation| json!(violation)).collect();
    violations.sort_by_key(Value::to_string);
    assert_eq!([violations.into(), json!(audit.staged), json!(audit.unused)], expected);
}

fn files(ledger: &Ledger, counting: &Counting) -> Value {
    let (paths, filter) = (vec!["**".to_owned()], counting.filter.clone());
    let check = audit::files(ledger, &FileOptions { paths, filter, ..FileOptions::default() })
        .expect("a check");
    let file = |file: &WrittenFile| {
        let history = file.history.as_deref().unwrap_or_default();
        let lines: Vec<_> = history.iter().map(|write| write.row.line).collect();
        let gaps: Vec<_> =
            history.iter().filter(|write| write.gap).map(|write| write.row.line).collect();
        assert_eq!((file.writes, file.gaps), (lines.len() as u64, gaps.len() as u64));
        assert_eq!(Some(&file.last.line), lines.last());
        let undeclared: Vec<_> = file.undeclared_runs.iter().map(|run| run.line).collect();
        json!([file.path, file.agents, lines, gaps, undeclared])
    };
    check.files.iter().map(file).collect()
}

fn advice(ledger: &Ledger, counting: &Counting, team: &Team) -> Value {
    let advice = need::advise(ledger, counting, team, None).expect("advice");
    let commands = advice.commands.iter().map(|command| {
        let fixes: Vec<_> =
            command.fixes.iter().map(|fix| (fix.kind, fix.runs, fix.saves_ms)).collect();
        json!([command.agent, command.prefix, command.count, command.total_ms, fixes])
    });
    commands.collect()
}
