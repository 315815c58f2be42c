//! A team's alert log on disk, which several commands and threads may use at once.

use std::sync::Mutex;

use super::log::AlertLog;
use super::notifier::{Notifier, SendFailure};
use crate::base::sync::lock;
use crate::error::{Error, ErrorKind};
use crate::target::store::TeamFolder;
use crate::target::team::ConfiguredTeam;

/// It is held while the log is read, changed and written.
const LOG_LOCK: &str = "alerts.lock";
/// It is held while alerts are sent, so that two commands do not both send one. That can take long,
/// and must not keep a new alert out of the log.
const SENDING_LOCK: &str = "sending.lock";

/// A store that cannot be written must not silence the alerts. So its errors are only noted, and the
/// log lives in memory until it can be saved.
pub(in crate::teams) struct Outbox {
    pub(in crate::teams) team: String,
    folder: TeamFolder,
    unsaved: Mutex<Option<AlertLog>>,
    error: Mutex<Option<Error>>,
}

pub(in crate::teams) struct Delivery {
    pub(in crate::teams) sent: u64,
    pub(in crate::teams) failure: Option<SendFailure>,
}

impl Outbox {
    pub(in crate::teams) fn new(team: &ConfiguredTeam) -> Self {
        Self {
            team: team.name.clone(),
            folder: team.folder.clone(),
            unsaved: Mutex::default(),
            error: Mutex::default(),
        }
    }

    /// Lets `edit` change the log, and saves it if it has.
    pub(in crate::teams) fn update<T>(&self, edit: impl FnOnce(&mut AlertLog) -> T) -> T {
        let mut unsaved = lock(&self.unsaved);
        let file_lock = self.folder.lock_file(LOG_LOCK);
        let stored = self.folder.read::<AlertLog>();
        let mut log = unsaved.take().or_else(|| stored.clone().ok()).unwrap_or_default();
        let outcome = edit(&mut log);

        // A log that cannot be read may hold alerts, so it is never overwritten.
        let saved = file_lock.as_ref().map_err(Error::clone).and(stored).and_then(|stored| {
            if stored == log { Ok(()) } else { self.folder.draft(&log)?.replace() }
        });
        if let Err(error) = saved {
            *unsaved = Some(log);
            *lock(&self.error) = Some(error);
        }
        outcome
    }

    /// Sends the alerts that wait, oldest first. Stops at the first failure, or when `keep_going`
    /// returns false.
    pub(in crate::teams) fn deliver(
        &self,
        notifier: &Notifier,
        keep_going: &dyn Fn() -> bool,
    ) -> Delivery {
        let mut delivery = Delivery { sent: 0, failure: None };
        let oldest = || self.update(|log| log.unsent.first().cloned());
        if oldest().is_none() {
            return delivery;
        }
        let sending = self.folder.lock_file(SENDING_LOCK);
        if let Err(error) = &sending
            && error.is_timeout()
        {
            let message = format!("another command is still sending the alerts of {}", self.team);
            delivery.failure =
                Some(SendFailure { error: Error::new(ErrorKind::Io, message), timed_out: true });
            return delivery;
        }
        while let Some(alert) = oldest().filter(|_| keep_going()) {
            if let Err(failure) = notifier.send(&alert) {
                delivery.failure = Some(failure);
                break;
            }
            delivery.sent += 1;
            self.update(|log| {
                if log.unsent.first() == Some(&alert) {
                    log.unsent.remove(0);
                }
            });
        }
        delivery
    }

    /// Why the log could not be kept, if that has happened since the last call.
    pub(in crate::teams) fn take_error(&self) -> Option<Error> {
        let error = lock(&self.error).take()?;
        let message =
            format!("the alerts of {} were not recorded, and may come again: {error}", self.team);
        Some(Error::new(error.kind(), message))
    }
}
