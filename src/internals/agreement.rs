//! Holds each fast path equal to its plain twin.

use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::Range;

use sha2::{Digest as _, Sha256};

use super::caches::Caches;
use super::plain_figures;
use super::plain_json::{Object, Value, parse_object};
use super::plain_row::{PlainRow, assert_row};
use super::plain_verifier::{
    self, PlainExpectations, PlainFinding, PlainVerdict, count_of, is_signed, text_of,
};
use super::plain_writer::KEY;
use crate::base::text::pretty_json;
use crate::base::time::{RowClock, Time};
use crate::ledger::backend::Backend;
use crate::ledger::chain::Head;
use crate::ledger::json::Canonicalizer;
use crate::ledger::row::{Field, Index, RowReader};
use crate::ledger::sha256::{BatchHasher, HmacKey, Message, MessageBatch, Midstate};
use crate::render::{self, Style, ToText};
use crate::report::{self, Counting, Grouping, Report, ReportOptions};
use crate::{Cause, Checkpoint, Finding, KeySource, Keys, Ledger, Project, Verdict};

/// Settings that no result may depend on.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// From 1.
    pub chunk_bytes: usize,
    /// From 1.
    pub threads: usize,
    /// Whether to map the file.
    pub memory_map: bool,
    /// The instructions to use.
    pub backend: Backend,
    /// How much the caches keep.
    pub caches: Caches,
}

impl Tuning {
    /// Any settings, with chunks from one byte to a few rows.
    pub fn from_seed(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let magnitude = random.u32(0..13);
        Self {
            chunk_bytes: random.usize(1..=1 << magnitude),
            threads: random.usize(1..=3),
            memory_map: random.bool(),
            backend: random.choice(Backend::available()).expect("the portable back end"),
            caches: random.choice(Caches::ALL).expect("a kind"),
        }
    }

    /// Settings for a fuzzer: one thread, since others would make its coverage vary.
    pub(super) fn from_bytes(choice: u8, chunk: u8) -> Self {
        let (available, choice) = (Backend::available(), usize::from(choice));
        Self {
            chunk_bytes: 1 + 8 * usize::from(chunk),
            threads: 1,
            memory_map: false,
            backend: available[choice % available.len()],
            caches: Caches::ALL[choice / 8 % Caches::ALL.len()],
        }
    }

    /// The project's ledger with these settings.
    pub fn ledger(self, project: &Project) -> Ledger {
        self.apply(Ledger::of(project))
    }

    /// `ledger` with these settings.
    pub fn apply(self, ledger: Ledger) -> Ledger {
        let threads = NonZeroUsize::new(self.threads).unwrap_or(NonZeroUsize::MIN);
        let mut ledger = ledger.threads(threads).memory_map(self.memory_map);
        ledger.chunk_bytes = self.chunk_bytes;
        ledger.cache_limits = self.caches.limits();
        ledger.backend = Some(self.backend);
        ledger
    }
}

/// The back end hashes and signs `messages`, as one batch, as `sha2` and `hmac` do. Some lanes go
/// on from a state after their message's first blocks.
pub fn assert_hashes_agree(backend: Backend, key: &[u8], messages: &[&[u8]]) {
    let (text, prepared_key) = (messages.concat(), HmacKey::new(key));
    let (mut hashes, mut signatures) = (Vec::new(), Vec::new());
    let mut hasher = BatchHasher::new(backend.kernel);
    let (states, rests) = partly_hashed(Midstate::FRESH, messages);
    hasher.sha256(&MessageBatch { text: &text, states: &states, messages: &rests }, &mut hashes);
    let (states, rests) = partly_hashed(prepared_key.start(), messages);
    let batch = MessageBatch { text: &text, states: &states, messages: &rests };
    hasher.hmac(&prepared_key, &batch, &mut signatures);
    for (index, message) in messages.iter().enumerate() {
        let case = (backend.name(), message.len());
        assert_eq!(hashes[index].0[..], Sha256::digest(message)[..], "{case:?}");
        assert_eq!(signatures[index].0[..], plain_verifier::hmac(key, message), "{case:?}");
    }
}

/// Hashes up to two blocks of each message, and gives the states and what is left.
fn partly_hashed(start: Midstate, messages: &[&[u8]]) -> (Vec<Midstate>, Vec<Message>) {
    let (mut states, mut rests, mut offset) = (Vec::new(), Vec::new(), 0);
    for (index, message) in messages.iter().enumerate() {
        let blocks = message.as_chunks().0;
        let blocks = &blocks[..blocks.len().min(index % 3)];
        states.push(blocks.iter().fold(start, |state, block| state.after(block)));
        rests.push(Message {
            state: index,
            rest: offset + 64 * blocks.len()..offset + message.len(),
        });
        offset += message.len();
    }
    (states, rests)
}

