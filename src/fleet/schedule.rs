//! Shares a fleet's projects among threads.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::commands::SharedCommands;
use super::figures::FleetProject;
use super::project::Entry;
use crate::base::secret::{Masker, Masks};
use crate::base::sync::{lock, pool_for, thread_limit};

/// A ledger with this many bytes for each thread keeps all threads busy by itself.
const BYTES_PER_THREAD: u64 = 2 << 20;
/// A project that has less than this part of one thread's work delays the end only a little, if it
/// is scanned on one thread.
const PARTS_PER_THREAD: u64 = 4;
/// The most projects that are scanned at once. Each has a few files open, and macOS allows a
/// process only 256.
const MAX_SIDE_BY_SIDE: usize = 32;

/// The entries of all projects.
#[derive(Default)]
pub(crate) struct Scanned {
    pub(crate) projects: Vec<FleetProject>,
    pub(super) commands: SharedCommands,
    pub(super) masks: Masks,
}

impl Scanned {
    /// Projects without their commands.
    pub(crate) fn of(projects: Vec<FleetProject>) -> Self {
        Self { projects, ..Self::default() }
    }
}

/// Calls `scan` for each member, with the number of threads that it may use.
///
/// Large projects come one after another, each on all threads. The others go side by side, largest
/// first, each on one.
pub(crate) fn scan_all<M: Sync>(
    members: &[M],
    ledger_bytes: impl Fn(&M) -> u64,
    threads: Option<NonZeroUsize>,
    scan: &(dyn Fn(&M, NonZeroUsize) -> Entry + Sync),
) -> Scanned {
    let threads = thread_limit(threads);
    let mut members: Vec<_> = members.iter().map(|member| (ledger_bytes(member), member)).collect();
    members.sort_by_key(|(bytes, _)| Reverse(*bytes));
    let (all_bytes, count) =
        (members.iter().map(|(bytes, _)| bytes).sum::<u64>(), threads.get() as u64);
    let least_large = (BYTES_PER_THREAD * count).max(all_bytes / (PARTS_PER_THREAD * count));
    let large = members.partition_point(|(bytes, _)| *bytes >= least_large);

    // Each scan has a masker of its own, so that no result depends on which came before it.
    let (masker, learned) = (Masker::current(), Mutex::new(Masker::default()));
    let work = |next: &AtomicUsize, end: usize, threads: NonZeroUsize| {
        let mut scanned = Scanned::default();
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && index < end
        {
            let mut own = masker.clone();
            let entry = own.scope(|| scan(members[index].1, threads));
            lock(&learned).absorb(own);
            scanned.commands.merge(entry.commands);
            scanned.projects.push(entry.project);
        }
        scanned
    };
    let mut all = work(&AtomicUsize::new(0), large, threads);
    let next = AtomicUsize::new(large);
    let work_on_small = || work(&next, members.len(), NonZeroUsize::MIN);
    let workers = threads.get().min(members.len() - large).min(MAX_SIDE_BY_SIDE);
    let parts = match pool_for(workers) {
        Some(pool) => pool.broadcast(|_| work_on_small()),
        None => vec![work_on_small()],
    };
    for part in parts {
        all.projects.extend(part.projects);
        all.commands.merge(part.commands);
    }
    all.masks = Masks(std::mem::take(&mut lock(&learned)));
    all.masks.apply();
    all
}
