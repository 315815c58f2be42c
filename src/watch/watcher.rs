//! Follows a ledger by polling it, since change notices are silent on many mounts.

use std::collections::HashMap;
use std::time::Duration;

use super::alert::{Alert, AlertKind, WatchOptions};
use super::episodes::Episodes;
use super::lookout::{Look, Lookout, rewritten_alert, started_alert};
use super::source::Source;
use crate::base::text::units;
use crate::base::time::Time;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::{Defect, Verdict};
use crate::ledger::conduct::{Pairing, ViolationKind};
use crate::ledger::scan::{Analysis, Following, News, scan};
use crate::report::tally::Tally;
use crate::report::{self, Counting, Measured, Report, Settings};

/// A ledger that is being replaced can fail to be read for a moment. This many failures in a row
/// are an error.
const MAX_FAILURES: u32 = 10;
/// The most damaged places that one poll raises.
const MAX_FINDINGS: usize = 20;

/// Follows one ledger. It parses only what is new, and whenever the file has changed it holds the
/// earlier bytes to their digests.
pub struct Watcher {
    source: Source,
    options: WatchOptions,
    lookout: Lookout,
    /// The verdict of the last scan, and its figures if they are kept. `None` before the first.
    last: Option<(Verdict, Tally)>,
    /// How many polls in a row have failed.
    failures: u32,
    last_sign_of_life: Option<Time>,
    /// Those of findings, and of silence.
    episodes: Episodes,
    was_silent: bool,
}

impl Watcher {
    /// How long to wait between polls, so that an alert comes within two seconds.
    pub const INTERVAL: Duration = Duration::from_millis(200);

    /// Nothing is read until the first [`Self::poll`]. The ledger need not exist yet.
    pub fn new(ledger: Ledger, options: WatchOptions) -> Self {
        Self::allowing(ledger, options, &[])
    }

    /// One that raises no violation of these kinds.
    pub(crate) fn allowing(ledger: Ledger, options: WatchOptions, kinds: &[ViolationKind]) -> Self {
        Self {
            source: Source::new(ledger),
            options,
            lookout: Lookout::new(options, kinds.to_vec(), Following::keeping_rewrites()),
            last: None,
            failures: 0,
            last_sign_of_life: None,
            episodes: Episodes::default(),
            was_silent: false,
        }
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
        let mut alerts = Vec::new();
        if self.failures > 0 || self.lookout.is_due(now) {
            let (files, source, is_first) =
                (self.source.files(), &mut self.source, self.last.is_none());
            let scan = |look: Look| scan_source(source, look, is_first, self.options.keeps_figures);
            match self.lookout.look(files, now, scan) {
                Err(error) if is_first || self.failures + 1 >= MAX_FAILURES => return Err(error),
                Err(_) => self.failures += 1,
                Ok(scanned) => (alerts, self.failures) = (self.take_in(scanned, now), 0),
            }
            // A key may turn up in a file that was not there before.
            self.lookout.look_again_within(1);
        }
        alerts.extend(self.detect_silence(now));
        Ok(alerts)
    }

    /// The verdict and the figures of the last poll. `None` unless the options keep the figures.
    ///
    /// Like the alerts, its findings leave out a line that is still being written and a head that
    /// is briefly behind. They include a rewrite, however long ago that was.
    pub fn report(&self) -> Option<Report> {
        let (verdict, tally) = self.last.as_ref().filter(|_| self.options.keeps_figures)?.clone();
        let settings = Settings::new(&Counting::default(), None).ok()?;
        Some(Report::of(&self.source.ledger, Measured::new(verdict, tally), &settings))
    }

    /// The number of whole lines so far.
    pub fn rows(&self) -> u64 {
        self.lookout.rows()
    }

    /// The number of findings at the last poll, counted as for [`Self::report`]. `None` while all that
    /// is wrong is a head that a writer may be about to mend, which is settled within two seconds.
    pub fn findings_total(&self) -> Option<u64> {
        let (verdict, _) = self.last.as_ref()?;
        let is_waiting = verdict.is_provisional && !verdict.ends_mid_line;
        Some(verdict.findings_total()).filter(|total| *total > 0 || !is_waiting)
    }

    /// What has gone wrong beside the ledger since the last call, and did not stop the watch.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.source.warnings)
    }

    fn take_in(
        &mut self,
        Scanned { verdict, tally, news, of_rows }: Scanned,
        now: Time,
    ) -> Vec<Alert> {
        let mut alerts = Vec::new();
        let sign_of_life = verdict.last_sign_of_life.map(|time| time.min(now));
        if self.last.is_none() {
            alerts.push(started_alert(&verdict, now));
            self.source.warnings.extend(verdict.urgent_warnings().cloned());
            self.last_sign_of_life = sign_of_life.or(Some(now));
        } else if news.has_new_rows {
            // A new row shows life now. One that is back after a rewrite shows it at its own time.
            let sign = if news.may_be_old_rows { sign_of_life } else { Some(now) };
            self.last_sign_of_life = self.last_sign_of_life.max(sign);
        }
        if let Some(rewrite) = news.rewrite {
            alerts.push(rewritten_alert(rewrite.lines, now));
            self.episodes = Episodes::default();
        }
        alerts.extend(of_rows);

        // If the episode of a kind begins with this poll, each place that the poll found is raised.
        let (mut begun, of_lines) =
            (HashMap::new(), news.defects_of_rows.into_iter().take(MAX_FINDINGS));
        for defect in of_lines.map(Defect::Rows).chain(news.defects_at_the_end) {
            let finding = defect.finding();
            if *begun
                .entry(finding.kind)
                .or_insert_with(|| self.episodes.begins(finding.kind, now, 0))
            {
                let alert =
                    Alert::new(AlertKind::Finding, defect.sentence(verdict.numbering()), now);
                alerts.push(Alert { line: finding.line, ..alert });
            }
        }
        self.last = Some((verdict, tally));
        alerts
    }

    fn detect_silence(&mut self, now: Time) -> Option<Alert> {
        let last_sign = self.last_sign_of_life?;
        let is_silent = self.options.silent?.has_passed(last_sign, now);
        let is_new_episode = is_silent && self.episodes.begins("silence", now, 0);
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

struct Scanned {
    verdict: Verdict,
    /// It is empty unless the figures are kept.
    tally: Tally,
    news: News,
    of_rows: Vec<Alert>,
}

fn scan_source(
    source: &mut Source,
    look: Look,
    is_first: bool,
    keeps_figures: bool,
) -> Result<Scanned> {
    if is_first && source.ledger.is_own() {
        source.ledger.input.require_visible_ledger()?;
    }
    source.find_project()?;
    source.take_up_accepted();
    let (ledger, state) = (&source.ledger, Some(look.state()));
    let (verdict, tally, starts) = if keeps_figures {
        let settings = Settings::new(&Counting::default(), None)?;
        let measured = report::measure(ledger, &settings, state, &[look.analysis()])?;
        (measured.verdict, measured.tally, measured.starts)
    } else {
        let starts = Analysis::of(Pairing);
        (scan(ledger, None, state, &[&starts, look.analysis()])?, Tally::default(), starts.finish())
    };
    let (news, of_rows) = look.finish(&verdict, &starts);
    // The key that a search has found stays, so that a forger cannot shed it by replacing the ledger.
    if ledger.expected.key_search.is_some() && !news.keys.in_order.is_empty() {
        source.ledger = ledger.clone().keys(news.keys.clone());
    }
    Ok(Scanned { verdict, tally, news, of_rows })
}
