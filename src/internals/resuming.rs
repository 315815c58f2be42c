//! Holds a scan that resumes from a saved state equal to a full scan, in memory.

use super::agreement::Tuning;
use super::plain_writer::head_for;
use crate::ledger::chain::Topic;
use crate::ledger::pass::Pass;
use crate::report::{self, Counting, Report, Sensitivity, Settings, state};
use crate::{Ledger, render};

/// Scans `text` up to `split` and stores the state. Then it resumes on all of `text`, and compares
/// that report with a full scan's. Returns the stored state.
pub(super) fn assert_resuming_agrees(
    text: &[u8],
    split: usize,
    counting: &Counting,
    changes: Option<Sensitivity>,
    tuning: Tuning,
) -> Vec<u8> {
    let settings = Settings::new(counting, changes).expect("valid options");
    let ledger_of = |text: &[u8]| tuning.apply(Ledger::from_bytes(text).head_bytes(head_for(text)));
    let (earlier, whole) = (ledger_of(&text[..split]), ledger_of(text));

    let mut stored = Vec::new();
    let mut pass = Pass::open(&earlier).expect("plain text");
    state::scan(&mut pass, &settings, None, &mut |state| {
        stored = state::encode(state, &earlier.expected);
        Ok(())
    })
    .expect("a first scan");

    let saved = state::decode(&stored).expect("the state that was just stored");
    let mut pass = Pass::open(&whole).expect("plain text");
    let mut resumed =
        state::scan(&mut pass, &settings, Some(saved), &mut |_| Ok(())).expect("a scan");
    if !counting.filter.is_window() {
        let whole_lines = text[..split].iter().filter(|byte| **byte == b'\n').count();
        assert_eq!(resumed.verdict.rows_not_reread(), whole_lines as u64, "it did not resume");
    }

    // Only what a report says about the state itself may differ.
    resumed.verdict.warnings = resumed.verdict.warnings_without(&[Topic::SkippedRows]);
    resumed.verdict.checked.resumed = None;
    let full = report::measure(&whole, &settings, None).expect("a full scan");
    let [resumed, full] =
        [resumed, full].map(|measured| render::json(&Report::of(&whole, measured, &settings)));
    assert_eq!(resumed, full);
    stored
}
