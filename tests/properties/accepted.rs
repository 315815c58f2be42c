//! Accepted findings, checkpoints and several keys let no other change pass.

use ledgerscan::internals::{KEY, Tuning, appended, assert_tampering_agrees};
use ledgerscan::{KeySource, Keys, Ledger, Verdict};
use serde_json::json;

const OTHER_KEY: &[u8] = b"another key";

fn rows(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|number| format!("{{\"n\": {number}}}"))
}

/// Ledgers with their heads that go on after each kind of damage, and whether it takes a key to see.
fn damaged_ledgers() -> Vec<(Vec<u8>, Vec<u8>, bool)> {
    let (before, _) = appended(b"", rows(3), KEY);
    let unlinked = appended(b"elsewhere\n", rows(1), KEY).0;
    let forged = appended(&before, rows(1), OTHER_KEY).0;
    let damages = [&b"{\"n\": \n"[..], b"\0\0\n\n", b"{\"n\": 1}\n", &unlinked, &forged];
    let mut ledgers = Vec::new();
    for (start, damage) in
        damages.map(|damage| (&before[..], damage)).into_iter().chain([(&b""[..], damages[0])])
    {
        let damaged = [start, damage].concat();
        let (after, head) = appended(&damaged, rows(2), KEY);
        ledgers.push(([damaged, after].concat(), head, damage == forged));
    }
    ledgers
}

#[test]
fn no_change_before_at_or_after_an_accepted_line_passes() {
    let mut random = fastrand::Rng::with_seed(1);
    for (text, head, needs_key) in damaged_ledgers() {
        let keys = Keys::find(needs_key.then(|| KeySource::Bytes(KEY.to_vec()))).unwrap();
        let ledger =
            |text: &[u8]| Ledger::from_bytes(text).head_bytes(&head[..]).keys(keys.clone());
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("accepted.json");
        assert!(
            ledgerscan::accept(&ledger(&text), &["1-".parse().unwrap()], "seen", &file).unwrap().ok
        );
        let verdict = |text: &[u8], seed| -> Verdict {
            let tuning = Tuning { threads: 1, ..Tuning::from_seed(seed) };
            ledgerscan::verify(
                &tuning.apply(ledger(text).accepted_from(&file).unwrap()),
                &Default::default(),
            )
            .unwrap()
        };
        for seed in 0..20 {
            assert!(verdict(&text, seed).is_consistent() && has_accepted(&verdict(&text, seed)));
        }
        // Without its final LF a ledger has the same lines, and gets a warning.
        for at in 0..text.len() - 1 {
            let [mut flipped, mut removed, mut added] = [text.clone(), text.clone(), text.clone()];
            flipped[at] ^= 1 << random.u8(..8);
            removed.remove(at);
            added.insert(at, random.choice(*b"\n x\0").unwrap());
            for changed in [flipped, removed, added] {
                assert!(
                    !verdict(&changed, random.u64(..)).is_consistent(),
                    "{}",
                    changed.escape_ascii()
                );
            }
        }
    }
}

#[test]
fn in_any_life_of_a_ledger_a_checkpoint_holds_only_over_lines_that_are_as_they_were() {
    const SENTENCES: [&str; 5] = [
        "the chain breaks",
        "is not the line that",
        "a replay",
        "not the one in use",
        "an older key",
    ];
    let (mut consistent, mut verified, mut said) = (0, 0, [0; SENTENCES.len()]);
    for seed in 0..4000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let script: Vec<_> = (0..random.usize(..60)).map(|_| random.u8(..)).collect();
        let verdict = assert_tampering_agrees(&script, Tuning::from_seed(seed));
        let (has_accepted, problems) =
            (has_accepted(&verdict), json!(verdict)["chain_problems"].to_string());
        consistent += usize::from(has_accepted && verdict.is_consistent());
        verified += usize::from(has_accepted && verdict.signatures_verified);
        for (sentence, count) in SENTENCES.iter().zip(&mut said) {
            *count += usize::from(has_accepted && problems.contains(sentence));
        }
    }
    // Passing means little unless each outcome came up beside an accepted finding.
    let outcomes = [&[consistent, verified][..], &said].concat();
    assert!(outcomes.iter().all(|count| *count >= 5), "{outcomes:?}");
}

#[test]
fn a_key_that_was_replaced_signs_nothing_later_wherever_the_chunks_end() {
    let keys = || Keys::find([KEY, OTHER_KEY].map(|key| KeySource::Bytes(key.to_vec()))).unwrap();
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut text, mut expected, mut has_moved_on) = (Vec::new(), Vec::new(), false);
        for line in 1..=20 {
            let key = random.choice([KEY, KEY, KEY, OTHER_KEY, b"unknown"]).unwrap();
            text.extend(appended(&text, rows(1), key).0);
            has_moved_on |= key == OTHER_KEY;
            expected
                .extend((key != if has_moved_on { OTHER_KEY } else { KEY }).then_some(Some(line)));
        }
        let ledger = Tuning::from_seed(seed).apply(Ledger::from_bytes(text).keys(keys()));
        let findings = ledgerscan::verify(&ledger, &Default::default()).unwrap().findings();
        assert_eq!(findings.iter().map(|finding| finding.line).collect::<Vec<_>>(), expected);
    }
}

fn has_accepted(verdict: &Verdict) -> bool {
    json!(verdict)["accepted"] != json!([])
}
