//! How a fleet is scanned.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::base::time::{Age, Time};
use crate::error::{Error, Result};
use crate::ledger::chain::Keys;
use crate::next_step::flag::{SINCE, VS_PREVIOUS};
use crate::report::{ChangeSearch, Counting, Grouping, Sensitivity, Settings};
use crate::target::config::Config;
use crate::target::{KeyChoice, Overrides, TeamSettings};

/// How [`super::survey`] treats each project. A project's file in one of the three folders is named
/// by percent-encoding its name, and ends in `.json`, or for a state in `.state`. A name that would
/// be too long is cut, and gets a hash.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FleetOptions {
    /// Also finds what changed in each project, and on which day.
    pub changes: Option<Sensitivity>,
    /// Also counts the equally long time before the filter's, which must have a start.
    pub vs_previous: bool,
    /// Globs for folders to pass over, by their relative path or their name.
    pub exclude: Vec<String>,
    /// A project whose last row is this old is silent.
    pub silent: Option<Age>,
    /// A folder of checkpoints. Each is checked, and renewed if all is well.
    pub checkpoints: Option<PathBuf>,
    /// A folder of saved states.
    pub states: Option<PathBuf>,
    /// A folder of accepted findings.
    pub accepted: Option<PathBuf>,
    /// A folder of archives. A project's is the folder in it that has its percent-encoded name.
    pub archives: Option<PathBuf>,
    /// The keys that every project's signatures are checked with.
    pub keys: Keys,
    /// Saves time and memory by keeping no project's own report. The HTML page then has no tables
    /// for a project, and the metrics have only its verdict.
    pub totals_only: bool,
    /// For all projects together. By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// As for [`crate::Ledger::memory_map`].
    pub memory_map: bool,
    /// Takes the place of `keys`.
    pub(crate) key_choice: Option<KeyChoice>,
    /// A project that is one of its teams is held to all that the team has.
    pub(crate) config: Option<Config>,
    /// Whether the least change in `changes` takes the place of each team's own.
    pub(crate) names_min_change: bool,
}

impl FleetOptions {
    pub(super) fn overrides(&self, threads: NonZeroUsize) -> Overrides {
        let keys =
            self.key_choice.clone().unwrap_or_else(|| KeyChoice::Given(self.keys.clone().into()));
        Overrides {
            keys,
            threads: Some(threads),
            memory_map: self.memory_map,
            ..Overrides::default()
        }
    }

    /// The search for changes in a project whose team has these settings.
    pub(super) fn change_search(&self, team: &TeamSettings) -> Option<ChangeSearch> {
        let (given, own) = (self.changes?, team.change_search());
        let has_own = team.min_change.is_some() && !self.names_min_change;
        let sensitivity =
            if has_own { Sensitivity { alpha: given.alpha, ..own.sensitivity } } else { given };
        Some(ChangeSearch { sensitivity, ..own })
    }

    /// The settings of each project's scan.
    pub(crate) fn settings(&self, counting: &Counting, now: Time) -> Result<Settings> {
        if matches!(counting.grouping, Grouping::Allowlist(_)) {
            return Err(Error::usage("an allowlist belongs to one project, and not to a fleet"));
        }
        let mut settings = Settings::new(counting, self.changes)?;
        if self.vs_previous {
            let has_no_start =
                || Error::usage(format!("{VS_PREVIOUS} needs a {SINCE} in the past, such as 7d"));
            let previous = counting.filter.previous(now).ok_or_else(has_no_start)?;
            settings.previous = Some(previous.compile()?);
        }
        Ok(settings)
    }
}
