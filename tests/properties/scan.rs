use std::fs;
use std::os::unix::fs::FileExt;

use ledgerscan::internals::{
    Caches, Tuning, assert_reports_agree, assert_tuning_changes_nothing, assert_verdicts_agree,
    comparison_json, head_for, mend, review_json,
};
use ledgerscan::need::Register;
use ledgerscan::report::{self, Counting, Grouping, ReportOptions};
use ledgerscan::{ExportFormat, Filter, Ledger, Project, Team, render};
use proptest::prelude::*;
use tempfile::TempDir;

use crate::strategies::{ledger, mutated, seeded};

pub const LEDGER: &str = ".agentteams/proposal-ledger.jsonl";

pub fn assert_scans_agree(text: &[u8], head: &[u8], tuning: Tuning) {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join(".agentteams")).unwrap();
    fs::write(folder.path().join(LEDGER), text).unwrap();
    fs::write(folder.path().join(LEDGER).with_extension("head"), head).unwrap();
    let project = Project::open(&folder).unwrap();
    assert_verdicts_agree(&tuning.ledger(&project), text, head);
    assert_reports_agree(&tuning.ledger(&project), text, head);
    assert_tuning_changes_nothing(&Ledger::of(&project), tuning);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_tuning_equals_the_plain_verifier(
        text in mutated(ledger(25).prop_map(|ledger| mend(&ledger, |_| true))),
        unanchored_bytes in prop_oneof![3 => Just(0), 1 => 0..900_usize],
        seed in any::<u64>(),
    ) {
        let head = head_for(&text[..text.len().saturating_sub(unanchored_bytes)]);
        assert_scans_agree(&text, &head, Tuning::from_seed(seed));
    }
}

#[test]
fn faults_at_the_seams_of_batches_within_a_chunk() {
    let rows = "{\"mac\": \"\", \"prev\": \"\", \"time\": \"2026-10-01\"}\n".repeat(2100);
    for broken in [0, 1, 2, 1022, 1023, 1024, 1025, 1026, 2048, 2099] {
        let text = mend(rows.as_bytes(), |line| line != broken);
        // One chunk must hold all lines, or no batch would fill up.
        let tuning = Tuning { chunk_bytes: text.len(), ..Tuning::from_seed(broken as u64) };
        assert_scans_agree(&text, &head_for(&text), tuning);
    }
}

#[test]
fn a_fork_is_told_from_a_broken_link_at_the_seams() {
    let rows = "{\"mac\": \"\", \"prev\": \"\", \"time\": \"2026-10-01\"}\n".repeat(1030);
    let sound = mend(rows.as_bytes(), |_| true);
    for repeated in 1022..=1024 {
        let mut lines: Vec<_> = sound.split_inclusive(|byte| *byte == b'\n').collect();
        lines.insert(repeated, lines[repeated]);
        let text = lines.concat();
        let tuning = Tuning { chunk_bytes: text.len(), ..Tuning::from_seed(repeated as u64) };
        assert_scans_agree(&text, &head_for(&text), tuning);
    }
}

pub fn sample(rows: u64) -> (TempDir, Project) {
    let folder = TempDir::new().unwrap();
    let project = ledgerscan::write_sample(&folder, rows, 3).unwrap();
    (folder, project)
}

#[test]
fn every_job_gives_the_same_bytes_for_any_tuning() {
    let (_folder, project) = sample(1500);
    let register = Register::of(&project);
    let words = ["python3".to_owned()];
    register.cite(&Ledger::of(&project), "N-1", &words, &Filter::default()).unwrap();
    let mut counting = Counting::default();
    counting.grouping = Grouping::Allowlist(Team::of(&project));
    counting.filter.lines = "100-1400".parse().ok();
    let mut options = ReportOptions::default();
    options.counting = counting.clone();
    options.changes = Some(Default::default());

    let all_jobs = |ledger: &Ledger| {
        let mut exported = Vec::new();
        ledgerscan::export(ledger, &counting.filter, ExportFormat::Csv, &mut exported).unwrap();

        [
            String::from_utf8(exported).unwrap(),
            render::json(&report::build(ledger, &options).unwrap()),
            comparison_json(ledger, 700, &counting),
            serde_json::json!(register.cite(ledger, "N-1", &words, &Filter::default()).unwrap())["citation"].to_string(),
            render::json(&register.audit(ledger).unwrap()),
            review_json(&register, ledger),
        ]
    };
    let expected = all_jobs(&Ledger::of(&project));
    for tuning in (0..12).map(Tuning::from_seed) {
        assert!(all_jobs(&tuning.ledger(&project)) == expected, "{tuning:?}");
    }
}

