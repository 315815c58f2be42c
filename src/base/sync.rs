//! Threads and locks.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex even after a panic in another thread. That panic is passed on when the thread is
/// joined, and the others only need to get out.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A pool of `threads` threads. `None` for fewer than one, or if they cannot be started.
///
/// It is never rayon's global pool: a scan's workers wait for each other, which could starve a
/// caller's other work there.
pub(crate) fn thread_pool(threads: usize) -> Option<rayon::ThreadPool> {
    (threads > 0).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok())?
}
