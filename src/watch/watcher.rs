//! Follows a ledger by polling it, since change notices are silent on many mounts.

use std::time::Duration;

use super::alert::{Alert, AlertKind, WatchOptions};
use super::episodes::Episodes;
use super::familiar::Familiar;
use super::seen::Seen;
use super::source::Source;
use crate::base::secret::Masker;
use crate::base::text::{counted, units};
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Defect, DefectLog, Defects, Verdict};
use crate::ledger::conduct::ViolationKind;
use crate::ledger::finding::LedgerDefect;
use crate::ledger::pass::Pass;
use crate::report::{Counting, Measured, Report, Settings};

/// A ledger that is being replaced can fail to be read for a moment. This many failures in a row
/// are an error.
const MAX_FAILURES: u32 = 10;

/// Follows one ledger. It parses only what is new, and whenever the file has changed it holds the
/// earlier bytes to their digests.
pub struct Watcher {
    source: Source,
    options: WatchOptions,
    /// `None` before the first poll.
    seen: Option<Seen>,
    familiar: Familiar,
    /// From a rewrite until rows are read again: the defects that were raised before it.
    known_defects: Option<DefectLog>,
    /// It counts as a finding for as long as the watcher lives.
    first_rewrite: Option<LedgerDefect>,
    /// As [`Self::findings_total`] gives it.
    findings_total: Option<u64>,
    /// The last poll's verdict, if the figures are kept.
    verdict: Option<Verdict>,
    /// How many polls in a row have failed.
    failures: u32,
    last_sign_of_life: Option<Time>,
    silences: Episodes<()>,
    was_silent: bool,
    /// It lasts as long as the watch, so a value stays masked from the alert on that had it.
    masker: Masker,
}

impl Watcher {
    /// How long to wait between polls, so that an alert comes within two seconds.
    pub const INTERVAL: Duration = Duration::from_millis(200);

    /// Nothing is read until the first [`Self::poll`]. The ledger need not exist yet.
    pub fn new(ledger: Ledger, options: WatchOptions) -> Self {
        Self {
            source: Source::new(ledger),
            options,
            seen: None,
            familiar: Familiar::default(),
            known_defects: None,
            first_rewrite: None,
            findings_total: None,
            verdict: None,
            failures: 0,
            last_sign_of_life: None,
            silences: Episodes::default(),
            was_silent: false,
            masker: Masker::default(),
        }
    }

    /// Raises no violation of these kinds.
    pub(crate) fn allowing(mut self, kinds: &[ViolationKind]) -> Self {
        self.familiar.allowed = kinds.to_vec();
        self
    }

    /// Reads what is new, and gives the alerts that it raises. The first is `started`. Rows from
    /// before that raise only `finding` and `stuck`. After a rewrite, only the rows that it has not
    /// seen raise anything.
    ///
    /// # Errors
    ///
    /// If the ledger is no plain file, is hidden at the first poll, or cannot be read at that one
    /// or at ten in a row.
    pub fn poll(&mut self) -> Result<Vec<Alert>> {
        self.poll_at(Time::now())
    }

    pub(crate) fn poll_at(&mut self, now: Time) -> Result<Vec<Alert>> {
        let (is_first, mut alerts) = (self.seen.is_none(), Vec::new());
        let mut masker = std::mem::take(&mut self.masker);
        masker.absorb(Masker::current());
        let polled = masker.scope(|| self.raise_alerts(now, &mut alerts));
        self.masker = masker;
        match polled {
            Err(error) if is_first || self.failures + 1 >= MAX_FAILURES => return Err(error),
            Err(_) => self.failures += 1,
            Ok(()) => self.failures = 0,
        }
        Ok(alerts)
    }

