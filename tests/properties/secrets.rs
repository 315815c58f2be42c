//! The rules for credentials and their masking, against plain twins.

use ledgerscan::internals::{
    Tuning, assert_known_values_agree, assert_row_search_agrees, assert_row_secrets_agree,
    assert_rules_agree,
};
use ledgerscan::{ExportFormat, Filter, Ledger};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::strategies::{seeded, text_of};

#[rustfmt::skip]
const NAMES: [&str; 30] = [
    "password", "--password", "DB_PASS", "token", "next_token", "apiKey", "X-Api-Key", "ROUTER_KEY", "?key", "--eos-token",
    "Authorization", "secret_key_base", "pwd", "curl -u", "curl", "-su", "mysql -p", "sshpass -p", "-p", "https://u", "://",
    "Bearer", "set", "-c", "env", "grep", "f(", "<password", "-----BEGIN PRIVATE KEY-----", "",
];
#[rustfmt::skip]
const SIGNS: [&str; 28] = [
    "=", "=", "=", " ", " ", ":", ": ", " = ", "'", "\"", "\\\"", "'\"'\"'", "', '", "\"] = ", ">", "</", "@", "/", "&a=", ";",
    " && ", ")", ",", ".", "\\n", "\n", "é", "",
];
#[rustfmt::skip]
const VALUES: [&str; 20] = [
    "hunter2", "banana", "vq83-Lw2x", "0f3a9c1e5b7d2f4a6c8e", "ghp_aB3dE6gH9aB3dE6gH9aB3", "eyJaB3dE6gH9a.B3dE6gH9aB.3dE6gH9aB3", "test123",
    "$TOKEN", "self.pw", "get(", "8080", "123456", "db.example", "Basic", "sk-", "/run/a", "a b", "[masked]", "my_secret", "",
];

fn text() -> impl Strategy<Value = String> {
    let part = (select(&NAMES[..]), text_of(&SIGNS, 3), select(&VALUES[..]), text_of(&SIGNS, 3));
    vec(part, 1..3).prop_map(|parts| {
        parts
            .into_iter()
            .map(|(name, joint, value, end)| [name, &joint, value, &end].concat())
            .collect()
    })
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn the_rules_equal_their_twin(earlier in vec(select(&NAMES[..]), 0..3), text in text()) {
        let earlier = earlier.iter().flat_map(|words| words.split(' '));
        assert_rules_agree(&Vec::from_iter(earlier.chain([text.as_str()])));
    }

    #[test]
    fn known_values_are_masked_where_a_plain_search_finds_them(
        values in vec(text_of(&["a", "b", "abababab"], 4), 0..5),
        text in text_of(&["a", "b", "abab", " ", "é"], 16),
    ) {
        assert_known_values_agree(&Vec::from_iter(values.iter().map(String::as_str)), &text);
    }

    #[test]
    fn a_long_value_is_found_at_any_offset(values in vec("[a-c]{8,11}", 1..4), gaps in vec("[a-c ]{0,5}", 4)) {
        let text: String = values.iter().zip(&gaps).flat_map(|(value, gap)| [gap.as_str(), value]).collect();
        assert_known_values_agree(&Vec::from_iter(values.iter().map(String::as_str)), &text);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_walk_over_a_row_equals_its_twin(name in select(&NAMES[..]), texts in vec(text(), 3)) {
        let argv = json!([name, texts[0], 1, texts[1]]);
        assert_row_secrets_agree(&json!({"argv": argv, "env": {name: texts[2]}, name: 12345678}).to_string());
    }

    #[test]
    fn the_search_that_skips_parts_of_rows_equals_its_twin(texts in vec(text(), 3), rows in vec((0..10_usize, 0..3_usize), 1..150), seed in any::<u64>()) {
        let (hash, token) = ("0f".repeat(32), format!("{:0<64}", "ghp_A1b2C3d4E5f6G7h8I9j0K1l2"));
        let texts = [&texts[0], &texts[1], &token];
        let line = |(place, which): &(usize, usize)| {
            let mut row = json!({"action": "run-request", "agent": "a", "argv": ["make", "a target with a long name"], "mac": hash,
                "prev": hash, "purpose": "as before", "time": "2026-10-01T00:00:00+00:00"});
            match ["agent", "argv", "base", "mac", "new", "prev", "problems", "purpose", "zone"].get(*place) {
                Some(&"argv") => row["argv"][0] = json!(texts[*which]),
                Some(key) => row[key] = json!(texts[*which]),
                None => {}
            }
            row.sort_all_objects();
            row.to_string().replace("\":", "\": ").replace(",\"", ", \"") + "\n"
        };
        assert_row_search_agrees(rows.iter().map(line).collect::<String>().as_bytes(), Tuning::from_seed(seed));
    }

    #[test]
    fn a_stream_masks_a_value_from_its_row_on_however_it_is_tuned(rows in vec((0..4, any::<bool>()), 1..30), seed in any::<u64>()) {
        let (mut text, mut expected, mut known) = (String::new(), Vec::new(), Vec::new());
        for (number, is_named) in rows {
            let (name, value) = (if is_named { "t\\u006fken=" } else { "" }, format!("vq83-Lw2x-{number}"));
            text += &format!("{{\"purpose\": \"{name}{value}\"}}\n");
            known.extend(is_named.then_some(number));
            expected.push(!known.contains(&number));
        }
        let (ledger, mut output) = (Tuning::from_seed(seed).apply(Ledger::from_bytes(text.into_bytes())), Vec::new());
        ledgerscan::export(&ledger, &Filter::default(), ExportFormat::Jsonl, &mut output).unwrap();
        let shown: Vec<_> = String::from_utf8(output).unwrap().lines().map(|line| line.contains("vq83")).collect();
        assert_eq!(shown, expected);
    }
}

#[test]
fn the_twin_finds_something_in_each_place() {
    assert_eq!(assert_rules_agree(&["--token", "PASSWORD=hunter2"]), 3);
}
