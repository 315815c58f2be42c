//! Each format of an export against its twin, and a log with and without its excerpt.

use ledgerscan::internals::{Tuning, assert_exports_agree, assert_logs_agree};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::strategies::{ledger, mutated, respelled_row, seeded, text_of, value};

const PIECES: &[&str] = &[
    "a",
    "-",
    "=",
    "@",
    ",",
    ";",
    "'",
    " ",
    r#"\""#,
    r"\\",
    r"\t",
    r"\r",
    r"\u001b",
    r"\u202e",
    r"\udb40\udc41",
    r"\ud800",
    "é",
    "a text that is too long to be copied in one step",
    "token=vq83-Lw2x-1",
    "vq83-Lw2x-1",
];
const KEYS: &[&str] = &[
    "b",
    "base",
    "based",
    "confined",
    "grant",
    "id",
    "new",
    "path",
    "purpose",
    "rationale",
    "si",
    "sid",
    "é",
];

/// Rows with the fields that only an export reads, and with all that CSV and a shell have to escape.
fn awkward_rows() -> impl Strategy<Value = Vec<u8>> {
    let text = || text_of(PIECES, 4).prop_map(|text| format!("\"{text}\""));
    let member = (select(KEYS), prop_oneof![4 => text(), 1 => value()])
        .prop_map(|(key, value)| format!(", \"{key}\": {value}"));
    let row = (
        select(&["issue-dispatch", "run-request"][..]),
        vec(text(), 0..3),
        vec(member, 0..6),
        1..3_usize,
    )
        .prop_map(|(action, argv, members, times)| {
            format!(
                "{{\"action\": \"{action}\", \"argv\": [{}]{}}}\n",
                argv.join(", "),
                members.concat()
            )
            .repeat(times)
        });
    vec(row, 1..12).prop_map(|rows| rows.concat().into_bytes())
}

fn any_rows() -> impl Strategy<Value = Vec<u8>> {
    let respelled = vec(respelled_row(), 1..4).prop_map(|rows| rows.join("\n").into_bytes());
    prop_oneof![3 => awkward_rows(), 2 => ledger(20), 1 => mutated(ledger(4)), 1 => respelled]
        .prop_filter("it starts as plain text", |text| text.starts_with(b"{"))
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_format_equals_its_twin(text in any_rows(), columns in prop_oneof![Just(Vec::new()), vec(any::<u8>(), 1..4)], seed in any::<u64>()) {
        assert_exports_agree(&text, &columns, Tuning::from_seed(seed));
    }

    #[test]
    fn an_excerpt_changes_no_log(text in any_rows(), choice in any::<u8>(), seed in any::<u64>()) {
        assert_logs_agree(&text, choice, Tuning::from_seed(seed));
    }
}
