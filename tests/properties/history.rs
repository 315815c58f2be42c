//! A ledger that was archived at random points gives what the whole one gives.

use std::fs;
use std::path::PathBuf;

use ledgerscan::internals::{
    KEY, Tuning, archive_at_once, assert_frames_agree, assert_proofs_agree, head_for, mend,
};
use ledgerscan::report::{self, ReportOptions};
use ledgerscan::watch::{AlertKind, Watcher};
use ledgerscan::{KeySource, Keys, Ledger, Project};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::strategies::{ledger, mutated, seeded};

const TEAM: &[u8] = include_bytes!("../../corpora/team/.agentteams/proposal-ledger.jsonl");

/// A project and its archive.
struct History {
    home: TempDir,
    random: fastrand::Rng,
}

impl History {
    fn new(seed: u64) -> Self {
        let home = TempDir::new().unwrap();
        for folder in ["project/.agentteams", "archive"] {
            fs::create_dir_all(home.path().join(folder)).unwrap();
        }
        Self { home, random: fastrand::Rng::with_seed(seed) }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn put_live(&self, text: &[u8]) {
        let path = self.path("project/.agentteams/proposal-ledger.jsonl");
        fs::write(&path, text).unwrap();
        fs::write(path.with_extension("head"), head_for(text)).unwrap();
    }

    fn ledger(&mut self) -> Ledger {
        let project = Project::open(self.path("project")).unwrap();
        let ledger = Tuning::from_seed(self.random.u64(..)).ledger(&project);
        keyed(ledger.archive(self.path("archive")))
    }

    /// Compares a report with that of the same `rows` in one ledger. Gives the rows that a state
    /// spared.
    fn assert_reports_as(&mut self, rows: &[u8]) -> u64 {
        let mut options = ReportOptions::default();
        options.changes = self.random.bool().then(Default::default);
        match self.random.u8(..4) {
            0 => {
                options.counting.filter.lines = format!("{}-", self.random.u16(1..200)).parse().ok()
            }
            1 => options.counting.filter.since = "2026-10-03".parse().ok(),
            _ => {}
        }
        let whole = report::build(&whole(rows), &options).unwrap();
        options.state = (self.random.u8(..4) > 0).then(|| self.path("state"));
        let history = report::build(&self.ledger(), &options).unwrap();
        assert!(history.verdict.signatures_verified, "{:?}", history.verdict.findings());
        assert_eq!(figures(json!(history)), figures(json!(whole)), "{options:?}");
        history.verdict.rows_not_reread()
    }
}

fn keyed(ledger: Ledger) -> Ledger {
    ledger.keys(Keys::find([KeySource::Bytes(KEY.to_vec())]).unwrap())
}

fn whole(rows: &[u8]) -> Ledger {
    let text = mend(rows, |_| true);
    keyed(Ledger::from_bytes(&text[..]).head_bytes(head_for(&text)))
}

/// A report without what it says about files and hashes.
fn figures(mut report: Value) -> Value {
    for key in ["ledger", "last_hash", "archived_rows", "rows_not_reread", "warnings"] {
        report[key].take();
    }
    report
}

/// The lines of the timeline, without their numbers in the live ledger.
fn timeline(ledger: &Ledger) -> Vec<String> {
    let without_aside = |line: &str| match line.strip_suffix(" of the live ledger)") {
        Some(start) => start.rsplit_once(" (line ").unwrap().0.to_owned(),
        None => line.to_owned(),
    };
    ledgerscan::internals::log_text(ledger).lines().map(without_aside).collect()
}

/// Writes so many rows as a ledger in each turn, and archives all but perhaps the last. It checks
/// at random moments on the way, and gives the rows that a state spared.
fn assert_one_history(counts: &[usize], seed: u64) -> u64 {
    let (mut history, mut spared) = (History::new(seed), 0);
    let rows: Vec<_> = TEAM.split_inclusive(|byte| *byte == b'\n').collect();
    let mut watcher = Watcher::new(history.ledger(), Default::default());
    let (mut done, mut stored, mut checkpoints) = (0, Vec::new(), Vec::new());
    for (turn, count) in counts.iter().enumerate() {
        let mut text = Vec::new();
        for end in [done + history.random.usize(1..=*count), done + count] {
            text = mend(&rows[done..end].concat(), |_| true);
            history.put_live(&text);
            if history.random.bool() {
                spared += history.assert_reports_as(&rows[..end].concat());
                let verdict = ledgerscan::verify(&history.ledger(), &Default::default()).unwrap();
                checkpoints.push(verdict.checkpoint().unwrap());
            }
            let alerts = if history.random.bool() { watcher.poll().unwrap() } else { Vec::new() };
            let is_false = |kind| matches!(kind, AlertKind::Rewritten | AlertKind::Finding);
            assert!(!alerts.iter().any(|alert| is_false(alert.alert)), "{alerts:?}");
        }
        stored.extend_from_slice(&text);
        done += count;
        if turn + 1 < counts.len() || history.random.bool() {
            if history.random.u8(..5) == 0 {
                history.put_live(&[b"\xef\xbb\xbf", &text[..]].concat());
            }
            assert!(archive_at_once(&history.ledger(), &history.path("archive")).ok);
            if history.random.bool() {
                spared += history.assert_reports_as(&rows[..done].concat());
            }
        }
    }

    spared += history.assert_reports_as(&rows[..done].concat());
    assert_eq!(timeline(&history.ledger()), timeline(&whole(&rows[..done].concat())));
    let held = checkpoints.into_iter().fold(history.ledger(), Ledger::against);
    assert_eq!(ledgerscan::verify(&held, &Default::default()).unwrap().findings(), []);
    let (old, count) = (history.random.usize(..), history.random.usize(..));
    assert_proofs_agree(&history.ledger(), &stored, old, count);
    spared
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn for_any_points_options_and_states(counts in vec(1..60_usize, 1..6), seed in any::<u64>()) {
        assert_one_history(&counts, seed);
    }

    #[test]
    fn frames_give_back_any_text_or_an_error(
        text in mutated(ledger(20)),
        (frame_bytes, place, flips) in (1..2000_usize, 0..300_usize, any::<u8>()),
    ) {
        assert_frames_agree(&text, frame_bytes, place, flips);
    }
}

#[test]
fn a_state_goes_on_across_archives() {
    let spared: u64 = (0..8).map(|seed| assert_one_history(&[400, 1, 299, 200], seed)).sum();
    assert!(spared > 5000, "{spared}");
}
