//! What the targets in `fuzz/fuzz_targets` do. It lives here so that `cargo test` can replay their corpus.
//!
//! Each does one thing with an input. Where there is a choice, the first bytes make it.

use super::agreement::{
    Tuning, assert_anchors_agree, assert_hashes_agree, assert_parsers_agree, assert_reports_agree,
    assert_rows_agree, assert_tuning_changes_nothing, assert_verdicts_agree,
};
use super::archives::{assert_frames_agree, assert_index_round_trips};
use super::caches::assert_cached_rows_agree;
use super::configuration::assert_configuration_edits_hold;
use super::exports::{assert_exports_agree, assert_logs_agree};
use super::grouping::{assert_patterns_hold, checked_shape};
use super::matchers::{assert_globs_agree, assert_searches_agree};
use super::plain_writer::{head_for, mend};
use super::proofs::{assert_only_the_truth_verifies, assert_proofs_agree};
use super::resuming::assert_resuming_agrees;
use super::round_trips::{
    assert_accepted_round_trips, assert_evidence_round_trips, assert_register_round_trips,
};
use super::secrets::{
    assert_known_values_agree, assert_row_search_agrees, assert_row_secrets_agree,
    assert_rules_agree,
};
use super::tampering::assert_tampering_agrees;
use super::tasks::assert_tasks_agree;
use super::work::assert_work_agrees;
use crate::ledger::backend::Backend;
use crate::ledger::scan::State;
use crate::report::{Counting, Grouping};
use crate::{Ledger, LineRange};

/// A fuzz target. It panics if the input shows a fault.
pub type Target = fn(&[u8]);

/// Every target, under the name of its folder in `fuzz/corpus`.
pub const TARGETS: [(&str, Target); 23] = [
    ("accepted", accepted),
    ("anchors", anchors),
    ("caches", caches),
    ("configuration", configuration),
    ("evidence", evidence),
    ("exports", exports),
    ("frames", frames),
    ("globs", globs),
    ("hashes", hashes),
    ("index", index),
    ("patterns", patterns),
    ("proofs", proofs),
    ("register", register),
    ("rows", rows),
    ("scan", scan),
    ("searches", searches),
    ("secrets", secrets),
    ("shapes", shapes),
    ("state", state),
    ("tampering", tampering),
    ("tasks", tasks),
    ("tree", tree),
    ("work", work),
];

fn backend(choice: u8) -> Backend {
    Tuning::from_bytes(choice, 0).backend
}

/// Whether `text` is read as it stands. The plain twins know neither compression nor a byte order
/// mark.
fn is_plain_text(text: &[u8]) -> bool {
    text.first().is_none_or(|first| b"{\n ".contains(first))
}

/// One back end's row reader, or the general parsers, against the plain parser.
pub fn rows(input: &[u8]) {
    match input {
        [choice @ ..192, text @ ..] => assert_rows_agree(backend(*choice), text),
        [_, text @ ..] => assert_parsers_agree(text),
        [] => {}
    }
}

/// The caches against the plain twins, on rows that are nearly those that they have learned.
///
/// After three bytes of choices come some edits of three bytes each, and then the rows.
pub fn caches(input: &[u8]) {
    let [choice, job, edit_count, rest @ ..] = input else { return };
    let Some((edits, rows)) = rest.split_at_checked(3 * usize::from(edit_count % 4)) else {
        return;
    };
    if rows.is_empty() || !is_plain_text(rows) {
        return;
    }
    let mut copies = vec![rows.to_vec(); 2];
    for &[high, low, byte] in edits.as_chunks().0 {
        let at = usize::from(u16::from_be_bytes([high & 0x3f, low])) % rows.len();
        let (removed, added) = [(1, 1), (1, 1), (0, 1), (1, 0)][usize::from(high >> 6)];
        copies.push([&rows[..at], &[byte][..added], &rows[at + removed..]].concat());
    }
    copies.push(rows.to_vec());
    let text = copies.join(&b'\n');

    let tuning = Tuning { chunk_bytes: 2 * rows.len() + 2, ..Tuning::from_bytes(*choice, 0) };
    if job % 4 > 0 {
        assert_cached_rows_agree(tuning.backend, tuning.caches, &text, usize::from(job / 64) + 1);
        return;
    }
    let text = mend(&text, |_| true);
    let head = head_for(&text);
    let ledger = tuning.apply(Ledger::from_bytes(&text[..]).head_bytes(&head[..]));
    assert_verdicts_agree(&ledger, &text, &head);
    assert_reports_agree(&ledger, &text, &head);
}

