use ledgerscan::internals::{self, Backend, assert_anchors_agree, head_for};
use proptest::prelude::*;

use crate::strategies::{ledger, mutated, respelled_row, seeded, value};

fn assert_rows_agree(text: &[u8]) {
    internals::assert_parsers_agree(text);
    for backend in Backend::available() {
        internals::assert_rows_agree(backend, text);
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn valid_and_mutated_rows(text in mutated(ledger(6))) {
        assert_rows_agree(&text);
    }

    #[test]
    fn valid_and_mutated_rows_of_other_writers(text in mutated(respelled_row().prop_map(String::into_bytes))) {
        assert_rows_agree(&text);
    }

    #[test]
    fn any_value_in_any_spelling(value in value(), space in "[ \t]{0,2}") {
        assert_rows_agree(format!("{{\"a\": {value}}}\n{{\"b\":{space}{value},\"a\":1,\"b\":{value}{space}}}").as_bytes());
    }

    #[test]
    fn any_float(bits in any::<u64>()) {
        let value = f64::from_bits(bits);
        assert_rows_agree(format!("{{\"a\": {value:e}}}\n{{\"a\": {value:?}}}\n{{\"a\": {value:.30e}}}").as_bytes());
    }

    #[test]
    fn any_decimal(decimal in "-?(0|[0-9]{0,17})\\.0{0,5}[0-9]{0,17}") {
        assert_rows_agree(format!("{{\"a\": {decimal}}}").as_bytes());
    }

    #[test]
    fn mutated_heads(head in mutated(ledger(3).prop_map(|ledger| head_for(&ledger)))) {
        assert_anchors_agree(&head);
    }
}

#[test]
fn moving_members_mends_no_row_and_keeps_the_last_of_equal_keys() {
    let rows = [
        r#"{"b":1,"a":2,"b":0}"#,
        r#"{"a":2,"a":1}"#,
        r#"{"b":1,"a":2,}"#,
        r#"{,"b":1,"a":2}"#,
        r#"{"b":1,,"a":2}"#,
        r#"{"b":1],"a":[2}"#,
        r#"{"b":1},"a":{"c":2}"#,
        r#"{"b":[1},"a":{2]}"#,
        r#"{"b":1,"a":2}{"c":3}"#,
        r#"{2,"a":1}"#,
        r#"{"b":1 2,"a":3}"#,
        r#"{"b":"x,"a":y"}"#,
        r#"{"b":"\é","a":é}"#,
        r#"{"b":"}"#,
        r#"{"a b":1,"a":2,"a!":3,"é":4,"z":5}"#,
        r#"{"\u00e9":1,"é":2}"#,
        r#"{"b":{"d":1,"c":2},"a":"\ud83d🚀\ude80"}"#,
    ];
    assert_rows_agree(rows.join("\n").as_bytes());
}

#[test]
fn every_escape_is_canonical_only_as_python_spells_it() {
    let units = (0..0x120).chain([0xabcd, 0xd800, 0xffff]);
    let long = units.flat_map(|unit| [format!("\\u{unit:04x}"), format!("\\u{unit:04X}")]);
    let with_any_byte = (b' '..=b'~')
        .map(char::from)
        .flat_map(|byte| [format!("\\{byte}"), format!("\\u{byte}123"), format!("\\u002{byte}")]);
    let row = |escape| format!("{{\"a\": \"{escape}\"}}\n");
    assert_rows_agree(long.chain(with_any_byte).map(row).collect::<String>().as_bytes());
}

#[test]
fn every_byte_in_every_place_of_a_clock() {
    let mut text = String::new();
    for clock in ["23:59:59+00:00", "00:00:00+00:00", "19:09:09+00:00"] {
        for (at, byte) in (0..clock.len()).flat_map(|at| ('#'..='[').map(move |byte| (at, byte))) {
            let (before, after) = (&clock[..at], &clock[at + 1..]);
            text += &format!("{{\"time\": \"2026-10-01T{before}{byte}{after}\"}}\n");
        }
    }
    assert_rows_agree(text.as_bytes());
}

#[test]
fn nesting_on_both_sides_of_the_limit() {
    for depth in 124..=130 {
        for (key, open, close) in [
            ("a", "[", "]"),
            ("argv", "[", "]"),
            ("gates", "[", "]"),
            ("a", "{\"a\": ", "}"),
            ("a", "{\"a\":", "}"),
        ] {
            for inner in ["1", "[]", "{}"] {
                assert_rows_agree(
                    format!("{{\"{key}\": {}{inner}{}}}", open.repeat(depth), close.repeat(depth))
                        .as_bytes(),
                );
            }
        }
    }
}

#[test]
fn more_keys_than_can_be_learned_still_have_their_order_checked() {
    let mut text = String::new();
    for number in 0..700 {
        let (low, high) = (format!("a{number}"), format!("b{}", "x".repeat(number % 40)));
        for [first, second] in [[&low, &high], [&high, &low], [&high, &high]] {
            text += &format!("{{\"{first}\": {{\"{second}\": 0}}, \"{second}\": \"v\"}}\n");
        }
    }
    assert_rows_agree(text.as_bytes());
}
