//! Holds the matchers of paths and of `log --grep` to plain twins.

use std::collections::BTreeSet;

use super::plain_json::{Value, parse_object, shown};
use crate::audit::paths::{FoldedPath, Glob, Scope};

use crate::ledger::json::Json;
use crate::rows::grep::Grep;

/// Whether `rule` covers `path` as a gate's glob, as a protected path and as a write scope.
pub fn path_rules(rule: &str, path: &str) -> [bool; 3] {
    FoldedPath::new(path).map_or([false; 3], |path| {
        [
            Glob::of_gate(rule).covers(&path),
            Glob::protecting(rule).covers(&path),
            Scope::new(rule).covers(&path),
        ]
    })
}

/// A gate's glob matches what its twin does.
pub fn assert_globs_agree(glob: &str, path: &str) {
    let [ours, ..] = path_rules(glob, path);
    if path.split('/').all(|name| !["", ".", ".."].contains(&name)) {
        let [glob, path] = [glob, path].map(|text| text.to_lowercase().chars().collect::<Vec<_>>());
        assert_eq!(ours, plain_fnmatch(&glob, &path), "{glob:?} {path:?}");
    }
}

/// Keeps every place in `name` that the pattern so far can reach.
fn plain_fnmatch(pattern: &[char], name: &[char]) -> bool {
    let (mut places, mut at) = (BTreeSet::from([0]), 0);
    while let Some(&sign) = pattern.get(at) {
        let first = at + 1 + usize::from(pattern.get(at + 1) == Some(&'!'));
        let closing = (first + 1..pattern.len()).find(|end| sign == '[' && pattern[*end] == ']');
        let takes = |character: char| match closing {
            Some(end) => is_member(&pattern[first..end], character) == (first == at + 1),
            None => sign == '?' || sign == character,
        };
        places = match (sign, places.first()) {
            ('*', Some(&least)) => (least..=name.len()).collect(),
            _ => places
                .iter()
                .filter(|at| name.get(**at).is_some_and(|next| takes(*next)))
                .map(|at| at + 1)
                .collect(),
        };
        at = closing.unwrap_or(at) + 1;
    }
    places.contains(&name.len())
}

fn is_member(class: &[char], character: char) -> bool {
    match class {
        [] => false,
        [low, '-', high, rest @ ..] => {
            (*low <= character && character <= *high) || is_member(rest, character)
        }
        [one, rest @ ..] => *one == character || is_member(rest, character),
    }
}

/// The search of a row, which decodes little of it, finds what decoding all of it does.
pub fn assert_searches_agree(wanted: &str, line: &str) {
    let Some(object) = parse_object(line.as_bytes()) else { return };
    let mut searched =
        object.iter().filter(|(key, _)| !["prev", "mac"].contains(&shown(key).as_str()));
    let has_text = searched.any(|(_, value)| plain_grep(value, wanted));
    let row = Value::Object(object);
    let canonical = row.dumps();
    assert_eq!(
        Grep::new(wanted).is_in(Json(canonical.as_bytes()), &mut Vec::new()),
        has_text,
        "{wanted:?} {canonical}"
    );
}

fn plain_grep(value: &Value, wanted: &str) -> bool {
    let text = match value {
        Value::List(items) => return items.iter().any(|item| plain_grep(item, wanted)),
        Value::Object(members) => return members.values().any(|member| plain_grep(member, wanted)),
        Value::Text(text) => shown(text),
        other => other.dumps(),
    };
    let small =
        |text: &str| -> String {
            let is_kept = |letter: char| ['\u{130}', '\u{212a}'].contains(&letter);
            text.chars()
                .map(|letter| {
                    if is_kept(letter) {
                        letter.to_string()
                    } else {
                        letter.to_lowercase().collect()
                    }
                })
                .collect()
        };
    if wanted.chars().any(char::is_uppercase) {
        text.contains(wanted)
    } else {
        small(&text).contains(&small(wanted))
    }
}
