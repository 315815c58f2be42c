//! How a fleet is scanned.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::base::time::Age;
use crate::ledger::chain::Keys;
use crate::report::ReportOptions;

/// How [`super::scan`] treats each project. A project's file in one of the three folders is named
/// by percent-encoding its name, and ends in `.json`, or for a state in `.state`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FleetOptions {
    /// What is counted, and whether changes are sought. It must name no register, state or
    /// allowlist, since those belong to one project.
    pub counting: ReportOptions,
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
    /// The keys that every project's signatures are checked with.
    pub keys: Keys,
    /// Keeps each project's own report, as HTML and metrics need it.
    pub details: bool,
    /// For all projects together. By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// As for [`crate::Ledger::memory_map`].
    pub memory_map: bool,
}
