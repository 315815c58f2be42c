//! The plain twin of the report's aggregators: lists of rows, filtered and sorted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::json;

use super::plain_json::{Object, Text, Value, parse_object, shown, text};
use super::plain_refusal::{refused_command, refusing_gate};
use super::plain_verifier::text_of;
use crate::base::time::{Day, Time};
use crate::ledger::row::WriteAction;

type Row<'a> = &'a (u64, Object);

/// A field's value, if it has a type that the field may have.
pub(super) fn field<'a>(row: &'a Object, name: &str) -> Option<&'a Value> {
    let is_gate =
        |gate: &Value| matches!(gate, Value::Object(gate) if text_of(gate, "gate").is_some());
    row.get(&text(name)).filter(|value| match name {
        "action" | "agent" => value.as_text().is_some(),
        "bytes" | "duration_ms" => value.as_amount().is_some(),
        "exit" => matches!(value, Value::Integer(_)),
        "argv" => {
            value.as_list().is_some_and(|words| words.iter().all(|word| word.as_text().is_some()))
        }
        "gates" => value.as_list().is_some_and(|gates| gates.iter().all(is_gate)),
        "survivors_killed" => matches!(value, Value::Word("true" | "false")),
        "undeclared_writes" => value.as_list().is_some(),
        _ => true,
    })
}

pub(super) fn gates(row: &Object) -> impl Iterator<Item = &Object> {
    let gates = field(row, "gates").and_then(Value::as_list).unwrap_or_default();
    gates.iter().filter_map(|gate| if let Value::Object(gate) = gate { Some(gate) } else { None })
}

pub(super) fn mistyped_values(row: &Object) -> usize {
    let is_mistyped = |object: &Object, name: &str| {
        object.contains_key(&text(name)) && field(object, name).is_none()
    };
    let in_row = row.keys().filter(|key| is_mistyped(row, &shown(key))).count();
    in_row + gates(row).filter(|gate| is_mistyped(gate, "duration_ms")).count()
}

fn amounts<'a>(objects: impl IntoIterator<Item = &'a Object>, name: &str) -> Vec<u64> {
    let mut amounts: Vec<_> =
        objects.into_iter().filter_map(|object| field(object, name)?.as_amount()).collect();
    amounts.sort_unstable();
    amounts
}

fn total(amounts: &[u64]) -> u128 {
    amounts.iter().copied().map(u128::from).sum()
}

fn median(sorted: &[u64]) -> Option<u64> {
    Some((sorted.get(sorted.len() / 2)? + sorted[(sorted.len() - 1) / 2]) / 2)
}

/// Whether a run failed by its exit code, a timeout, undeclared writes and survivors, in that
/// order.
fn failures(run: &Object) -> [bool; 4] {
    [
        field(run, "exit").is_some_and(|code| code.dumps() != "0"),
        text_of(run, "action").as_deref() == Some("run-request-timeout"),
        field(run, "undeclared_writes").is_some_and(|paths| paths.dumps() != "[]"),
        field(run, "survivors_killed") == Some(&Value::Word("true")),
    ]
}

/// The figures of each agent that is listed, in name order. Every command is listed.
pub(super) fn agents(rows: &[(u64, Object)]) -> Vec<serde_json::Value> {
    let mut by_agent: BTreeMap<Text, Vec<Row>> = BTreeMap::new();
    for row in rows {
        let agent = field(&row.1, "agent").and_then(Value::as_text).filter(|name| !name.is_empty());
        by_agent.entry(agent.cloned().unwrap_or_else(|| text("?"))).or_default().push(row);
    }
    by_agent.values().filter_map(|rows| agent(rows)).collect()
}

