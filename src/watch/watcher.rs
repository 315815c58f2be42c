//! Follows a ledger by polling it, since change notices are silent on many mounts.

use std::time::Duration;

use super::alert::{Alert, AlertKind, WatchOptions};
use super::conduct::{Conduct, EventPicker};
use super::episodes::Episodes;
use super::findings::FindingAlerts;
use crate::base::text::{counted, units};
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Defect, DefectLog, Defects, Verdict};
use crate::ledger::follower::{Continuity, Extent, Follower};
use crate::ledger::open_starts::{LastLines, StartPairer};
use crate::ledger::pass::{Aggregator, Pass};
use crate::report::tally::{Counter, Merge, Tally};
use crate::report::{Counting, Measured, Report, Settings};

/// A ledger that is being replaced can fail to be read for a moment. This many failures in a row
/// are an error.
const MAX_FAILURES: u32 = 10;

/// Follows one ledger. It reads only what is new, and all of it again once a day.
pub struct Watcher {
    ledger: Ledger,
    options: WatchOptions,
    /// `None` before the first poll.
    seen: Option<Seen>,
    /// How many polls in a row have failed.
    failures: u32,
    silences: Episodes<()>,
    was_silent: bool,
}

/// What is known of the ledger's whole lines so far. A rewrite of the ledger discards it.
struct Seen {
    follower: Follower,
    /// False until the rows that were there at the start have been read.
    has_caught_up: bool,
    tally: Tally,
    conduct: Conduct,
    findings: FindingAlerts,
    /// The last poll's verdict, if the figures are kept.
    verdict: Option<Verdict>,
    last_activity: Time,
}

impl Watcher {
    /// How long to wait between polls, so that an alert comes within two seconds.
    pub const INTERVAL: Duration = Duration::from_millis(200);

    /// Nothing is read until the first [`Self::poll`]. The ledger need not exist yet.
    pub fn new(ledger: Ledger, options: WatchOptions) -> Self {
        // A map would raise a signal if the ledger were truncated, which is one of the things to
        // tell.
        let ledger = ledger.memory_map(false);
        Self {
            ledger,
            options,
            seen: None,
            failures: 0,
            silences: Episodes::default(),
            was_silent: false,
        }
    }

    /// Reads what is new, and gives the alerts that it raises. The first is `started`. Rows from
    /// before that raise only `finding` and `stuck`.
    ///
    /// # Errors
    ///
    /// If the ledger is no plain file, or cannot be read at the first poll or at ten in a row.
    pub fn poll(&mut self) -> Result<Vec<Alert>> {
        self.poll_at(Time::now())
    }

    pub(crate) fn poll_at(&mut self, now: Time) -> Result<Vec<Alert>> {
        let (is_first, mut alerts) = (self.seen.is_none(), Vec::new());
        match self.raise_alerts(now, &mut alerts) {
            Err(error) if is_first || self.failures + 1 >= MAX_FAILURES => return Err(error),
            Err(_) => self.failures += 1,
            Ok(()) => self.failures = 0,
        }
        Ok(alerts)
    }

    /// The verdict and the figures of the last poll. `None` unless the options keep the figures.
    ///
    /// Like the alerts, its findings leave out a line that is still being written and a head that
    /// is briefly behind.
    pub fn report(&self) -> Option<Report> {
        let seen = self.seen.as_ref()?;
        let verdict = seen.verdict.clone()?;
        let measured = Measured { verdict, tally: seen.tally.clone(), open_starts: None };
        Some(Report::of(&self.ledger, measured, &Settings::new(&Counting::default(), None).ok()?))
    }

    /// The number of whole lines so far.
    pub fn rows(&self) -> u64 {
        self.seen.as_ref().map_or(0, |seen| seen.follower.chain.rows())
    }

    /// Does the work of one poll. The alerts that were raised before an error stay in `alerts`.
    fn raise_alerts(&mut self, now: Time, alerts: &mut Vec<Alert>) -> Result<()> {
        let mut pass = Pass::open(&self.ledger)?;
        if pass.is_stream() {
            return Err(Error::usage(
                "a pipe, an archive or UTF-16 cannot be followed; watch a plain file",
            ));
        }
        let is_first = self.seen.is_none();
        let seen = self.seen.get_or_insert_with(|| Seen::nothing(now));
        if let Some(alert) = seen.detect_rewrite(&mut pass, now)? {
            alerts.push(alert);
            *seen = Seen::nothing(now);
        }

        let rows_before = seen.follower.chain.rows();
        let new_defects = seen.read_new_rows(&mut pass, &self.options, now, alerts)?;
        if is_first {
            alerts.push(started(&pass.verdict(&seen.follower.chain), now));
        }
        alerts.extend(seen.findings.of_rows(&new_defects, now));

        // A line that has no end yet is judged on a copy, and read again next time.
        let mut ahead = seen.follower.clone();
        let ((), of_last_line) =
            ahead.read_new_rows(&mut pass, Extent::EndOfText, || ((), ()), |(), _| Ok(()))?;
        let of_ledger = pass.inspect(&ahead.chain).ledger_defects().into_iter().map(Defect::Ledger);
        let at_the_end = of_last_line.ranges().iter().copied().map(Defect::Rows).chain(of_ledger);
        let chain = &mut seen.follower.chain;
        let lasting =
            seen.findings.of_the_end(at_the_end, ahead.chain.rows() > chain.rows(), now, alerts);
        if self.options.keeps_figures {
            let defects = Defects::new(&chain.log, lasting);
            seen.verdict = Some(Verdict::with_defects(&pass.inspect(chain), defects));
        }
        chain.forget_marks(&self.ledger.expected.accepted, &pass.anchor_lines());

        if chain.rows() > rows_before {
            // A row that was there at the start shows life at its own time, and a new one now.
            seen.last_activity = if seen.has_caught_up {
                now
            } else {
                ahead.chain.last_sign_of_life.map_or(now, |time| time.min(now))
            };
        }
        seen.has_caught_up = true;
        if let Some(limit) = self.options.stuck {
            alerts.extend(seen.conduct.stuck_runs(limit, now));
        }
        let last_activity = seen.last_activity;
        alerts.extend(self.detect_silence(last_activity, now));
        Ok(())
    }

