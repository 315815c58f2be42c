//! A team's alert log on disk, which several commands and threads may use at once.

use std::sync::{Arc, Mutex, Weak};

use super::log::AlertLog;
use super::notifier::{Notifier, SendFailure};
use crate::base::fs::Lock;
use crate::base::sync::lock;
use crate::error::{Error, ErrorKind};
use crate::target::team::ConfiguredTeam;
use crate::watch::Alert;

/// It is held while the log is read, changed and written.
const LOG_LOCK: &str = "alerts.lock";
/// It is held while alerts are sent, so that two commands do not both send one. That can take long,
/// and must not keep a new alert out of the log.
const SENDING_LOCK: &str = "sending.lock";

/// A store that cannot be written must not silence the alerts. So its errors are only noted, and the
/// log lives in memory until it can be saved.
pub(in crate::teams) struct Outbox {
    pub(in crate::teams) team: ConfiguredTeam,
    /// All threads that are sending share it.
    sending: Mutex<Weak<Lock>>,
    unsaved: Mutex<Option<AlertLog>>,
    error: Mutex<Option<Error>>,
}

impl Outbox {
    pub(in crate::teams) fn new(team: &ConfiguredTeam) -> Self {
        Self {
            team: team.clone(),
            sending: Mutex::default(),
            unsaved: Mutex::default(),
            error: Mutex::default(),
        }
    }

    /// Lets `edit` change the log, and saves it if it has.
    pub(in crate::teams) fn update<T>(&self, edit: impl FnOnce(&mut AlertLog) -> T) -> T {
        let mut unsaved = lock(&self.unsaved);
        let file_lock = self.team.folder.lock_file(LOG_LOCK);
        let stored = self.team.folder.read::<AlertLog>();
        let mut log = unsaved.take().or_else(|| stored.clone().ok()).unwrap_or_default();
        let outcome = edit(&mut log);

        // A log that cannot be read may hold alerts, so it is never overwritten.
        let saved = file_lock.as_ref().map_err(Error::clone).and(stored).and_then(|stored| {
            if stored == log { Ok(()) } else { self.team.folder.draft(&log)?.replace() }
        });
        if let Err(error) = saved {
            *unsaved = Some(log);
            *lock(&self.error) = Some(error);
        }
        outcome
    }

    /// Sends an `alert` if it still waits, and returns whether it did.
    pub(super) fn deliver(&self, alert: &Alert, notifier: &Notifier) -> Result<bool, SendFailure> {
        let _sending = self.lock_for_sending()?;
        if !self.update(|log| log.unsent.contains(alert)) {
            return Ok(false);
        }
        let outcome = notifier.send(alert);
        let has_hung = outcome.as_ref().is_err_and(|failure| failure.timed_out);
        self.update(|log| {
            // One that hangs goes to the back, so that it cannot use up every try.
            if let Some(place) = log
                .unsent
                .iter()
                .position(|own| own == alert)
                .filter(|_| outcome.is_ok() || has_hung)
            {
                let alert = log.unsent.remove(place);
                log.unsent.extend(has_hung.then_some(alert));
            }
        });
        outcome.map(|()| true)
    }

    /// `None` if the store cannot be locked at all.
    fn lock_for_sending(&self) -> Result<Option<Arc<Lock>>, SendFailure> {
        let mut shared = lock(&self.sending);
        match shared
            .upgrade()
            .map_or_else(|| self.team.folder.lock_file(SENDING_LOCK).map(Arc::new), Ok)
        {
            Err(error) if error.is_timeout() => {
                let message =
                    format!("another command is still sending the alerts of {}", self.team.name);
                Err(SendFailure { error: Error::new(ErrorKind::Io, message), timed_out: true })
            }
            held => Ok(held.ok().inspect(|held| *shared = Arc::downgrade(held))),
        }
    }

    /// Why the log could not be kept, if that has happened since the last call.
    pub(in crate::teams) fn take_error(&self) -> Option<Error> {
        let error = lock(&self.error).take()?;
        let message = format!(
            "the alerts of {} were not recorded, and may come again: {error}",
            self.team.name
        );
        Some(Error::new(error.kind(), message))
    }
}
