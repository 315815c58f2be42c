//! Rows that are mostly what a runner writes, and now and then just beside it.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

const CANONICAL_PIECES: &[&str] = &[
    "a",
    "b",
    " ",
    "/",
    "]",
    "}",
    ", ",
    r#"\""#,
    r"\\",
    r"\n",
    r"\u0000",
    r"\u007f",
    r"\u00e9",
    r"\ud83d",
    r"\ude80",
    r"\uffff",
    "a stretch of plain text that is longer than one window of the bit map of stops",
];
const OTHER_PIECES: &[&str] =
    &["é", "🚀", "\x7f", r"\/", r"\u00E9", r"\u0041", r"\u000a", r"\u0022"];
const SCALARS: &[&str] = &[
    "0",
    "1",
    "-9",
    "12345678",
    "123456789",
    "9007199254740992",
    "9007199254740993",
    "18446744073709551616",
    "-0",
    "0.5",
    "0.50",
    "1e+22",
    "1E3",
    "1e-07",
    "1e999",
    "-0.0",
    "true",
    "false",
    "null",
    "NaN",
    "Infinity",
    "-Infinity",
];
const ACTIONS: &[&str] = &[
    "run-request",
    "run-request",
    "run-request",
    "run-request-start",
    "run-request-timeout",
    "apply-proposal",
    "apply-staged",
    "apply-direct",
    "stage-proposal",
    "delete-proposal",
    "reject-staged",
    "expire-staged",
    "x-refused",
    "issue-dispatch",
];
const TIMES: &[&str] = &[
    "2026-10-01T00:00:00+00:00",
    "2026-10-01T23:59:59+00:00",
    "2026-10-01T23:59:60+00:00",
    "2026-10-01T24:00:00+00:00",
    "2026-10-01T12:00:00+02:00",
    "2026-10-02T0a:00:00+00:00",
    "2026-10-02T08:30:00+00:00",
    "2026-02-30T00:00:00+00:00",
];
const KEYS: &[&str] = &[
    "action",
    "agent",
    "argv",
    "bytes",
    "duration_ms",
    "exit",
    "gate",
    "gates",
    "mac",
    "prev",
    "undeclared_writes",
];

fn quoted(choices: &'static [&'static str]) -> impl Strategy<Value = String> {
    select(choices).prop_map(|text| format!("\"{text}\""))
}

fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![30 => select(CANONICAL_PIECES), 1 => select(OTHER_PIECES)];
    vec(piece, 0..4).prop_map(|pieces| format!("\"{}\"", pieces.concat()))
}

fn list(items: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    vec(items, 0..5).prop_map(|items| format!("[{}]", items.join(", ")))
}

fn object(members: impl IntoIterator<Item = (String, String)>) -> String {
    let members: Vec<_> =
        members.into_iter().map(|(key, value)| format!("{key}: {value}")).collect();
    format!("{{{}}}", members.join(", "))
}

fn key() -> impl Strategy<Value = String> {
    prop_oneof![quoted(KEYS), text()]
}

pub fn value() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![select(SCALARS).prop_map(str::to_owned), text()];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![list(inner.clone()), btree_map(key(), inner, 0..3).prop_map(object)]
    })
}

fn amount() -> impl Strategy<Value = String> {
    (any::<u64>(), 10..64_u32).prop_map(|(bits, shift)| (bits >> shift).to_string())
}

