//! Plays out a ledger's life, with crashes, new keys, checkpoints, accepted findings and tampering,
//! and holds the scan's verdict on it equal to the plain verifier's.

use std::path::Path;

use serde_json::json;

use super::agreement::{Tuning, assert_verdict};
use super::plain_verifier::{self, PlainCheckpoint, PlainExpectations, PlainPin, PlainVerdict};
use super::plain_writer::{KEY, appended, mend};
use crate::base::fs::JsonFile;
use crate::{AcceptedFindings, Checkpoint, KeySource, Keys, Ledger, Verdict};

/// The runner's keys, oldest first, and a forger's.
const KEYS: [&[u8]; 4] = [KEY, b"the second key", b"the third key", b"a forger's key"];

#[derive(Default)]
struct Life {
    /// Each with its LF.
    lines: Vec<Vec<u8>>,
    head: Vec<u8>,
    expected: PlainExpectations,
}

/// Plays `script`, checks the verdict, and returns it.
///
/// The first byte says how many of the runner's keys are given. After that, each pair of bytes is
/// an event and a number that chooses its line or its key.
pub fn assert_tampering_agrees(script: &[u8], tuning: Tuning) -> Verdict {
    let life = Life::of(script);
    let verdict = crate::verify(&tuning.apply(life.ledger()), &Default::default());
    let verdict = verdict.expect("a verdict");
    assert_verdict(&verdict, &life.plain_verdict());
    verdict
}

impl Life {
    fn of(script: &[u8]) -> Self {
        let mut life = Self::default();
        let Some((key_count, events)) = script.split_first() else { return life };
        life.expected.keys = KEYS[..usize::from(*key_count) % KEYS.len()].to_vec();
        for [event, number] in events.as_chunks().0 {
            life.play(*event, usize::from(*number));
        }
        life
    }

    fn play(&mut self, event: u8, number: usize) {
        let index = number.checked_rem(self.lines.len());
        match (event % 16, index) {
            (0..=3, _) => self.append(self.expected.keys.last().copied().unwrap_or(KEY)),
            (4, _) => self.append(KEYS[number % KEYS.len()]),
            (5, _) => self.lines.push(b"{\"torn\n".to_vec()),
            (6, _) => self.lines.push(b"{\"unsigned\": true}\n".to_vec()),
            (7 | 8, _) => self.accept_findings(number),
            (9 | 10, _) => self.take_checkpoint(),
            (11, Some(index)) => self.lines[index].insert(1, b' '),
            (12, Some(index)) => drop(self.lines.remove(index)),
            (13, Some(index)) => self.lines.truncate(index),
            (14, Some(index)) => self.lines.push(self.lines[index].clone()),
            (15, Some(index)) => {
                // Whoever has the oldest key rechains the lines up to this one.
                let text = mend(&self.lines.concat(), |line| line <= index);
                self.lines = text.split_inclusive(|byte| *byte == b'\n').map(Vec::from).collect();
            }
            _ => {}
        }
    }

    fn append(&mut self, key: &[u8]) {
        let (line, head) = appended(&self.lines.concat(), ["{}".to_owned()], key);
        self.lines.push(line);
        self.head = head;
    }

    /// Accepts each finding about a row whose line has its bit clear in `spared`.
    fn accept_findings(&mut self, spared: usize) {
        let verdict = self.plain_verdict();
        for finding in &verdict.findings {
            // A file holds one pin for each line, since `accept` adds nothing to one that has
            // failed.
            if let Some(pin) = finding.line.map(|line| verdict.pin(line))
                && spared >> (pin.0 % 8) & 1 == 0
                && self.expected.accepted.iter().all(|(old, _)| old.0 != pin.0 || *old == pin)
            {
                self.expected.accepted.push((pin, finding.kind));
            }
        }
    }

    fn take_checkpoint(&mut self) {
        let verdict = self.plain_verdict();
        let count = verdict.line_count();
        let cuts = verdict.accepted.iter().filter_map(|finding| Some(verdict.pin(finding.line?)));
        let checkpoint =
            PlainCheckpoint { count, last: verdict.hash_of(count), cuts: Some(cuts.collect()) };
        self.expected.checkpoints.push(checkpoint);
    }

    fn plain_verdict(&self) -> PlainVerdict {
        plain_verifier::verify(&self.lines.concat(), &self.head, &self.expected)
    }

    /// The ledger, with the same expectations read from their stored formats.
    fn ledger(&self) -> Ledger {
        fn stored((line, hash, previous): &PlainPin) -> serde_json::Value {
            json!({"line": line, "hash": hash, "previous_hash": previous})
        }
        let mut entries = Vec::new();
        for (pin, kind) in &self.expected.accepted {
            let mut entry = stored(pin);
            entry["kind"] = json!(kind);
            entry["reason"] = json!("explained");
            entry["date"] = json!("2026-10-07");
            entries.push(entry);
        }
        let text = json!({"version": 1, "entries": entries}).to_string();
        let accepted = AcceptedFindings::of_file(&JsonFile::new(Path::new("accepted"), text));
        let keys = Keys::find(self.expected.keys.iter().map(|key| KeySource::Bytes(key.to_vec())));

        let mut ledger = Ledger::from_bytes(self.lines.concat())
            .head_bytes(&self.head[..])
            .keys(keys.expect("different keys"))
            .accepted(accepted.expect("accepted findings"));
        for PlainCheckpoint { count, last, cuts } in &self.expected.checkpoints {
            let cuts: Vec<_> = cuts.iter().flatten().map(stored).collect();
            let text = json!({"count": count, "last": last, "cuts": cuts}).to_string();
            ledger =
                ledger.against(Checkpoint::parse(text.as_bytes(), "kept").expect("a checkpoint"));
        }
        ledger
    }
}
