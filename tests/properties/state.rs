//! Resuming from a saved state gives what a full scan gives.

use std::fs;

use ledgerscan::internals::{KEY, Tuning, assert_resuming_agrees, head_for, mend};
use ledgerscan::report::{self, Grouping, Report, ReportOptions};
use ledgerscan::{KeySource, Keys, Project};
use proptest::prelude::*;
use serde_json::Value;

use crate::strategies::{ledger, mutated, seeded};

fn any_options(random: &mut fastrand::Rng, grouping: &Grouping) -> ReportOptions {
    let mut options = ReportOptions::default();
    options.counting.grouping = grouping.clone();
    options.counting.min_repeats = random.u64(1..3).try_into().unwrap();
    options.changes = random.bool().then(Default::default);
    match random.u8(..6) {
        0 => {
            options.counting.filter.lines =
                format!("{}-{}", random.u8(1..9), random.u8(9..30)).parse().ok()
        }
        1 => options.counting.filter.since = "2026-10-05".parse().ok(),
        2 => options.counting.filter.agents = vec!["prover".to_owned()],
        _ => {}
    }
    options
}

/// The report, without what it says about the state.
fn essence(report: Report) -> Value {
    let mut json = serde_json::to_value(report).unwrap();
    json["rows_not_reread"].take();

    json
}

/// Grows `text` by appends that end anywhere, also inside a line. Gives the rows that were spared.
fn assert_resumes(text: &[u8], seed: u64) -> u64 {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
    fs::create_dir(folder.path().join(".agentteams")).unwrap();
    let path = folder.path().join(".agentteams/proposal-ledger.jsonl");
    let project = Project::open(&folder).unwrap();
    let grouping = if random.bool() { Grouping::Shape } else { Grouping::Prefix };
    let keys = Keys::find(random.bool().then(|| KeySource::Bytes(KEY.to_vec()))).unwrap();
    let mut ends: Vec<_> =
        (0..4).map(|_| random.usize(..=text.len())).chain([text.len(); 2]).collect();
    ends.sort_unstable();

    let mut spared = 0;
    for end in ends {
        let anchored = if random.u8(..4) == 0 { random.usize(..=end) } else { end };
        fs::write(&path, &text[..end]).unwrap();
        fs::write(path.with_extension("head"), head_for(&text[..anchored])).unwrap();
        let ledger = Tuning::from_seed(random.u64(..)).ledger(&project).keys(keys.clone());
        let mut options = any_options(&mut random, &grouping);
        let full = report::build(&ledger, &options).unwrap();
        options.state = Some(folder.path().join("state"));
        let resumed = report::build(&ledger, &options).unwrap();
        spared += resumed.verdict.rows_not_reread();
        assert_eq!(essence(resumed), essence(full), "{options:?}");
    }
    spared
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn for_any_ledger_damage_options_and_appends(
        text in mutated(ledger(25).prop_map(|ledger| mend(&ledger, |_| true))),
        seed in any::<u64>(),
    ) {
        assert_resumes(&text, seed);
    }

    #[test]
    fn for_any_jobs_and_any_change_between_two_scans(
        text in ledger(25).prop_map(|ledger| mend(&ledger, |_| true)),
        seed in any::<u64>(),
    ) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (earlier, mut changed) = (&text[..random.usize(..=text.len())], text.clone());
        if text.len() > 4 {
            changed[random.usize(4..text.len())] = random.u8(..);
        }
        let texts = [earlier, &text, &text, &changed, &text].map(|text| (text, random.u8(..)));
        let counting = any_options(&mut random, &Grouping::Shape).counting;
        assert_resuming_agrees(&texts, &counting, Tuning::from_seed(seed));
    }
}

#[test]
fn for_a_ledger_of_real_commands() {
    let text = include_bytes!("../../corpora/runner/base/.agentteams/proposal-ledger.jsonl");
    assert!((0..12).map(|seed| assert_resumes(text, seed)).sum::<u64>() > 1000);
}

#[test]
fn after_a_change_of_each_byte_in_turn() {
    // The second line is cut short, so no later hash depends on the first.
    let text = mend(b"{\"agent\": \"a\", \"mac\": \"\", \"prev\": \"\"}\n{\"ag\n{\"mac\": \"\", \"prev\": \"\"}\r\n", |_| true);
    for place in 1..text.len() {
        let (mut changed, tuning) = (text.clone(), Tuning::from_seed(place as u64));
        let spared = |later: &[u8]| {
            assert_resuming_agrees(&[(&text, 0), (later, 0)], &Default::default(), tuning).1
        };
        assert_eq!(spared(&changed), 3);
        changed[place] ^= 1;
        assert_eq!(spared(&changed), 0, "byte {place}");
    }
}