fn canonical(row: &Object) -> Vec<u8> {
    Value::Object(row.clone()).dumps().into_bytes()
}

/// Both general parsers rewrite each line of `text` as the plain parser does.
pub fn assert_parsers_agree(text: &[u8]) {
    let mut parser = Canonicalizer::default();
    for line in plain_verifier::lines(text) {
        let (expected, shown) = (parse_object(line).as_ref().map(canonical), line.escape_ascii());
        let is_whole = parser.leading_object(line) == Ok(line.len());
        assert_eq!(
            is_whole.then(|| parser.canonical()),
            expected.as_deref(),
            "the fallback on {shown}"
        );
        assert_eq!(parser.object(line).ok(), expected.as_deref(), "simd-json on {shown}");
    }
}

/// The index, the scanner, the rewriters and the clock read each line of `text` as the plain parser
/// does.
///
/// One reader sees all lines twice, so that what it has learned meets lines that it does and does
/// not fit.
pub fn assert_rows_agree(backend: Backend, text: &[u8]) {
    let lines = plain_verifier::lines(text);
    let (mut index, mut reader, mut clock) =
        (Index::default(), RowReader::new(backend.classifier), RowClock::default());
    let source = index.build(backend.classifier, text);
    assert_eq!(source.lines().map(|line| &text[line]).collect::<Vec<_>>(), lines);
    let mut next_stop = text.len();
    for (at, byte) in text.iter().enumerate().rev() {
        if matches!(byte, b'"' | b'\\' | ..b' ' | 0x7f..) {
            next_stop = at;
        }
        assert_eq!(source.next_stop(at), next_stop, "from {at} in {}", text.escape_ascii());
    }
    let rows: Vec<_> = lines.iter().map(|line| PlainRow::of(line)).collect();
    for (number, line) in source.lines().enumerate().chain(source.lines().enumerate()) {
        let shown = lines[number].escape_ascii();
        let row = reader.read(&source, line).ok();
        assert_row(row.as_ref(), rows[number].as_ref(), lines[number]);
        let Some(row) = row else { continue };
        if let Some(time) = row.raw_str(Field::Time) {
            assert_eq!(clock.read(time), Time::absolute(&String::from_utf8_lossy(time)), "{shown}");
        }
        let mut strict = Vec::new();
        row.json().push_strict(&mut strict);
        assert!(serde_json::from_slice::<serde::de::IgnoredAny>(&strict).is_ok(), "{shown}");
    }
}

/// A head or a checkpoint is read as the plain parser reads it, and a checkpoint survives being
/// stored.
pub fn assert_anchors_agree(text: &[u8]) {
    let has_mac = |head: &Object| head.contains_key(&super::plain_json::text("mac"));
    let plain = parse_object(text).map(|head| {
        (count_of(&head), text_of(&head, "last"), has_mac(&head), is_signed(&head, KEY))
    });
    let head = Head::parse(text).map(|head| {
        (head.count, head.last.clone(), head.has_mac(), head.is_signed_with(&HmacKey::new(KEY)))
    });
    assert_eq!(head, plain);

    let checkpoint = Checkpoint::parse(text, "saved").ok();
    let has_cuts =
        parse_object(text).is_some_and(|head| head.contains_key(&super::plain_json::text("cuts")));
    if !has_cuts && let Some((count, last, ..)) = plain {
        let last = last
            .filter(|last| last.len() == 64 && last.chars().all(|digit| digit.is_ascii_hexdigit()));
        let expected = match count {
            Some(0) => Some((0, None)),
            _ => count.zip(last).map(|(count, last)| (count, Some(last.to_lowercase()))),
        };
        assert_eq!(
            checkpoint.clone().map(|checkpoint| (checkpoint.count, checkpoint.last)),
            expected
        );
    }
    if let Some(checkpoint) = checkpoint {
        // An old head is written back as a checkpoint, since its signature is not kept.
        let written = Checkpoint::parse(pretty_json(&checkpoint).as_bytes(), "saved").ok();
        assert_eq!(written, Some(Checkpoint { is_old_head: false, ..checkpoint }));
    }
}

