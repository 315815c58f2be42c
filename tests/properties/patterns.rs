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
