//! What must hold of patterns and shapes on any input.

use crate::ledger::json::{Json, string};
use crate::report::grouping::python_regex::PythonRegex;
use crate::report::grouping::shape::write_shape;

/// For each word, whether a Python pattern matches all of it, or `None` if it ran out of steps.
///
/// # Errors
///
/// If the pattern cannot be compiled.
pub fn python_full_matches(pattern: &str, words: &[Vec<u32>]) -> Result<Vec<Option<bool>>, String> {
    let mut regex = PythonRegex::new(pattern)?;
    Ok(words.iter().map(|word| regex.is_full_match(word.iter().copied()).ok()).collect())
}

/// An answer does not depend on the words that the pattern saw before, and a pattern of plain
/// letters matches only itself.
pub fn assert_patterns_hold(pattern: &str, words: [&str; 2]) {
    let [earlier, word] = words.map(|word| word.chars().map(u32::from).collect::<Vec<_>>());
    let Ok(mut seasoned) = PythonRegex::new(pattern) else { return };
    let fresh = seasoned.clone().is_full_match(word.iter().copied());
    let _ = seasoned.is_full_match(earlier.into_iter());
    assert_eq!(seasoned.is_full_match(word.iter().copied()), fresh, "{pattern}");
    if pattern.chars().all(char::is_alphanumeric) {
        assert_eq!(fresh, Ok(pattern == words[1]), "{pattern}");
    }
}

/// A shape is a list of canonical words that starts with the program. It is given back decoded.
pub fn checked_shape(words: &[&str]) -> Vec<String> {
    let (encoded, mut key): (Vec<_>, _) =
        (words.iter().map(|word| string::encode(word)).collect(), Vec::new());
    write_shape(encoded.iter().map(Vec::as_slice), &mut key);
    let shape = Json::words(&key);
    assert_eq!(string::encode_words(&shape), key, "{words:?}");
    if let Some(program) = words.first().filter(|program| program.chars().all(char::is_alphabetic))
    {
        assert_eq!(shape[0], *program);
    }
    shape
}
