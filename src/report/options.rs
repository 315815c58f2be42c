//! What a report counts, and how.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use super::changes::Sensitivity;
use super::grouping::{Grouping, GroupingRules};
use super::tally::Rules;
use crate::error::Result;
use crate::ledger::filter::{Filter, RowFilter};

/// Which runs are counted, and how they are grouped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReportOptions {
    /// The rows that count.
    pub filter: Filter,
    /// How runs form commands.
    pub grouping: Grouping,
    /// How many words make a prefix. The default is 3.
    pub prefix_words: NonZeroUsize,
    /// How many runs get a command listed. The default is 2.
    pub min_repeats: NonZeroU64,
    /// A register to read instead of the project's. It must lie inside the project. Only [`super::build`]
    /// reads one.
    pub register: Option<PathBuf>,
    /// Also finds what changed, and on which day.
    pub changes: Option<Sensitivity>,
    /// A file that saves where the scan ended, so that the next reads only what is new. It is a
    /// cache, and one that does not fit leads to a full scan. A comparison uses none.
    pub state: Option<PathBuf>,
}

impl Default for ReportOptions {
    fn default() -> Self {
        Self {
            filter: Filter::default(),
            grouping: Grouping::default(),
            prefix_words: const { NonZeroUsize::new(3).unwrap() },
            min_repeats: const { NonZeroU64::new(2).unwrap() },
            register: None,
            changes: None,
            state: None,
        }
    }
}

/// [`ReportOptions`] that are checked, and ready for a scan.
pub(crate) struct Settings<'a> {
    pub(crate) options: &'a ReportOptions,
    pub(crate) filter: RowFilter,
    pub(crate) grouping: GroupingRules,
}

impl<'a> Settings<'a> {
    pub(crate) fn new(options: &'a ReportOptions) -> Result<Self> {
        options.changes.iter().try_for_each(Sensitivity::check)?;
        let filter = options.filter.compile()?;
        let grouping = GroupingRules::new(&options.grouping, options.prefix_words.get())?;
        Ok(Self { options, filter, grouping })
    }

    pub(crate) fn rules(&self) -> Rules<'_> {
        Rules {
            filter: &self.filter,
            grouping: &self.grouping,
            keeps_history: self.options.changes.is_some(),
        }
    }
}
