//! What a report counts, and how.

use std::collections::BTreeSet;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use super::changes::Sensitivity;
use super::grouping::{Grouping, GroupingRules};
use super::journal::JournalScope;
use super::tally::Rules;
use crate::base::byte_map::ByteMap;
use crate::error::Result;
use crate::ledger::filter::{Filter, RowFilter};
use crate::ledger::json::string;

/// Which runs are counted, and how they are grouped. Every job that gives figures takes one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counting {
    /// The rows that count.
    pub filter: Filter,
    /// How runs form commands.
    pub grouping: Grouping,
    /// How many words make a prefix. The default is 3.
    pub prefix_words: NonZeroUsize,
    /// How many runs get a command listed. The default is 2.
    pub min_repeats: NonZeroU64,
}

impl Default for Counting {
    fn default() -> Self {
        Self {
            filter: Filter::default(),
            grouping: Grouping::default(),
            prefix_words: const { NonZeroUsize::new(3).unwrap() },
            min_repeats: const { NonZeroU64::new(2).unwrap() },
        }
    }
}

/// The options of [`super::build`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// Which runs are counted, and how they are grouped.
    pub counting: Counting,
    /// A register to read instead of the project's. It must lie inside the project.
    pub register: Option<PathBuf>,
    /// Also finds what changed, and on which day.
    pub changes: Option<Sensitivity>,
    /// A file that saves where the scan ended, so that the next reads only what is new. It is a
    /// cache, and one that does not fit leads to a full scan.
    pub state: Option<PathBuf>,
}

/// A [`Counting`] that has been checked, and is ready for a scan.
pub(crate) struct Settings {
    pub(crate) counting: Counting,
    /// `None` unless changes are sought.
    pub(crate) changes: Option<Sensitivity>,
    pub(crate) filter: RowFilter,
    pub(crate) grouping: GroupingRules,
    /// Whether `unfinished` counts the open starts, instead of subtracting runs from starts.
    pub(crate) pairs_starts: bool,
    /// The window before the filter's, if that is counted too.
    pub(crate) previous: Option<RowFilter>,
    /// The journal that a state is to keep, if any.
    pub(crate) journal: Option<JournalScope>,
    /// Whether a state is only written, and not resumed from.
    pub(crate) reads_all: bool,
}

impl Settings {
    pub(crate) fn new(counting: &Counting, changes: Option<Sensitivity>) -> Result<Self> {
        if let Some(sensitivity) = &changes {
            sensitivity.check()?;
        }
        let filter = counting.filter.compile()?;
        let grouping = GroupingRules::new(&counting.grouping, counting.prefix_words.get())?;
        let pairs_starts = counting.filter.is_window();
        Ok(Self {
            counting: counting.clone(),
            changes,
            filter,
            grouping,
            pairs_starts,
            previous: None,
            journal: None,
            reads_all: false,
        })
    }

    pub(crate) fn previous_rules(&self) -> Option<Rules<'_>> {
        Some(Rules { filter: self.previous.as_ref()?, grouping: &self.grouping })
    }

    pub(crate) fn rules(&self) -> Rules<'_> {
        Rules { filter: &self.filter, grouping: &self.grouping }
    }

    /// Warns of the grouping's faults, and of a filter that matches nothing. A mistyped filter would
    /// otherwise pass any gate in silence. `agents` are those that had a counted row.
    pub(crate) fn warnings<T>(
        &self,
        agents: &ByteMap<T>,
        exhausted_patterns: &BTreeSet<String>,
    ) -> Vec<String> {
        let (filter, mut warnings) = (&self.counting.filter, self.grouping.warnings().to_vec());
        for pattern in exhausted_patterns {
            warnings.push(format!(
                "The pattern “{pattern}” passed the backtracking limit on some words, which \
                 count as no match: simplify it."
            ));
        }
        warnings.extend(self.filter.suggestions());
        if agents.values().is_empty()
            && let Some(description) = filter.description()
        {
            warnings.push(format!("No row matches the filter ({description})."));
            return warnings;
        }
        for agent in
            filter.agents.iter().filter(|agent| agents.get(&string::encode(agent)).is_none())
        {
            warnings.push(format!(
                "No row that was counted belongs to the agent {agent:?}: check its spelling."
            ));
        }
        warnings
    }
}
