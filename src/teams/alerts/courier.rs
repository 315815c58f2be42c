//! Sends a watch's alerts on a thread of its own, so that a slow `notify` command delays no poll.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::notifier::Notifier;
use super::outbox::Outbox;
use crate::error::{Error, ErrorKind, Result};

/// After a failure it waits this long, and twice as long after each further one.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// One team's alerts, and when to try to send them.
struct Errand {
    outbox: Arc<Outbox>,
    notifier: Weak<Notifier>,
    due: Instant,
    pause: Duration,
}

pub(in crate::teams) struct Courier {
    errands: Sender<Errand>,
    errors: Receiver<Error>,
    is_to_stop: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Courier {
    pub(in crate::teams) fn start() -> Result<Self> {
        let ((errands, inbox), (report, errors)) = (mpsc::channel(), mpsc::channel());
        let is_to_stop = Arc::new(AtomicBool::new(false));
        let stop = Arc::clone(&is_to_stop);
        let keep_going = move || !stop.load(Ordering::Relaxed);
        let thread = std::thread::Builder::new()
            .spawn(move || run_errands(&inbox, &report, &keep_going))
            .map_err(|cause| {
                Error::new(ErrorKind::Io, format!("cannot start a thread for the alerts: {cause}"))
            })?;
        Ok(Self { errands, errors, is_to_stop, thread })
    }

    /// Has the alerts that wait in `outbox` sent, and tried again until that succeeds or the
    /// `notifier` is dropped.
    pub(in crate::teams) fn send(&self, outbox: &Arc<Outbox>, notifier: &Arc<Notifier>) {
        let (outbox, notifier) = (Arc::clone(outbox), Arc::downgrade(notifier));
        // The thread ends only after this sender has been dropped.
        let _ =
            self.errands.send(Errand { outbox, notifier, due: Instant::now(), pause: FIRST_PAUSE });
    }

    pub(in crate::teams) fn take_errors(&self) -> impl Iterator<Item = Error> {
        self.errors.try_iter()
    }

    /// Waits until each errand that is due has been tried. If `at_once`, it waits only for the alert
    /// that is being sent.
    pub(in crate::teams) fn finish(self, at_once: bool) -> Vec<Error> {
        self.is_to_stop.store(at_once, Ordering::Relaxed);
        drop(self.errands);
        let _ = self.thread.join();
        self.errors.try_iter().collect()
    }
}

fn run_errands(inbox: &Receiver<Errand>, report: &Sender<Error>, keep_going: &dyn Fn() -> bool) {
    let mut waiting = BTreeMap::<String, Errand>::new();
    loop {
        let soonest = waiting.iter().min_by_key(|(_, errand)| errand.due);
        let soonest = soonest.map(|(team, errand)| {
            (team.clone(), errand.due.saturating_duration_since(Instant::now()))
        });
        let due = match (
            inbox.recv_timeout(soonest.as_ref().map_or(Duration::MAX, |(_, wait)| *wait)),
            soonest,
        ) {
            (Ok(errand), _) => {
                waiting.insert(errand.outbox.team.clone(), errand);
                continue;
            }
            (Err(RecvTimeoutError::Timeout), Some((team, _))) => team,
            (Err(RecvTimeoutError::Disconnected), Some((team, Duration::ZERO))) => team,
            (Err(_), _) => return,
        };
        let Some(mut errand) = waiting.remove(&due) else { continue };
        let Some(notifier) = errand.notifier.upgrade() else { continue };
        if let Some(failure) = errand.outbox.deliver(&notifier, keep_going).failure {
            let _ = report.send(failure.error);
            errand.due = Instant::now() + errand.pause;
            errand.pause = LONGEST_PAUSE.min(2 * errand.pause);
            waiting.insert(due, errand);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::time::Time;
    use crate::target::config::Config;
    use crate::watch::{Alert, AlertKind};

    #[test]
    fn a_command_that_is_no_longer_configured_is_not_run_and_its_alert_waits() {
        let folder = tempfile::tempdir().unwrap();
        let text = "store = 'store'\nnotify = ['true']\n[teams.api]\npath = 'api'";
        let config = Config::parse(text, &folder.path().join("config.toml"), None).unwrap();
        let outbox = Arc::new(Outbox::new(&config.teams[0]));
        outbox.update(|log| {
            log.queue(vec![Alert::new(AlertKind::Grant, String::new(), Time::now())])
        });
        let waiting_after = |notifier: Weak<Notifier>| {
            let (errands, inbox) = mpsc::channel();
            let errand = Errand {
                outbox: Arc::clone(&outbox),
                notifier,
                due: Instant::now(),
                pause: FIRST_PAUSE,
            };
            errands.send(errand).unwrap();
            drop(errands);
            run_errands(&inbox, &mpsc::channel().0, &|| true);
            outbox.update(|log| log.unsent.len())
        };

        assert_eq!(waiting_after(Weak::new()), 1);
        let notifier = Arc::new(Notifier::required(&config).unwrap());
        assert_eq!(waiting_after(Arc::downgrade(&notifier)), 0);
    }
}
