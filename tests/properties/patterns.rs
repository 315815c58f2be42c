//! Allowlist patterns against stored answers of Python's `re`.

use ledgerscan::internals::python_full_matches;

#[derive(serde::Deserialize)]
struct Answers {
    words: Vec<Vec<u32>>,
    /// With a digit for each word, unless Python rejects the pattern.
    patterns: Vec<(String, Option<String>)>,
}

#[test]
fn patterns_match_what_python_matches() {
    let answers: Answers =
        serde_json::from_str(include_str!("../../corpora/regex/answers.json")).unwrap();
    let mut wrong = Vec::new();
    for (pattern, expected) in &answers.patterns {
        match (python_full_matches(pattern, &answers.words), expected) {
            (Ok(ours), Some(expected)) => {
                let mut cases = ours.into_iter().zip(expected.chars()).zip(&answers.words);
                let differing = cases.find(|((ours, theirs), _)| *ours != Some(*theirs == '1'));
                wrong.extend(differing.map(|case| format!("{pattern}: {case:x?}")));
            }
            (Err(_), None) => {}
            (ours, _) => wrong.push(format!("{pattern}: {:?}", ours.err())),
        }
    }
    assert!(answers.patterns.len() > 600 && wrong.is_empty(), "{}", wrong.join("\n"));
}

fn on_no_characters(pattern: &str) -> Result<Option<bool>, String> {
    python_full_matches(pattern, &[Vec::new()]).map(|answers| answers[0])
}

#[test]
fn counts_that_no_memory_or_word_could_hold_are_refused() {
    for pattern in [r"(?<=a{0,214744742})", r"(?<!(a{1,999}){1,999999})"] {
        assert!(on_no_characters(pattern).is_err(), "{pattern}");
    }
    for pattern in [
        r"((a{4294967295}){4294967295}){2}",
        r"(a{4294967295})(\1{4294967295})\2{9}",
        r"(?=(((a{65536}){65536}){65536}){65536})",
    ] {
        assert!(on_no_characters(pattern).unwrap_err().contains("demand"), "{pattern}");
    }
    assert_eq!(on_no_characters(r"(a{65535}){65536}"), Ok(Some(false)));
    assert_eq!(on_no_characters(r"(a{1,4294967294}){0,4294967294}"), Ok(Some(true)));
}

#[test]
fn each_round_of_an_empty_repetition_counts_towards_the_limit() {
    for empty in [r"\1", r"(?>|a)", r"(?:(?:|a){1}+)", r"(?(1)|a)"] {
        assert_eq!(on_no_characters(&format!("(){empty}{{999}}")), Ok(Some(true)), "{empty}");
        assert_eq!(on_no_characters(&format!("()(?:{empty}{{999}}){{999}}")), Ok(None), "{empty}");
    }
}
