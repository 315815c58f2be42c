//! The one follower of a ledger. A watch of one project and a watch of teams both look through it, and
//! differ only in the jobs that they bring and in what they make of those.

use std::path::PathBuf;
use std::sync::Mutex;

use super::alert::{Alert, AlertKind, WatchOptions};
use super::conduct::Conduct;
use super::rows::Noticing;
use crate::base::fs::FileVersion;
use crate::base::secret::Masker;
use crate::base::sync::lock;
use crate::base::text::counted;
use crate::base::time::Time;
use crate::ledger::chain::Verdict;
use crate::ledger::conduct::{Starts, ViolationKind};
use crate::ledger::scan::{Analysis, AnyAnalysis, Following, Kept, News};

/// Bytes that could not be vouched for yet are looked at again after so many seconds.
const UNPROVEN_SECONDS: i64 = 3;

pub(crate) struct Lookout {
    options: WatchOptions,
    /// The kinds of violation that it does not raise.
    ignored: Vec<ViolationKind>,
    following: Mutex<Following>,
    conduct: Mutex<Conduct>,
    /// The files whose change calls for a look, each as it was before the last.
    files: Vec<(FileVersion, PathBuf)>,
    /// When it last looked, and after how many seconds it looks again if nothing changes.
    last_look: Option<(Time, i64)>,
    /// It lasts as long as the watch, so a value stays masked from the row on that had it.
    pub(crate) masker: Masker,
}

/// One scan that is under way.
pub(crate) struct Look<'a> {
    lookout: &'a Lookout,
    rows: Analysis<Noticing<'a>>,
}

impl Lookout {
    pub(crate) fn new(
        options: WatchOptions,
        ignored: Vec<ViolationKind>,
        mut following: Following,
    ) -> Self {
        let mut lookout = Self {
            options,
            ignored,
            following: Mutex::default(),
            conduct: Mutex::new(Conduct::new()),
            files: Vec::new(),
            last_look: None,
            masker: Masker::default(),
        };
        // After a rewrite it must know which rows it has seen, and no saved state can tell it that.
        following.file.take_if(|_| lookout.notices_rows());
        lookout.following = Mutex::new(following);
        lookout
    }

    fn notices_rows(&self) -> bool {
        let WatchOptions { stuck, max_refusals, max_repeats, .. } = self.options;
        stuck.is_some()
            || max_refusals.or(max_repeats).is_some()
            || self.ignored.len() < ViolationKind::NAMES.len()
    }

    /// The number of whole lines so far.
    pub(crate) fn rows(&self) -> u64 {
        lock(&self.following).rows()
    }

    /// Whether a look at `now` may find anything new. An idle ledger costs only this.
    pub(crate) fn is_due(&self, now: Time) -> bool {
        self.last_look.is_none_or(|(time, pause)| !(0..pause).contains(&now.seconds_since(time)))
            || self.options.stuck.is_some_and(|limit| lock(&self.conduct).has_stuck_run(limit, now))
            || self.files.iter().any(|(version, path)| FileVersion::of(path) != *version)
    }

    /// Has it look again within so many `seconds` of the last look, even if nothing changes.
    pub(crate) fn look_again_within(&mut self, seconds: i64) {
        self.last_look.iter_mut().for_each(|(_, pause)| *pause = seconds.min(*pause));
    }

    /// Lets `scan` make one scan, with all credentials masked that this watch has seen. The next is due
    /// when one of the `files` changes.
    pub(crate) fn look<T>(
        &mut self,
        files: Vec<PathBuf>,
        now: Time,
        scan: impl FnOnce(Look) -> T,
    ) -> T {
        self.files = files.into_iter().map(|path| (FileVersion::of(&path), path)).collect();
        (lock(&self.following).now, lock(&self.conduct).now) = (Some(now), now);

        let mut masker = std::mem::take(&mut self.masker);
        masker.absorb(Masker::current());
        let job =
            Noticing { options: &self.options, ignored: &self.ignored, conduct: &self.conduct };
        let rows = Analysis::if_any(self.notices_rows().then_some(job));
        let outcome = masker.scope(|| scan(Look { lookout: self, rows }));
        self.masker = masker;

        let following = lock(&self.following);
        let pause = match (following.is_settling(), following.is_unproven()) {
            (true, _) => 0,
            (_, true) => UNPROVEN_SECONDS,
            _ => i64::MAX,
        };
        self.last_look = Some((now, pause));
        outcome
    }
}

impl<'a> Look<'a> {
    /// The state that the scan has to go on from.
    pub(crate) fn state(&self) -> Kept<'a> {
        Kept::InMemory(&self.lookout.following)
    }

    /// The job that has to share that scan.
    pub(crate) fn analysis(&self) -> &dyn AnyAnalysis {
        &self.rows
    }

    /// Ends a scan that went well. Gives what is new of the ledger, and the alerts of its rows.
    pub(crate) fn finish(self, verdict: &Verdict, starts: &Starts) -> (News, Vec<Alert>) {
        let (lookout, noticed) = (self.lookout, self.rows.finish());
        let (news, mut conduct) =
            (std::mem::take(&mut lock(&lookout.following).news), lock(&lookout.conduct));
        if news.rewrite.is_some() {
            conduct.start_over();
        }
        Masker::with(|masker| masker.absorb(std::mem::take(&mut conduct.masker)));
        conduct.judge_starts(starts, verdict.rows, &lookout.ignored);
        if let Some(limit) = lookout.options.stuck {
            conduct.judge_running(starts, &noticed.last_lines, limit);
        }
        (news, conduct.conclude(lookout.rows(), verdict.numbering()))
    }
}

/// The alert for a ledger that is no longer as it was up to `line`.
pub(crate) fn rewritten_alert(line: u64, now: Time) -> Alert {
    let message = format!(
        "the ledger shrank, vanished, or was replaced or edited: it is no longer as it was up to line {line}"
    );
    Alert { line: Some(line), ..Alert::new(AlertKind::Rewritten, message, now) }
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
