//! Threads and locks.

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

/// Locks a mutex even after a panic in another thread. That panic is passed on when the thread is
/// joined, and the others only need to get out.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A pool of `threads` threads. `None` for fewer than one, or if they cannot be started.
///
/// It is never rayon's global pool: a scan's workers wait for each other, which could starve a
/// caller's other work there.
fn thread_pool(threads: usize) -> Option<rayon::ThreadPool> {
    if threads == 0 {
        return None;
    }
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok()
}

/// A pool to hand all the work to. `None` if the calling thread should do it alone.
pub(crate) fn pool_for(threads: usize) -> Option<rayon::ThreadPool> {
    if threads > 1 { thread_pool(threads) } else { None }
}

/// Calls `work` on this thread and on `threads - 1` others, or only on this one if no others can be
/// started. It is not generic, so that rayon's machinery is compiled once and not for each job.
pub(crate) fn run_on_threads(threads: usize, work: &(dyn Fn() + Sync)) {
    let Some(pool) = thread_pool(threads - 1) else { return work() };
    pool.in_place_scope(|scope| {
        scope.spawn_broadcast(|_, _| work());
        work();
    });
}

/// How many threads a job may use: `wanted`, or else one for each core.
pub(crate) fn thread_limit(wanted: Option<NonZeroUsize>) -> NonZeroUsize {
    const MAX_THREADS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
    let wanted = wanted.or_else(|| std::thread::available_parallelism().ok());
    wanted.unwrap_or(NonZeroUsize::MIN).min(MAX_THREADS)
}

/// Gives `work` each item with its index, and keeps the results in that order.
pub(crate) fn map_on<T: Send, U: Send>(
    pool: Option<&rayon::ThreadPool>,
    items: impl IntoIterator<Item = T>,
    work: impl Fn(usize, T) -> U + Sync,
) -> Vec<U> {
    let (items, one) = (Vec::from_iter(items), |(index, item)| work(index, item));
    match pool {
        // Some items take far longer than others, so they are handed out one by one.
        Some(pool) => {
            pool.install(|| items.into_par_iter().with_max_len(1).enumerate().map(one).collect())
        }
        None => items.into_iter().enumerate().map(one).collect(),
    }
}

/// Adds one thread's result to those that have `finished`. It merges without holding the lock, so
/// that other threads can merge their results with each other meanwhile.
pub(crate) fn merge_into<T>(finished: &Mutex<Option<T>>, mut part: T, merge: impl Fn(&mut T, T)) {
    loop {
        let mut waiting = lock(finished);
        let Some(mut earlier) = waiting.take() else {
            *waiting = Some(part);
            return;
        };
        drop(waiting);
        merge(&mut earlier, part);
        part = earlier;
    }
}
