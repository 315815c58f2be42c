//! A wrong remembered state would be a wrong hash, and a wrong plan would pass a broken row.

use std::fs;

use ledgerscan::internals::{
    Backend, CacheHits, Caches, KEY, Tuning, appended, assert_cached_rows_agree, head_for, mend,
};
use ledgerscan::{KeySource, Keys, Ledger};
use proptest::prelude::*;

use crate::scan::{LEDGER, assert_scans_agree, sample};
use crate::strategies::{mutated, seeded, similar_rows};

const EAGER: [Caches; 3] = [Caches::Roomy, Caches::Small, Caches::Tiny];

fn sample_text(rows: u64) -> Vec<u8> {
    let (_folder, project) = sample(rows);
    fs::read(project.root().join(LEDGER)).unwrap()
}

fn hits(caches: Caches, text: &[u8], batch_lines: usize) -> CacheHits {
    assert_cached_rows_agree(Backend::available()[0], caches, text, batch_lines)
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn similar_and_mutated_rows_are_read_and_hashed_as_without_caches(
        text in mutated(similar_rows()),
        batch_lines in 1..6_usize,
        seed in any::<u64>(),
    ) {
        for caches in EAGER {
            let backend = Tuning::from_seed(seed).backend;
            assert_cached_rows_agree(backend, caches, &text.repeat(2), batch_lines);
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn whole_scans_of_similar_rows_equal_the_plain_verifier(
        text in mutated(similar_rows().prop_map(|rows| mend(&rows.repeat(2), |_| true))),
        caches in proptest::sample::select(&EAGER[..]),
        chunk_bytes in 800..3000_usize,
        seed in any::<u64>(),
    ) {
        let tuning = Tuning { caches, chunk_bytes, ..Tuning::from_seed(seed) };
        assert_scans_agree(&text, &head_for(&text), tuning);
    }
}

/// Without this, every other test here could pass with the caches never hit.
#[test]
fn the_caches_serve_most_rows_once_they_are_warm() {
    let text = sample_text(12_000);
    let hits = hits(Caches::Usual, &text, 100);
    assert!(hits.plans > 9000 && hits.beginnings > 4000, "{hits:?}");
    assert!(hits.blocks > hits.beginnings, "no second block was skipped: {hits:?}");
}

#[test]
fn plans_are_learned_again_after_rows_that_used_up_all_lessons() {
    let strange: String = (0..3000).map(|number| format!("{{\"key{number}\": 1}}\n")).collect();
    let hits = hits(Caches::Usual, &[strange.as_bytes(), &sample_text(6000)].concat(), 20);
    assert!(hits.plans > 3000, "{hits:?}");
}

#[test]
fn a_small_ledger_is_read_without_the_caches() {
    assert_eq!(hits(Caches::Usual, &sample_text(1600), 100), CacheHits::default());
}

/// Each changed row lies between two sound ones, which teach the caches whatever it has evicted.
#[test]
fn no_changed_byte_slips_through_what_was_learned() {
    let text = String::from_utf8(sample_text(300)).unwrap();
    for action in ["run-request-start", "run-request", "stage-proposal"] {
        let start = format!("{{\"action\": \"{action}\"");
        let row = text.lines().filter(|row| row.starts_with(&start)).max_by_key(|row| row.len());
        let row = row.unwrap().as_bytes();
        let sound = [row, b"\n"].concat();
        let mut ledger = sound.repeat(2);
        for at in 0..row.len() {
            let bytes = [b'"', b'\\', b' ', b']', b'0', 0x1f, 0x7f, row[at] ^ 1, row[at] ^ 0x80];
            for replacement in bytes.chunks(1).chain([&[][..], &[row[at]; 2]]) {
                ledger.extend([&row[..at], replacement, &sound[at + 1..]].concat());
            }
            ledger.extend(&sound);
        }
        let hits = hits(Caches::Roomy, &ledger, 1);
        assert!(hits.plans > row.len(), "{hits:?}");
        assert_eq!(hits.beginnings > row.len(), action.starts_with("run"), "{hits:?}");
    }
}

fn run(word: &str, rest: &str) -> String {
    format!(r#"{{"action": "run-request", "agent": "prover", "argv": ["lake", "{word}"]{rest}}}"#)
}

/// Beginnings are compared in overlapping blocks, and their hash leaves out the middle.
#[test]
fn beginnings_of_every_length_that_differ_in_any_one_byte() {
    for length in 1..135 {
        let word = "w".repeat(length);
        let mut rows = vec![run(&word, r#", "exit": 0"#); 2];
        for at in (0..length).step_by(7) {
            rows.push(run(&format!("{}x{}", &word[..at], &word[at + 1..]), r#", "exit": 0"#));
            rows.push(rows[0].clone());
        }
        let text = rows.join("\n") + &"\n".repeat(200);
        let beginning = run(&word, "").len() - "}".len();
        let is_remembered = hits(Caches::Roomy, text.as_bytes(), 1).beginnings > 0;
        assert_eq!(is_remembered, (65..=192).contains(&beginning), "{beginning}");
    }
}

#[test]
fn a_later_key_that_repeats_one_of_the_beginning_wins() {
    let rests = ["", "", r#", "agent": "other""#, r#", "argv": ["ls"]"#, r#", "action": 1"#, ""];
    let text = rests.map(|rest| run("build", rest) + "\n").concat().repeat(3);
    assert!(hits(Caches::Roomy, text.as_bytes(), 1).beginnings > 0);
}

#[test]
fn stretches_from_different_rows_join_only_where_the_keys_are_in_order() {
    let rows = [
        r#"{"a": "x y", "c": "x y", "d": 1}"#,
        r#"{"b": "x y", "e": "x y"}"#,
        r#"{"c": "x y", "e": "x y"}"#,
        r#"{"b": "x y", "c": "x y", "d": 1}"#,
        r#"{"e": "x y", "f": 1}"#,
        r#"{"e": "x y", "c": "x y", "d": 1}"#,
        r#"{"c": "x y", "c": "x y", "d": 1}"#,
        r#"{"a": "x y", "e": "x y", "d": 1}"#,
    ];
    let text = (rows.join("\n") + "\n").repeat(3);
    assert!(hits(Caches::Roomy, text.as_bytes(), 1).plans > 5);
}

/// When there are too many keys they are numbered anew, and a later one gets the number of `a`.
#[test]
fn a_stretch_does_not_outlive_the_number_of_its_key() {
    let mut text = "{\"a\": \"x y\", \"b\": true}\n".to_owned();
    for number in 0..200 {
        text += &format!("{{\"z{number}\": \"x y\"}}\n").repeat(2);
        text += &format!("{{\"z{number}\": \"x y\", \"b\": true}}\n");
    }
    assert!(hits(Caches::Roomy, text.as_bytes(), 1).plans > 150);
}

#[test]
fn a_value_of_the_wrong_type_in_a_gap_counts_as_absent() {
    let values = ["12", "345", "-1", "1.5", "9007199254740993", "[\"x\"]", "[1]", "[{}]", "{}"];
    let mut text = String::new();
    for key in ["argv", "duration_ms", "exit", "gates", "undeclared_writes"] {
        let rows = values.map(|value| format!("{{\"{key}\": {value}, \"z\": true}}\n"));
        text += &rows.concat().repeat(2);
    }
    assert!(hits(Caches::Roomy, text.as_bytes(), 1).plans > 0);
}

#[test]
fn a_beginning_is_not_counted_where_the_one_that_it_evicted_was() {
    let text = sample_text(400);
    for caches in EAGER {
        let tuning = Tuning { caches, chunk_bytes: 1500, threads: 1, ..Tuning::from_seed(1) };
        assert_scans_agree(&text, &head_for(&text), tuning);
    }
}

#[test]
fn more_keys_and_shapes_than_plans_can_hold_and_lines_too_long_for_them() {
    let mut text = String::new();
    for number in 0..400 {
        let row = format!("{{\"key{number}\": \"x y\", \"next{}\": {number}}}\n", number % 40);
        text += &row.repeat(2);
    }
    for length in [4000, 4100, 32_740, 32_750, 32_760, 70_000] {
        text += &format!("{{\"purpose\": \"{}\", \"time\": 1}}\n", " ".repeat(length)).repeat(2);
    }
    assert!(hits(Caches::Roomy, text.as_bytes(), 1).plans > 300);
}

/// The `mac` member is not signed, so the signed text may share fewer blocks than the line does.
#[test]
fn signatures_hold_wherever_the_mac_lies_and_across_a_change_of_key() {
    const NEW_KEY: &[u8] = b"another key, which is long enough to be one";
    for length in 40..70 {
        let rows = || vec![run(&"w".repeat(length), ""); 8];
        let (mut text, _) = appended(b"", rows(), KEY);
        let (later, head) = appended(&text, rows(), NEW_KEY);
        text.extend(later);
        let verdict = |keys: &[&[u8]]| {
            let keys = Keys::find(keys.iter().map(|key| KeySource::Bytes(key.to_vec()))).unwrap();
            let ledger = Ledger::from_bytes(&text[..]).head_bytes(&head[..]).keys(keys);
            let tuning =
                Tuning { chunk_bytes: 700, threads: 1, ..Tuning::from_seed(length as u64) };
            let ledger = Tuning { caches: Caches::Roomy, ..tuning }.apply(ledger);
            ledgerscan::verify(&ledger, &Default::default()).unwrap()
        };
        assert!(verdict(&[KEY, NEW_KEY]).is_consistent(), "{length}");
        assert_eq!(verdict(&[NEW_KEY]).findings_total(), 8, "{length}");
    }
}
