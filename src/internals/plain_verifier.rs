//! The plain twin of the scan: one line after another, with `sha2` and `hmac`.

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use super::plain_json::{Object, Value, parse_object, shown, text};
use crate::FindingKind;

/// What [`mend`] and [`head_for`] sign with. It is also the key of the synthetic corpora.
pub const KEY: &[u8] = crate::sample::KEY.as_bytes();

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(super) fn hmac(key: &[u8], message: &[u8]) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(message).finalize().into_bytes().to_vec()
}

pub(super) fn signed_text(row: &Object) -> String {
    let mut body = row.clone();
    body.remove(&text("mac"));
    Value::Object(body).dumps()
}

fn signature(row: &Object) -> String {
    hex(&hmac(KEY, signed_text(row).as_bytes()))
}

pub(super) fn is_signed(row: &Object) -> bool {
    text_of(row, "mac") == Some(signature(row))
}

pub(super) fn text_of(row: &Object, key: &str) -> Option<String> {
    row.get(&text(key))?.as_text().map(shown)
}

pub(super) fn count_of(head: &Object) -> Option<u64> {
    let raw = head.get(&text("count"))?.dumps();
    raw.strip_suffix(".0").unwrap_or(&raw).parse().ok()
}

pub(super) fn lines(text: &[u8]) -> Vec<&[u8]> {
    let ended = text.split_inclusive(|byte| *byte == b'\n');
    ended
        .map(|line| line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line))
        .collect()
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

#[derive(Default)]
pub(super) struct PlainVerdict {
    /// With whether a broken link is a fork.
    pub(super) findings: Vec<(FindingKind, Option<u64>, bool)>,
    pub(super) rows: Vec<(u64, Object)>,
    pub(super) line_count: u64,
    pub(super) last_hash: Option<String>,
}

pub(super) fn verify(ledger: &[u8], head: &[u8], has_key: bool) -> PlainVerdict {
    let mut verdict = PlainVerdict::default();
    let mut earlier_prev = None;
    for (number, line) in (1..).zip(lines(without_bom(ledger))) {
        let row = parse_object(line);
        let prev = row.as_ref().and_then(|row| row.get(&text("prev"))?.as_text().cloned());
        let has_mac = row.as_ref().is_some_and(|row| row.contains_key(&text("mac")));
        let is_linked = prev == Some(text(verdict.last_hash.as_deref().unwrap_or_default()));
        for (kind, failed) in [
            (FindingKind::UnreadableRow, row.is_none()),
            (FindingKind::UnsignedRow, row.is_some() && !has_mac),
            (FindingKind::BrokenLink, row.is_some() && !is_linked),
            (FindingKind::BadSignature, has_key && has_mac && !row.as_ref().is_some_and(is_signed)),
        ] {
            let is_fork = kind == FindingKind::BrokenLink && prev.is_some() && prev == earlier_prev;
            verdict.findings.extend(failed.then_some((kind, Some(number), is_fork)));
        }
        verdict.rows.extend(row.map(|row| (number, row)));
        verdict.line_count = number;
        verdict.last_hash = Some(hex(&Sha256::digest(line)));
        earlier_prev = prev;
    }

    let head_checks = match parse_object(without_bom(head)) {
        None => vec![(FindingKind::HeadUnreadable, true)],
        Some(head) => vec![
            (FindingKind::HeadCount, count_of(&head) != Some(verdict.line_count)),
            (
                FindingKind::HeadLast,
                verdict.line_count > 0 && text_of(&head, "last") != verdict.last_hash,
            ),
            (FindingKind::HeadSignature, has_key && !is_signed(&head)),
        ],
    };
    verdict.findings.extend(
        head_checks.into_iter().filter(|(_, failed)| *failed).map(|(kind, _)| (kind, None, false)),
    );
    verdict
}

/// The signed head of a ledger's text.
pub fn head_for(ledger: &[u8]) -> Vec<u8> {
    let lines = lines(without_bom(ledger));
    let last = lines
        .last()
        .map_or("null".to_owned(), |line| format!("\"{}\"", hex(&Sha256::digest(line))));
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
        let mac = hex(&hmac(key, signed_text(&object).as_bytes()));
        object.insert(text("mac"), Value::Text(text(&mac)));
        Value::Object(object).dumps()
    };
    let earlier = lines(ledger);
    let (mut count, mut added) = (earlier.len(), String::new());
    let mut last = earlier.last().map(|line| hex(&Sha256::digest(line))).unwrap_or_default();
    for row in rows {
        let mut row = parse_object(row.as_bytes()).expect("a JSON object");
        row.insert(text("prev"), Value::Text(text(&last)));
        let line = signed(row);
        (count, last) = (count + 1, hex(&Sha256::digest(&line)));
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
                set_text(&mut line, "mac", &signature(&row));
            }
        }
        last_hash = hex(&Sha256::digest(lines(&line)[0]));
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
