//! The configured teams as a fleet.

use std::num::NonZeroUsize;

use super::config::Config;
use super::team::ConfiguredTeam;
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::fleet::{CheckpointStatus, Entry, Fleet, FleetOptions, scan_all};
use crate::report::{self, Counting, Settings};

/// [`crate::fleet::survey`] for the configured teams. Each is held to its own keys, accepted findings
/// and checkpoint, and to its `silent`. The options' keys and `silent` take the place of those.
/// Nothing in the store is changed.
///
/// It fails if an option is wrong or there is no team. Folders of kept files and exclusions are
/// wrong here.
pub(crate) fn survey(
    config: &Config,
    counting: &Counting,
    options: &FleetOptions,
) -> Result<Fleet> {
    let folders = [&options.checkpoints, &options.states, &options.accepted];
    if folders.iter().any(|folder| folder.is_some()) || !options.exclude.is_empty() {
        return Err(Error::usage(
            "configured teams are not searched for, and keep their files in the store",
        ));
    }
    let (teams, now) = (config.chosen(&[])?, Time::now());
    let settings = options.settings(counting, now)?;
    let scan = |team: &&ConfiguredTeam, threads| {
        let mut entry = Entry::new(team.name.clone(), options.vs_previous);
        let error = fill_in(&mut entry, team, &settings, options, threads).err();
        entry.conclude(error, options.silent.or(team.settings.silent), now);
        entry
    };
    let scanned = scan_all(&teams, |team| team.history_bytes(), options.threads, &scan);
    let mut fleet = scanned.into_fleet(counting, key_warnings(&teams, options));
    fleet.warn_of_the_filter(&settings);
    Ok(fleet)
}

fn fill_in(
    entry: &mut Entry,
    team: &ConfiguredTeam,
    settings: &Settings,
    options: &FleetOptions,
    threads: NonZeroUsize,
) -> Result<()> {
    let keys = if options.keys.in_order.is_empty() { team.keys()? } else { options.keys.clone() };
    let ledger = team.ledger()?.keys(keys).threads(threads).memory_map(options.memory_map);
    let mut measured = report::measure(&ledger, settings, None, &[])?;
    let kept = ledger.expected.checkpoints.len();
    entry.project.checkpoint =
        (kept > 0).then(|| CheckpointStatus::unrenewed(&measured.verdict, kept));
    let described = entry.describe(&ledger, &mut measured, settings, options.totals_only);
    entry.count(measured.tally, measured.previous, settings);
    described
}

/// A fleet says these once, and not for each project.
fn key_warnings(teams: &[&ConfiguredTeam], options: &FleetOptions) -> Vec<String> {
    let mut warnings = options.keys.warnings.clone();
    if options.keys.in_order.is_empty() {
        warnings.extend(teams.iter().flat_map(|team| team.keys()).flat_map(|keys| keys.warnings));
        warnings.sort_unstable();
        warnings.dedup();
    }
    warnings
}
