//! Writes and signs ledgers for tests, with the plain twins alone.

use super::plain_json::{Object, Value, parse_object, text};
use super::plain_verifier::{hash, lines, signature, without_bom};

/// What [`mend`] and [`head_for`] sign with. It is also the key of the synthetic corpora.
pub const KEY: &[u8] = crate::sample::KEY.as_bytes();

/// The signed head of a ledger's text.
pub fn head_for(ledger: &[u8]) -> Vec<u8> {
    let lines = lines(without_bom(ledger));
    let last = lines.last().map_or("null".to_owned(), |line| format!("\"{}\"", hash(line)));
    mend(
        format!("{{\"count\": {}, \"last\": {last}, \"mac\": \"\"}}\n", lines.len()).as_bytes(),
        |_| true,
    )
}

/// The lines that the runner would append to `ledger` for these JSON objects, and the new head.
pub fn appended(
    ledger: &[u8],
    rows: impl IntoIterator<Item = String>,
    key: &[u8],
) -> (Vec<u8>, Vec<u8>) {
    let signed = |mut object: Object| {
        let mac = signature(&object, key);
        object.insert(text("mac"), Value::Text(text(&mac)));
        Value::Object(object).dumps()
    };
    let earlier = lines(ledger);
    let (mut count, mut added) = (earlier.len(), String::new());
    let mut last = earlier.last().map(|line| hash(line)).unwrap_or_default();
    for row in rows {
        let mut row = parse_object(row.as_bytes()).expect("a JSON object");
        row.insert(text("prev"), Value::Text(text(&last)));
        let line = signed(row);
        (count, last) = (count + 1, hash(line.as_bytes()));
        added.extend([&line, "\n"]);
    }
    let head = parse_object(format!("{{\"count\": {count}, \"last\": \"{last}\"}}").as_bytes());
    (added.into_bytes(), (signed(head.expect("a JSON object")) + "\n").into_bytes())
}

/// Gives the chosen lines, counted from 0, the right `prev` and `mac` where they have one, and
/// keeps their spelling. Random edits would otherwise never reach a ledger that verifies.
pub fn mend(ledger: &[u8], is_chosen: impl Fn(usize) -> bool) -> Vec<u8> {
    let (mut mended, mut last_hash) = (Vec::new(), String::new());
    for (index, line) in ledger.split_inclusive(|byte| *byte == b'\n').enumerate() {
        let mut line = line.to_vec();
        if is_chosen(index) {
            set_text(&mut line, "prev", &last_hash);
            if let Some(row) = parse_object(&line) {
                set_text(&mut line, "mac", &signature(&row, KEY));
            }
        }
        last_hash = hash(lines(&line)[0]);
        mended.extend(line);
    }
    mended
}

/// Replaces what stands between the next two quotes after the last mention of `key`.
fn set_text(line: &mut Vec<u8>, key: &str, value: &str) -> Option<()> {
    let after_key = memchr::memmem::rfind(line, format!("\"{key}\"").as_bytes())? + key.len() + 2;
    let mut quotes = (after_key..line.len()).filter(|at| line[*at] == b'"');
    let old = quotes.next()? + 1..quotes.next()?;
    line.splice(old, value.bytes());
    Some(())
}
