//! `audit`, `files` and `need advise` against their twins, and their matchers.

use ledgerscan::internals::{
    Tuning, assert_globs_agree, assert_searches_agree, assert_work_agrees, path_rules,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::strategies::{seeded, text_of};

/// Each byte is below a bound of its own, and small bounds make rows repeat.
fn script() -> impl Strategy<Value = Vec<u8>> {
    let bounds =
        (select(vec![1, 3, 6, 14, 29]), select(vec![0, 2, 7, 23]), select(vec![0, 2, 255]));
    let rows = bounds.prop_flat_map(|(event, subject, detail): (u8, u8, u8)| {
        vec([0..=event, 0..=subject, 0..=detail], 1..120)
    });
    (any::<u8>(), rows).prop_map(|(filter, rows)| [vec![filter], rows.concat()].concat())
}

const SEARCHED: [&str; 15] =
    ["a", "A", "é", "É", "k", "\u{212a}", "\"", "'", "\\", "\n", " ", "=", ": ", "-", "1"];

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_jobs_on_work_equal_their_twins(script in script(), seed in any::<u64>()) {
        assert_work_agrees(&script, Tuning::from_seed(seed));
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn a_glob_equals_its_twin(
        glob in text_of(&["a", "b", "*", "*", "?", "[", "]", "!", "-", "/", "[a-b]"], 7),
        path in text_of(&["a", "A", "b", "/", "]", "-"], 6),
    ) {
        assert_globs_agree(&glob, &path);
    }

    #[test]
    fn the_search_of_a_row_equals_its_twin(
        wanted in text_of(&SEARCHED, 3),
        texts in vec(text_of(&SEARCHED, 6), 6),
    ) {
        let row = json!({"argv": texts[..3], "env": {&texts[3]: texts[4], "n": 11}, "mac": texts[5]});
        assert_searches_agree(&wanted, &row.to_string());
    }
}

#[derive(serde::Deserialize)]
struct Answers {
    paths: Vec<String>,
    /// With a digit for each path. `corpora/paths/generate.py` says what it means.
    rules: Vec<(String, String)>,
}

#[test]
fn paths_match_what_python_matches() {
    let answers: Answers =
        serde_json::from_str(include_str!("../../corpora/paths/answers.json")).unwrap();
    assert!(answers.rules.len() > 400);
    for (rule, digits) in &answers.rules {
        for (path, digit) in answers.paths.iter().zip(digits.bytes()) {
            assert_eq!(
                path_rules(rule, path),
                [4, 2, 1].map(|bit| (digit - b'0') & bit != 0),
                "{rule} on {path}"
            );
        }
    }
}