fn gate() -> impl Strategy<Value = String> {
    let duration = prop_oneof![5 => amount(), 1 => value()];
    let exit = prop_oneof![5 => select(&SCALARS[..3]).prop_map(str::to_owned), 1 => value()];
    let name = prop_oneof![9 => quoted(&["lint", "scan", r"\u00e9"]), 1 => value()];
    (duration, proptest::option::weighted(0.7, exit), name).prop_map(|(duration, exit, name)| {
        let exit = exit.map(|exit| format!(r#""exit": {exit}, "#)).unwrap_or_default();
        format!(r#"{{"duration_ms": {duration}, {exit}"gate": {name}}}"#)
    })
}

/// The reason with which a gate refuses a write, or one that is nearly so.
fn gate_refusal() -> impl Strategy<Value = String> {
    let name = select(&["lint", r"\u00e9", "", "a refused the proposed content (exit x) b"][..]);
    let end = select(&["1): why", "-15)", ")", "1", "-)", "1x)"][..]);
    (name, end)
        .prop_map(|(name, end)| format!("\"gate {name} refused the proposed content (exit {end}\""))
}

/// With an empty `prev` and `mac`, for `mend` to fill in.
pub fn row() -> impl Strategy<Value = String> {
    row_members().prop_map(object)
}

/// As another JSON writer might spell it: in any order, with fewer spaces, and with UTF-8.
pub fn respelled_row() -> impl Strategy<Value = String> {
    let separators = (select(&[",", ", "][..]), select(&[":", ": "][..]));
    let members = prop_oneof![row_members(), row_members().prop_shuffle()];
    (members, separators).prop_map(|(members, (comma, colon))| {
        object(members)
            .replace(", ", comma)
            .replace(": ", colon)
            .replace(r"\u00e9", "é")
            .replace(r"\uffff", "🚀")
    })
}

fn row_members() -> impl Strategy<Value = Vec<(String, String)>> {
    let usual = |key: &'static str, value: BoxedStrategy<String>| {
        proptest::option::weighted(0.9, value.prop_map(move |value| (format!("\"{key}\""), value)))
    };
    let members = vec![
        usual("action", quoted(ACTIONS).boxed()),
        usual("agent", quoted(&["a", "b", "", r"\udce9", r"\\udce9"]).boxed()),
        usual("argv", list(prop_oneof![4 => quoted(&["x", "y"]), 1 => text()]).boxed()),
        usual("bytes", amount().boxed()),
        usual("duration_ms", amount().boxed()),
        usual("exit", select(&SCALARS[..3]).prop_map(str::to_owned).boxed()),
        usual("gates", list(gate()).boxed()),
        usual("reason", prop_oneof![gate_refusal(), text()].boxed()),
        usual("survivors_killed", any::<bool>().prop_map(|killed| killed.to_string()).boxed()),
        usual("time", quoted(TIMES).boxed()),
        usual("undeclared_writes", list(text()).boxed()),
    ];
    (members, btree_map(key(), value(), 0..3)).prop_map(|(usual, unusual)| {
        let mut members: BTreeMap<_, _> = usual.into_iter().flatten().chain(unusual).collect();
        members.extend(["\"mac\"", "\"prev\""].map(|key| (key.to_owned(), "\"\"".to_owned())));
        members.into_iter().collect()
    })
}

/// Rows that are alike, as a runner's are: each is one of a few, with a member or two changed, added
/// or left out. Their beginnings are long enough to be remembered.
pub fn similar_rows() -> impl Strategy<Value = Vec<u8>> {
    let edit = (any::<Index>(), key(), proptest::option::weighted(0.8, value()), 0..4);
    let variant = (any::<Index>(), vec(edit, 0..3));
    (vec(row_members(), 1..3), 10..120_usize, vec(variant, 4..24)).prop_map(
        |(models, name_length, variants)| {
            let mut text = String::new();
            for (model, edits) in variants {
                let mut members: BTreeMap<_, _> = model.get(&models).iter().cloned().collect();
                members.insert("\"agent\"".to_owned(), format!("\"{}\"", "a".repeat(name_length)));
                for (member, new_key, value, kind) in edits {
                    let keys: Vec<_> = members.keys().cloned().collect();
                    let key = if kind == 0 { new_key } else { member.get(&keys).clone() };
                    match value {
                        Some(value) => members.insert(key, value),
                        None => members.remove(&key),
                    };
                }
                text += &(object(members) + "\n");
            }
            text.into_bytes()
        },
    )
}

pub fn ledger(most_rows: usize) -> impl Strategy<Value = Vec<u8>> {
    let line_end = prop_oneof![9 => Just("\n"), 1 => Just("\r\n")];
    vec((row(), line_end), 0..most_rows)
        .prop_map(|rows| rows.into_iter().flat_map(|(row, end)| (row + end).into_bytes()).collect())
}

/// A few bytes replaced, added or removed, favouring those that matter to a parser.
pub fn mutated(text: impl Strategy<Value = Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![4 => select(&b"\"\\{}[],: \t\r\n0-.eEu\0"[..]), 1 => any::<u8>()];
    (text, vec((any::<Index>(), 0..2_usize, proptest::option::of(byte)), 0..4)).prop_map(
        |(mut text, edits)| {
            for (place, removed, added) in edits {
                let at = place.index(text.len() + 1);
                text.splice(at..text.len().min(at + removed), added);
            }
            text
        },
    )
}

pub fn text_of(parts: &[&'static str], most: usize) -> impl Strategy<Value = String> + use<> {
    vec(select(parts.to_vec()), 0..most).prop_map(|parts| parts.concat())
}
