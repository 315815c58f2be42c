//! Holds a scan that resumes from a saved state equal to a full scan, in memory.

use serde_json::{Value, json};

use super::agreement::Tuning;
use super::plain_writer::head_for;
use crate::Ledger;
use crate::audit::{Cuts, Judging, LikeRows, Sorting};
use crate::ledger::chain::Topic;
use crate::ledger::conduct::Pairing;
use crate::ledger::pass::Pass;
use crate::ledger::scan::{Analyses, Analysis, State, resume, scan};
use crate::need::Advising;
use crate::report::{Counting, Measured, Recording, Report, Sensitivity, Settings, Tallying};
use crate::work::tasks::{Tracking, Wanted};

/// All that some jobs find in `text`, and how many rows the state stood in for. Each bit of `jobs`
/// leaves one out, and the highest place a cut. The state is resumed from `stored` and saved there, if that is given.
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
    let cuts = Cuts { of_all: vec![u64::from(jobs >> 5) * 3], ..Cuts::default() };
    let judging = Judging::new(rules, None, &[], Sorting::ByLikeness(&cuts));
    let habits = Analysis::if_any(has(4).then_some(Advising { rules, brief: None }));
    let rows = judging.analysis();
    let [tasks, flagged] = [(4, Wanted::NoTask), (2, Wanted::Flagged)].map(|(bit, wanted)| {
        Analysis::if_any(has(bit).then_some(Tracking { filter: rules.filter, brief: None, wanted }))
    });
    let all: &Analyses = &[&tally, &starts, &record, &habits, &tasks, &flagged, &rows];
    let analyses = &all[..all.len() - usize::from(!has(3))];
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

    drop(rows);
    // Only what a verdict says about the state itself may differ.
    verdict.warnings = verdict.warnings_without(&[Topic::SavedState]);
    let (spared, last_sign_of_life) =
        (std::mem::take(&mut verdict.rows_not_reread), verdict.last_sign_of_life);
    let starts = starts.finish();
    // A saved state may have kept rows apart that no cut parts now.
    let on_both_sides = |like: &LikeRows| {
        [true, false].map(|is_before| {
            let spans =
                like.spans.iter().filter(|span| (span.last_line <= cuts.of_all[0]) == is_before);
            let first = spans.clone().next().map(|span| (span.first_line, &span.offence));
            json!([
                first,
                spans.clone().map(|span| span.count).sum::<u64>(),
                spans.map(|span| span.last_line).max()
            ])
        })
    };
    let violations: Vec<_> =
        judging.finish(&starts, verdict.rows).like_rows.iter().map(on_both_sides).collect();
    let tally = tally.finish().unwrap_or_default().with_starts(&starts, rules.filter, verdict.rows);
    let mut measured = Measured::new(verdict, tally);
    measured.record = Some(record.finish());
    let advice = habits.finish().commands(rules.grouping, None);
    (
        json!([
            Report::of(&ledger, measured, &settings),
            violations,
            advice,
            tasks.finish().conclude(None),
            flagged.finish().into_tasks(),
            last_sign_of_life
        ]),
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