fn agent(rows: &[Row]) -> Option<serde_json::Value> {
    let with_action = |is_wanted: &dyn Fn(&str) -> bool| -> Vec<Row> {
        rows.iter()
            .copied()
            .filter(|row| text_of(&row.1, "action").is_some_and(|action| is_wanted(&action)))
            .collect()
    };
    let runs: Vec<Row> = rows.iter().copied().filter(|row| is_run(&row.1)).collect();
    let starts = with_action(&|action| action == "run-request-start").len();
    let refusals = with_action(&|action| action.ends_with("-refused"));
    let refused = refusals.len();
    let is_write =
        |action: &str| action == "apply-proposal" || WriteAction::NAMES.contains(&action);
    let sizes_of = |rows: &[Row]| amounts(rows.iter().map(|row| &row.1), "bytes");
    let sized = |count: usize, sizes: &[u64]| {
        json!({
            "count": count,
            "bytes_total": total(sizes),
            "bytes_median": median(sizes),
        })
    };
    let proposed = sizes_of(&with_action(&|action| action == "apply-proposal"));
    let writes = WriteAction::NAMES.map(|name| (name, with_action(&|action| action == name)));
    let writes = writes
        .iter()
        .filter(|(_, rows)| !rows.is_empty())
        .map(|(name, rows)| (*name, sized(rows.len(), &sizes_of(rows))));
    let writes: BTreeMap<_, _> = writes.collect();

    (runs.len() + starts + refused + proposed.len() + writes.len() > 0).then(|| {
        json!({
            "commands": commands(&runs),
            "unfinished": starts.saturating_sub(runs.len()),
            "proposals": sized(proposed.len(), &proposed),
            "refused": refused,
            "runs": {
                "count": runs.len(),
                "total_ms": total(&amounts(runs.iter().map(|run| &run.1), "duration_ms")),
                "failed": runs.iter().filter(|run| failures(&run.1).contains(&true)).count(),
            },
            "writes": writes,
            "gates": gate_figures(&with_action(&is_write), &refusals),
            "refused_commands": refused_commands(&refusals),
            "refusals": refusal_figures(&refusals),
        })
    })
}

fn commands(runs: &[Row]) -> Vec<serde_json::Value> {
    let mut groups: BTreeMap<Vec<&Text>, Vec<Row>> = BTreeMap::new();
    for run in runs {
        let argv = field(&run.1, "argv").and_then(Value::as_list).unwrap_or_default();
        groups
            .entry(argv.iter().take(3).filter_map(Value::as_text).collect())
            .or_default()
            .push(run);
    }
    let durations = |runs: &[Row]| amounts(runs.iter().map(|run| &run.1), "duration_ms");
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, runs)| {
        (Reverse(total(&durations(runs))), Reverse(runs.len()), runs[0].0)
    });
    let figures = |(prefix, runs): (Vec<&Text>, Vec<Row>)| {
        let times = durations(&runs);
        let failed_by = |kind: usize| runs.iter().filter(|run| failures(&run.1)[kind]).count();
        json!({
            "prefix": prefix.into_iter().map(shown).collect::<Vec<_>>(),
            "entry": null,
            "count": runs.len(),
            "total_ms": total(&times),
            "median_ms": median(&times),
            "p95_ms": (times.len() * 95).div_ceil(100).checked_sub(1).map(|index| times[index]),
            "max_ms": times.last(),
            "failed": runs.iter().filter(|run| failures(&run.1).contains(&true)).count(),
            "failures": {
                "exit": failed_by(0),
                "timeout": failed_by(1),
                "undeclared_writes": failed_by(2),
                "survivors": failed_by(3),
            },
            "untimed": runs.len() - times.len(),
            "first_line": runs[0].0,
            "last_line": runs[runs.len() - 1].0,
        })
    };
    groups.into_iter().map(figures).collect()
}

