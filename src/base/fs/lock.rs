//! `flock` with a deadline.

use std::fs::{File, TryLockError};
use std::io;
use std::sync::mpsc;
use std::time::Duration;

/// How long to wait for another process's lock.
pub(crate) const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

/// A lock that is held until this is dropped.
pub(crate) struct Lock(File);

impl Lock {
    pub(crate) fn shared(file: &File, timeout: Duration) -> io::Result<Self> {
        Self::acquire(file, timeout, File::try_lock_shared, File::lock_shared)
    }

    pub(crate) fn exclusive(file: &File, timeout: Duration) -> io::Result<Self> {
        Self::acquire(file, timeout, File::try_lock, File::lock)
    }

    fn acquire(
        file: &File,
        timeout: Duration,
        attempt: fn(&File) -> Result<(), TryLockError>,
        wait: fn(&File) -> io::Result<()>,
    ) -> io::Result<Self> {
        let file = file.try_clone()?;
        match attempt(&file) {
            Ok(()) => return Ok(Self(file)),
            Err(TryLockError::Error(cause)) => return Err(cause),
            Err(TryLockError::WouldBlock) => {}
        }
        // Polling could miss every gap of a busy runner, so a thread waits in the kernel's queue.
        // A lock that it gets too late finds no receiver, and is dropped at once.
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let _ = sender.send(wait(&file).map(|()| Self(file)));
        })?;
        receiver.recv_timeout(timeout).unwrap_or_else(|_| {
            let message = format!("another process held the lock for {} s", timeout.as_secs());
            Err(io::Error::new(io::ErrorKind::TimedOut, message))
        })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing this handle would not release the lock, because the caller's handle shares it.
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_that_came_too_late_is_not_kept() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let (writer, reader) = (file.reopen().unwrap(), file.reopen().unwrap());
        let held = Lock::exclusive(&writer, LOCK_TIMEOUT).unwrap();
        let refusal = Lock::shared(&reader, Duration::from_millis(20)).err().unwrap();
        assert_eq!(refusal.kind(), io::ErrorKind::TimedOut);
        drop(held);
        assert!(Lock::exclusive(&writer, LOCK_TIMEOUT).is_ok());
    }
}
