//! What a watcher knows of the lines so far, and how it takes in new ones.

use super::alert::{Alert, AlertKind, WatchOptions};
use super::conduct::{Conduct, EventPicker};
use super::familiar::Familiar;
use super::findings::FindingAlerts;
use crate::base::time::Time;
use crate::error::Result;
use crate::ledger::chain::{Defect, DefectLog};
use crate::ledger::follower::{Continuity, Extent, Follower};
use crate::ledger::input::FileIdentity;
use crate::ledger::open_starts::{LastLines, StartPairer};
use crate::ledger::pass::{Aggregator, Pass};
use crate::report::tally::{Counter, Merge, Tally};
use crate::report::{Counting, Settings};

/// A rewrite of the ledger discards it.
pub(super) struct Seen {
    pub(super) follower: Follower,
    /// The file whose earlier lines were last confirmed.
    file: Option<FileIdentity>,
    /// Whether the accepted findings have changed since then.
    pub(super) has_new_accepted: bool,
    pub(super) tally: Tally,
    pub(super) conduct: Conduct,
    pub(super) findings: FindingAlerts,
}

/// What follows the last whole line, and the state of the head.
pub(super) struct End {
    pub(super) is_mid_line: bool,
    /// Its defects that have lasted too long for a writer to be about to mend them.
    pub(super) lasting: Vec<Defect>,
}

impl Seen {
    pub(super) fn nothing(now: Time) -> Self {
        Self {
            follower: Follower::new(now),
            file: None,
            has_new_accepted: false,
            tally: Tally::default(),
            conduct: Conduct::default(),
            findings: FindingAlerts::default(),
        }
    }

    /// Makes sure that the lines which were read before are as they were, and returns an alert if
    /// they are not. If it reads them again, it adds to `alerts` what it newly finds in them.
    pub(super) fn detect_rewrite(
        &mut self,
        pass: &mut Pass,
        now: Time,
        alerts: &mut Vec<Alert>,
    ) -> Result<Option<Alert>> {
        self.findings.numbering = pass.snapshot().numbering();
        let (line, file) = (self.follower.chain.rows(), pass.file_identity());
        let what_happened = match self.follower.continuity(pass, now)? {
            Continuity::LastLineGone => &format!(
                "the ledger shrank, vanished or was replaced: it no longer has line {line}"
            ),
            Continuity::Unbroken if file == self.file && !self.has_new_accepted => return Ok(None),
            _ => match self.follower.confirm_earlier_lines(pass, now)? {
                Some(known) => {
                    (self.file, self.has_new_accepted) = (file, false);
                    alerts.extend(self.findings.of_rows(&self.follower.chain.log, &known, now));
                    return Ok(None);
                }
                None => "earlier lines were read again, and have changed",
            },
        };
        let alert =
            Alert::new(AlertKind::Rewritten, format!("{what_happened}; starting over"), now);
        Ok(Some(Alert { line: Some(line), ..alert }))
    }

    /// Takes in the new whole lines, raises their alerts about conduct, and returns their defects.
    pub(super) fn read_new_rows(
        &mut self,
        pass: &mut Pass,
        options: &WatchOptions,
        familiar: &mut Familiar,
        now: Time,
        mut raise: impl FnMut(Alert) + Send,
    ) -> Result<DefectLog> {
        let settings = Settings::new(&Counting::default(), None)?;
        let (pairs_starts, numbering) = (options.stuck.is_some(), pass.snapshot().numbering());
        self.findings.numbering = numbering;
        let new_job = || {
            let counter = options.keeps_figures.then(|| Counter::new(settings.rules()));
            (
                (counter, pairs_starts.then(LastLines::default)),
                (EventPicker::new(*options), pairs_starts.then(StartPairer::default)),
            )
        };
        // After an error the same rows are read again, so the open starts change only on success.
        let mut open_starts = self.conduct.open_starts.clone();
        let ((counter, last_lines), new_defects) = self.follower.read_new_rows(
            pass,
            Extent::WholeLines,
            new_job,
            |(events, unpaired), _| {
                for event in &events {
                    let incident = self.conduct.judge_incident(event, familiar, now);
                    let rate = self.conduct.judge_rate(event, options, familiar, now);
                    let bounds = self.conduct.judge_bounds(event, familiar, now);
                    for alert in [incident, bounds, rate].into_iter().flatten() {
                        raise(alert.with_live_line(numbering));
                    }
                }
                open_starts.extend(unpaired.unwrap_or_default());
                Ok(())
            },
        )?;
        self.file = pass.file_identity();
        self.conduct.open_starts = open_starts;
        self.conduct.last_lines.merge(last_lines.unwrap_or_default());
        if let Some(counter) = counter {
            self.tally.merge(counter.tally);
        }
        Ok(new_defects)
    }

    /// Judges the head, and a line that has no end yet. That line is read on a copy, and again next
    /// time.
    pub(super) fn judge_the_end(
        &mut self,
        pass: &mut Pass,
        now: Time,
        alerts: &mut Vec<Alert>,
    ) -> Result<End> {
        let mut ahead = self.follower.clone();
        let ((), of_last_line) =
            ahead.read_new_rows(pass, Extent::EndOfText, || ((), ()), |(), _| Ok(()))?;
        let of_ledger = pass.inspect(&ahead.chain).ledger_defects().into_iter().map(Defect::Ledger);
        let defects = of_last_line.ranges().iter().copied().map(Defect::Rows).chain(of_ledger);
        let is_mid_line = ahead.chain.rows() > self.follower.chain.rows();
        Ok(End {
            is_mid_line,
            lasting: self.findings.of_the_end(defects, is_mid_line, now, alerts),
        })
    }
}
