//! Follows a ledger by polling it, since change notices are silent on many mounts.

use std::time::Duration;

use super::alert::{Alert, AlertKind, WatchOptions};
use super::conduct::{Conduct, EventPicker, LastRows};
use super::episodes::Episodes;
use super::findings::FindingAlerts;
use crate::base::text::{counted, units};
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Chain, Verdict};
use crate::ledger::pass::{Aggregator, Pass};
use crate::report::state::FULL_SCAN_SECONDS;
use crate::report::tally::{Counter, Merge, Tally};
use crate::report::{Measured, Report, ReportOptions, Settings};

/// A ledger that is being replaced can fail to be read for a moment. This many failures in a row
/// are an error.
const MAX_FAILURES: u32 = 10;

/// Follows one ledger. It reads only what is new, and all of it again once a day.
pub struct Watcher {
    ledger: Ledger,
    options: WatchOptions,
    /// `None` before the first poll.
    seen: Option<Seen>,
    failures: u32,
    findings: FindingAlerts,
    silence: Episodes<()>,
    is_silent: bool,
}

/// What is known of the whole lines so far.
struct Seen {
    /// Its log is emptied as its defects are raised.
    chain: Chain,
    row_findings: u64,
    tally: Tally,
    conduct: Conduct,
    verdict: Option<Verdict>,
    last_full_scan: Time,
    last_activity: Time,
}

impl Seen {
    fn nothing(now: Time) -> Self {
        Self {
            chain: Chain::default(),
            row_findings: 0,
            tally: Tally::default(),
            conduct: Conduct::default(),
            verdict: None,
            last_full_scan: now,
            last_activity: now,
        }
    }
}

impl Watcher {
    /// How long to wait between polls, so that an alert comes within two seconds.
    pub const INTERVAL: Duration = Duration::from_millis(200);

