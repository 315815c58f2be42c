//! What a watcher knows of the lines so far, and how it takes in new ones.

use std::sync::Mutex;
use std::time::Instant;

use super::alert::{Alert, AlertKind, WatchOptions};
use super::conduct::{Conduct, Event};
use super::familiar::Familiar;
use super::findings::FindingAlerts;
use crate::base::fs::FileVersion;
use crate::base::secret::Masker;
use crate::base::sync::lock;
use crate::base::time::Time;
use crate::error::Result;
use crate::ledger::chain::{Defect, DefectLog};
use crate::ledger::conduct::{LastLines, StartPairer, ViolationLog};
use crate::ledger::follower::{Extent, Follower, Proof};
use crate::ledger::pass::{Line, Pass, picking};
use crate::ledger::scan::Job;
use crate::ledger::secrets::Seeker;
use crate::report::tally::{Merge, Tally};
use crate::report::{Counting, Settings, Tallying};

/// After the earlier bytes were hashed, a ledger that only grows rests so many times as long.
const REST_FACTOR: u32 = 20;

/// A rewrite of the ledger discards it.
#[derive(Default)]
pub(super) struct Seen {
    pub(super) follower: Follower,
    /// The live ledger and the segments at the last poll.
    versions: Option<(FileVersion, Vec<FileVersion>)>,
    /// Whether they may have changed since the earlier bytes were last hashed.
    is_unproven: bool,
    rests_until: Option<Instant>,
    /// Whether the keys or the accepted findings have changed since the lines were checked.
    pub(super) has_new_expectations: bool,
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
    /// Makes sure that the lines which were read before are as they were, and returns an alert if
    /// they are not. If it reads them again, it adds to `alerts` what it newly finds in them.
    pub(super) fn detect_rewrite(
        &mut self,
        pass: &mut Pass,
        now: Time,
        alerts: &mut Vec<Alert>,
    ) -> Result<Option<Alert>> {
        self.findings.numbering = pass.snapshot().numbering();
        if !self.has_earlier_bytes(pass, now)? {
            let line = self.follower.chain.rows();
            let message = format!(
                "the ledger shrank, vanished, or was replaced or edited: it is no longer as it was up to line {line}; starting over"
            );
            return Ok(Some(Alert {
                line: Some(line),
                ..Alert::new(AlertKind::Rewritten, message, now)
            }));
        }
        if self.has_new_expectations {
            let (mut again, extent) =
                (Follower::default(), Extent::UpTo(self.follower.chain.position.offset));
            again.read_new_rows(pass, extent, || (), drop)?;
            let known = std::mem::replace(&mut self.follower, again).chain.log;
            alerts.extend(self.findings.of_rows(&self.follower.chain.log, &known, now));
            self.has_new_expectations = false;
        }
        Ok(None)
    }

    /// Hashes them at once if a file has changed and not grown, and else as often as a twentieth of a
    /// core allows. In between it looks only at the last stretch.
    fn has_earlier_bytes(&mut self, pass: &mut Pass, now: Time) -> Result<bool> {
        let (versions, started) = (pass.snapshot().versions(), Instant::now());
        let has_changed = self.versions.as_ref() != Some(&versions);
        let has_grown = self.versions.as_ref().is_some_and(|(live, segments)| {
            versions.0.has_grown_from(*live) && versions.1 == *segments
        });
        self.is_unproven |= has_changed;
        let is_rested = self.rests_until.is_none_or(|end| started >= end);
        let is_urgent = (has_changed && !has_grown) || self.has_new_expectations;
        let holds = if is_urgent || (self.is_unproven && is_rested) {
            let proof = self.follower.prove(pass)?;
            let threads = pass.ledger.thread_limit() as u32;
            self.rests_until = Some(started + started.elapsed() * threads * REST_FACTOR);
            self.is_unproven = versions.0.is_fresh(now);
            proof != Proof::Fails
        } else {
            !has_changed || self.follower.has_its_end(pass)?
        };
        self.versions = Some(versions);
        Ok(holds)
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
        let numbering = pass.snapshot().numbering();
        self.findings.numbering = numbering;
        // After an error the same rows are read again, so the starts and the tally change only on success.
        let (mut unpaired, tally) = (Vec::new(), Mutex::new(None));
        let tallying = Tallying(settings.rules());
        let pick = |(violations, events, last): &mut (ViolationLog, Vec<_>, LastLines),
                    line: &Line| {
            violations.add_row(line, &[]);
            events.extend(Event::of(line, options));
            if options.stuck.is_some() {
                last.add_row(line);
            }
        };
        let new_job = || {
            let tally = options.keeps_figures.then(|| tallying.picker(&tally));
            ((Seeker::default(), picking(pick)), (StartPairer::default(), tally))
        };
        // The sink runs on any thread. It borrows the masker, since a copy would cost each idle poll.
        let mut masker = Masker::with(std::mem::take);
        let sink = |((secrets, picked), (starts, _)): ((Vec<_>, _), _)| {
            let (violations, events, last): (ViolationLog, Vec<_>, _) = picked;
            // A row that raises nothing may still name a credential that a later alert would show.
            masker.learn_all(&secrets);
            let mut alerts = masker
                .scope(|| self.conduct.judge_rows(&violations, &events, options, familiar, now));
            alerts.sort_by_key(|alert| alert.line);
            alerts.into_iter().for_each(|alert| raise(alert.with_live_line(numbering)));
            unpaired.push((starts, last));
        };
        let new_defects = self.follower.read_new_rows(pass, Extent::WholeLines, new_job, sink);
        Masker::with(|own| *own = masker);
        let new_defects = new_defects?;
        for (starts, last) in unpaired {
            self.conduct.starts.extend(starts);
            self.conduct.last_lines.extend(last);
        }
        for alert in self.conduct.judge_starts(self.follower.chain.rows(), familiar, now) {
            raise(alert.with_live_line(numbering));
        }
        self.tally.merge(lock(&tally).take().unwrap_or_default());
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
        let mut ahead = self.follower.scout();
        let of_last_line = ahead.read_new_rows(pass, Extent::EndOfText, || (), drop)?;
        let of_ledger = pass.inspect(&ahead.chain).ledger_defects().into_iter().map(Defect::Ledger);
        let defects = of_last_line.ranges().iter().copied().map(Defect::Rows).chain(of_ledger);
        let is_mid_line = ahead.chain.rows() > self.follower.chain.rows();
        Ok(End {
            is_mid_line,
            lasting: self.findings.of_the_end(defects, is_mid_line, now, alerts),
        })
    }
}
