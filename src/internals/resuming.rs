//! Holds a scan that resumes from a saved state equal to a full scan, in memory.

use serde_json::{Value, json};

use super::agreement::Tuning;
use super::plain_writer::head_for;
use crate::Ledger;
use crate::ledger::chain::Topic;
use crate::ledger::conduct::{Logging, Pairing};
use crate::ledger::pass::Pass;
use crate::ledger::scan::{Analyses, Analysis, State, resume, scan};
use crate::need::Advising;
use crate::report::{Counting, Measured, Recording, Report, Sensitivity, Settings, Tallying};

/// All that some jobs find in `text`, and how many rows the state stood in for. Each bit of `jobs`
/// leaves one out. The state is resumed from `stored` and saved there, if that is given.
fn findings(
    text: &[u8],
    counting: &Counting,
    jobs: u8,
    tuning: Tuning,
    stored: Option<&mut Vec<u8>>,
) -> (Value, u64) {
    let settings = Settings::new(counting, Some(Sensitivity::default())).expect("valid options");
    let (ledger, rules) =
        (tuning.apply(Ledger::from_bytes(text).head_bytes(head_for(text))), settings.rules());
    let has = |bit: u8| jobs >> bit & 1 == 0;
    let (tally, starts) = (
        Analysis::if_any(has(0).then_some(Tallying(rules))),
        Analysis::if_any(has(1).then_some(Pairing)),
    );
    let record = Analysis::if_any(has(2).then_some(Recording(rules)));
    let log = Analysis::if_any(has(3).then_some(Logging { allowed: &[] }));
    let habits = Analysis::if_any(has(4).then_some(Advising { rules, admission: None }));
    let analyses: &Analyses = &[&tally, &starts, &record, &log, &habits];
    let mut verdict = match stored {
        None => scan(&ledger, None, None, analyses),
        Some(stored) => {
            let (mut pass, saved) =
                (Pass::open(&ledger).expect("plain text"), State::decode(stored));
            resume(&mut pass, saved, analyses, &mut |payload| {
                payload.clone_into(stored);
                Ok(())
            })
        }
    }
    .expect("a scan");

    // Only what a verdict says about the state itself may differ.
    verdict.warnings = verdict.warnings_without(&[Topic::SavedState]);
    let (spared, last_sign_of_life) =
        (std::mem::take(&mut verdict.rows_not_reread), verdict.last_sign_of_life);
    let tally = tally.finish().unwrap_or_default().with_starts(
        &starts.finish(),
        rules.filter,
        verdict.rows,
    );
    let mut measured = Measured::new(verdict, tally);
    measured.record = Some(record.finish());
    let log = log.finish();
    let violations: Vec<_> = log.after(0).map(|one| (one.line, one.agent, one.deed)).collect();
    let advice = habits.finish().commands(rules.grouping);
    (
        json!([Report::of(&ledger, measured, &settings), violations, advice, last_sign_of_life]),
        spared,
    )
}

/// Scans each of the `texts` in turn with one state, and with the jobs that its byte chooses. Each
/// result must be that of a full scan, however the text differs from the one before. Returns the
/// last state, and how many rows the last scan was spared.
pub fn assert_resuming_agrees(
    texts: &[(&[u8], u8)],
    counting: &Counting,
    tuning: Tuning,
) -> (Vec<u8>, u64) {
    let (mut stored, mut spared) = (Vec::new(), 0);
    for &(text, jobs) in texts {
        let resumed;
        (resumed, spared) = findings(text, counting, jobs, tuning, Some(&mut stored));
        assert_eq!(resumed, findings(text, counting, jobs, tuning, None).0);
    }
    (stored, spared)
}
