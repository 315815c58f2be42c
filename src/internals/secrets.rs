//! Holds the search for credentials and their masking to plain twins.

use std::collections::BTreeSet;

use super::agreement::Tuning;
use super::plain_json::{Value, parse_object, shown};
use super::plain_secrets::{self, LONGEST, Place};
use crate::Ledger;
use crate::base::secret::{
    Certainty, Context, Masker, assert_sieves_agree, find, masked, redacted_json, secrets_in_line,
};
use crate::ledger::chain::Chain;
use crate::ledger::input::Chunk;
use crate::ledger::pass::{Folding, Line, Pass, Visitor};
use crate::ledger::secrets::RowSeeker;

/// The rules find in the last of some words what their twin does: as prose, as the value of a member,
/// and as a command's word. Returns how many credentials that is.
pub fn assert_rules_agree(words: &[&str]) -> usize {
    let Some((text, earlier)) =
        words.split_last().filter(|_| words.iter().all(|word| word.len() <= LONGEST))
    else {
        return 0;
    };
    let (key, of_word) = (
        earlier.last().unwrap_or(&""),
        earlier.iter().fold(Context::first_word(), |context, word| context.after(word)),
    );
    let places = [
        (Context::default(), Place::Prose),
        (Context::value_of(key), Place::ValueOf(key)),
        (of_word, Place::After(earlier)),
    ];
    let mut count = 0;
    for (context, place) in places {
        let ours: Vec<_> = find(text, context)
            .into_iter()
            .map(|one| (one.what, one.range, one.certainty))
            .collect();
        assert_eq!(ours, plain_secrets::find(text, place), "{text:?} {place:?}");
        count += ours.len();
    }
    count
}

/// Known values are masked where a plain search finds them.
pub fn assert_known_values_agree(values: &[&str], text: &str) {
    // Others have further spellings, and an ellipsis stands for a cut.
    let is_plain =
        |value: &&&str| !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let values: Vec<_> = values.iter().filter(is_plain).collect();
    if text.contains('…') || !find(text, Context::default()).is_empty() {
        return;
    }
    let (mut masker, mut expected, mut end) = (Masker::default(), String::new(), 0);
    values.iter().for_each(|value| masker.add(value));
    for (at, character) in text.char_indices() {
        let length = values
            .iter()
            .filter(|value| text[at..].starts_with(**value))
            .map(|value| value.len())
            .max();
        match length {
            _ if at < end => {}
            Some(_) => expected += "[masked]",
            None => expected.push(character),
        }
        end = end.max(at + length.unwrap_or(0));
    }
    assert_eq!(masker.scope(|| masked(text)), expected, "{values:?}");
}

/// No sieve loses an anchor, and a row that has none has no credential.
pub fn assert_row_search_agrees(text: &[u8], tuning: Tuning) {
    assert_sieves_agree(text);
    let ledger = tuning.apply(Ledger::from_bytes(text));
    let mut pass = Pass::open(&ledger).expect("bytes in memory");
    drop(pass.read_to_end(&mut Chain::default(), || Folding(Comparing::default(), drop), drop));
}

#[derive(Default)]
struct Comparing(RowSeeker);

impl Visitor for Comparing {
    fn visit_chunk(&mut self, chunk: &Chunk, _: u64) {
        self.0.visit_chunk(chunk);
    }

    fn visit(&mut self, line: &Line) {
        assert!(
            self.0.secrets_in(&line.row) == secrets_in_line(line.row.json().0),
            "line {}",
            line.number
        );
    }
}

/// The walk over a row's text finds what the twin does in its parsed value, and masking leaves JSON
/// without any of those values.
pub fn assert_row_secrets_agree(line: &str) {
    let Some(object) = parse_object(line.as_bytes()) else { return drop(redacted_json(line)) };
    let (row, mut expected) = (Value::Object(object), BTreeSet::new());
    let (canonical, mut is_short) = (row.dumps(), true);
    each_text(&row, Place::Prose, &mut |text, place| {
        is_short &= text.len() <= LONGEST;
        if is_short {
            expected.extend(
                plain_secrets::find(text, place)
                    .into_iter()
                    .map(|(_, range, certainty)| (text[range].to_owned(), certainty)),
            );
        }
    });
    let redacted = redacted_json(&canonical);
    let masked_row = Value::Object(parse_object(redacted.as_bytes()).expect("JSON"));
    if !is_short || canonical.contains("\\ud") {
        return;
    }
    let found =
        secrets_in_line(canonical.as_bytes()).into_iter().map(|one| (one.value, one.certainty));
    assert_eq!(found.collect::<BTreeSet<_>>(), expected, "{canonical}");
    expected.retain(|(value, certainty)| {
        *certainty == Certainty::Sure
            && value.len() >= 32
            && value.contains(char::is_numeric)
            && value.contains(char::is_uppercase)
    });
    each_text(&masked_row, Place::Prose, &mut |text, _| {
        assert!(expected.iter().all(|(value, _)| !text.contains(value)), "{redacted}")
    });
}

fn each_text(value: &Value, place: Place, visit: &mut dyn FnMut(&str, Place)) {
    match value {
        Value::Text(text) => visit(&shown(text), place),
        Value::Object(members) => {
            for (key, member) in members {
                visit(&shown(key), Place::Prose);
                each_text(member, Place::ValueOf(&shown(key)), visit);
            }
        }
        Value::List(items) => {
            let mut words = Vec::new();
            for item in items {
                let earlier: Vec<_> = words.iter().map(String::as_str).collect();
                if let Some(word) = item.as_text().map(shown) {
                    visit(&word, Place::After(&earlier));
                    words.push(word);
                } else {
                    each_text(item, Place::Prose, visit);
                    words.clear();
                }
            }
        }
        other => {
            if matches!(place, Place::ValueOf(_)) && other.dumps().parse::<u128>().is_ok() {
                visit(&other.dumps(), place)
            }
        }
    }
}