fn is_caught(project: &Project, text: &[u8], seed: u64) -> bool {
    fs::write(project.root().join(LEDGER), text).unwrap();
    let tuning = Tuning { threads: 1, ..Tuning::from_seed(seed) };
    !ledgerscan::verify(&tuning.ledger(project), &Default::default()).unwrap().is_consistent()
}

#[test]
fn any_one_changed_byte_is_caught_without_a_key() {
    let (_folder, project) = sample(5);
    let sound = fs::read(project.root().join(LEDGER)).unwrap();
    assert!(!is_caught(&project, &sound, 0));
    let mut random = fastrand::Rng::with_seed(1);
    for at in 0..sound.len() {
        for byte in [sound[at] ^ 1, sound[at] ^ 0x20, b'\n', b'\r', b' ', random.u8(..)] {
            let mut changed = sound.clone();
            changed[at] = byte;
            assert!(
                changed == sound || is_caught(&project, &changed, random.u64(..)),
                "byte {at} as {byte}"
            );
        }
    }
}

#[test]
fn any_deleted_inserted_or_swapped_line_is_caught_without_a_key() {
    let (_folder, project) = sample(12);
    let sound = fs::read(project.root().join(LEDGER)).unwrap();
    let lines: Vec<_> = sound.split_inclusive(|byte| *byte == b'\n').collect();
    for (at, other) in
        (0..=lines.len()).flat_map(|at| (0..lines.len()).map(move |other| (at, other)))
    {
        let [mut deleted, mut inserted, mut swapped] =
            [lines.clone(), lines.clone(), lines.clone()];
        deleted.remove(other);
        inserted.insert(at, lines[other]);
        swapped.swap(at % lines.len(), other);
        // A forger without the key can still give an inserted row the right link.
        let linked = mend(&inserted.concat(), |line| line == at);
        for changed in [deleted.concat(), inserted.concat(), swapped.concat(), linked] {
            assert!(
                changed == sound || is_caught(&project, &changed, (at * 16 + other) as u64),
                "{at}, {other}"
            );
        }
    }
}

#[test]
fn bytes_that_are_rewritten_in_place_during_the_scan_cause_no_panic() {
    let (_folder, project) = sample(10);
    let row = "{\"action\":\"run-request\",\"agent\":\"é\\n\",\"argv\":[\"🚀é\"],\"x\":1.50,\"time\":\"2026-10-01T00:00Z\"}\n";
    let canonical = fs::read_to_string(project.root().join(LEDGER)).unwrap();
    let text = [row.repeat(20), canonical, "{\"torn\": \"éééé\n".repeat(5)].concat().repeat(4);
    fs::write(project.root().join(LEDGER), &text).unwrap();
    let file = fs::File::options().write(true).open(project.root().join(LEDGER)).unwrap();
    let tuning = Tuning { threads: 1, caches: Caches::Roomy, ..Tuning::from_seed(0) };
    let ledger = Tuning { chunk_bytes: 4000, memory_map: true, ..tuning }.ledger(&project);
    std::thread::scope(|scope| {
        let scans = scope.spawn(|| {
            for _ in 0..300 {
                let report = report::build(&ledger, &Default::default()).unwrap();
                assert!(!report.verdict.is_consistent() && render::json(&report).starts_with('{'));
                ledgerscan::export(&ledger, &Filter::default(), ExportFormat::Csv, &mut Vec::new())
                    .unwrap();
            }
        });
        let mut random = fastrand::Rng::with_seed(1);
        while !scans.is_finished() {
            // A change of the last bytes ends the scan with an error.
            let at = random.usize(8..text.len() - 1100);
            let junk = [random.choice(*b"\xf0\x80\"\\\n{9").unwrap(); 40];
            for bytes in [&junk[..random.usize(1..40)], &text.as_bytes()[at..at + 40]] {
                file.write_all_at(bytes, at as u64).unwrap();
            }
        }
    });
}
