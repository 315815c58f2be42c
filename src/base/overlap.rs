//! Tasks that run one after another, except that a slow one holds up no other for long.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind, Result};

/// Each task has a thread, and gives a `T`.
pub(crate) struct Overlapping<T> {
    /// How long the next task waits for the one before it.
    patience: Duration,
    /// The most that run at once.
    limit: usize,
    /// The number of each task that runs, and when it was started, in that order.
    running: Vec<(u64, Instant)>,
    started: u64,
    sender: Sender<(u64, thread::Result<T>)>,
    outcomes: Receiver<(u64, thread::Result<T>)>,
}

impl<T: Send + 'static> Overlapping<T> {
    pub(crate) fn new(patience: Duration, limit: usize) -> Self {
        let (sender, outcomes) = mpsc::channel();
        Self { patience, limit, running: Vec::new(), started: 0, sender, outcomes }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.running.len() >= self.limit
    }

    /// Until when the latest task holds up the next, if it still does.
    pub(crate) fn held_until(&self) -> Option<Instant> {
        let end = self.running.last().map(|(_, start)| *start + self.patience);
        end.filter(|end| *end > Instant::now())
    }

    pub(crate) fn start(&mut self, task: impl FnOnce() -> T + Send + 'static) -> Result<()> {
        let (number, sender) = (self.started, self.sender.clone());
        let run = move || drop(sender.send((number, catch_unwind(AssertUnwindSafe(task)))));
        thread::Builder::new().spawn(run).map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}"))
        })?;
        self.running.push((number, Instant::now()));
        self.started += 1;
        Ok(())
    }

    /// The outcome of a task that has ended, or does so by the `deadline`. Its panic is passed on.
    pub(crate) fn wait(&mut self, deadline: Instant) -> Option<T> {
        let (number, outcome) =
            self.outcomes.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()?;
        self.running.retain(|(own, _)| *own != number);
        Some(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