    fn detect_silence(&mut self, last_activity: Time, now: Time) -> Option<Alert> {
        let is_silent = self.options.silent?.has_passed(last_activity, now);
        let is_new_episode = is_silent && self.silences.begins((), now, 0);
        // After a long pause between two polls, as when a laptop sleeps, the episode seems new
        // although the silence never ended.
        let was_silent = std::mem::replace(&mut self.was_silent, is_silent);
        if !is_new_episode || was_silent {
            return None;
        }
        let silence = units::duration(now.seconds_since(last_activity).unsigned_abs() * 1000);
        Some(Alert::new(AlertKind::Silent, format!("there has been no row for {silence}"), now))
    }
}

fn started(verdict: &Verdict, now: Time) -> Alert {
    let rows = counted(verdict.rows, "row");
    let message = match verdict.accepted.len() as u64 {
        _ if !verdict.has_ledger() => "waiting for a ledger".to_owned(),
        0 => format!("watching from {rows} on"),
        count => format!("watching from {rows} on, with {}", counted(count, "accepted finding")),
    };
    Alert { rows: Some(verdict.rows), ..Alert::new(AlertKind::Started, message, now) }
}

impl Seen {
    fn nothing(now: Time) -> Self {
        Self {
            follower: Follower::new(now),
            has_caught_up: false,
            tally: Tally::default(),
            conduct: Conduct::default(),
            findings: FindingAlerts::default(),
            verdict: None,
            last_activity: now,
        }
    }

    /// An alert if the lines that were read before are no longer as they were.
    fn detect_rewrite(&mut self, pass: &mut Pass, now: Time) -> Result<Option<Alert>> {
        let line = self.follower.chain.rows();
        let what_happened = match self.follower.continuity(pass, now)? {
            Continuity::Unbroken => return Ok(None),
            Continuity::FullScanDue if self.follower.confirm_earlier_lines(pass, now)? => {
                return Ok(None);
            }
            Continuity::FullScanDue => {
                "the daily check found that earlier lines were changed in place"
            }
            Continuity::LastLineGone => &format!(
                "the ledger shrank, vanished or was replaced: it no longer has line {line}"
            ),
        };
        let alert =
            Alert::new(AlertKind::Rewritten, format!("{what_happened}; starting over"), now);
        Ok(Some(Alert { line: Some(line), ..alert }))
    }

    /// Takes in the new whole lines, raises their alerts about conduct, and returns their defects.
    fn read_new_rows(
        &mut self,
        pass: &mut Pass,
        options: &WatchOptions,
        now: Time,
        alerts: &mut Vec<Alert>,
    ) -> Result<DefectLog> {
        let settings = Settings::new(&Counting::default(), None)?;
        let (pairs_starts, picks_events) = (options.stuck.is_some(), self.has_caught_up);
        let new_job = || {
            let counter = options.keeps_figures.then(|| Counter::new(settings.rules()));
            let picker = picks_events.then(|| EventPicker::new(*options));
            (
                (counter, pairs_starts.then(LastLines::default)),
                (picker, pairs_starts.then(StartPairer::default)),
            )
        };
        // After an error the same rows are read again, so the open starts change only on success.
        let mut open_starts = self.conduct.open_starts.clone();
        let ((counter, last_lines), new_defects) = self.follower.read_new_rows(
            pass,
            Extent::WholeLines,
            new_job,
            |(events, unpaired), _| {
                for event in events.iter().flatten() {
                    self.conduct.judge(event, options, now, alerts);
                }
                open_starts.extend(unpaired.unwrap_or_default());
                Ok(())
            },
        )?;
        self.conduct.open_starts = open_starts;
        self.conduct.last_lines.merge(last_lines.unwrap_or_default());
        if let Some(counter) = counter {
            self.tally.merge(counter.tally);
        }
        Ok(new_defects)
    }
}