/// One back end's hashes and signatures against `sha2` and `hmac`.
pub fn hashes(input: &[u8]) {
    let [choice, count, key_length, rest @ ..] = input else { return };
    // Each of the next bytes is a message's length. The messages overlap, so that a short input
    // fills all lanes.
    let cut =
        |(start, length): (usize, &u8)| &rest[start..rest.len().min(start + usize::from(*length))];
    let mut messages: Vec<_> =
        rest.iter().take(usize::from(count % 36)).enumerate().map(cut).collect();
    messages.push(rest);
    assert_hashes_agree(
        backend(*choice),
        &rest[..rest.len().min(usize::from(*key_length))],
        &messages,
    );
}

/// One job on a whole ledger against the plain twins.
pub fn scan(input: &[u8]) {
    let [job, choice, chunk, left_broken, unanchored, text @ ..] = input else { return };
    if !is_plain_text(text) {
        return;
    }
    // A fuzzer cannot guess a hash, so the lines get their links and signatures here.
    let text = mend(text, |line| line >= 8 || left_broken >> line & 1 == 0);
    let head = head_for(&text[..text.len().saturating_sub(4 * usize::from(*unanchored))]);
    let tuning = Tuning::from_bytes(*choice, *chunk);
    let ledger = Ledger::from_bytes(&text[..]).head_bytes(&head[..]);
    match job % 8 {
        0 => assert_tuning_changes_nothing(&ledger, tuning),
        1..=3 => assert_verdicts_agree(&tuning.apply(ledger), &text, &head),
        _ => drop(assert_reports_agree(&tuning.apply(ledger), &text, &head)),
    }
}

/// Heads and checkpoints against the plain parser.
pub fn anchors(input: &[u8]) {
    assert_anchors_agree(input);
}

/// The register's reader, and an edit's round trip.
pub fn register(input: &[u8]) {
    // The file's own end serves as awkward text to write into it.
    assert_register_round_trips(
        input,
        &String::from_utf8_lossy(&input[input.len().saturating_sub(12)..]),
    );
}

/// Citations and notes through printing and parsing.
pub fn evidence(input: &[u8]) {
    assert_evidence_round_trips(&String::from_utf8_lossy(input));
}

/// The translation of a Python pattern. The lines are the pattern and two words.
pub fn patterns(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let mut lines = text.splitn(3, '\n');
    let [pattern, earlier, word] = [(); 3].map(|()| lines.next().unwrap_or_default());
    assert_patterns_hold(pattern, [earlier, word]);
}

/// The rules for paths. The lines are a rule and a path.
pub fn globs(input: &[u8]) {
    if let Some((glob, path)) = String::from_utf8_lossy(input).split_once('\n') {
        assert_globs_agree(glob, path);
    }
}

/// The search for text. The lines are the text and a row.
pub fn searches(input: &[u8]) {
    if let Some((wanted, row)) = String::from_utf8_lossy(input).split_once('\n') {
        assert_searches_agree(wanted, row);
    }
}

/// The rules for credentials, and their masking. The input is a row, or else words with a tab after each
/// but the last.
pub fn secrets(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if text.starts_with('{') {
        // Only a beginning that keeps coming is remembered.
        let rows = format!("{text}\n").repeat(40);
        assert_row_search_agrees(rows.as_bytes(), Tuning::from_seed(input.len() as u64));
        return assert_row_secrets_agree(&text);
    }
    let words: Vec<_> = text.split('\t').collect();
    assert_rules_agree(&words);
    assert_known_values_agree(&words[..words.len() - 1], words[words.len() - 1]);
}

