//! The plain twin of the scan: one line after another, with `sha2` and `hmac`.

use std::collections::BTreeSet;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use super::plain_json::{Object, Value, parse_object, shown, text};
use crate::FindingKind::{
    self, BadSignature, BrokenLink, CheckpointMismatch, HeadCount, HeadLast, HeadSignature,
    HeadUnreadable, UnreadableRow, UnsignedRow,
};

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The SHA-256 of a line, in hex.
pub fn hash(line: &[u8]) -> String {
    hex(&Sha256::digest(line))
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

pub(super) fn signature(row: &Object, key: &[u8]) -> String {
    hex(&hmac(key, signed_text(row).as_bytes()))
}

pub(super) fn is_signed(row: &Object, key: &[u8]) -> bool {
    text_of(row, "mac") == Some(signature(row, key))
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

pub(super) fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// A line's number, its hash, and the hash of the line before it.
pub(super) type PlainPin = (u64, Option<String>, Option<String>);

pub(super) struct PlainCheckpoint {
    pub(super) count: u64,
    pub(super) last: Option<String>,
    /// `None` for an old head.
    pub(super) cuts: Option<Vec<PlainPin>>,
}

/// What a ledger is held to, besides its links and its head.
#[derive(Default)]
pub(super) struct PlainExpectations {
    /// Oldest first.
    pub(super) keys: Vec<&'static [u8]>,
    /// The last line of each key but the newest, if those are known.
    pub(super) key_changes: Option<Vec<u64>>,
    pub(super) checkpoints: Vec<PlainCheckpoint>,
    pub(super) accepted: Vec<(PlainPin, FindingKind)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PlainFinding {
    pub(super) kind: FindingKind,
    pub(super) line: Option<u64>,
    pub(super) is_fork: bool,
}

#[derive(Default)]
pub(super) struct PlainVerdict {
    pub(super) findings: Vec<PlainFinding>,
    pub(super) accepted: Vec<PlainFinding>,
    pub(super) signatures_verified: bool,
    /// The readable rows, each with its line.
    pub(super) rows: Vec<(u64, Object)>,
    /// Every line's hash.
    pub(super) hashes: Vec<String>,
}

impl PlainVerdict {
    pub(super) fn line_count(&self) -> u64 {
        self.hashes.len() as u64
    }

    pub(super) fn hash_of(&self, line: u64) -> Option<String> {
        self.hashes.get(line.checked_sub(1)? as usize).cloned()
    }

    pub(super) fn pin(&self, line: u64) -> PlainPin {
        (line, self.hash_of(line), self.hash_of(line - 1))
    }

    fn holds(&self, pin: &PlainPin) -> bool {
        self.pin(pin.0) == *pin
    }

    fn add(&mut self, kind: FindingKind) {
        self.findings.push(PlainFinding { kind, line: None, is_fork: false });
    }
}

pub(super) fn verify(ledger: &[u8], head: &[u8], expected: &PlainExpectations) -> PlainVerdict {
    let mut verdict = PlainVerdict::default();
    check_rows(&mut verdict, ledger, expected);
    let of_rows = verdict.findings.clone();
    move_accepted(&mut verdict, expected);
    check_head(&mut verdict, head, expected);
    for checkpoint in &expected.checkpoints {
        check_checkpoint(&mut verdict, checkpoint, &of_rows);
    }
    let pins: BTreeSet<_> = expected.accepted.iter().map(|(pin, _)| pin).collect();
    for pin in pins {
        if !verdict.holds(pin) {
            verdict.add(CheckpointMismatch);
        }
    }

    let has = |findings: &[PlainFinding], kinds: &[FindingKind]| {
        findings.iter().any(|finding| kinds.contains(&finding.kind))
    };
    let not_verifying = [UnreadableRow, UnsignedRow, BadSignature, HeadUnreadable, HeadSignature];
    verdict.signatures_verified = !expected.keys.is_empty()
        && !has(&verdict.findings, &not_verifying)
        && !has(&verdict.accepted, &[UnsignedRow, BadSignature]);
    verdict
}

/// Whether the key at this index had been replaced before `line`, as far as is known.
fn is_retired(expected: &PlainExpectations, key: usize, line: u64) -> bool {
    let last_line = expected.key_changes.as_ref().and_then(|changes| changes.get(key));
    last_line.is_some_and(|last| line > *last)
}

fn check_rows(verdict: &mut PlainVerdict, ledger: &[u8], expected: &PlainExpectations) {
    let keys = &expected.keys;
    let (mut earlier_prev, mut newest_key) = (None, 0);
    for (number, line) in (1..).zip(lines(without_bom(ledger))) {
        let mut add = |kind, is_fork| {
            verdict.findings.push(PlainFinding { kind, line: Some(number), is_fork });
        };
        let mut prev = None;
        if let Some(row) = parse_object(line) {
            prev = row.get(&text("prev")).and_then(Value::as_text).cloned();
            let has_mac = row.contains_key(&text("mac"));
            if !has_mac {
                add(UnsignedRow, false);
            }
            if prev != Some(text(verdict.hashes.last().map_or("", String::as_str))) {
                add(BrokenLink, prev.is_some() && prev == earlier_prev);
            }
            if has_mac && !keys.is_empty() {
                let in_use = (0..keys.len()).find(|key| !is_retired(expected, *key, number));
                let is_in_turn = |key| expected.key_changes.is_none() || Some(key) == in_use;
                match keys.iter().position(|key| is_signed(&row, key)) {
                    Some(key) if key >= newest_key && is_in_turn(key) => newest_key = key,
                    _ => add(BadSignature, false),
                }
            }
            verdict.rows.push((number, row));
        } else {
            add(UnreadableRow, false);
        }
        verdict.hashes.push(hash(line));
        earlier_prev = prev;
    }
}

/// Moves the findings that an intact entry matches from `findings` to `accepted`, and adds one for
/// each row that is replayed after an accepted line.
fn move_accepted(verdict: &mut PlainVerdict, expected: &PlainExpectations) {
    let mut unsorted = std::mem::take(&mut verdict.findings).into_iter().peekable();
    let mut successors = BTreeSet::new();
    for line in 1..=verdict.line_count() {
        let mut found: Vec<_> =
            std::iter::from_fn(|| unsorted.next_if(|finding| finding.line == Some(line))).collect();

        // A row that follows one accepted line would follow an equal one just as well.
        if verdict.accepted.last().is_some_and(|finding| finding.line == Some(line - 1))
            && let Some((_, row)) = verdict.rows.iter().find(|(number, _)| *number == line)
            && !successors.insert(Value::Object(row.clone()).dumps())
            && found.iter().all(|finding| finding.kind != BrokenLink)
        {
            found.push(PlainFinding { kind: BrokenLink, line: Some(line), is_fork: false });
            found.sort_by_key(|finding| finding.kind == BadSignature);
        }
        for finding in found {
            let mut entries = expected.accepted.iter();
            if entries
                .any(|(pin, kind)| (pin.0, *kind) == (line, finding.kind) && verdict.holds(pin))
            {
                verdict.accepted.push(finding);
            } else {
                verdict.findings.push(finding);
            }
        }
    }
}

fn check_head(verdict: &mut PlainVerdict, head: &[u8], expected: &PlainExpectations) {
    let Some(head) = parse_object(without_bom(head)) else { return verdict.add(HeadUnreadable) };
    let count = verdict.line_count();
    if count_of(&head) != Some(count) {
        verdict.add(HeadCount);
    }
    if count > 0 && text_of(&head, "last") != verdict.hash_of(count) {
        verdict.add(HeadLast);
    }
    let keys = &expected.keys;
    let is_valid = |key: usize| match (&expected.key_changes, count_of(&head)) {
        (Some(_), Some(counted)) => !is_retired(expected, key, counted),
        _ => key + 1 == keys.len(),
    };
    let signer = keys.iter().position(|key| is_signed(&head, key));
    if !keys.is_empty() && !signer.is_some_and(is_valid) {
        verdict.add(HeadSignature);
    }
}

/// `of_rows` are the findings about rows, accepted or not.
fn check_checkpoint(
    verdict: &mut PlainVerdict,
    checkpoint: &PlainCheckpoint,
    of_rows: &[PlainFinding],
) {
    let PlainCheckpoint { count, last, cuts } = checkpoint;
    if verdict.hash_of(*count) != *last || !cuts.iter().flatten().all(|cut| verdict.holds(cut)) {
        return verdict.add(CheckpointMismatch);
    }
    let Some(cuts) = cuts else { return };
    // The last hash holds the earlier lines only as far back as the chain is whole.
    let is_unpinned_break = |finding: &PlainFinding| {
        let is_pinned = cuts.iter().any(|cut| Some(cut.0) == finding.line);
        matches!(finding.kind, BrokenLink | UnreadableRow)
            && finding.line <= Some(*count)
            && !is_pinned
    };
    if of_rows.iter().any(is_unpinned_break) {
        verdict.add(CheckpointMismatch);
    }
}