fn gate_figures(writes: &[Row], refusals: &[Row]) -> Vec<serde_json::Value> {
    let failed_gate = |refusal: &Row| {
        let name = refusing_gate(refusal.1.get(&text("reason"))?.as_text()?)?;
        let mut gate = parse_object(br#"{"exit": 1}"#)?;
        gate.insert(text("gate"), Value::Text(name));
        Some(gate)
    };
    let failed: Vec<_> = refusals.iter().filter_map(failed_gate).collect();
    let mut by_name: BTreeMap<Option<&Text>, Vec<&Object>> = BTreeMap::new();
    for gate in writes.iter().flat_map(|write| gates(&write.1)).chain(&failed) {
        by_name.entry(gate[&text("gate")].as_text()).or_default().push(gate);
    }
    let mut figures: Vec<_> = by_name
        .into_iter()
        .map(|(name, runs)| (name, amounts(runs.iter().copied(), "duration_ms"), runs))
        .collect();
    figures.sort_by_key(|(_, times, _)| Reverse(total(times)));
    figures
        .into_iter()
        .map(|(name, times, runs)| {
            json!({
                "gate": name.map(shown),
                "count": runs.len(),
                "total_ms": total(&times),
                "median_ms": median(&times),
                "failed": runs.iter().filter(|run| failures(run)[0]).count(),
            })
        })
        .collect()
}

fn refusal_figures(refused: &[Row]) -> Vec<serde_json::Value> {
    let mut by_action: BTreeMap<Option<&Text>, Vec<Row>> = BTreeMap::new();
    for row in refused {
        by_action.entry(row.1[&text("action")].as_text()).or_default().push(row);
    }
    let mut actions: Vec<_> = by_action.into_iter().collect();
    actions.sort_by_key(|(_, rows)| Reverse(rows.len()));
    let figures = |(action, rows): (Option<&Text>, Vec<Row>)| {
        let (line, latest) = rows[rows.len() - 1];
        json!({
            "action": action.map(shown),
            "count": rows.len(),
            "reason": text_of(latest, "reason"),
            "line": line,
        })
    };
    actions.into_iter().map(figures).collect()
}

fn refused_commands(refused: &[Row]) -> Vec<serde_json::Value> {
    let mut groups: Vec<(Vec<Text>, usize)> = Vec::new();
    for reason in refused.iter().filter_map(|row| row.1.get(&text("reason"))?.as_text()) {
        let Some(mut words) = refused_command(reason) else { continue };
        words.truncate(3);
        match groups.iter_mut().find(|(known, _)| *known == words) {
            Some((_, count)) => *count += 1,
            None => groups.push((words, 1)),
        }
    }
    groups.sort_by_key(|(_, count)| Reverse(*count));
    let prefix = |words: &[Text]| words.iter().map(shown).collect::<Vec<_>>();
    groups.iter().map(|(words, count)| json!({"prefix": prefix(words), "count": count})).collect()
}

/// For each day on which a row has a time: its runs, their time, the failed ones, and its refusals.
pub(super) fn days(rows: &[(u64, Object)]) -> Vec<(Day, u64, u128, u64, u64)> {
    let mut days: BTreeMap<Day, Vec<&Object>> = BTreeMap::new();
    for (_, row) in rows {
        if let Some(time) = text_of(row, "time").and_then(|time| Time::absolute(&time)) {
            days.entry(time.day()).or_default().push(row);
        }
    }
    let figures = |(day, rows): (Day, Vec<&Object>)| {
        let runs: Vec<_> = rows.iter().copied().filter(|row| is_run(row)).collect();
        let failed = runs.iter().filter(|run| failures(run).contains(&true)).count();
        let refused = rows.iter().filter(|row| {
            text_of(row, "action").is_some_and(|action| action.ends_with("-refused"))
        });
        (
            day,
            runs.len() as u64,
            total(&amounts(runs, "duration_ms")),
            failed as u64,
            refused.count() as u64,
        )
    };
    days.into_iter().map(figures).collect()
}

pub(super) fn is_run(row: &Object) -> bool {
    matches!(text_of(row, "action").as_deref(), Some("run-request" | "run-request-timeout"))
        && field(row, "argv").is_some()
}