/// An export in each format against its twin, or a log with and without its excerpt.
pub fn exports(input: &[u8]) {
    let [job, choice, chunk, text @ ..] = input else { return };
    let tuning = Tuning::from_bytes(*choice, *chunk);
    match job % 4 {
        _ if text.is_empty() || !is_plain_text(text) => {}
        0 => assert_logs_agree(text, job / 4, tuning),
        1 => assert_exports_agree(
            text,
            &[job / 4, *choice, *chunk][..usize::from(chunk % 3) + 1],
            tuning,
        ),
        _ => assert_exports_agree(text, &[], tuning),
    }
}

/// `tasks`, `stats` and `review` against their twins.
pub fn tasks(input: &[u8]) {
    if let [choice, chunk, script @ ..] = input {
        assert_tasks_agree(script, Tuning::from_bytes(*choice, *chunk));
    }
}

/// `audit`, `files` and `need advise` against their twins.
pub fn work(input: &[u8]) {
    if let [choice, chunk, script @ ..] = input {
        assert_work_agrees(script, Tuning::from_bytes(*choice, *chunk));
    }
}

/// The shape of a command with one word a line.
pub fn shapes(input: &[u8]) {
    checked_shape(&String::from_utf8_lossy(input).split('\n').collect::<Vec<_>>());
}

/// The reader of accepted findings.
pub fn accepted(input: &[u8]) {
    assert_accepted_round_trips(input);
}

/// Checkpoints, accepted findings and several keys against the plain verifier.
pub fn tampering(input: &[u8]) {
    if let [choice, chunk, script @ ..] = input {
        assert_tampering_agrees(script, Tuning::from_bytes(*choice, *chunk));
    }
}

/// Resuming from a saved state against a full scan, after an append and after a change of any byte.
/// Then the reader of that state, once it is damaged.
pub fn state(input: &[u8]) {
    let [options, chunk, split, place, byte, text @ ..] = input else { return };
    if !is_plain_text(text) {
        return;
    }
    let mut counting = Counting::default();
    if options & 1 != 0 {
        counting.grouping = Grouping::Shape;
    }
    match options >> 1 & 3 {
        0 => counting.filter.lines = LineRange::new(2, u64::from(options >> 4) + 2),
        1 => counting.filter.agents = vec!["a".to_owned()],
        _ => {}
    }
    let (earlier, mut changed) = (&text[..text.len() * usize::from(*split) / 255], text.to_vec());
    if let Some(old) =
        changed.get_mut(usize::from(u16::from_be_bytes([*split & 0xf, *place])) % text.len().max(1))
    {
        *old = *byte;
    }
    let texts = [(earlier, options >> 3), (text, chunk & 0x1f), (&changed[..], 0)];
    let texts = &texts[..if is_plain_text(&changed) { 3 } else { 2 }];
    let (mut stored, _) = assert_resuming_agrees(texts, &counting, Tuning::from_bytes(0, *chunk));
    // The MAC keeps a damaged state from being resumed, but its reader must still be safe.
    let place = stored.len() * usize::from(*place) / 256;
    stored[place] = *byte;
    drop(State::decode(&stored));
}

/// The configuration's reader against its editor.
pub fn configuration(input: &[u8]) {
    if let Ok(text) = str::from_utf8(input) {
        assert_configuration_edits_hold(text);
    }
}

/// The reader of an archive's index.
pub fn index(input: &[u8]) {
    assert_index_round_trips(input);
}

/// A segment's frames against `zstd`, and then their reader once they are damaged.
pub fn frames(input: &[u8]) {
    if let [size, place, flips, text @ ..] = input {
        assert_frames_agree(text, 1 + usize::from(*size), usize::from(*place), *flips);
    }
}

/// Seals and proofs against the plain tree.
pub fn tree(input: &[u8]) {
    let [choice, chunk, old, count, text @ ..] = input else { return };
    if is_plain_text(text) {
        let ledger = Tuning::from_bytes(*choice, *chunk).apply(Ledger::from_bytes(text));
        assert_proofs_agree(&ledger, text, usize::from(*old), usize::from(*count));
    }
}

/// The reader and the checker of seals and proofs.
pub fn proofs(input: &[u8]) {
    assert_only_the_truth_verifies(input);
}