    /// Nothing is read until the first [`Self::poll`]. The ledger need not exist yet.
    pub fn new(ledger: Ledger, options: WatchOptions) -> Self {
        // A map would raise a signal if the ledger were truncated, which is one of the things to tell.
        let ledger = ledger.memory_map(false);
        Self {
            ledger,
            options,
            seen: None,
            failures: 0,
            findings: FindingAlerts::default(),
            silence: Episodes::default(),
            is_silent: false,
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
        match self.look(now, &mut alerts) {
            Err(error) if is_first || self.failures + 1 >= MAX_FAILURES => return Err(error),
            Err(_) => self.failures += 1,
            Ok(()) => self.failures = 0,
        }
        Ok(alerts)
    }

    /// The verdict and the figures of the last poll. `None` unless the options keep the figures.
    ///
    /// Its `findings_total` is what has been raised. The findings themselves are not kept.
    pub fn report(&self) -> Option<Report> {
        let seen = self.seen.as_ref().filter(|_| self.options.keeps_figures)?;
        let measured = Measured {
            verdict: seen.verdict.clone()?,
            tally: seen.tally.clone(),
            open_starts: None,
        };
        Some(Report::of(&self.ledger, measured, &Settings::new(&ReportOptions::default()).ok()?))
    }

    /// The number of whole lines so far.
    pub fn rows(&self) -> u64 {
        self.seen.as_ref().map_or(0, |seen| seen.chain.rows())
    }

    fn look(&mut self, now: Time, alerts: &mut Vec<Alert>) -> Result<()> {
        let mut pass = Pass::open(&self.ledger)?;
        if pass.is_stream() {
            return Err(Error::usage(
                "a pipe, an archive or UTF-16 cannot be followed; watch a plain file",
            ));
        }
        let is_first = self.seen.is_none();
        let seen = self.seen.get_or_insert_with(|| Seen::nothing(now));
        if let Some(how) = seen.how_rewritten(&mut pass, now)? {
            let line = seen.chain.rows();
            alerts.push(Alert {
                line: Some(line),
                ..Alert::new(AlertKind::Rewritten, format!("{how}; starting over"), now)
            });
            *seen = Seen::nothing(now);
            self.findings = FindingAlerts::default();
        }
        let rows_before = seen.chain.rows();
        let is_catching_up = seen.verdict.is_none();
        seen.read_on(&mut pass, &self.options, now, alerts)?;
        if is_first {
            let verdict = pass.verdict(&seen.chain);
            let accepted = verdict.accepted.len() as u64;
            let message = match (verdict.diagnosis.has_ledger, accepted) {
                (false, _) => "waiting for a ledger".to_owned(),
                (true, 0) => format!("watching from {} on", counted(verdict.rows, "row")),
                (true, _) => format!(
                    "watching from {} on, with {}",
                    counted(verdict.rows, "row"),
                    counted(accepted, "accepted finding")
                ),
            };
            alerts.push(Alert {
                rows: Some(verdict.rows),
                ..Alert::new(AlertKind::Started, message, now)
            });
        }
        let log = std::mem::take(&mut seen.chain.log);
        seen.row_findings += log.total;
        alerts.extend(self.findings.of_rows(&log.ranges, now));

        // A line that has no end yet is judged on a copy of the chain, and read again next time.
        let mut ahead = seen.chain.clone();
        pass.fold(&mut ahead, || ())?;
        let mut verdict = pass.verdict(&ahead);
        alerts.extend(self.findings.of_the_end(&verdict, ahead.rows() > seen.chain.rows(), now));
        seen.chain.forget_marks(&self.ledger.expected.accepted, &pass.anchor_lines());

        if seen.chain.rows() > rows_before {
            seen.last_activity =
                verdict.diagnosis.last_time.filter(|_| is_catching_up).unwrap_or(now);
        }
        alerts.extend(seen.conduct.stuck(&self.options, now));
        let is_silent =
            self.options.silent.is_some_and(|age| age.has_passed(seen.last_activity, now));
        // A long pause between two polls, as when a laptop sleeps, does not end a silence.
        let was_silent = std::mem::replace(&mut self.is_silent, is_silent);
        if is_silent && self.silence.begins((), now, 0) && !was_silent {
            let silence =
                units::duration(now.seconds_since(seen.last_activity).unsigned_abs() * 1000);
            alerts.push(Alert::new(
                AlertKind::Silent,
                format!("there has been no row for {silence}"),
                now,
            ));
        }
        verdict.findings_total = seen.row_findings + self.findings.lasting;
        verdict.rows = seen.chain.rows();
        seen.verdict = Some(verdict);
        Ok(())
    }
}

impl Seen {
    /// How the lines so far have changed, if they have.
    fn how_rewritten(&mut self, pass: &mut Pass, now: Time) -> Result<Option<String>> {
        let position = self.chain.position;
        if !pass.still_has(&position)? {
            return Ok(Some(format!(
                "the ledger shrank, vanished or was replaced: it no longer has line {}",
                position.rows
            )));
        }
        if now.seconds_since(self.last_full_scan).abs() >= FULL_SCAN_SECONDS {
            let reread =
                pass.reread(&(Default::default()..position), || ((), ()), |(), _| Ok(()))?;
            self.last_full_scan = now;
            return Ok(reread.is_none().then(|| {
                "the daily check found that earlier lines were changed in place".to_owned()
            }));
        }
        Ok(None)
    }

    /// Takes in the new whole lines. On an error the chain stays where it was.
    fn read_on(
        &mut self,
        pass: &mut Pass,
        options: &WatchOptions,
        now: Time,
        alerts: &mut Vec<Alert>,
    ) -> Result<()> {
        let counting = ReportOptions::default();
        let settings = Settings::new(&counting)?;
        let picking = self.verdict.is_some().then_some(*options);
        let new_job = || {
            let counter = options.keeps_figures.then(|| Counter::new(settings.rules()));
            ((counter, LastRows::default()), EventPicker { options: picking, events: Vec::new() })
        };
        let (mut chain, end) = (self.chain.clone(), pass.end_of_whole_lines()?);
        let (counter, last_rows) = pass.read(&mut chain, end, new_job, |events, _| {
            events.iter().for_each(|event| self.conduct.judge(event, options, now, alerts));
            Ok(())
        })?;
        self.chain = chain;
        self.conduct.last_rows.merge(last_rows);
        if let Some(counter) = counter {
            self.tally.merge(counter.tally);
        }
        Ok(())
    }
}
