//! Sends the alerts that wait. They go one after another, and none holds up another for long.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::notifier::{Notifier, SendFailure};
use super::outbox::Outbox;
use crate::base::overlap::Overlapping;
use crate::error::Error;
use crate::watch::Alert;

/// How long an alert waits for the one before it.
const PATIENCE: Duration = Duration::from_secs(1);
/// The most `notify` commands that run at once. If as many hang in a row, it hangs for every alert.
const MAX_RUNNING: usize = 16;
/// After a failure an alert waits this long, and twice as long after each further one.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone)]
struct Errand {
    outbox: Arc<Outbox>,
    alert: Alert,
    /// Its place among its team's. The teams take turns.
    turn: usize,
    /// `None` while it is being sent.
    due: Option<Instant>,
    /// `None` until it has failed.
    pause: Option<Duration>,
}

impl Errand {
    fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.outbox, &other.outbox) && self.alert == other.alert
    }
}

pub(in crate::teams) struct Courier {
    /// Without one nothing is sent, and the alerts wait in the store.
    pub(in crate::teams) notifier: Option<Arc<Notifier>>,
    errands: Vec<Errand>,
    running: Overlapping<(Errand, Result<bool, SendFailure>)>,
    hung_in_a_row: usize,
    /// How many alerts the command has taken.
    pub(in crate::teams) sent: u64,
    /// Each is there once, until it is taken.
    pub(in crate::teams) errors: Vec<Error>,
}

impl Courier {
    pub(in crate::teams) fn new(notifier: Option<Notifier>) -> Self {
        let running = Overlapping::new(PATIENCE, MAX_RUNNING);
        Self {
            notifier: notifier.map(Arc::new),
            errands: Vec::new(),
            running,
            hung_in_a_row: 0,
            sent: 0,
            errors: Vec::new(),
        }
    }

    /// Takes on the alerts that wait in `outbox`.
    pub(in crate::teams) fn collect(&mut self, outbox: &Arc<Outbox>) {
        for (turn, alert) in outbox.update(|log| log.unsent.clone()).into_iter().enumerate() {
            let errand = Errand {
                outbox: Arc::clone(outbox),
                alert,
                turn,
                due: Some(Instant::now()),
                pause: None,
            };
            if !self.errands.iter().any(|known| known.is(&errand)) {
                self.errands.push(errand);
            }
        }
    }

    /// Sends, and tries again what has failed, until the `deadline`.
    pub(in crate::teams) fn work_until(&mut self, deadline: Instant) {
        while Instant::now() < deadline {
            self.start_next(|_| true);
            self.wait(deadline);
        }
    }

    /// Waits for the commands that run. If it `tries_all`, each alert that has had no try gets one first.
    pub(in crate::teams) fn finish(&mut self, tries_all: bool) {
        loop {
            let goes_on = tries_all && self.hung_in_a_row < MAX_RUNNING;
            if !self.start_next(|errand| goes_on && errand.pause.is_none())
                && self.running.is_idle()
            {
                return;
            }
            self.wait(Instant::now() + PATIENCE);
        }
    }

    /// Starts one that `is_wanted`, if it is its turn. Returns whether it tried to.
    fn start_next(&mut self, is_wanted: impl Fn(&Errand) -> bool) -> bool {
        let has_room = !self.running.is_full() && self.running.held_until().is_none();
        let Some(notifier) = self.notifier.clone().filter(|_| has_room) else { return false };
        let now = Instant::now();
        let due = self
            .errands
            .iter_mut()
            .filter(|errand| errand.due.is_some_and(|due| due <= now) && is_wanted(errand));
        let Some(next) = due.min_by_key(|errand| (errand.pause, errand.turn)) else { return false };
        next.due = None;
        let (errand, own) = (next.clone(), next.clone());
        let send = move || {
            let outcome = own.outbox.deliver(&own.alert, &notifier);
            (own, outcome)
        };
        if let Err(error) = self.running.start(send) {
            self.settle(&errand, Err(SendFailure { error, timed_out: false }));
        }
        true
    }

    /// Waits until a command ends, the next may start, or the `deadline`.
    fn wait(&mut self, deadline: Instant) {
        let until = self.running.held_until().map_or(deadline, |end| end.min(deadline));
        if let Some((errand, outcome)) = self.running.wait(until) {
            self.settle(&errand, outcome);
        }
    }

    fn settle(&mut self, errand: &Errand, outcome: Result<bool, SendFailure>) {
        let Some(place) = self.errands.iter().position(|known| known.is(errand)) else { return };
        match outcome {
            Ok(was_sent) => {
                self.errands.remove(place);
                (self.sent, self.hung_in_a_row) = (self.sent + u64::from(was_sent), 0);
            }
            Err(SendFailure { error, timed_out }) => {
                let pause = errand.pause.map_or(FIRST_PAUSE, |pause| LONGEST_PAUSE.min(2 * pause));
                (self.errands[place].due, self.errands[place].pause) =
                    (Some(Instant::now() + pause), Some(pause));
                self.hung_in_a_row += usize::from(timed_out);
                if !self.errors.iter().any(|known| known.to_string() == error.to_string()) {
                    self.errors.push(error);
                }
            }
        }
    }
}