/// A keyed `verify` of `ledger`, which holds `text` and `head`, finds what the plain verifier does.
pub fn assert_verdicts_agree(ledger: &Ledger, text: &[u8], head: &[u8]) {
    let keys = Keys::find([KeySource::Bytes(KEY.to_vec())]).expect("a key");
    let verdict =
        crate::verify(&ledger.clone().keys(keys), &Default::default()).expect("a verdict");
    let expected = PlainExpectations { keys: vec![KEY], ..PlainExpectations::default() };
    assert_verdict(&verdict, &plain_verifier::verify(text, head, &expected));
}

/// A report on `ledger`, which holds `text` and `head`, finds and counts what the plain twins do.
pub fn assert_reports_agree(ledger: &Ledger, text: &[u8], head: &[u8]) -> Report {
    let options = ReportOptions {
        counting: Counting { min_repeats: NonZeroU64::MIN, ..Counting::default() },
        ..ReportOptions::default()
    };
    let report = report::build(ledger, &options).expect("a report");
    let plain = plain_verifier::verify(text, head, &PlainExpectations::default());
    assert_verdict(&report.verdict, &plain);
    assert_figures(&report, &plain);
    report
}

/// A report by shape renders to the same printable text however the scan is tuned.
pub fn assert_tuning_changes_nothing(ledger: &Ledger, tuning: Tuning) {
    let options = ReportOptions {
        counting: Counting {
            grouping: Grouping::Shape,
            min_repeats: NonZeroU64::MIN,
            ..Counting::default()
        },
        ..ReportOptions::default()
    };
    let [plain, tuned] = [ledger, &tuning.apply(ledger.clone())].map(|ledger| {
        let report = report::build(ledger, &options).expect("a report");
        render::json(&report) + &report.to_text(&Style { width: Some(60), color: false })
    });
    assert_eq!(plain, tuned, "{tuning:?}");
    assert!(plain.split('\n').all(|line| render::printable(line) == line));
}

pub(super) fn assert_verdict(verdict: &Verdict, plain: &PlainVerdict) {
    let as_plain = |finding: &Finding| PlainFinding {
        kind: finding.kind,
        line: finding.line,
        is_fork: finding.cause == Some(Cause::Fork),
    };
    let (mut listed, others): (Vec<PlainFinding>, Vec<_>) =
        plain.findings.iter().partition(|finding| finding.line.is_some());
    listed.truncate(1000);
    listed.extend(others);
    assert_eq!(verdict.findings().iter().map(as_plain).collect::<Vec<_>>(), listed);
    assert_eq!(verdict.findings_total(), plain.findings.len() as u64);

    let accepted = verdict.accepted.iter().map(|accepted| as_plain(&accepted.finding));
    assert_eq!(accepted.collect::<Vec<_>>(), plain.accepted);
    assert_eq!(verdict.signatures_verified, plain.signatures_verified);
    assert_eq!(verdict.rows, plain.line_count());
    assert_eq!(verdict.last_hash, plain.hash_of(plain.line_count()));
    assert_eq!(verdict.unreadable_rows, plain.line_count() - plain.rows.len() as u64);
}

fn assert_figures(report: &Report, plain: &PlainVerdict) {
    let without_unmodelled = |agent| {
        let mut figures = serde_json::to_value(agent).expect("figures are JSON");
        if let Some(figures) = figures.as_object_mut() {
            figures.retain(|key, _| key != "register");
        }
        figures
    };
    let (mut ours, mut theirs): (Vec<_>, _) = (
        report.agents.values().map(without_unmodelled).collect(),
        plain_figures::agents(&plain.rows),
    );
    // A name with a lone surrogate sorts by its escape in a report, and by its code point in the
    // twin.
    if report.agents.keys().any(|name| name.contains("\\ud")) {
        ours.sort_by_key(ToString::to_string);
        theirs.sort_by_key(ToString::to_string);
    }
    assert_eq!(ours, theirs);

    let days =
        report.days.iter().map(|day| (day.day, day.runs, day.total_ms, day.failed, day.refused));
    assert_eq!(days.collect::<Vec<_>>(), plain_figures::days(&plain.rows));
}

/// How many lines the scanner does not take as they are, so that they are rewritten first.
pub fn lines_off_the_tuned_path(text: &[u8]) -> usize {
    let classifier = Backend::available()[0].classifier;
    let (mut index, mut reader) = (Index::default(), RowReader::new(classifier));
    let source = index.build(classifier, text);
    let mut is_read_in_place = |line: Range<usize>| {
        reader.read(&source, line.clone()).is_ok_and(|row| std::ptr::eq(row.json().0, &text[line]))
    };
    source.lines().filter(|line| !is_read_in_place(line.clone())).count()
}
