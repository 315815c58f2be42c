//! Plays out a ledger's life, with crashes, new keys, checkpoints, accepted findings and tampering.
//!
//! The scan's verdict on it must equal the plain verifier's. It must also keep the promise of a
//! checkpoint, which is checked against a copy of the lines and needs no verifier: **whatever is
//! accepted afterwards, a checkpoint holds only if every line up to its count is as it was.**

use std::path::Path;

use serde_json::json;

use super::agreement::{Tuning, assert_verdict};
use super::plain_verifier::{self, PlainCheckpoint, PlainExpectations, PlainPin, PlainVerdict};
use super::plain_writer::{KEY, appended, mend};
use crate::FindingKind::{BrokenLink, UnreadableRow};
use crate::base::fs::JsonFile;
use crate::ledger::chain::{AcceptedFindings, Defect};
use crate::ledger::finding::LedgerDefect;
use crate::ledger::scan::scan;
use crate::{Checkpoint, KeySource, Keys, Ledger, Verdict};

/// The runner's keys, oldest first, and a forger's.
const KEYS: [&[u8]; 4] = [KEY, b"the second key", b"the third key", b"a forger's key"];

#[derive(Default)]
struct Life {
    /// Each with its LF.
    lines: Vec<Vec<u8>>,
    head: Vec<u8>,
    /// The index of the key that the runner signs with.
    runners_key: usize,
    expected: PlainExpectations,
    /// One for each of the expected checkpoints.
    moments: Vec<Moment>,
}

/// The ledger as it was when a checkpoint was taken.
struct Moment {
    lines: Vec<Vec<u8>>,
    /// Whether the checkpoint pins every break that there was. The command takes no other, but the
    /// runner writes its head over any break.
    pins_all_breaks: bool,
}

/// Plays `script`, checks the verdict, and returns it.
///
/// The first byte says how many of the runner's keys are given, and whether the lines of their
/// changes are. After that, each pair of bytes is an event and a number that chooses its line or
/// its key.
pub fn assert_tampering_agrees(script: &[u8], tuning: Tuning) -> Verdict {
    let life = Life::of(script);
    // `verify` would give no verdict for a question that stays open.
    let verdict = scan(&tuning.apply(life.ledger()), None, None, &[]).expect("a verdict");
    life.assert_checkpoints_keep_their_promise(&verdict);
    assert_verdict(&verdict, &life.plain_verdict());
    verdict
}

impl Life {
    fn of(script: &[u8]) -> Self {
        let mut life = Self::default();
        let Some((setup, events)) = script.split_first() else { return life };
        let key_count = usize::from(*setup) % KEYS.len();
        life.expected.keys = KEYS[..key_count].to_vec();
        if key_count > 1 && setup & 4 != 0 {
            life.expected.key_changes = Some(vec![u64::MAX; key_count - 1]);
        } else {
            life.runners_key = key_count.saturating_sub(1);
        }
        for [event, number] in events.as_chunks().0 {
            life.play(*event, usize::from(*number));
        }
        life
    }

    fn play(&mut self, event: u8, number: usize) {
        let index = number.checked_rem(self.lines.len());
        match (event % 20, index) {
            (0..=3, _) => self.append(KEYS[self.runners_key]),
            (4, _) => self.append(KEYS[number % KEYS.len()]),
            (5, _) => self.lines.push(b"{\"torn\n".to_vec()),
            (6, _) => self.lines.push(b"{\"unsigned\": true}\n".to_vec()),
            (7, _) => self.accept_findings(number),
            (8, _) => self.accept_findings(0),
            (9 | 10, _) => self.take_checkpoint(true),
            (11, Some(index)) => self.lines[index].insert(1, b' '),
            (12, Some(index)) => drop(self.lines.remove(index)),
            (13, Some(index)) => self.lines.truncate(index),
            (14, Some(index)) => self.lines.push(self.lines[index].clone()),
            (15, Some(index)) => self.rechain_up_to(index),
            (16, Some(index)) => {
                self.lines[index / 2].insert(1, b' ');
                self.rechain_up_to(index);
            }
            (17, Some(index)) => {
                self.lines.extend_from_within(index..self.lines.len().min(index + 3))
            }
            (18, _) => self.take_checkpoint(false),
            (19, _) => self.change_key(),
            _ => {}
        }
    }

