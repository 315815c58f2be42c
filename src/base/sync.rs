//! Threads and locks.

use std::num::NonZeroUsize;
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

/// A pool to hand all the work to. `None` if this thread had better do it alone.
pub(crate) fn pool_for(threads: usize) -> Option<rayon::ThreadPool> {
    (threads > 1).then(|| thread_pool(threads))?
}

/// How many threads a job may use: `wanted`, or else one for each core.
pub(crate) fn thread_limit(wanted: Option<NonZeroUsize>) -> NonZeroUsize {
    const MAX_THREADS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
    let wanted = wanted.or_else(|| std::thread::available_parallelism().ok());
    wanted.unwrap_or(NonZeroUsize::MIN).min(MAX_THREADS)
}
