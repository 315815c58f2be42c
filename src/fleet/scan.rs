//! Shares a fleet's projects among threads, and sums them up.

use std::collections::HashSet;
use std::io::ErrorKind::PermissionDenied;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::commands::SharedCommands;
use super::discovery::{Found, Search};
use super::figures::{CheckpointStatus, Fleet, FleetProject, ProjectStatus, Totals};
use super::options::FleetOptions;
use super::project::SharedSetup;
use crate::base::sync::{pool_for, thread_limit};
use crate::base::text::counted;
use crate::error::{Error, Result};
use crate::ledger::chain::SCHEMA_VERSION;
use crate::project::LEDGER;
use crate::report::{Counting, Grouping, Settings};

/// A ledger with this many bytes for each thread keeps all threads busy by itself.
const BYTES_PER_THREAD: u64 = 2 << 20;
/// The most projects that are scanned at once. Each has a few files open, and macOS allows a
/// process only 256.
const MAX_SIDE_BY_SIDE: usize = 32;

/// Finds every project under `folders`, those included, and reports on all of them.
///
/// One project's error never stops the others: it becomes that project's status.
///
/// # Errors
///
/// If an option is wrong, one of the folders cannot be read, or there is no project at all.
/// Grouping by an allowlist is wrong here, because each project has its own.
pub fn survey(folders: &[PathBuf], counting: &Counting, options: &FleetOptions) -> Result<Fleet> {
    if matches!(counting.grouping, Grouping::Allowlist(_)) {
        return Err(Error::usage("an allowlist belongs to one project, and not to a fleet"));
    }
    let settings = Settings::new(counting, options.changes)?;
    let search = Search::new(folders, &options.exclude)?;
    let (mut found, search_warnings) = search.run()?;
    // Warnings about the key come first, because the text shows only the first few.
    let mut warnings = [options.keys.warnings.clone(), search_warnings].concat();
    let setup = SharedSetup::new(&settings, options)?;
    if let Some(store) = &setup.checkpoints {
        found.extend(missing(store.projects()?, &found, &search));
    }
    if found.is_empty() {
        let folders: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
        return Err(Error::not_found(format!(
            "there is no project under {}: no .agentteams folder has a ledger, a head or dispatches",
            folders.join(" or ")
        )));
    }

    let roots = found.iter().filter_map(|project| project.root.clone()).collect();
    let kept_files = found.iter().flat_map(|project| setup.kept_files(&project.name)).collect();
    let (mut projects, commands) = scan_all(&setup, found);
    projects.sort_by(|left, right| left.name.cmp(&right.name));
    let mut totals = Totals::default();
    for project in &projects {
        totals.add(project);
    }
    let new =
        projects.iter().filter(|project| project.checkpoint == Some(CheckpointStatus::New)).count();
    if new > 0 {
        warnings.push(format!(
            "{} had no checkpoint and got a new one, so earlier losses would not show.",
            counted(new as u64, "project")
        ));
    }
    if totals.activity.runs == 0
        && let Some(filter) = counting.filter.description()
    {
        warnings.push(format!("No run matches the filter ({filter})."));
    }
    Ok(Fleet {
        schema_version: SCHEMA_VERSION,
        ok: projects.iter().all(|project| project.status == ProjectStatus::Ok),
        group_by: counting.grouping.name(),
        projects,
        totals,
        commands: commands.figures(&settings),
        warnings,
        counted: counting.filter.description(),
        roots,
        kept_files,
    })
}

/// [`survey`], counting as `options.counting` says.
///
/// # Errors
///
/// As for [`survey`], and if that names a register or a state.
#[deprecated(note = "use `survey`, which takes only the options that it honours")]
#[allow(deprecated)]
pub fn scan(folders: &[PathBuf], options: &FleetOptions) -> Result<Fleet> {
    let counting = &options.counting;
    if counting.register.is_some() || counting.state.is_some() {
        return Err(Error::usage(
            "a register or a state belongs to one project, and not to a fleet",
        ));
    }
    let options = FleetOptions { changes: counting.changes.or(options.changes), ..options.clone() };
    survey(folders, &counting.counting(), &options)
}

/// The projects that have a checkpoint, and that the search neither found nor passed over.
fn missing(with_checkpoint: Vec<PathBuf>, found: &[Found], search: &Search) -> Vec<Found> {
    let present: HashSet<_> = found.iter().map(|project| &project.name).collect();
    let mut missing = Vec::new();
    for name in with_checkpoint {
        if present.contains(&name) || search.passes_over(&name) {
            continue;
        }
        // A project behind a locked folder is not known to be gone. It keeps its root, so that its
        // scan fails with the reason.
        let root = search.path_of(&name);
        let is_locked = root
            .join(LEDGER)
            .symlink_metadata()
            .is_err_and(|cause| cause.kind() == PermissionDenied);
        missing.push(Found { root: is_locked.then_some(root), name, ledger_bytes: 0 });
    }
    missing
}

/// Large projects come one after another, each on all threads. The others go side by side, largest
/// first, each on one.
fn scan_all(setup: &SharedSetup, mut found: Vec<Found>) -> (Vec<FleetProject>, SharedCommands) {
    let threads = thread_limit(setup.options.threads);
    found.sort_by_key(|project| std::cmp::Reverse(project.ledger_bytes));
    let large = found
        .partition_point(|project| project.ledger_bytes >= BYTES_PER_THREAD * threads.get() as u64);
    let work = |next: &AtomicUsize, end: usize, threads: NonZeroUsize| {
        let (mut projects, mut commands) = (Vec::new(), SharedCommands::default());
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && index < end
        {
            let (project, mut tally) = setup.scan(&found[index], threads);
            commands.add(index, &mut tally);
            projects.push(project);
        }
        (projects, commands)
    };

    let (mut projects, mut commands) = work(&AtomicUsize::new(0), large, threads);
    let next = AtomicUsize::new(large);
    let work_on_small = || work(&next, found.len(), NonZeroUsize::MIN);
    let workers = threads.get().min(found.len() - large).min(MAX_SIDE_BY_SIDE);
    let parts = match pool_for(workers) {
        Some(pool) => pool.broadcast(|_| work_on_small()),
        None => vec![work_on_small()],
    };
    for (more_projects, more_commands) in parts {
        projects.extend(more_projects);
        commands.merge(more_commands);
    }
    (projects, commands)
}
