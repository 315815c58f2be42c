//! Holds the journal in a saved state equal to scans that read the rows themselves.

use super::agreement::Tuning;
use crate::ledger::pass::Pass;
use crate::report::journal::{JournalScope, LapseKind};
use crate::report::tally::Tally;
use crate::report::{self, Counting, Grouping, Measured, Report, Settings, state};
use crate::{Ledger, LineRange, Time};

/// Keeps a journal of `text` up to `split`, and resumes it on all of `text`. Its work from `since`
/// on must then be a report's of that window, and its lapses those of a report of each line.
pub fn assert_journal_agrees(
    text: &[u8],
    split: usize,
    since: Time,
    grouping: Grouping,
    tuning: Tuning,
) {
    let mut counting =
        Counting { grouping, min_repeats: 1.try_into().expect("1"), ..Counting::default() };
    let mut settings = Settings::new(&counting, None).expect("valid options");
    let earlier = since.plus_seconds(-86_400).unwrap_or(since);
    settings.journal = Some(JournalScope { since: earlier, after_line: 0, allowed: Vec::new() });

    let (mut stored, mut resumed) = (Vec::new(), None);
    for end in [split, text.len()] {
        let ledger = tuning.apply(Ledger::from_bytes(&text[..end]));
        let (mut pass, saved) = (Pass::open(&ledger).expect("plain text"), state::decode(&stored));
        let mut save = |state: &mut _| {
            stored = state::encode(state, &ledger.expected);
            Ok(())
        };
        resumed = Some(state::scan(&mut pass, &settings, saved, &mut save).expect("a scan"));
    }
    let Measured { verdict, journal, .. } = resumed.expect("two scans");
    let (journal, ledger) = (journal.expect("a journal"), Ledger::from_bytes(text));
    let scanned = |counting: &Counting| {
        let settings = Settings::new(counting, None).expect("valid options");
        report::measure(&ledger, &settings, None).expect("a full scan").tally
    };

    counting.filter.since = Some(since);
    let figures = |tally: Tally| {
        shared_figures(Report::of(&ledger, Measured::new(verdict.clone(), tally), &settings))
    };
    assert_eq!(figures(journal.recent.tally(|time| time >= since)), figures(scanned(&counting)));

    counting.filter.since = None;
    let line = 1 + split as u64 % verdict.rows.max(1);
    for first in [1, line] {
        counting.filter.lines = LineRange::new(first, u64::MAX);
        let conduct = scanned(&counting).conduct();
        let count = |kind| {
            journal.lapses.after(first - 1).iter().filter(|lapse| lapse.kind == kind).count() as u64
        };
        assert_eq!(
            [LapseKind::Incident, LapseKind::Unconfined, LapseKind::Grant].map(count),
            [conduct.incidents, conduct.unconfined_runs, conduct.grant_problems]
        );
    }
}

/// The figures that a journal has too, one line each and in no particular order.
fn shared_figures(report: Report) -> Vec<String> {
    let mut lines = vec![format!("{:?}", report.conduct)];
    for (name, agent) in report.agents {
        lines.extend((agent.refused > 0).then(|| format!("{name:?} {}", agent.refused)));
        for mut command in agent.commands {
            (command.first_line, command.last_line) = (0, 0);
            // Equal durations may be stored in different ways.
            command.durations = Default::default();
            lines.push(format!("{name:?} {command:?}"));
        }
    }
    lines.sort_unstable();
    lines
}