    /// The verdict and the figures of the last poll. `None` unless the options keep the figures.
    ///
    /// Like the alerts, its findings leave out a line that is still being written and a head that
    /// is briefly behind. They include a rewrite, however long ago that was.
    pub fn report(&self) -> Option<Report> {
        let (verdict, seen) = (self.verdict.clone()?, self.seen.as_ref()?);
        let settings = Settings::new(&Counting::default(), None).ok()?;
        let tally =
            seen.tally.clone().with_starts(&seen.conduct.starts, &settings.filter, verdict.rows);
        Some(Report::of(&self.source.ledger, Measured::new(verdict, tally), &settings))
    }

    /// The number of whole lines so far.
    pub fn rows(&self) -> u64 {
        self.seen.as_ref().map_or(0, |seen| seen.follower.chain.rows())
    }

    /// The number of findings at the last poll, counted as for [`Self::report`]. `None` while all that
    /// is wrong is a head that a writer may be about to mend, which is settled within two seconds.
    pub fn findings_total(&self) -> Option<u64> {
        self.findings_total
    }

    /// What has gone wrong beside the ledger since the last call, and did not stop the watch.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.source.warnings)
    }

    /// Whether a poll at `now` would raise a stuck run, even if the ledger has not changed.
    pub(crate) fn has_stuck_run(&self, now: Time) -> bool {
        let Some((seen, limit)) = self.seen.as_ref().zip(self.options.stuck) else { return false };
        seen.conduct.running(now).any(|(_, since)| limit.has_passed(since, now))
    }

    /// Does the work of one poll. The alerts that were raised before an error stay in `alerts`.
    fn raise_alerts(&mut self, now: Time, alerts: &mut Vec<Alert>) -> Result<()> {
        let is_first = self.seen.is_none();
        if is_first && self.source.ledger.is_own() {
            self.source.ledger.input.require_visible_ledger()?;
        }
        self.source.find_project()?;
        if self.source.take_up_accepted()
            && let Some(seen) = &mut self.seen
        {
            seen.has_new_expectations = true;
        }
        let ledger = self.source.ledger.clone();
        let mut pass = Pass::open(&ledger)?;
        if pass.is_stream() {
            return Err(Error::usage(
                "a pipe, a compressed copy or UTF-16 cannot be followed; watch a plain file",
            ));
        }
        // The key that a search has found stays, so that a forger cannot shed it by replacing the ledger.
        if ledger.expected.key_search.is_some() && !pass.expected().keys.in_order.is_empty() {
            self.source.ledger = ledger.clone().keys(pass.expected().keys.clone());
            self.seen.iter_mut().for_each(|seen| seen.has_new_expectations = true);
        }
        if is_first {
            self.start(&mut pass, now, alerts)?;
        } else {
            self.start_over_if_rewritten(&mut pass, now, alerts)?;
            self.read_new_rows(&mut pass, now, alerts)?;
        }
        self.conclude(&mut pass, now, alerts)?;
        alerts.extend(self.detect_silence(now));
        Ok(())
    }

    fn start(&mut self, pass: &mut Pass, now: Time, alerts: &mut Vec<Alert>) -> Result<()> {
        let mut seen = Seen::default();
        // These rows raise nothing about conduct. They are judged only to become familiar.
        let defects = seen.read_new_rows(pass, &self.options, &mut self.familiar, now, drop)?;
        seen.conduct.end_episodes();
        let verdict = pass.verdict(&seen.follower.chain);
        alerts.push(started_alert(&verdict, now));
        self.source.warnings.extend(verdict.urgent_warnings().cloned());
        alerts.extend(seen.findings.of_rows(&defects, &DefectLog::default(), now));
        self.last_sign_of_life = Some(sign_of_life(&seen, now).unwrap_or(now));
        self.seen = Some(seen);
        Ok(())
    }

    fn start_over_if_rewritten(
        &mut self,
        pass: &mut Pass,
        now: Time,
        alerts: &mut Vec<Alert>,
    ) -> Result<()> {
        let Some(seen) = &mut self.seen else { return Ok(()) };
        if let Some(alert) = seen.detect_rewrite(pass, now, alerts)? {
            alerts.push(alert);
            let old = std::mem::take(seen).follower.chain;
            self.first_rewrite.get_or_insert(LedgerDefect::Rewritten { lines: old.rows() });
            self.known_defects = Some(old.log);
            self.familiar.may_return = true;
        }
        Ok(())
    }

    fn read_new_rows(&mut self, pass: &mut Pass, now: Time, alerts: &mut Vec<Alert>) -> Result<()> {
        let Some(seen) = &mut self.seen else { return Ok(()) };
        let (rows_before, raise) = (seen.follower.chain.rows(), |alert| alerts.push(alert));
        let defects = seen.read_new_rows(pass, &self.options, &mut self.familiar, now, raise)?;
        if seen.follower.chain.rows() == rows_before {
            return Ok(());
        }
        // A new row shows life now. One that is back after a rewrite shows it at its own time.
        let known = self.known_defects.take();
        let sign = if known.is_some() { sign_of_life(seen, now) } else { Some(now) };
        self.last_sign_of_life = self.last_sign_of_life.max(sign);
        alerts.extend(seen.findings.of_rows(&defects, &known.unwrap_or_default(), now));
        Ok(())
    }

    /// Judges the end of the ledger and its open starts, and draws the verdict.
    fn conclude(&mut self, pass: &mut Pass, now: Time, alerts: &mut Vec<Alert>) -> Result<()> {
        let Some(seen) = &mut self.seen else { return Ok(()) };
        let end = seen.judge_the_end(pass, now, alerts)?;
        if let Some(limit) = self.options.stuck {
            for alert in seen.conduct.stuck_runs(limit, &mut self.familiar, now) {
                alerts.push(alert.with_live_line(pass.snapshot().numbering()));
            }
        }

        let chain = &mut seen.follower.chain;
        let rewrite = self.first_rewrite.clone().map(Defect::Ledger);
        let defects = Defects::new(&chain.log, end.lasting.into_iter().chain(rewrite));
        let is_waiting = seen.findings.has_seen_defect_at_the_end() && !end.is_mid_line;
        self.findings_total = match defects.total() {
            0 if is_waiting => None,
            total => Some(total),
        };
        if self.options.keeps_figures {
            self.verdict = Some(Verdict::with_defects(&pass.inspect(chain), defects));
        }
        chain.forget_marks(pass.wanted_lines());
        Ok(())
    }

    fn detect_silence(&mut self, now: Time) -> Option<Alert> {
        let last_sign = self.last_sign_of_life?;
        let is_silent = self.options.silent?.has_passed(last_sign, now);
        let is_new_episode = is_silent && self.silences.begins((), now, 0);
        // After a long pause between two polls, as when a laptop sleeps, the episode seems new
        // although the silence never ended.
        let was_silent = std::mem::replace(&mut self.was_silent, is_silent);
        if !is_new_episode || was_silent {
            return None;
        }
        let silence = units::duration(now.seconds_since(last_sign).unsigned_abs() * 1000);
        Some(Alert::new(AlertKind::Silent, format!("there has been no row for {silence}"), now))
    }
}

pub(crate) fn started_alert(verdict: &Verdict, now: Time) -> Alert {
    let rows = counted(verdict.rows, "row");
    let message = match verdict.accepted.len() as u64 {
        _ if !verdict.has_ledger() => "waiting for a ledger".to_owned(),
        0 => format!("watching from {rows} on"),
        count => format!("watching from {rows} on, with {}", counted(count, "accepted finding")),
    };
    Alert { rows: Some(verdict.rows), ..Alert::new(AlertKind::Started, message, now) }
}

/// The time of the last row that is not dated in the future.
fn sign_of_life(seen: &Seen, now: Time) -> Option<Time> {
    seen.follower.chain.last_sign_of_life.map(|time| time.min(now))
}