    /// Whoever has the oldest key rechains the lines up to the one at `index`.
    fn rechain_up_to(&mut self, index: usize) {
        let text = mend(&self.lines.concat(), |line| line <= index);
        self.lines = text.split_inclusive(|byte| *byte == b'\n').map(Vec::from).collect();
    }

    fn change_key(&mut self) {
        if let Some(changes) = &mut self.expected.key_changes
            && self.runners_key < changes.len()
        {
            // A truncation may have left fewer lines than there were at the change before.
            let earliest = changes[..self.runners_key].last().copied().unwrap_or(0);
            changes[self.runners_key] = earliest.max(self.lines.len() as u64);
            self.runners_key += 1;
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

    /// Without cuts it is an old head.
    fn take_checkpoint(&mut self, has_cuts: bool) {
        let verdict = self.plain_verdict();
        let count = verdict.line_count();
        let cuts = verdict.accepted.iter().filter_map(|finding| Some(verdict.pin(finding.line?)));
        let cuts = has_cuts.then(|| cuts.collect());
        self.expected.checkpoints.push(PlainCheckpoint {
            count,
            last: verdict.hash_of(count),
            cuts,
        });
        let unpinned = verdict.findings.iter().chain(verdict.accepted.iter().filter(|_| !has_cuts));
        let mut kinds = unpinned.map(|finding| finding.kind);
        let pins_all_breaks = !kinds.any(|kind| matches!(kind, BrokenLink | UnreadableRow));
        self.moments.push(Moment { lines: self.lines.clone(), pins_all_breaks });
    }

    fn assert_checkpoints_keep_their_promise(&self, verdict: &Verdict) {
        let failed = |defect: &Defect| match defect {
            Defect::Ledger(
                LedgerDefect::Checkpoint { name, .. }
                | LedgerDefect::BreakSinceCheckpoint { name, .. },
            ) => name.parse::<usize>().ok(),
            _ => None,
        };
        let failed: Vec<_> =
            verdict.defects.most_telling(usize::MAX).into_iter().filter_map(failed).collect();
        // Only the first old head that cannot vouch is named, and the scan then ends in that error.
        let unanswered =
            verdict.open_question.as_ref().and_then(|error| error.path()?.to_str()?.parse().ok());
        for (index, moment) in self.moments.iter().enumerate() {
            let is_old_head = self.expected.checkpoints[index].cuts.is_none();
            if is_old_head && unanswered.is_some_and(|first| first < index) {
                continue;
            }
            let holds_whole = !failed.contains(&index) && unanswered != Some(index);
            if moment.pins_all_breaks {
                let is_as_it_was = self.lines.starts_with(&moment.lines);
                assert_eq!(holds_whole, is_as_it_was, "checkpoint {index}");
            }
        }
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
        let sources = self.expected.keys.iter().map(|key| KeySource::Bytes(key.to_vec()));
        let mut keys = Keys::find(sources).expect("different keys");
        if let Some(changes) = self.expected.key_changes.clone() {
            keys = keys.changed_after(changes).expect("a line for each change");
        }

        let mut ledger = Ledger::from_bytes(self.lines.concat())
            .head_bytes(&self.head[..])
            .keys(keys)
            .accepted(accepted.expect("accepted findings"));
        for (index, checkpoint) in self.expected.checkpoints.iter().enumerate() {
            let mut text = json!({"count": checkpoint.count, "last": checkpoint.last});
            match &checkpoint.cuts {
                Some(cuts) => text["cuts"] = cuts.iter().map(stored).collect(),
                None => text["mac"] = json!("the runner's"),
            }
            let parsed = Checkpoint::parse(text.to_string().as_bytes(), index.to_string());
            ledger = ledger.against(parsed.expect("a checkpoint"));
        }
        ledger
    }
}
