//! Finds the projects under some folders, and scans them all.

use std::path::PathBuf;

use super::discovery::{Presence, Search};
use super::figures::Fleet;
use super::kept::{Member, Stores};
use super::member::SharedSetup;
use super::options::FleetOptions;
use super::schedule::scan_all;
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::project::live_runner_warning;
use crate::report::Counting;

/// Finds every project under `folders`, those included, and reports on all of them.
///
/// One project's error never stops the others: it becomes that project's status. A folder that
/// cannot be searched is listed among the projects in the same way.
///
/// # Errors
///
/// If an option is wrong, a folder of kept files cannot be used, or there is no project at all.
/// Grouping by an allowlist is wrong here, because each project has its own.
pub fn survey(folders: &[PathBuf], counting: &Counting, options: &FleetOptions) -> Result<Fleet> {
    let now = Time::now();
    let settings = options.settings(counting, now)?;
    let search = Search::new(folders, &options.exclude)?;
    let (found, search_warnings) = search.run();
    // Warnings about the key come first, because the text shows only the first few.
    let mut warnings = [options.keys.warnings.clone(), search_warnings].concat();
    let stores = Stores::open(options)?;
    let written = [&options.checkpoints, &options.states].into_iter().flatten();
    warnings.extend(written.filter_map(live_runner_warning));
    let members = stores.assign(found, &search, &mut warnings)?;
    require_project(&members, folders)?;

    let setup = SharedSetup { options, settings: &settings, stores: &stores, now };
    let scan = |member: &Member, threads| setup.scan(member, threads);
    let scanned = scan_all(&members, |member| setup.history_bytes(member), options.threads, &scan);
    let mut fleet = scanned.into_fleet(counting, warnings);
    fleet.warn_of_the_filter(&settings);
    Ok(Fleet {
        roots: members.iter().map(|member| member.place().path.clone()).collect(),
        accepted_files: members.iter().filter_map(|member| member.accepted.clone()).collect(),
        stores,
        ..fleet
    })
}

/// The real paths of the projects that [`survey`] would find, and its warnings about the search.
/// A folder that could not be searched is one more warning.
pub(crate) fn find_projects(
    folders: &[PathBuf],
    exclude: &[String],
) -> Result<(Vec<PathBuf>, Vec<String>)> {
    let search = Search::new(folders, exclude)?;
    let (found, mut warnings) = search.run();
    let members = Stores::default().assign(found, &search, &mut warnings)?;
    require_project(&members, folders)?;
    let mut paths = Vec::new();
    for member in members {
        match member.found.presence {
            Presence::Unsearchable(error)
                if folders.iter().any(|folder| error.path() == Some(folder)) =>
            {
                return Err(error);
            }
            Presence::Unsearchable(error) => {
                warnings.push(format!("A folder was passed over: {error}."))
            }
            _ => paths.push(member.found.place.real_path),
        }
    }
    paths.sort_unstable();
    Ok((paths, warnings))
}

fn require_project(members: &[Member], folders: &[PathBuf]) -> Result<()> {
    if members.iter().any(|member| member.found.is_project()) {
        return Ok(());
    }
    if let Some(Presence::Unsearchable(error)) =
        members.first().map(|member| &member.found.presence)
    {
        return Err(error.clone());
    }
    let folders: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
    Err(Error::not_found(format!(
        "there is no project under {}: no .agentteams folder has a ledger, a head or dispatches",
        folders.join(" or ")
    )))
}
